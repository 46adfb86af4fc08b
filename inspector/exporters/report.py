"""A session as one HTML page. The template escapes every value, and the page's policy allows no script or request."""

import json
import re
from collections.abc import Iterator
from datetime import UTC, datetime
from functools import lru_cache

from jinja2 import Environment, StrictUndefined
from markupsafe import Markup
from pygments import highlight
from pygments.formatters.html import HtmlFormatter
from pygments.lexer import Lexer
from pygments.lexers import get_lexer_by_name

from inspector.analysis import outcomes
from inspector.analysis.changes import NOT_COVERED
from inspector.analysis.digest import digest_of
from inspector.analysis.findings.finding import Finding, Severity
from inspector.analysis.findings.markup import spans
from inspector.analysis.flows.graph import gravity
from inspector.analysis.flows.map.building import build_map
from inspector.analysis.flows.map.placing import lay_out_map
from inspector.analysis.review import Review
from inspector.analysis.terminal import on_screen
from inspector.config.locations import resource
from inspector.exporters.sections import sections_of
from inspector.exporters.svg import svg_of
from inspector.script.dialects.description import describe
from inspector.timeline.connections import describe_connection
from inspector.timeline.json_text import parse_json
from inspector.timeline.labels import short_name
from inspector.timeline.markdown import to_html
from inspector.timeline.recording import RecordedCell, Recording
from inspector.timeline.records import Session
from inspector.timeline.rows import recovery_mark, row_of
from inspector.timeline.text import JsonText, count, format_duration, format_size, format_span, format_tokens, visible
from inspector.timeline.titles import title_of
from inspector.timeline.values import Copy, Dialect

LONGEST_VALUE, MOST_ROWS, _LONGEST_COLOURED = 50_000, 300, 20_000
_DIFF_CLASSES = {"+": "added", "-": "removed", "@": "muted", "*": "muted"}
_PICTURE = re.compile(r"data:image/(?:png|jpeg|gif|webp);base64,[A-Za-z0-9+/=]{1,4000000}")


def report_of(session: Session, recording: Recording, review: Review, secrets: int | None) -> Iterator[str]:
    """`secrets` is how many were masked, or None if none were looked for."""
    environment = Environment(autoescape=True, undefined=StrictUndefined, finalize=_harmless, trim_blocks=True)
    environment.filters |= {"duration": format_duration, "size": format_size, "tool": short_name, "utc": _utc}
    environment.filters |= {"clipped": _clipped, "readable": _readable, "coloured": _coloured, "count": count}
    environment.filters |= {"marked_up": _marked_up, "connection": describe_connection}
    environment.filters |= {"span": format_span, "tokens": format_tokens, "title_of": title_of}
    environment.filters |= {"formatted": _formatted, "diff": _coloured_diff, "on_screen": _as_on_screen}
    environment.tests["picture"] = _PICTURE.fullmatch
    graph = lay_out_map(build_map(review.flows, review.transfers))
    flows = sorted((flow for flow in review.flows.found if flow.shown_by_default), key=gravity, reverse=True)
    grave: dict[int, list[Finding]] = {}
    for finding in review.open_findings:
        if finding.severity != Severity.NOTE and finding.cell and not finding.place:
            grave.setdefault(finding.cell, []).append(finding)
    digest = digest_of(recording)
    return environment.from_string(resource("report.html").read_text("utf-8")).generate(
        session=session,
        recording=recording,
        cells={cell.entry.id: cell for cell in recording.cells},
        review=review,
        digest=digest,
        sections=sections_of(recording, digest, grave),
        commands=outcomes.commands_by_cell(digest.commands),
        patching_cells=digest.patching_cells(),
        outcomes=outcomes,
        not_covered=NOT_COVERED,
        grave=grave,
        flows=flows,
        graph=Markup(svg_of(graph, lambda name: f"var(--{name})")) if graph.nodes else None,
        secrets=secrets,
        masked_before=session.copy == Copy.MASKED,
        themes={name: json.loads(resource("themes", f"{name}.json").read_bytes()) for name in ("light", "dark")},
        row_of=row_of,
        recovery_mark=recovery_mark,
        most_rows=MOST_ROWS,
    )


def _harmless(value: object) -> object:
    if isinstance(value, Markup):
        return value
    if isinstance(value, str):
        return visible(value.replace("\r\n", "\n"))
    return "" if value is None else value


def _marked_up(text: str) -> Markup:
    """A finding's text, with its code in code type."""
    code = Markup("<code>{}</code>")
    return Markup().join(code.format(span.text) if span.is_code else span.text for span in spans(visible(text)))


def _formatted(text: str) -> Markup:
    return Markup(to_html(_clipped(text)))


def _coloured_diff(diff: str) -> Markup:
    lines = visible(_clipped(diff).replace("\r\n", "\n")).split("\n")
    marked = Markup('<span class="{}">{}</span>')
    return Markup("\n").join(marked.format(_DIFF_CLASSES.get(line[:1], ""), line) for line in lines)


def _as_on_screen(output: str) -> str:
    return "".join(run.text for run in on_screen(output))


def _utc(at: int) -> str:
    return f"{datetime.fromtimestamp(at / 1e6, UTC):%Y-%m-%d %H:%M} UTC"


def _clipped(text: str) -> str:
    if len(text) <= LONGEST_VALUE:
        return text
    half = LONGEST_VALUE // 2
    return f"{text[:half]}\n\n[The report leaves out {len(text) - 2 * half:,} characters here.]\n\n{text[-half:]}"


def _readable(text: JsonText) -> list[tuple[str, str]]:
    """A value as titled parts. A string, and a field of several lines, stands as text instead of in escapes."""
    value = parse_json(text) if len(text) <= 20 * LONGEST_VALUE else None
    if not isinstance(value, str | list | dict):
        return [("", text)]
    if isinstance(value, str):
        return [("", value)]
    fields = list(value.items()) if isinstance(value, dict) else []
    prose = [(name, value.pop(name)) for name, one in fields if isinstance(one, str) and "\n" in one]
    line = json.dumps(value, ensure_ascii=False)
    rest = line if len(line) <= 110 else json.dumps(value, ensure_ascii=False, indent=2)
    return [("", rest)] * bool(value or not prose) + prose


def _coloured(cell: RecordedCell) -> str:
    source = visible(_clipped(cell.source).replace("\r\n", "\n"))
    if len(source) > _LONGEST_COLOURED:
        return source
    lexer = _lexer(cell.entry.dialect)
    return Markup(highlight(source, lexer, HtmlFormatter(nowrap=True)).removesuffix("\n"))


@lru_cache
def _lexer(dialect: Dialect) -> Lexer:
    return get_lexer_by_name(describe(dialect).language, stripnl=False)
