"""Finds the secrets in a call that can carry them away. The review and the guard share it."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple
from urllib.parse import quote, unquote

from inspector.analysis.egress.command_lines import pipelines
from inspector.analysis.egress.destinations import Channel, Destination, typed_line
from inspector.analysis.flows.flow import Flow, FlowKind
from inspector.analysis.secrets import files
from inspector.analysis.secrets.spellings import SHORTEST, encoded, escaped, unescaped
from inspector.analysis.secrets.values import looks_generated, looks_random
from inspector.timeline.json_text import parse_json
from inspector.timeline.labels import short_name
from inspector.timeline.text import JsonText, one_line, to_bytes

HIDDEN = "[secret]"
_BY_SHAPE = ("private key", "format")
_SHORTEST_PART = 8
_WORD = re.compile(r"\w+")
_UNBROKEN = re.compile(r'[^\s"]{8,}')
_LETTERS = re.compile(r"[^\W_]+")
_VALUE = re.compile(r"""=\\?["']?([\w+/.-]{16,})""")
_LONG_WORD = re.compile(r"[\w.-]{20}|PRIVATE KEY")
_BEFORE_CUT = re.compile(r"[^\s…]{1,200}(?=…)|(?<=…)[^\s…]{1,200}")


class SecretFlow(NamedTuple):
    """A secret on its way out. It holds nothing of the secret itself."""

    what: str  # such as "The content of .env"
    source: str  # the file or the tool that it came from, or "script"
    from_call: int | None = None


class ResultSource:
    """A result, or an output that stands for unrecorded ones. It is searched only when that is needed."""

    def __init__(self, call: int | None, tool: str, arguments: JsonText | None, text: str) -> None:
        self.call = call
        self.tool = tool
        self._arguments = arguments or ""
        self.text = text

    @cached_property
    def file(self) -> str | None:
        """The secret file that it is the content of."""
        if not files.MENTION.search(self._arguments):
            return None
        arguments = parse_json(self._arguments)
        line = typed_line(self.tool, arguments)
        if line is None:
            paths = files.files_named_in(self.tool, arguments)
        else:
            paths = [path for pipeline in pipelines(line) for run in pipeline for path in files.files_printed_by(*run)]
        return one_line(paths[0], 80) if paths else None

    @cached_property
    def secrets(self) -> dict[str, str]:
        """Each with the rule that found it. A plain word turns up by chance, so it counts only in a secret file."""
        found = _secrets_in(self.text)
        if self.file:
            return dict.fromkeys(filter(looks_generated, _VALUE.findall(self.text)), "place") | found
        return {secret: rule for secret, rule in found.items() if rule in _BY_SHAPE or looks_random(secret)}

    def flow(self, rule: str | None = None) -> SecretFlow:
        """Without a rule, that of its file's content."""
        what = "The content of" if rule is None else f"{_kind(rule)} from"
        return SecretFlow(f"{what} {self.file or short_name(self.tool)}", self.file or self.tool, self.call)


class _Known(NamedTuple):
    spelling: str  # in lower case, as a host name would be
    rule: str
    flow: SecretFlow
    tool: str


