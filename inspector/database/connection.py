"""Opens the database file, after making sure that it is ours to open."""

import errno
import os
import shutil
import sqlite3
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from pathlib import Path
from typing import TYPE_CHECKING

from filelock import FileLock
from sqlalchemy import Connection, create_engine
from sqlalchemy.exc import DBAPIError
from sqlalchemy.pool import QueuePool

from inspector.config.scratch import ScratchFolder, remove_abandoned_folders
from inspector.config.sockets import remove_abandoned_sockets
from inspector.database import migrations
from inspector.database.file_system import network_warning
from inspector.database.format import APPLICATION_ID, FILE_NAME, DatabaseError
from inspector.database.owner_locks import OwnerLocks
from inspector.database.writing.purging import Purge, unlisted_sessions

if TYPE_CHECKING:
    from inspector.timeline.events import Stamped

BUSY_SECONDS = 15.0
_BRIEF_TIMEOUT_SECONDS = 0.5
# A check reads the whole file, about 100 MB a second. In a larger one, damage is reported where it is met.
_CHECK_LIMIT = 32 * 1024 * 1024
_SETTINGS = """PRAGMA synchronous = NORMAL; PRAGMA secure_delete = ON; PRAGMA temp_store = MEMORY;
    PRAGMA cache_size = -16000"""
_PAGE_BYTES = 16384
_SMALLEST_STEP_PAGES = 4
_LARGEST_STEP_PAGES = 4096
_STEP_HEADROOM = 8  # a step also changes the pages of indexes, and those that point to the ones that it moves
_LAYOUT = f"PRAGMA page_size = {_PAGE_BYTES}; PRAGMA auto_vacuum = INCREMENTAL; PRAGMA journal_mode = WAL"
_READ_ONLY = "Make it writable, or set INSPECTOR_HOME to another folder."
_ADVICE = {
    sqlite3.SQLITE_READONLY: _READ_ONLY,
    sqlite3.SQLITE_BUSY: "Another program is holding it; close that and try again.",
    sqlite3.SQLITE_FULL: "Free some space and try again.",
    sqlite3.SQLITE_IOERR: "The disk may be full.",
}
_SYSTEM_ADVICE: dict[int | None, str] = {
    errno.EROFS: _READ_ONLY,
    errno.EACCES: _READ_ONLY,
    errno.ENOSPC: _ADVICE[sqlite3.SQLITE_FULL],
}


