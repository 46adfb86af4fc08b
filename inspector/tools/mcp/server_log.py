"""The end of what a server wrote to stderr, with our own notes about it, and without its credentials."""

import codecs

from inspector.tools.credentials import CredentialMasker

_SHOWN_CHARACTERS = 4000


class ServerLog:
    def __init__(self, masker: CredentialMasker) -> None:
        self._masker = masker
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._text = ""

    def write(self, data: bytes) -> None:
        self._append(self._decoder.decode(data))

    def note(self, message: str) -> None:
        line_break = "\n" if self._text and not self._text.endswith("\n") else ""
        self._append(f"{line_break}[inspector] {message}\n")

    def tail(self) -> str:
        return self._masker.masked_tail(self._text, _SHOWN_CHARACTERS)

    def _append(self, text: str) -> None:
        # Keeps enough before the part that is shown to recognise a secret that reaches into it.
        self._text = (self._text + text)[-(_SHOWN_CHARACTERS + self._masker.longest) :]
