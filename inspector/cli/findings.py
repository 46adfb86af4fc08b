"""The `inspector findings` command."""

import sys
from collections.abc import Iterator

import click

from inspector.analysis.findings.finding import Severity
from inspector.analysis.findings.markup import plain
from inspector.analysis.findings.topics import Topic
from inspector.analysis.review import Review
from inspector.api import shapes
from inspector.cli.common import (
    json_option,
    open_inspector,
    print_json,
    session_argument,
    warn,
)
from inspector.timeline.text import one_line, visible

_MOST_CELLS = 8  # named for one habit


@click.command("findings")
@session_argument
@click.option("--all", "every_note", is_flag=True, help="List each cell of a habit, and each id, as the JSON does.")
@click.option("--fail-on", type=click.Choice(["error", "warning"]), help="Exit with 1 if a finding is that grave.")
@click.option("--dismiss", metavar="ID", help="First dismiss this finding. --all and the JSON give the ids.")
@click.option("--note", default="", metavar="TEXT", help="Why it is dismissed.")
@click.option("--restore", metavar="ID", help="First take back this finding's dismissal.")
@json_option
def command(
    name: str, every_note: bool, fail_on: str | None, dismiss: str | None, note: str, restore: str | None, as_json: bool
) -> None:
    """List what went wrong in a session, or was hidden from the model."""
    if note and not dismiss:
        raise click.UsageError("--note needs --dismiss.")
    with open_inspector() as inspector:
        if dismiss:
            inspector.dismiss(name, dismiss, note)
        if restore:
            inspector.restore(name, restore)
        review = inspector.review(name)
        if as_json:
            print_json([shapes.finding(finding) for finding in review.findings])
        elif review.findings:
            click.echo(visible("\n".join(_lines(review, every_note)).rstrip()))
        else:
            warn("Nothing was found in what is on record.")
    if fail_on and any(finding.severity.rank <= Severity(fail_on).rank for finding in review.open_findings):
        sys.exit(1)


def _lines(review: Review, every_note: bool) -> Iterator[str]:
    for topic in review.topics:
        yield f"{topic.severity}: {plain(topic.line)}  [{topic.findings[0].kind}]"
        is_folded = topic.is_habit and len(topic.findings) > 1 and not every_note
        yield from _in_short(review, topic) if is_folded else _in_full(review, topic, every_note)
        yield ""


def _in_short(review: Review, topic: Topic) -> Iterator[str]:
    places = list(dict.fromkeys(map(review.place_of, topic.findings)))
    named = ", ".join(places[:_MOST_CELLS]).replace(", Cell ", ", ")
    more = f" and {len(places) - _MOST_CELLS:,} more, which --all lists" if len(places) > _MOST_CELLS else ""
    yield f"  {named}{more}"
    yield f"    To change: {plain(topic.advice)}"


def _in_full(review: Review, topic: Topic, with_ids: bool) -> Iterator[str]:
    for finding, following in zip(topic.findings, [*topic.findings[1:], None], strict=True):
        inferred = " (inferred)" if finding.inferred else ""
        yield f"  {review.place_of(finding)}: {plain(finding.message)}{inferred}" + f"  [{finding.key}]" * with_ids
        if finding.is_dismissed:
            yield f"    Dismissed: {one_line(finding.dismissal or 'no note', 1000)}"
        elif not following or following.advice != finding.advice:
            yield f"    To change: {plain(finding.advice)}"
