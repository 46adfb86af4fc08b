"""Changes a script in place, so that every line and column stays where it was."""

from inspector.script.syntax import utf16

LINE_ENDS = "\n\r\u2028\u2029"


class SourceBuffer:
    def __init__(self, text: str) -> None:
        self._data = bytearray(utf16(text))

    @property
    def text(self) -> str:
        return self._data.decode("utf-16-le", "replace")

    def overwrite(self, start: int, end: int, text: str = "") -> None:
        """Spaces fill what the text does not, and line ends stay."""
        units = memoryview(self._data).cast("H")
        letters = iter(text)
        for offset in range(start, end):
            if chr(units[offset]) not in LINE_ENDS:
                units[offset] = ord(next(letters, " "))
