"""What `inspector run` prints with `--quiet` or `--against`."""

from collections import Counter
from collections.abc import Sequence

import click

from inspector.api import types
from inspector.cli.common import warn
from inspector.timeline.text import count, visible
from inspector.timeline.values import Status, Verdict

_COLOURS = {"+": "green", "-": "red", "@": "cyan"}


def print_texts(texts: Sequence[str]) -> None:
    for text in texts:
        click.echo(visible(text.replace("\r\n", "\n")))


def print_errors(names: Sequence[str], session: types.Session) -> None:
    for name, cell in zip(names, session["cells"], strict=False):
        if cell["status"] != Status.COMPLETED:
            warn(f"{name}: {cell['error'] or cell['status']}")


def print_verdicts(names: Sequence[str], session: types.Session, as_errors: bool) -> None:
    """`as_errors` prints on stderr, and only what did not come out the same."""
    for name, cell in zip(names, session["cells"], strict=True):
        if as_errors and cell["replay"] == Verdict.SAME:
            continue
        click.echo(visible(f"{name}: {cell['replay']}. {cell['replay_reason'] or ''}".rstrip()), err=as_errors)
        if cell["replay_diff"]:
            lines = visible(f"--- recorded\n+++ {name}\n{cell['replay_diff']}").split("\n")
            click.echo("\n".join(click.style(line, fg=_COLOURS.get(line[:1])) for line in lines), err=as_errors)
    if len(names) > 1 and not as_errors:
        verdicts = Counter(cell["replay"] for cell in session["cells"])
        click.echo(f"{count(len(names), 'script')}: {', '.join(f'{n} {verdict}' for verdict, n in verdicts.items())}.")