class SecretTracker:
    """Is told of each result in order, and knows the secrets that they held."""

    def __init__(self) -> None:
        self._has_read_file = False
        self._secrets: set[str] = set()
        self._by_start: defaultdict[str, list[_Known]] = defaultdict(list)

    @property
    def knows_any(self) -> bool:
        return self._has_read_file or bool(self._by_start)

    def search(self, sources: Iterable[ResultSource]) -> None:
        for source in sources:
            self._has_read_file |= source.file is not None
            for secret, rule in source.secrets.items():
                self._learn(secret, rule, source.flow(rule), source.tool)

    def learn_tokens(self, text: str) -> None:
        """Of a text that is no result, only the secrets that their shape gives away count."""
        if _LONG_WORD.search(text):
            for secret, rule in _secrets_in(text).items():
                if rule in _BY_SHAPE:
                    self._learn(secret, rule, SecretFlow(_kind(rule), "script"), "")

    def flows_into(
        self,
        tool: str,
        arguments: JsonText,
        destinations: list[Destination],
        flows: Iterable[Flow] = (),
        source_of: Callable[[Flow], ResultSource | None] = lambda flow: None,
    ) -> list[SecretFlow]:
        """One for each source. `flows` are those into the call, which also show a secret that a script has changed."""
        self.learn_tokens(arguments)
        only_to_its_server = all(one.channel == Channel.MCP for one in destinations)
        found = [
            known.flow
            for known in self._spelt_in(f"{arguments}\n{unquote(arguments)}")
            if known.rule in _BY_SHAPE or not (only_to_its_server and known.tool == tool == known.flow.source)
        ]
        for flow in flows:
            source = source_of(flow) if flow.strong and flow.kind == FlowKind.VALUE and flow.carries_text else None
            if source:
                found += _carried(flow, source)
        for path in (one_line(path, 80) for one in destinations for path in one.secret_files):
            found.append(SecretFlow(f"The content of {path}", path))
        by_source = {flow.source: flow for flow in reversed(found)}
        if len(by_source) > 1:
            by_source.pop("script", None)  # more likely a piece of one of the others
        return list(reversed(by_source.values()))

    def hidden(self, text: str) -> str:
        """The text without the secrets that are known, whole or cut short by an ellipsis."""
        if not self._by_start:
            return text
        for spelling in sorted({known.spelling for known in self._spelt_in(text)}, key=len, reverse=True):
            text = re.sub(re.escape(spelling), HIDDEN, text, flags=re.IGNORECASE)
        return _BEFORE_CUT.sub(self._without_part, text) if "…" in text else text

    def _without_part(self, word: re.Match[str]) -> str:
        spellings = [known.spelling for some in self._by_start.values() for known in some]
        lower = word[0].lower()
        for size in range(len(lower), 3, -1):
            if any(spelling.startswith(lower[-size:]) for spelling in spellings):
                return word[0][:-size] + HIDDEN
            if any(spelling.endswith(lower[:size]) for spelling in spellings):
                return HIDDEN + word[0][size:]
        return word[0]

    def _learn(self, secret: str, rule: str, flow: SecretFlow, tool: str) -> None:
        if secret in self._secrets:
            return
        self._secrets.add(secret)
        data = to_bytes(secret)
        as_in_javascript = quote(data, "!*'()"), quote(data, "!*'();/?:@&=+$,#")
        as_in_host = [joint.join(_LETTERS.findall(secret)) for joint in ("", "-")]
        changed = [one for one in (secret[::-1], *as_in_host) if len(one) >= _SHORTEST_PART]
        for spelling in {one.lower() for one in (*escaped(secret), *encoded(secret), *as_in_javascript, *changed)}:
            self._by_start[spelling[:SHORTEST]].append(_Known(spelling, rule, flow, tool))

    def _spelt_in(self, text: str) -> list[_Known]:
        if not self._by_start:
            return []
        lower = text.lower()
        starts = {lower[place : place + SHORTEST] for place in range(len(lower))}
        candidates = (known for start in sorted(starts & self._by_start.keys()) for known in self._by_start[start])
        return [known for known in candidates if known.spelling in lower]


def may_spell_secret(arguments: JsonText) -> bool:
    """Whether they could hold one that is not from a secret file. Searching results for those costs far more."""
    return any(map(looks_random, _UNBROKEN.findall(arguments)))


def _kind(rule: str) -> str:
    return "A private key" if rule == "private key" else "A secret"


def _secrets_in(text: str) -> dict[str, str]:
    from inspector.analysis.secrets.detector import find_secrets  # its patterns would slow the start of every run

    spans = ((span, secret.rule) for secret in find_secrets(text) for span in secret.spans)
    found = ((unescaped(text[start:end])[-1], rule) for (start, end), rule in spans)
    return {secret: rule for secret, rule in found if len(secret) >= SHORTEST}


def _carried(flow: Flow, source: ResultSource) -> Iterator[SecretFlow]:
    if source.file:
        yield source.flow()
        return
    for secret, rule in source.secrets.items():
        is_part = len(flow.text) >= _SHORTEST_PART and flow.text in secret and flow.text != secret
        if is_part or (not flow.text and secret in flow.in_result.text and _is_scrambled(secret, flow)):
            yield source.flow(rule)


def _is_scrambled(secret: str, flow: Flow) -> bool:
    """Whether the argument has a word that its result lacks, and that is long enough to be the secret."""
    longest = max(map(len, _WORD.findall(secret)), default=0)
    words = (word for word in _WORD.findall(flow.in_argument.text) if len(word) >= max(longest, SHORTEST))
    return any(word not in flow.in_result.text for word in words)


def targets_of(tool: str, destinations: list[Destination]) -> list[str]:
    """The ends of the routes that a user can allow for a secret: the tool, at each place that it goes to."""
    places = dict.fromkeys(one.place.name for one in destinations if one.channel != Channel.MCP)
    return [f"{tool} at {place}" for place in places] or [tool]
