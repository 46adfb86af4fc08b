"""What could be typed at a place in a script, and what the name at a place stands for. Places are indexes."""

import re
from collections.abc import Iterable
from typing import Literal, NamedTuple

from inspector.script.assist.helpers import LANGUAGE_GLOBALS, Helper, helpers_of
from inspector.script.assist.nesting import Bracket, open_brackets
from inspector.script.assist.result_shapes import shape_ending_at
from inspector.script.assist.schemas import Shape
from inspector.script.assist.templates import HERE, call_template, key_text, value_template
from inspector.script.assist.vocabulary import Vocabulary
from inspector.script.callees import BARE, Callees, callees_of, exported_tools
from inspector.script.tokens import Token, count_before, literal_at, tokenize
from inspector.timeline.text import dump_json, one_line
from inspector.timeline.values import Dialect

_DECLARING = ("const", "let", "var", "function", "class")
_KEYWORDS = ("await", "async", "const", "let", "function", "return", "for", "while", "try", "catch", "throw")
_AFTER_A_HELPER = {
    "tools": ".",
    "codemode": ".",
    "console": f".log({HERE})",
    "ALL_TOOLS": "",
    "exit": "()",
    "yield_control": "()",
}
_MAX_SUGGESTIONS = 200


class Suggestion(NamedTuple):
    kind: Literal["tool", "key", "value", "field", "helper", "store", "word"]
    label: str
    template: str  # with placeholders, as Snippet.of reads them
    note: str = ""
    help: str = ""


class Completion(NamedTuple):
    start: int  # of what a suggestion replaces
    end: int
    typed: str
    suggestions: list[Suggestion]
    expected: bool  # the place itself calls for one of these, so they are worth showing before a letter is typed
    needs_servers: bool  # their tools would add to it


class _CursorContext(NamedTuple):
    word: Token  # the name or string at the place, which may be empty
    before: list[str]
    after: str
    brackets: list[Bracket]
    tokens: list[Token]
    number: int  # of the word among them
    callees: Callees
    helpers: dict[str, Helper]

    @property
    def follows_tools(self) -> bool:
        dotted = self.before[-1] in (".", "?.") and self.word.kind == "name"
        indexed = self.before[-1] == "[" and self.word.kind == "string"
        return (dotted or indexed) and self.before[-2] in self.callees.keys() - {BARE} and self.before[-3] != "."

    @property
    def is_store_key(self) -> bool:
        inner = self.brackets[-1] if self.brackets else None
        in_a_call = inner and "store" in self.helpers and inner.calls("load", "store")
        return bool(inner and in_a_call and not inner.position and not inner.lead)

    @property
    def imported_from(self) -> str | None:
        """The module in whose list of imported names the place is."""
        if not self.brackets or self.brackets[-1].before[-1] != "import" or self.before[-1] not in ("{", ","):
            return None
        following = (token for token in self.tokens[self.number :] if token.kind == "string")
        return next((token.text[1:-1] for token in following), None)

    @property
    def is_key(self) -> bool:
        return self.brackets[-1].opener == "{" and self.brackets[-1].key is None


def complete(source: str, index: int, vocabulary: Vocabulary) -> Completion | None:
    if not (place := _place(source, index, vocabulary)):
        return None
    word, (of_a_server, shape) = place.word, _argument(place)
    imports = _imports(place, vocabulary) if vocabulary.dialect == Dialect.ANTHROPIC else None
    expected = True
    if imports is not None:
        found = imports
    elif place.follows_tools:
        found = _tools(place, place.before[-2])
    elif result := _result(place):
        found = [Suggestion("field", key, key, help=_key_help(key, result.field(key))) for key in _fields(result)]
    elif place.is_store_key and (word.kind == "string" or not word.text):
        found = _store_keys(place, vocabulary)
    elif shape and place.is_key:
        found = _keys(place, shape)
    elif shape and shape.choices:
        found = _values(place, shape)
    else:
        found = []
        expected = False
    if word.kind == "name" and (not expected or (word.text and shape and not place.is_key)):
        found += _words(place)
    typed = source[word.start + (word.kind == "string") : index]
    needs_servers = place.follows_tools or of_a_server or imports is not None
    end = index if word.open_ended else word.end
    return Completion(word.start, end, typed, _ranked(found, typed), expected, needs_servers)


