import hashlib
import itertools
import sqlite3
from contextlib import closing

import pytest
from sqlalchemy import event

from inspector.database import connection
from inspector.database.connection import Database, DatabaseError
from inspector.database.writing import changes
from inspector.database.writing.writer import Writer
from inspector.errors import Cancelled
from inspector.timeline import events as e
from inspector.timeline.records import FindingCounts, Kind, SessionInfo
from inspector.timeline.values import Item, Outcome, Status, dump_items
from tests.support import until


def record(database, session, *events, rank=e.Rank.HOSTED, source="test", start=1):
    with database.writing() as transaction:
        known = transaction.exec_driver_sql("SELECT 1 FROM sessions WHERE id = ?", (session,)).first()
        if not known:
            changes.ensure_session(transaction, SessionInfo(session, "manual", 1, f"Title of {session}"))
        batch = [e.Stamped(one, position, position) for position, one in enumerate(events, start)]
        changes.append_events(transaction, session, e.Source(source, rank), batch)


def saying(*texts):
    return [
        e.CellStarted("c", "script"),
        *(e.OutputAdded("c", index, "text", text) for index, text in enumerate(texts)),
    ]


def rows(database, table):
    with database.reading() as transaction:
        return transaction.exec_driver_sql(f"SELECT count(*) FROM {table}").scalar_one()


@pytest.mark.parametrize("padding", [0, 5000], ids=["raw", "compressed"])
def test_payloads_come_back_exactly(database, reader, padding):
    texts = [
        "\ud800 \udfff",
        "\ud83d\ude00",
        "😀",
        "a\0b",
        "\r\n\ufeff",
        "",
        '{"b":9007199254740993,"a":1.0}',
        "9" * 5000,
    ]
    texts = [text + " " * padding for text in texts]
    record(
        database,
        "s",
        *saying(*texts),
        e.CallStarted("c", "k", 1, "t", texts[-1]),
        e.CallEnded("k", "resolved", texts[-2]),
    )
    assert [reader.text(entry.body) for entry in reader.entries("s", [Kind.OUTPUT])] == texts
    (call,) = reader.entries("s", [Kind.CALL])
    assert (reader.text(call.body), reader.text(call.result)) == (texts[-1], texts[-2])


def test_a_payload_is_stored_once(database):
    record(database, "a", *saying("same", "same"))
    record(database, "b", *saying("same"))
    assert rows(database, "payloads") == 2


def test_delete_leaves_no_trace_and_keeps_what_is_shared(database, reader, home):
    large = "".join(hashlib.sha256(bytes([byte])).hexdigest() for byte in range(256))
    record(
        database,
        "doomed",
        *saying("shared", large, *(f"hush-{n}" for n in range(500))),
        e.StoreRead("c", 1, "hush", True),
    )
    record(database, "kept", *saying("shared"))
    with database.reading() as transaction:
        compressed = transaction.exec_driver_sql("SELECT data FROM payloads WHERE codec = 'zstd'").scalar_one()
    with database.writing() as transaction:
        changes.delete_session(transaction, "doomed", database.owners)
    database.shrink()
    everything = b"".join(path.read_bytes() for path in home.glob("sessions.sqlite*"))
    for trace in (b"hush", b"doomed", compressed[100:140], compressed[-40:], hashlib.sha256(b"hush-1").digest()):
        assert trace not in everything
    assert reader.text(reader.entries("kept", [Kind.OUTPUT])[0].body) == "shared"
    assert (rows(database, "payloads"), rows(database, "events"), rows(database, "sources")) == (2, 2, 1)


TELLINGS = {
    e.Rank.HOSTED: [e.CellStarted("c", "code", partial=True), e.CellEnded("c", Status.TERMINATED)],
    e.Rank.BUNDLE: [
        e.CellStarted("c", "pragma\ncode", cwd="/bundle"),
        e.CallStarted("c", "k", 1, "exact", '{"all":1}'),
        e.CallEnded("k", Outcome.RESOLVED, '"cut"', partial=True),
    ],
    e.Rank.ROLLOUT: [
        e.CellStarted("c", "other", "call_1", cwd="/rollout"),
        e.CallEnded("k", Outcome.RESOLVED, '"whole"'),
        e.CallStarted(None, "k", None, "reshaped", "{}"),
        e.CellEnded("c", Status.FAILED),
    ],
}


