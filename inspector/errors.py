"""The exceptions that stand for the user's trouble rather than our bug."""


class InspectorError(Exception):
    """Its message is one line that names the cause, and is shown without a traceback."""


class Cancelled(InspectorError):
    """The user stopped it, so there is nothing to tell them."""