def explain(source: str, index: int, vocabulary: Vocabulary) -> str:
    """Of the tool, helper, argument key, result field or store key at a place. Nothing for anything else."""
    place = _place(source, index, vocabulary)
    if not place or not place.word.text:
        return ""
    name = place.word.text[1:-1] if place.word.kind == "string" else place.word.text
    tools = place.callees.get(place.before[-2] if place.follows_tools else BARE, {})
    if place.follows_tools or (name in tools and place.before[-1] not in (".", "?.") and place.after != ":"):
        return tools[name].help if name in tools else ""
    if place.is_store_key and place.word.kind == "string":
        return f"In the store: {vocabulary.store[name]}" if name in vocabulary.store else "Not in the store yet."
    result = _result(place)
    shape = result or _argument(place)[1]
    if shape and (result or place.is_key):
        return _key_help(name, shape.field(name)) if name in shape.keys else ""
    is_global = place.word.kind == "name" and place.before[-1] not in (".", "?.", *_DECLARING) and place.after != ":"
    return "\n\n".join(place.helpers.get(name, ())) if is_global else ""


def _place(source: str, index: int, vocabulary: Vocabulary) -> _CursorContext | None:
    literal = literal_at(source, index)
    if literal and literal.kind != "string":
        return None
    tokens = [token for token in tokenize(source) if token.kind != "comment"]
    number = count_before(tokens, index)
    if number and (literal or (tokens[number - 1].kind in ("name", "number") and tokens[number - 1].end >= index)):
        number -= 1
    elif not (number < len(tokens) and tokens[number].start == index and tokens[number].kind == "name"):
        tokens.insert(number, Token("name", index, ""))
    if tokens[number].kind == "number":
        return None
    before = ["", "", "", *(token.text for token in tokens[max(number - 3, 0) : number])]
    after = tokens[number + 1].text if number + 1 < len(tokens) else ""
    names = callees_of(source, vocabulary), helpers_of(vocabulary.dialect)
    return _CursorContext(tokens[number], before, after, open_brackets(tokens, number), tokens, number, *names)


def _argument(place: _CursorContext) -> tuple[bool, Shape | None]:
    """Whether the place may be in the argument of a server's tool, and the schema of the object or value there."""
    call = next((depth for depth, one in reversed(list(enumerate(place.brackets))) if one.opener in ("(", "${")), None)
    if call is None:
        return False, None
    brackets, (owner, name) = place.brackets[call:], place.brackets[call].callee
    of_a_server = name.startswith("mcp__") if owner == "tools" else bool(owner) and owner in place.callees
    tool = place.callees.get(owner, {}).get(name)
    if not tool or brackets[0].position or any(bracket.lead for bracket in brackets):
        return of_a_server, None
    shape = tool.arguments
    for bracket in brackets[1:]:
        if bracket.opener == "[":
            shape = shape.item(bracket.position)
            continue
        shape = shape.narrowed({key: value for key, value in bracket.literals.items() if key != bracket.key})
        if bracket.key is not None:
            shape = shape.field(bracket.key)
        elif bracket is not brackets[-1]:
            return of_a_server, None
    return of_a_server, shape


def _result(place: _CursorContext) -> Shape | None:
    """Of what stands before the dot, if that comes from a tool."""
    is_member = place.word.kind == "name" and place.before[-1] in (".", "?.")
    return shape_ending_at(place.tokens, place.number - 2, place.callees) if is_member else None


def _fields(shape: Shape) -> list[str]:
    return [key for key in shape.keys if key_text(key) == key]


def _imports(place: _CursorContext, vocabulary: Vocabulary) -> list[Suggestion] | None:
    """Nothing outside an import's module and its list of names."""
    if place.word.kind == "string" and place.before[-1] == "from":
        return [Suggestion("value", module, dump_json(module)) for module in sorted(vocabulary.namespaces)]
    if (module := place.imported_from) is None:
        return None
    tools = sorted((exported_tools(module, vocabulary) or {}).items())
    return [Suggestion("field", name, name, help=tool.brief) for name, tool in tools]