class Database:
    """The open database file. Opening it also clears up after the processes that were killed."""

    def __init__(self, home: Path, turn: AbstractContextManager[object] | None = None) -> None:
        """The helpers of one import share a `turn` to write, and trust the check that their parent made."""
        self.path = home / FILE_NAME
        self.warning = network_warning(home)
        self.unsaved: dict[str, list[Stamped]] = {}  # by session: what a rebuild found and could not write
        self._turn = turn
        self._file = self.path  # or an upgraded copy, if that is of an older format and read-only
        self._copy_folder: ScratchFolder | None = None
        self._engine = create_engine("sqlite://", creator=self._connect, poolclass=QueuePool, max_overflow=-1)
        with self._explained():
            home.mkdir(mode=0o700, parents=True, exist_ok=True)
            # One process at a time arrives, so none can slip in beside a migration.
            with FileLock(home / "open.lock", mode=0o600):
                version = self._examine()
                self.owners = OwnerLocks(home / "owners")
                remove_abandoned_sockets(home, {self.owners.me, *self.owners.earlier})
                try:
                    if version < len(migrations.MIGRATIONS):
                        self._migrate(version)
                except BaseException:
                    self.close()
                    raise
        if not turn:
            self._mark_abandoned_gaps()
            remove_abandoned_folders()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """A consistent view. It never waits for a writer."""
        with self._explained(), self._engine.connect() as connection:
            connection.exec_driver_sql("BEGIN")
            yield connection

    @contextmanager
    def writing(self, timeout: float | None = None) -> Iterator[Connection]:
        """A transaction. It waits for another writer for `timeout` seconds, by default BUSY_SECONDS."""
        # SQLite's own waiting is by sleeping. The turn ends before the commit, which may wait for the disk.
        with self._explained(), self._engine.begin() as connection, self._turn or nullcontext():
            _begin_writing(connection, timeout)
            yield connection

    def shrink(self) -> None:
        """Delete the rows of unlisted sessions, give freed pages back, and empty the log, which still holds them.

        Each transaction is small enough for the room that is left on the disk.
        """
        with self.reading() as connection:
            unlisted = unlisted_sessions(connection)
        try:
            for session in unlisted:
                self._purge(session)
        finally:
            self._vacuum()
            self._empty_log()

    def make_room(self) -> int:
        """If the disk is nearly full, let the log start over. Returns how many pages a transaction should change."""
        with self._explained():
            pages = shutil.disk_usage(self.path.parent).free // (_PAGE_BYTES * _STEP_HEADROOM)
            if pages < _LARGEST_STEP_PAGES:
                with closing(self._connect()) as connection:
                    connection.execute("PRAGMA wal_checkpoint(PASSIVE)")
        return max(_SMALLEST_STEP_PAGES, min(pages, _LARGEST_STEP_PAGES))

    def _purge(self, session: int) -> None:
        with self.reading() as connection:
            purge = Purge(connection, session)
        has_rows = True
        while has_rows:
            pages = self.make_room()
            with self.writing() as connection:
                has_rows = purge.step(connection, pages, pages * _PAGE_BYTES)
            if pages < _LARGEST_STEP_PAGES:
                self._vacuum()  # the room that this gives back makes the next step larger

    def _vacuum(self) -> None:
        with self._explained(), closing(self._connect()) as connection:
            (free_pages,) = connection.execute("PRAGMA freelist_count").fetchone()
            while free_pages > 0:
                pages = self.make_room()
                connection.executescript(f"PRAGMA incremental_vacuum({pages})")
                free_pages -= pages

    def _empty_log(self) -> None:
        with self._explained(), closing(self._connect()) as connection:
            busy, _, _ = connection.execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchone()
        if busy:
            raise DatabaseError(
                f"It is deleted, but its text stays in {self.path} until another program stops reading that file."
            )

    def disconnect(self) -> None:
        """Close the connections. The next use opens another."""
        self._engine.dispose()

    def close(self) -> None:
        self.disconnect()
        self.owners.close()
        if self._copy_folder:
            self._copy_folder.cleanup()

    def _connect(self) -> sqlite3.Connection:
        # With no isolation level the driver starts no transaction of its own, so ours cover CREATE TABLE too.
        connection = sqlite3.connect(self._file, BUSY_SECONDS, isolation_level=None, check_same_thread=False)
        connection.executescript(_SETTINGS)
        return connection

    def _examine(self) -> int:
        """The schema version, found without writing a byte."""
        if not self.path.exists():
            return 0
        with closing(sqlite3.connect(f"{self.path.absolute().as_uri()}?mode=ro", BUSY_SECONDS, uri=True)) as probe:
            application, version, tables = probe.execute(
                "SELECT *, (SELECT count(*) FROM sqlite_master) FROM pragma_application_id, pragma_user_version"
            ).fetchone()
            is_empty = not (tables or version or application)
            is_ours = application == APPLICATION_ID and version >= 1
            if not is_empty and not is_ours:
                raise self._unusable("is another program's database")
            if version > len(migrations.MIGRATIONS):
                raise DatabaseError(
                    f"{self.path} was written by a newer Code Mode Inspector (format {version}; this one reads up to "
                    f"{len(migrations.MIGRATIONS)}). Upgrade to open it. The file was left untouched."
                )
            small = self.path.stat().st_size <= _CHECK_LIMIT
            if small and not self._turn and probe.execute("PRAGMA quick_check(1)").fetchone() != ("ok",):
                raise self._unusable("is damaged")
            return int(version)

    def _migrate(self, version: int) -> None:
        if version and not os.access(self.path, os.W_OK):
            self._migrate_a_copy()
            return
        if version and self.owners.earlier:
            raise DatabaseError(f"{self.path} needs an upgrade, but another inspector is using it. Close that first.")
        if not version:
            self.path.touch(0o600)
            self.path.chmod(0o600)  # SQLite gives its side files the same mode
            with closing(self._connect()) as connection:
                connection.executescript(_LAYOUT)
        with self.writing() as connection:
            migrations.migrate(connection)

    def _migrate_a_copy(self) -> None:
        """The copy is read-only too, since what was written to it would be lost."""
        self._copy_folder = ScratchFolder("database")
        with closing(self._connect()) as original:
            self._file = Path(self._copy_folder.name, FILE_NAME)
            with closing(self._connect()) as copy:
                original.backup(copy)
        with self.writing() as connection:
            migrations.migrate(connection)
        self.disconnect()
        self._file.chmod(0o400)

    def _mark_abandoned_gaps(self) -> None:
        """If the database still cannot be written, they are left for a later process."""
        if not any(self.owners.folder.glob("*gap")):
            return
        from inspector.database.writing.gaps import abandoned_outages  # it loads the modules that write

        with suppress(DatabaseError, OSError):
            for outage in abandoned_outages(self.owners):
                with self.writing(_BRIEF_TIMEOUT_SECONDS) as connection:
                    outage.mark(connection)
                outage.path(self.owners).unlink(missing_ok=True)

    def _unusable(self, why: str) -> DatabaseError:
        return DatabaseError(
            f"{self.path} {why}, and was left untouched. Move it away, or set INSPECTOR_HOME to another folder."
        )

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            try:
                yield
            except DBAPIError as error:
                raise error.orig or error from None
        except sqlite3.DatabaseError as error:
            code = getattr(error, "sqlite_errorcode", 0) & 0xFF
            if code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB):
                raise self._unusable(f"is damaged ({error})") from None
            raise DatabaseError(f"{self.path}: {error}. {_ADVICE.get(code, '')}".rstrip()) from None
        except OSError as error:
            advice = _SYSTEM_ADVICE.get(error.errno, "")
            raise DatabaseError(f"{error.filename or self.path}: {error.strerror}. {advice}".rstrip()) from None


def _begin_writing(connection: Connection, timeout: float | None) -> None:
    if timeout is None:
        connection.exec_driver_sql("BEGIN IMMEDIATE")
        return
    connection.exec_driver_sql(f"PRAGMA busy_timeout = {round(timeout * 1000)}")
    try:
        connection.exec_driver_sql("BEGIN IMMEDIATE")
    finally:
        connection.exec_driver_sql(f"PRAGMA busy_timeout = {round(BUSY_SECONDS * 1000)}")
