"""However a Codex file is damaged, it gives warnings or a session that can be shown, and never a crash."""

import json
import random

import pytest

from inspector.analysis.summary import summarise
from inspector.database.reader import Reader
from inspector.importers.json_lines import json_text
from inspector.script.call_sites import find_call_sites
from inspector.timeline.rows import row_of
from tests import bundles, rollouts
from tests.fuzzing import damaged, rounds
from tests.support import import_here, shown

SCRIPTS = [
    b'const r = await tools.exec_command({cmd: "ls -l", yield_time_ms: 10 * 1000}); text(r.output);',
    b'const patch = "*** Begin Patch\\n*** End Patch";\ntext(await tools.apply_patch(patch));',
    b'const a = ["x", `y${1 + 2}`].join("\\n"), o = {a, b: -1};\nif (a) tools["f"]({...o, q: String.raw`\\d`});',
]


def check(database, path):
    before, reader = {file: file.read_bytes() for file in path.rglob("*") if file.is_file()}, Reader(database)
    imported = import_here(database, path)
    assert imported.sessions or imported.errors
    for session in imported.sessions:
        assert json.dumps(shown(database, session), allow_nan=False)
        assert summarise(reader.entries(session))
        assert all(row_of(entry).tag.isprintable() for entry in reader.entries(session))
        for top in reader.outline(session):
            assert len(reader.children(session, top.id, 0, 1000)) == top.child_count
    assert all(file.read_bytes() == data for file, data in before.items())


@pytest.mark.parametrize("paginated", [False, True])
@pytest.mark.slow
def test_rollouts(paginated, database, tmp_path):
    for seed in rounds(30):
        chance, rollout = random.Random(seed), rollouts.story(tmp_path / str(seed), paginated, thread=f"t{seed}")
        data = rollout.data()
        for _ in range(chance.choice([1, 5, 30])):
            data = damaged(data, chance)
        rollout.write().write_bytes(data)
        check(database, rollout.path.parent)


@pytest.mark.parametrize("schema", [1, 3])
def test_bundles(schema, database, tmp_path):
    for seed in rounds(20):
        chance, folder = random.Random(seed), bundles.story(tmp_path / str(seed), schema, thread=f"t{seed}").write()
        files = sorted(file for file in folder.rglob("*") if file.is_file())
        for file in chance.choices([*files, *[folder / "trace.jsonl"] * len(files)], k=chance.choice([1, 5, 30])):
            file.write_bytes(damaged(file.read_bytes(), chance))
        check(database, folder)


def test_scripts_whose_calls_are_inferred():
    found = 0
    for seed in rounds(1500):
        chance = random.Random(seed)
        source = damaged(damaged(chance.choice(SCRIPTS), chance), chance).decode(errors="replace")
        for call in find_call_sites(source).sites:
            found += 1
            assert 1 <= call.site.line <= len(source.splitlines()), source
            assert json.loads(json_text(call.arguments)) == call.arguments, source
    assert found > 100