def _tools(place: _CursorContext, owner: str) -> list[Suggestion]:
    found = []
    for name, tool in sorted(place.callees.get(owner, {}).items()):
        if place.word.kind == "string":
            inserted = dump_json(name)
        elif place.after == "(":
            inserted = name
        else:
            inserted = call_template(tool, name)
        found.append(Suggestion("tool", name, inserted, "mock" * tool.mocked, tool.brief))
    return found


def _store_keys(place: _CursorContext, vocabulary: Vocabulary) -> list[Suggestion]:
    keys = dict(vocabulary.store)
    for name, bracket, key in zip(place.tokens, place.tokens[1:], place.tokens[2:], strict=False):
        if (name.text, bracket.text, key.kind) == ("store", "(", "string") and key != place.word:
            keys.setdefault(key.text[1:-1], "Stored by this script.")
    return [Suggestion("store", key, dump_json(key), help=value) for key, value in keys.items()]


def _keys(place: _CursorContext, shape: Shape) -> list[Suggestion]:
    required = shape.required
    found = []
    missing = [key for key in shape.keys if key not in place.brackets[-1].keys]
    for key in sorted(missing, key=lambda key: key not in required)[:_MAX_SUGGESTIONS]:
        value = shape.field(key)
        template = key_text(key) + ("" if place.after == ":" else f": {value_template(value)}")
        found.append(Suggestion("key", key, template, "required" * (key in required), _key_help(key, value)))
    return found


def _key_help(key: str, value: Shape) -> str:
    spelt_out = value.choices if value.types != ["boolean"] else []
    kinds = one_line(" | ".join(map(dump_json, spelt_out)) or " | ".join(value.types) or "unknown")
    return f"{key}: {kinds}\n\n{value.description}".strip()


def _values(place: _CursorContext, shape: Shape) -> list[Suggestion]:
    values = [value for value in shape.choices if isinstance(value, str) or place.word.kind != "string"]
    description = shape.description
    return [
        Suggestion("value", value if isinstance(value, str) else dump_json(value), dump_json(value), help=description)
        for value in values
    ]


def _words(place: _CursorContext) -> list[Suggestion]:
    if place.before[-1] in (".", "?.", *_DECLARING):
        return []
    found = _tools(place, BARE)
    for name, helper in place.helpers.items():
        call = _AFTER_A_HELPER.get(name, f"({HERE})")
        found.append(Suggestion("helper", name, name + call * (place.after not in ("(", ".")), "", "\n\n".join(helper)))
    pairs = zip(place.tokens, place.tokens[1:], strict=False)
    own = {name.text for last, name in pairs if name.kind == "name" and name != place.word and last.text != "."}
    others = [
        *sorted((own | place.callees.keys()) - {one.label for one in found}),
        *_KEYWORDS,
        *sorted(LANGUAGE_GLOBALS),
    ]
    return found + [Suggestion("word", name, name) for name in dict.fromkeys(others) if name]


def _ranked(suggestions: Iterable[Suggestion], typed: str) -> list[Suggestion]:
    """Those that start so, then those that hold it, then those that hold its letters in order."""
    wanted = typed.lower()
    scattered = re.compile("".join(f"[^{re.escape(letter)}]*+{re.escape(letter)}" for letter in wanted[:100]))

    def rank(one: Suggestion) -> int | None:
        label = one.label.lower()
        tests = [one.label == typed, one.label.startswith(typed), label.startswith(wanted)]
        if one.kind not in ("word", "helper"):
            tests += [wanted in label, wanted in label.replace("_", ""), bool(scattered.match(label))]
        return tests.index(True) if any(tests) else None

    ranks = [(found, one) for one in suggestions if (found := rank(one)) is not None]
    return [one for _, one in sorted(ranks, key=lambda pair: pair[0])][:_MAX_SUGGESTIONS]
