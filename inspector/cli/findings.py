"""The `inspector findings` command."""

from collections.abc import Iterator

import click

from inspector.analysis.findings.finding import Severity, grouped
from inspector.analysis.review import Review
from inspector.cli.common import (
    json_option,
    open_inspector,
    print_json,
    session_argument,
    warn,
)
from inspector.timeline.text import visible

_MOST_NOTES = 3  # of one kind


@click.command("findings")
@session_argument
@click.option(
    "--all", "every_note", is_flag=True, help=f"List more than {_MOST_NOTES} notes of a kind, as the JSON does."
)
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
