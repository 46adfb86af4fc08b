"""Values without quotes after a secret's name: where they end, and whether they are data rather than code or prose."""

import re
from collections.abc import Iterator

from inspector.analysis.secrets.links import Separator
from inspector.analysis.secrets.names import Hint, Name
from inspector.analysis.secrets.text import QUOTE, SearchText, TextSpan
from inspector.analysis.secrets.values import JUDGED, is_identifier, looks_generated, may_be_secret, word_set

# What may stand before the name on a line of a configuration file, as it is or as grep and diff print it.
_LINE_START = re.compile(
    rf"(?:\A|\n|{QUOTE})(?:[\w./-]+:)?(?:\s*\d+[:\t→ -])?[+#-]?(?P<indent>[ \t]*)(?:- |export |ENV |set )?\Z"
)
_LINE_END = re.compile(rf"[ \t]*(?:\Z|[\r\n…]| #|{QUOTE}(?![\w$]))")
_MORE_WORDS = re.compile(r"(?: [\w!?@%^*][\w!?@$%^*&#.,+-]{0,40}| &(?= )){1,11}+")
_PROGRAMS = word_set(
    "npm npx node yarn pnpm bun deno python python3 pytest uv pip go cargo make mise docker kubectl helm"
    " terraform psql pg_dump mysql bash sh sudo env git gh curl java mvn gradle ruby rails rake bundle php"
    " dotnet aws"
)
_PROSE_OR_CODE = re.compile(
    r"\b(?:the|for|of|to|if|or|not|no|must|should|when|used|required|optional|password|await|new|as|str|string)\b"
    r"|, |[.,]$|%[sd]\b",
    re.IGNORECASE,
)
_EXPRESSION = re.compile(
    r"[&*!(\[{]*(?:[A-Za-z_$][\w.:$?>-]*!?[(\[<{]|[A-Za-z_]+\d*(?:\.|::|->)[A-Za-z_]{2})|&?[(\[{|]"
)
_SECRET_WORD = re.compile(r"pass|pwd|secret|token|key", re.IGNORECASE)
_EARLIER_FIELD = re.compile(r"(?:;|=[\w.-]+ )\Z")  # of a connection string or a log's line
_NEXT_PARAMETER = re.compile(r"[&#]|\\+u0026")
_NEXT_FIELD = re.compile(
    r"&&|[&;,](?=(?:[A-Za-z_][a-z_]{2}[A-Za-z_]*|[A-Z_]{3,}|id|db)[=:])|;(?=(?:User|Initial|Data|Integrated)$)|</"
)
_PLAIN_CALL = re.compile(r"(?:[a-z_]+|\w+(?:\.\w+)+)[(\[](?:[A-Za-z_]*[)\]])?")
_UNLIKE_CODE = re.compile(r"\d[A-Z]|\w[!@#%^]\w")
_UNLIKE_A_WORD = re.compile(r"\d|\w[!@#$%^&*]")
_TYPE = re.compile(r"[A-Z][a-z]+|(?:[A-Z][a-z]+)*(?:Str|String|Field|Type|Input)")
_FIELD_OR_LOCATION = re.compile(r"^[\w-]+=[^=]|/.*\.|:\d+\b")


