import random

import pytest

from inspector.database import migrations, search
from inspector.workbench.control.files import Delete
from inspector.workbench.control.replays import Replay
from tests.rollouts import Rollout
from tests.support import import_here


def thread(number):
    return f"019f0000-0000-4000-8000-{number:012}"


def test_the_queries_are_written_for_todays_schema():
    assert len(migrations.MIGRATIONS) == search.VERSION


async def test_every_kind_of_text_is_found_as_a_person_sees_it(bench):
    session = await bench.run(r'store("k", {note: "say \"hi\"\nto C:\\temp"})', 'text("데이터베이스 " + "오" + "류")')
    await bench.run('throw "Stra" + "ße " + "get_issue" + "Count"', session=session)
    first, second, third = (int(cell["id"]) for cell in bench.cells(session))

    def cells(text):
        return [hit.cell for hit in bench.reader.search(text, 10)]

    assert cells('"hi"\nto c:\\temp') == [first]
    assert cells("오류") == cells("베이") == [second]
    assert cells("STRASSE") == cells("issuecou") == [third]
    assert bench.reader.search("issuecou", 10)[0].preview == "Straße get_issueCount"
    assert cells("%") == cells("' OR 1 --") == cells("\ud83d") == []
    assert len(bench.reader.search("t", 2)) == 2


async def test_replays_come_last_and_a_hit_says_where_it_is(bench):
    session = await bench.run("1", 'text("needle")')
    replay = await bench.send(Replay(session))
    first, second = bench.reader.search("needle", 10)
    assert (first.session, second.session) == (session, replay)
    assert (first.title, first.cell_number, first.at) == ("Test", 2, bench.reader.entry(first.entry).at)
    assert bench.reader.search("needle", 10, abandoned=lambda: True) == []


@pytest.mark.slow
def test_the_index_finds_exactly_what_a_scan_finds(database, reader, tmp_path):
    chance, letters = random.Random(7), 'abcdeABC _"\\\n한글오류😀\0İß'
    outputs = {}
    for number in range(3):
        rollout = Rollout(tmp_path, thread=thread(number))
        for _ in range(25):
            text = "".join(chance.choices(letters, k=chance.choice([30, 900, 20_000])))
            cell = rollout.exec("0")
            cell.complete(text)
            outputs[thread(number), cell.call_id] = text
        import_here(database, rollout.write())
    threads = {session.id: session.thread_id for session in reader.sessions()}
    with database.reading() as connection:
        assert connection.exec_driver_sql("SELECT count(*) FROM blocks").scalar_one() > 6

    for _ in range(60):
        text = chance.choice(list(outputs.values()))
        start = chance.randrange(len(text))
        query = text[start : start + chance.randint(1, 9)].swapcase() + chance.choice(["", "", "a"])
        found = {(threads[hit.session], reader.entry(hit.cell).key) for hit in reader.search(query, 1000)}
        assert found == {key for key, output in outputs.items() if query.casefold() in output.casefold()}, query


async def test_a_deleted_session_leaves_the_index(bench, tmp_path):
    rollout = Rollout(tmp_path)
    rollout.shell("cat big", "needle " + "".join(f"{number} " for number in range(30_000)))
    session = bench.load(rollout)
    assert [hit.session for hit in bench.reader.search("needle", 5)] == [session]
    await bench.send(Delete(session))
    assert bench.reader.search("needle", 5) == []
    with bench.database.reading() as connection:
        assert connection.exec_driver_sql("SELECT count(*) FROM blocks").scalar_one() == 0
