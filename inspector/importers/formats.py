"""The formats that can be imported. To add one, write a module with a sniffer and a reader, and list it here."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from inspector.importers.batch import SourceReader, Warn
from inspector.importers.codex.bundle import TRACE_FILE, BundleReader
from inspector.importers.codex.rollout import RolloutReader, is_rollout
from inspector.importers.session_file import SUFFIX, is_export
from inspector.importers.vendors.pi import PiReader, is_pi_session
from inspector.importers.vendors.reader import VendorLogReader, is_vendor_log, may_be_vendor_log
from inspector.timeline.values import Origin


class Format(NamedTuple):
    """One kind of file, or of folder, that holds sessions."""

    origins: tuple[str, ...]  # of the sessions that its reader gives
    label: str  # completes "expected …"
    sniff: Callable[[Path], bool]  # quick, and true of a damaged file too, so that its reader can name the damage
    reader: Callable[[Path, Warn], SourceReader] | None
    suffixes: tuple[str, ...] = (".json", ".jsonl", ".ndjson")  # of the files that are tried in a folder
    sniff_in_folder: Callable[[Path], bool] | None = None  # in place of `sniff`, for a file that the user did not name


def is_bundle(folder: Path) -> bool:
    return os.path.isfile(folder / TRACE_FILE)  # noqa: PTH113 (`Path` raises where it may not look)


def _is_rollout_in_folder(path: Path) -> bool:
    """Codex's own name for one is trusted, so that listing thousands opens none."""
    return path.name.startswith("rollout-") or is_rollout(path)


def _sniff_vendor_log(path: Path) -> bool:
    """A damaged rollout has messages with roles too."""
    return not path.name.startswith("rollout-") and may_be_vendor_log(path)


FORMATS = [
    Format(
        (Origin.CODEX_ROLLOUT,),
        "a Codex rollout (JSON lines in UTF-8, plain or .zst)",
        is_rollout,
        RolloutReader,
        suffixes=(".jsonl", ".jsonl.zst"),
        sniff_in_folder=_is_rollout_in_folder,
    ),
    Format((Origin.CODEX_TRACE,), "a trace bundle's folder", is_bundle, BundleReader, suffixes=()),
    # An export keeps its session's origin, and is not read in batches: it is imported whole or not at all.
    Format((), "an .inspector export", is_export, None, suffixes=(SUFFIX,)),
    Format((Origin.PI,), "a pi session", is_pi_session, PiReader),
    Format(
        (Origin.ANTHROPIC, Origin.OPENAI, Origin.CLOUDFLARE),
        "an Anthropic transcript, OpenAI's responses or items, Cloudflare's executions()",
        _sniff_vendor_log,
        VendorLogReader,
        suffixes=(".json", ".jsonl", ".ndjson", ".txt", ".sse"),
        sniff_in_folder=is_vendor_log,
    ),
]
"""A path has the first format whose sniffer accepts it."""