class UnquotedValue:
    """The word that follows a name and its `sign`, and what its line says about it."""

    def __init__(self, text: SearchText, name: Name, link: Separator, sign: str, word: TextSpan) -> None:
        self._text = text
        self._name = name
        self._link = link
        self._sign = sign
        self._word = word
        line = _LINE_START.search(name.before)
        self._starts_line = line is not None
        self._fills_line = self._starts_line and bool(_LINE_END.match(text.plain, word.end))
        self._is_variable = name.text.isupper() and (sign == "=" or name.before.endswith("ENV "))
        # An indented `password = word` is an assignment in a program.
        self._is_setting = line is not None and link != Separator.SPACE and not (line["indent"] and "=" in sign)
        self._is_data = self._is_variable or name.is_option or link in (Separator.PAIR, Separator.BLOCK)

    def secrets(self) -> Iterator[TextSpan]:
        """The word, the phrase that it begins, or both."""
        start = self._word.start
        value = self._trimmed(self._word)
        if may_be_secret(value) and not self._is_code(value) and self._is_secret(value):
            if self._word.end - start > JUDGED - 20:  # only its start has been read
                value = self._trimmed(self._text.word_at(start) or self._word)
            yield TextSpan(start, start + len(value))
        if phrase := self._phrase():
            yield phrase

    def _trimmed(self, span: TextSpan) -> str:
        """Without the fields that follow it, and the punctuation of the text around it."""
        word = self._text.at(span)
        if self._sign == ":-":  # ${PASSWORD:-x}
            return word.partition("}")[0]
        if self._is_variable and self._fills_line:
            return word.removesuffix(";")
        if re.match(r"\d+[,}\]](?![\w!@#$%^&*])", word):  # a number in JSON
            return re.split(r"\D", word, maxsplit=1)[0]
        separator = _NEXT_PARAMETER if self._name.in_query else _NEXT_FIELD
        value = separator.split(word, maxsplit=1)[0].rstrip(",;.")
        for opening, closing in ("()", "{}", "[]", "()"):
            if opening not in value:
                value = value.rstrip(closing)
        return value

    def _is_code(self, value: str) -> bool:
        if self._is_data or _UNLIKE_CODE.search(value):
            return bool(_PLAIN_CALL.fullmatch(value))
        return bool(_EXPRESSION.match(value))

    def _is_secret(self, value: str) -> bool:
        is_field = self._name.in_query or (self._sign == "=" and bool(_EARLIER_FIELD.search(self._name.before)))
        if self._is_data or is_field:
            return self._is_secret_in_data(value)
        if self._name.text == "PASS":  # the verdict of a test
            return False
        if self._link == Separator.SPACE:
            return self._is_secret_in_prose(value)
        return self._is_secret_in_code(value)

    def _is_secret_in_data(self, value: str) -> bool:
        if self._name.hint < Hint.PASSWORD:
            return self._name.fits(value)
        is_usage = value.startswith("-") or (value.isalpha() and value.isupper())  # --password PHRASE
        return self._link != Separator.SPACE or not is_usage

    def _is_secret_in_prose(self, value: str) -> bool:
        name = self._name
        if name.before.endswith("$") or _FIELD_OR_LOCATION.search(value) or is_identifier(value):
            return False
        if value.isalpha() and value.islower():
            return False
        is_plain_word = name.text.isalpha() and not name.text.isupper()
        if is_plain_word and name.hint < Hint.PASSWORD:
            return name.hint == Hint.TOKEN and value.isalnum() and looks_generated(value)
        return name.fits(value)

    def _is_secret_in_code(self, value: str) -> bool:
        """Here a word is mostly a variable or a type, unless the line is a setting and nothing else."""
        is_alone = self._is_setting and self._fills_line and value == self._text.at(self._word)
        if is_identifier(value) and (not is_alone or _SECRET_WORD.search(value)):
            return False
        if self._name.hint < Hint.PASSWORD:
            return self._name.fits(value)
        if len(value) < 6 and value.isalnum() and not is_alone:
            return False
        return bool(_UNLIKE_A_WORD.search(value)) or (is_alone and not _TYPE.fullmatch(value))

    def _phrase(self) -> TextSpan | None:
        """A password of several words, which fills the rest of its line."""
        is_setting = self._is_setting or (self._is_variable and self._starts_line)
        if not is_setting or self._name.hint < Hint.PASSWORD or self._name.is_option:
            return None
        more = _MORE_WORDS.match(self._text.plain, self._word.end)
        if not more or not _LINE_END.match(self._text.plain, more.end()) or more[0].split()[0] in _PROGRAMS:
            return None
        span = TextSpan(self._word.start, more.end())
        phrase = self._text.at(span)
        if not may_be_secret(phrase) or not re.match(r"\w[^\s(\[,;]* ", phrase):
            return None
        return span if self._is_variable or not _PROSE_OR_CODE.search(phrase) else None
