"""Commands that bring sessions into the database, and take them out."""

from dataclasses import dataclass

from inspector.workbench.control.command import Command


@dataclass(frozen=True)
class Imported:
    """What an import gave."""

    sessions: list[str]
    warnings: list[str]
    errors: list[str]  # one for each path that gave nothing
    left_out: int = 0  # sessions that were deleted or pruned, and stay so


@dataclass(frozen=True)
class Import(Command[Imported]):
    """With no paths, imports from Codex's own folder, and leaves deleted sessions deleted."""

    paths: list[str]


@dataclass(frozen=True)
class RefreshSession(Command[None]):
    """Reads a session's files again, if an earlier version of the importer read them and they are still there."""

    session: str


@dataclass(frozen=True)
class ImportSession(Command[Imported]):
    """Reads the files of a session that awaits its import, as a cancelled one leaves it."""

    session: str


@dataclass(frozen=True)
class CountCodexSessions(Command[int]):
    """How many session files Codex's own folder holds."""


@dataclass(frozen=True)
class CountUnimported(Command[int]):
    """How many of those files have not been read yet. One whose session was deleted does not count."""


@dataclass(frozen=True)
class Follow(Command[None]):
    """From now on, import what is appended to imported files, and if asked the new ones in Codex's own folder."""

    codex_home: bool


@dataclass(frozen=True)
class Pruned:
    """What pruning deleted, or would delete."""

    sessions: int
    imported: int  # of those, the ones that can be imported again from their files
    only_here: int  # the rest: they were written, replayed or recorded here
    text_bytes: int  # of their scripts, results and outputs, before compression


@dataclass(frozen=True)
class Prune(Command[Pruned]):
    """Deletes the sessions in which nothing has happened for so long."""

    older_than_days: int
    dry_run: bool = False


@dataclass(frozen=True)
class Rename(Command[None]):
    """Gives a session a title of the user's."""

    session: str
    title: str


@dataclass(frozen=True)
class Delete(Command[None]):
    """Deletes a session, with the texts that only it used."""

    session: str
