"""Keeps imported sessions up to date with what no new line brings: a later importer, and Codex's names.

Every command that shows a session loads this, so the importers are loaded only when a file needs them.
"""

from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from inspector.config.locations import codex_home
from inspector.database.connection import Database
from inspector.database.format import DatabaseError
from inspector.database.imported_files import known_files, outdated_files
from inspector.database.titles import NamedIn, name_threads, new_titles
from inspector.errors import InspectorError
from inspector.importers.batch import READER_VERSION
from inspector.importers.codex.thread_names import index_for, read_names

_BRIEF_TIMEOUT_SECONDS = 0.5


def files_to_reread(database: Database, session: str | None = None) -> list[Path]:
    """The files that an earlier importer read, of one session or of all, where they are today. The newest is first."""
    with database.reading() as connection:
        outdated = outdated_files(connection, READER_VERSION, session)
        present = [path for path in outdated if path.exists()]
        if len(present) == len(outdated):
            return present
        known = known_files(connection)
    moved = moved_files(set(outdated).difference(present))
    return present + [path for path in moved if path not in known]


def moved_files(paths: Iterable[Path]) -> list[Path]:
    """Where rollouts are that Codex has archived or compressed."""
    from inspector.importers.discovery import codex_sources

    names = {name for path in paths for name in (path.name, f"{path.name}.zst") if name.startswith("rollout-")}
    if not names:
        return []
    return [path.absolute() for path in codex_sources(codex_home()) if path.name in names]


def reread(database: Database, paths: list[Path]) -> None:
    """A file that cannot be read leaves its session as it is."""
    from inspector.workbench.imports.source import SourceImport

    for path in paths:
        try:
            SourceImport(database, path).catch_up()
        except DatabaseError:
            raise
        except (InspectorError, OSError):
            continue
    apply_names(database, indexes_for(paths))


def refresh_session(database: Database, session: str) -> bool:
    """Reads a session's files again if an earlier importer read them. Returns whether there were any.

    A database that cannot be written is left as it is.
    """
    paths = files_to_reread(database, session)
    if not paths:
        return False
    with suppress(DatabaseError):
        with database.writing(_BRIEF_TIMEOUT_SECONDS):
            pass  # whoever only wants to look must not wait for another program's lock
        reread(database, paths)
    return True


def indexes_for(paths: Iterable[Path]) -> set[Path]:
    return set(filter(None, map(index_for, paths)))


def apply_names(database: Database, indexes: Iterable[Path]) -> None:
    """Gives sessions the names that their threads have in Codex."""
    for index in sorted(indexes):
        names = read_names(index)
        with database.reading() as connection:
            has_news = bool(new_titles(connection, names, NamedIn.INDEX))
        if has_news:
            with database.writing() as connection:
                name_threads(connection, names, NamedIn.INDEX)
