import pytest

from inspector.timeline.labels import error_message

TRACEBACK = 'Traceback (most recent call last):\n  File "x.py", line 1, in <module>\n    at = d[1]\nKeyError: 1\n'
FRAMES = "\n    at check (exec_main.mjs:1:9)\n    at exec_main.mjs:2:1"


@pytest.mark.parametrize(
    ("error", "start"),
    [
        ("Error: no" + FRAMES, "Error: no"),
        (TRACEBACK, "KeyError: 1"),
        ("Error: the build failed\n" + TRACEBACK + FRAMES, "Error: the build failed\nTraceback"),
    ],
)
def test_an_errors_message_is_never_a_frame_of_its_stack(error, start):
    message = error_message(error)
    assert message.startswith(start)
    assert "exec_main" not in message