@pytest.mark.parametrize("order", list(itertools.permutations(TELLINGS)))
def test_the_best_evidence_wins_in_any_order(database, reader, order):
    for rank in order:
        record(database, "s", *TELLINGS[rank], rank=rank, source=rank.name)
    (cell,) = reader.recording("s").cells
    (call,) = cell.calls
    assert (cell.source, cell.entry.status, cell.entry.child_count) == ("pragma\ncode", "terminated", 1)
    details = cell.entry.details
    assert (details["cwd"], details["call_id"], details["tools"], details["returned"]) == (
        "/bundle",
        "call_1",
        {"exact": 1},
        7,
    )
    assert (cell.text(call.body), cell.text(call.result), call.details["partial"]) == ('{"all":1}', '"whole"', [])
    assert (reader.session("s").cell_count, reader.session("s").failed_count) == (1, 0)


def test_half_an_emoji_in_an_entrys_own_fields_survives(database, reader):
    record(database, "s", e.MessageSent("m", "user\ud83d", "hello"))
    assert [row.name for row in (*reader.outline("s"), *reader.entries("s"))] == ["user\ud83d"] * 2


def test_children_are_paged_in_time_order_whenever_they_were_written(database, reader):
    record(database, "s", *saying(*"abcde"), start=10)
    record(database, "s", e.Notified("c", 1, "late"), e.TimerFired("c", 1), source="other", start=12)
    (cell,) = reader.outline("s")
    page = reader.children("s", cell.id, 1, 3)
    assert (cell.child_count, [entry.label for entry in page]) == (6, ["b", "late", "c"])
    assert [reader.place_in_cell("s", entry) for entry in page] == [1, 2, 3]
    assert [entry.label for entry in reader.children("s", cell.id, 1, 2, page[1].order)] == ["c", "d"]


def test_no_query_reads_more_of_a_session_than_it_needs(database, reader):
    record(database, "s", *saying(*map(str, range(600))))
    (cell,), (entry,) = reader.outline("s"), reader.children("s", 1, 0, 1)
    queries = []
    event.listen(database._engine, "before_cursor_execute", lambda *call: queries.append(call[2:4]))
    wanted = {
        "entries_in_order (session=? AND cell=? AND listed=?": [
            lambda: reader.outline("s"),
            lambda: reader.children("s", cell.id, 500, 50),
            lambda: reader.children("s", cell.id, 500, 50, entry.order),
            lambda: reader.place_in_cell("s", entry),
        ],
        "entries_in_order (session=? AND cell=?": [lambda: reader.entries("s", cell=cell.id)],
        "entries_by_kind (session=? AND kind=? AND cell=?": [
            lambda: reader.entries("s", [Kind.CALL], cell.id),
            lambda: reader.entries("s", [Kind.CALL, Kind.ANSWER], cell.id),
        ],
        "entries_by_kind (session=? AND kind=?": [lambda: reader.entries("s", [Kind.CELL, Kind.STORE_READ])],
        "entries_by_key (session=? AND key=?": [
            lambda: reader.entry_by_key("s", Kind.CELL, "c"),
            lambda: record(database, "s", *saying(*map(str, range(600))), source="again"),
        ],
        "entries USING INTEGER PRIMARY KEY": [lambda: reader.entries_by_id(range(600))],
        "entries_unended": [reader.sessions, reader.fingerprint],
        "payloads USING INTEGER PRIMARY KEY": [lambda: reader.text(entry.body)],
    }
    with closing(sqlite3.connect(database.path)) as plain:
        for index, reads in wanted.items():
            for read in reads:
                queries.clear()
                read()
                selects = [(sql, values) for sql, values in queries if sql.startswith("SELECT")]
                plan = "\n".join(
                    row[3] for sql, values in selects for row in plain.execute(f"EXPLAIN QUERY PLAN {sql}", values)
                )
                assert index in plan
                assert "SCAN entries USING INDEX entries_by" not in plan
                assert "(session=?)" not in plan


@pytest.fixture
async def writer(database):
    record(database, "s", e.CellStarted("c", "script"))
    failures = []
    writer = Writer(database, failures.append)
    writer.failures = failures
    yield writer
    await writer.close()


