"""Commands that bring sessions into the database, and take them out."""

from dataclasses import dataclass

from inspector.workbench.control.command import Command


@dataclass(frozen=True)
class Imported:
    sessions: list[str]
    warnings: list[str]
    errors: list[str]  # one for each path that gave nothing


@dataclass(frozen=True)
class Import(Command[Imported]):
    """With no paths, imports from Codex's own folder, and leaves deleted sessions deleted."""

    paths: list[str]


@dataclass(frozen=True)
class CountCodexSessions(Command[int]):
    """How many session files Codex's own folder holds."""


@dataclass(frozen=True)
class Follow(Command[None]):
    """From now on, import what is appended to imported files, and if asked the new ones in Codex's own folder."""

    codex_home: bool


@dataclass(frozen=True)
class Pruned:
    sessions: int


@dataclass(frozen=True)
class Prune(Command[Pruned]):
    """Deletes the sessions in which nothing has happened for so long."""

    older_than_days: int
    dry_run: bool = False


@dataclass(frozen=True)
class Rename(Command[None]):
    session: str
    title: str


@dataclass(frozen=True)
class Delete(Command[None]):
    session: str
