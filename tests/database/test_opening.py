import sqlite3
import stat
from contextlib import closing

import pytest
from sqlalchemy import create_engine

from inspector.database import migrations, schema
from inspector.database.connection import FILE_NAME, Database, DatabaseError
from tests.bundles import story
from tests.support import import_here


def sql(path, script):
    with closing(sqlite3.connect(path)) as connection:
        return [connection.execute(statement).fetchall() for statement in script.split(";")][-1]


def overwrite(path, offset):
    with path.open("r+b") as file:
        file.seek(offset)
        file.write(b"\xff" * 4096)


def foreign(version):
    return lambda path: (path.unlink(), sql(path, f"CREATE TABLE notes (text); PRAGMA user_version = {version}"))


SPOILED = {
    "newer": (lambda path: sql(path, "PRAGMA user_version = 99"), "written by a newer"),
    "foreign": (foreign(0), "another program's"),
    "foreign, with a version": (foreign(7), "another program's"),
    "text": (lambda path: path.write_text("not a database\n" * 100), "damaged"),
    "cut short": (lambda path: path.write_bytes(path.read_bytes()[:20_000]), "damaged"),
    "a bad page": (lambda path: overwrite(path, 4096 * 8), "damaged"),
}


@pytest.mark.parametrize("case", SPOILED)
def test_a_file_that_is_not_ours_to_write_is_refused_and_untouched(home, tmp_path, case):
    with closing(Database(home)) as database:
        import_here(database, story(tmp_path).write())
    spoil, message = SPOILED[case]
    spoil(database.path)
    before = database.path.read_bytes()
    with pytest.raises(DatabaseError, match=message) as refusal:
        Database(home)
    assert str(database.path) in str(refusal.value)
    assert database.path.read_bytes() == before


def test_only_the_user_can_read_it(tmp_path):
    home = tmp_path / "new #home?"
    with closing(Database(home)) as database, closing(Database(home)):
        import_here(database, story(tmp_path / "trace").write())
        modes = {path.name: stat.S_IMODE(path.stat().st_mode) for path in (home, *home.glob(f"{FILE_NAME}*"))}
    assert modes == {home.name: 0o700, FILE_NAME: 0o600, f"{FILE_NAME}-wal": 0o600, f"{FILE_NAME}-shm": 0o600}


def test_the_migrations_arrive_at_the_schema_that_the_code_uses(database, tmp_path):
    engine = create_engine(f"sqlite:///{tmp_path / 'declared'}")
    schema.metadata.create_all(engine)
    engine.dispose()

    def layout(path):
        return {name: (text or "").split() for name, text in sql(path, "SELECT name, sql FROM sqlite_master")}

    assert layout(database.path) == layout(tmp_path / "declared")


@pytest.fixture
def add_step(home, monkeypatch):
    Database(home).close()

    def add(*statements):
        def step(connection):
            for statement in statements:
                connection.exec_driver_sql(statement)

        monkeypatch.setattr(migrations, "MIGRATIONS", [*migrations.MIGRATIONS, step])

    return add


def test_a_step_runs_once(home, add_step):
    add_step("CREATE TABLE extra (a)", "INSERT INTO extra VALUES (1)")
    Database(home).close()
    Database(home).close()
    assert sql(home / FILE_NAME, "SELECT * FROM extra, pragma_user_version") == [(1, len(migrations.MIGRATIONS))]


def test_a_failed_step_takes_the_whole_upgrade_back(home, add_step):
    before = sql(home / FILE_NAME, "SELECT * FROM sqlite_master, pragma_user_version")
    add_step("CREATE TABLE extra (a)")
    add_step("DROP TABLE events", "SELECT * FROM nowhere")
    with pytest.raises(DatabaseError, match="nowhere"):
        Database(home)
    assert sql(home / FILE_NAME, "SELECT * FROM sqlite_master, pragma_user_version") == before
    assert list((home / "owners").iterdir()) == []


def test_no_upgrade_while_another_owner_lives(home, add_step):
    with closing(Database(home)):
        add_step("CREATE TABLE extra (a)")
        with pytest.raises(DatabaseError, match="another inspector is using it"):
            Database(home)
    Database(home).close()
    assert sql(home / FILE_NAME, "SELECT * FROM extra") == []


def test_the_lock_files_of_dead_owners_are_cleared_away(home, database):
    (home / "owners" / "crashed.lock").touch()
    with closing(Database(home)) as second:
        assert {path.stem for path in (home / "owners").iterdir()} == {database.owners.me, second.owners.me}
        assert database.owners.alive(second.owners.me)
    assert not database.owners.alive(second.owners.me)
    assert [path.stem for path in (home / "owners").iterdir()] == [database.owners.me]