async def test_an_event_reaches_the_disk_unasked(writer, reader):
    before = reader.fingerprint()
    writer.stream("s").record(e.Notified("c", 1, "hello"))
    (entry,) = await until(lambda: reader.entries("s", [Kind.NOTIFICATION]))
    assert entry.label == "hello"
    assert reader.fingerprint() != before


async def test_a_closed_writer_refuses_work_instead_of_hanging(writer):
    await writer.close()
    with pytest.raises(Cancelled):
        await writer.flush()


async def test_recording_resumes_after_a_full_disk_without_a_gap(writer, database, reader):
    def limit(pages):
        # SQLite reports this limit exactly as it does a full disk.
        event.listen(database._engine, "begin", lambda one: one.exec_driver_sql(f"PRAGMA max_page_count = {pages}"))

    stream = writer.stream("s")
    limit(1)
    stream.record(e.Notified("c", 1, "".join(hashlib.sha256(b"%d" % n).hexdigest() for n in range(5000))))
    await writer.flush()
    assert [entry.kind for entry in reader.entries("s")] == [Kind.CELL]
    limit(1_000_000)
    stream.record(e.Notified("c", 2, "afterwards"))
    await writer.flush()
    assert writer.failures == [
        "Recording stopped until the database can be written. "
        f"{database.path}: database or disk is full. Free some space and try again."
    ]
    assert [entry.key for entry in reader.entries("s")] == ["c", "c/1", "c/2"]
    assert stream.failure is None


def test_a_locked_database_says_so_and_can_still_be_read(home, monkeypatch):
    monkeypatch.setattr(connection, "BUSY_SECONDS", 0.05)
    with closing(Database(home)) as database, closing(sqlite3.connect(database.path)) as other:
        other.execute("BEGIN IMMEDIATE")
        with pytest.raises(DatabaseError, match=r"sessions\.sqlite: database is locked\. Another program"):
            record(database, "s", *saying())
        assert rows(database, "sessions") == 0


def test_a_delete_that_cannot_wipe_the_log_says_so(home, monkeypatch):
    monkeypatch.setattr(connection, "BUSY_SECONDS", 0.05)
    with closing(Database(home)) as database, closing(sqlite3.connect(database.path)) as other:
        record(database, "s", *saying("secret"))
        other.executescript("BEGIN; SELECT * FROM entries")
        with database.writing() as transaction:
            changes.delete_session(transaction, "s", database.owners)
        with pytest.raises(DatabaseError, match="until another program stops reading"):
            database.shrink()


def test_finding_counts_reach_the_list_and_leave_the_revision_alone(database, reader):
    with database.writing() as transaction:
        changes.ensure_session(transaction, SessionInfo("s", "manual", 1))
    before, fingerprint = reader.session("s"), reader.fingerprint()
    with database.writing() as transaction:
        changes.note_findings(transaction, "s", FindingCounts(2, 1, before.revision))
    assert before.findings is None
    assert (reader.session("s").findings, reader.session("s").revision) == ((2, 1, before.revision), before.revision)
    assert reader.fingerprint() != fingerprint


@pytest.mark.parametrize("odd", ["", '한"\\\n\0\x7f\u2028', "\ud83d"])
def test_an_answer_that_repeats_its_output_comes_back_exactly_and_outlives_a_sharer(database, reader, odd):
    items = [Item("text", "first " * 50 + odd), Item("image", "data:x"), Item("text", "first " * 50 + odd)]
    outputs = [e.OutputAdded("c", index, item.kind, item.value) for index, item in enumerate(items)]
    answer = e.Answered("c", "a", "exec", Status.COMPLETED, "", dump_items(items), 0)
    record(database, "doomed", *outputs, answer)
    record(database, "kept", *outputs, answer)
    record(database, "quoting", *outputs, answer, e.Notified("c", 1, answer.items))
    with database.writing() as transaction:
        changes.delete_session(transaction, "doomed", database.owners)
        lists = transaction.exec_driver_sql("SELECT count(*) FROM payloads WHERE codec = 'items'").scalar_one()
    assert lists == (odd != "\ud83d")
    for session in ("kept", "quoting"):
        (entry,) = reader.entries(session, [Kind.ANSWER])
        assert (reader.text(entry.body), entry.body.size) == (answer.items, len(answer.items.encode()))
    assert [hit.session for hit in reader.search('{"image"', 5)] == ["quoting"]
