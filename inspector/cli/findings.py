from collections.abc import Iterator
from typing import Any

import click

from inspector.analysis.findings.finding import Finding, Severity, grouped
from inspector.analysis.review import Review
from inspector.cli.common import as_owner, json_option, print_json, session_argument, warn
from inspector.database.reader import Reader
from inspector.timeline.text import visible
from inspector.workbench.control import Control
from inspector.workbench.control.review import ReviewSession

_MOST_NOTES = 3  # of one kind


@click.command("findings")
@session_argument
@click.option(
    "--all", "every_note", is_flag=True, help=f"List more than {_MOST_NOTES} notes of a kind, as the JSON does."
)
@json_option
def command(name: str, every_note: bool, as_json: bool) -> None:
    """List what went wrong in a session, or was hidden from the model."""

    async def load(control: Control, reader: Reader) -> Review:
        return await control.send(ReviewSession(reader.find_session(name).id))

    review = as_owner(load)
    if as_json:
        print_json([_shape(finding) for finding in review.findings])
    elif review.findings:
        click.echo(visible("\n".join(_lines(review, every_note)).rstrip()))
    else:
        warn("Nothing was found in what is on record.")
    if review.flows.caveat:
        warn(review.flows.caveat)


def _shape(finding: Finding) -> dict[str, Any]:
    return {
        "kind": finding.kind,
        "severity": finding.severity,
        "cell": str(finding.cell),
        "call": finding.call and str(finding.call),
        "message": finding.message,
        "advice": finding.advice,
        "evidence": "inferred" if finding.inferred else "recorded",
    }


def _lines(review: Review, every_note: bool) -> Iterator[str]:
    for kind, severity, findings in grouped(review.findings):
        yield f"{severity}: {kind} ({len(findings):,})"
        listed = findings if every_note or severity != Severity.NOTE else findings[:_MOST_NOTES]
        for finding, following in zip(listed, [*listed[1:], None], strict=True):
            yield f"  Cell {review.cell_numbers[finding.cell]}: {finding.message}{' (inferred)' * finding.inferred}"
            if not following or following.advice != finding.advice:
                yield f"    To change: {finding.advice}"
        if len(listed) < len(findings):
            yield f"  and {len(findings) - len(listed):,} more, which --all lists"
        yield ""
