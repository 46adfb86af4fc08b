"""What to do about a line that is not TOML. It names the line's key, and never its value, which may be a secret."""

import re

_LINE_NUMBER = re.compile(r"at line (\d+), column")
_KEY = re.compile(r"\s*([\w.-]{1,80})\s*=")
# A pattern for the line, one for the parser's message, and the fix. The first that fits counts.
_ADVICE = (
    ("\r", "", "save the file with LF or CRLF line ends"),
    ("^```", "", "remove the Markdown fence"),
    ("", "twice|overwrite|redefine", "it is given twice; remove one"),
    (r"\\", "scaped|hex", "write each backslash twice, or put the text in 'single quotes'"),
    ("[\u2018\u2019\u201c\u201d]", "", "replace the curly quotes with straight ones"),
    (r"[^\S \t]|[\u200b\ufeff]", "", "it holds a no-break or invisible space; type the line again"),
    (r"=\s*(True|False|TRUE|FALSE)\b", "", "write true or false in lower case"),
    (r"""^\s*(\{|"[^"]*"\s*:|[\w-]+\s*:)""", "", "this looks like JSON or YAML; write key = value"),
    (r"=\s*(#|$)", "", "give it a value, or remove the line"),
    ("", "Invalid value|Expected newline or end", "put text in quotes, with one key on a line"),
    ("", 'Illegal character|Unterminated|Expected "\'"', "close its quotes"),
    ("", "Unclosed", "put commas between the items, and close the bracket"),
    ("", "table declaration", "close the bracket, and put a name with spaces or other signs in quotes"),
    ("", "Expected '='", "write key = value"),
)


def with_advice(text: str, message: str) -> str:
    """`message` is the parser's."""
    lines = text.replace("\r\n", "\n").split("\n")
    place = _LINE_NUMBER.search(message)
    line = lines[int(place[1]) - 1] if place else next(filter(str.strip, reversed(lines)), "")
    fix = next((fix for found, said, fix in _ADVICE if re.search(found, line) and re.search(said, message)), None)
    key = _KEY.match(line)
    return message + (f", in {key[1]}" if key else "") + (f": {fix}" if fix else "")
