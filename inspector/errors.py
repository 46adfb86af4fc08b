"""The one exception that stands for the user's trouble rather than our bug."""


class InspectorError(Exception):
    """Its message is one line that names the cause, and is shown without a traceback."""
