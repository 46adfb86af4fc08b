"""The `inspector egress` command."""

from collections.abc import Iterator

import click

from inspector.analysis.egress.listing import NOT_COVERED, Transfer, by_destination, tally_of
from inspector.analysis.review import Review
from inspector.cli.common import json_option, open_inspector, print_json, session_argument, warn
from inspector.timeline.text import format_size, visible
from inspector.timeline.values import Origin

_MOST_CALLS = 8  # listed for one destination


@click.command("egress")
@session_argument
@click.option("--all", "every_call", is_flag=True, help="List each call to a destination, as the JSON does.")
@json_option
def command(name: str, every_call: bool, as_json: bool) -> None:
    """List what left this machine, or was stopped from leaving, by destination."""
    with open_inspector() as inspector:
        if inspector.find(name).origin == Origin.REPLAY:
            warn("This is a replay. Its calls were answered from the recording, unless you sent one to a real tool.")
        if as_json:
            print_json(inspector.egress(name))
            return
        review = inspector.review(name)
        if review.transfers:
            click.echo(visible("\n".join(_lines(review, every_call))))
        else:
            warn(f"Nothing is known to have left this machine. {NOT_COVERED}")


def _lines(review: Review, every_call: bool) -> Iterator[str]:
    for destination, transfers in by_destination(review.transfers).items():
        yield f"{destination}  ·  {tally_of(transfers)}"
        listed = transfers
        if not every_call and len(transfers) > _MOST_CALLS:
            telling = set(sorted(transfers, key=_dullness)[:_MOST_CALLS])
            listed = [transfer for transfer in transfers if transfer in telling]
        width = max(len(transfer.sender) for transfer in listed)
        yield from (_line(review, transfer, width) for transfer in listed)
        if len(listed) < len(transfers):
            yield f"  and {len(transfers) - len(listed):,} more, which --all lists"
        yield ""
    yield NOT_COVERED


def _dullness(transfer: Transfer) -> tuple[bool, bool, bool]:
    return not transfer.has_secret, transfer.allowed is not False, not transfer.sources


def _line(review: Review, transfer: Transfer, width: int) -> str:
    size = "" if transfer.size is None else format_size(transfer.size)
    sources = review.sources_of(transfer)
    remarks = [*transfer.traits, *[f"from {sources}"] * bool(sources)]
    return (
        f"  {review.place_of_call(transfer.call):10} {transfer.sender:{width}} {size:>8}  {', '.join(remarks)}".rstrip()
    )
