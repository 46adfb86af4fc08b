"""The `inspector findings` command."""

from collections.abc import Iterator

import click

from inspector.analysis.findings.markup import plain
from inspector.analysis.findings.topics import Topic
from inspector.analysis.review import Review
from inspector.cli.common import (
    json_option,
    open_inspector,
    print_json,
    session_argument,
    warn,
)
from inspector.timeline.text import visible

_MOST_CELLS = 8  # named for one habit


@click.command("findings")
@session_argument
@click.option("--all", "every_note", is_flag=True, help="List each cell of a habit, as the JSON does.")
@json_option
def command(name: str, every_note: bool, as_json: bool) -> None:
    """List what went wrong in a session, or was hidden from the model."""
    with open_inspector() as inspector:
        if as_json:
            print_json(inspector.findings(name))
            return
        review = inspector.review(name)
        if review.findings:
            click.echo(visible("\n".join(_lines(review, every_note)).rstrip()))
        else:
            warn("Nothing was found in what is on record.")


def _lines(review: Review, every_note: bool) -> Iterator[str]:
    for topic in review.topics:
        yield f"{topic.severity}: {plain(topic.line)}  [{topic.findings[0].kind}]"
        is_folded = topic.is_habit and len(topic.findings) > 1 and not every_note
        yield from _in_short(review, topic) if is_folded else _in_full(review, topic)
        yield ""


def _in_short(review: Review, topic: Topic) -> Iterator[str]:
    places = list(dict.fromkeys(map(review.place_of, topic.findings)))
    named = ", ".join(places[:_MOST_CELLS]).replace(", Cell ", ", ")
    more = f" and {len(places) - _MOST_CELLS:,} more" if len(places) > _MOST_CELLS else ""
    yield f"  {named}{more}, which --all lists"
    yield f"    To change: {plain(topic.advice)}"


def _in_full(review: Review, topic: Topic) -> Iterator[str]:
    for finding, following in zip(topic.findings, [*topic.findings[1:], None], strict=True):
        inferred = " (inferred)" if finding.inferred else ""
        yield f"  {review.place_of(finding)}: {plain(finding.message)}{inferred}"
        if not following or following.advice != finding.advice:
            yield f"    To change: {plain(finding.advice)}"
