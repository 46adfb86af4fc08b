"""The quick way to a script's one call gives what its syntax tree gives."""

import json
import random

from inspector.script.call_sites import find_call_sites, sites_in_tree
from inspector.script.plain_calls import plain_call

SCRIPTS = [
    'const r = await tools.exec_command({cmd: "ls \\"a\\"\\n", "yield_time_ms": 1000, tty: true,}); text(r.output)',
    '// @exec: {}\nlet r=await tools.write_stdin({\n  session_id: 7,\n  chars: "한😀"\n});\nif (r.id) text(`${r.id}`);',
    'const patch = "*** 😀\u2028 Begin\\n\\u00e9";\ntext(await tools.apply_patch(patch));',
    "await tools.list({})",
]
PIECES = [*"\"\\'{}(),:;\n\r\t 0.e-é`/", "tools", "tools.b()", "\\x41", "\\ud83d", "=>", "; var tools", "&&", "patch"]


def test_on_scripts_and_damaged_scripts():
    chance, quick = random.Random(5), 0
    for _ in range(4000):
        source = chance.choice(SCRIPTS)
        for _ in range(chance.randint(0, 2)):
            at = chance.randint(0, len(source))
            source = source[:at] + chance.choice(["", *PIECES]) + source[at + chance.randint(0, 1) :]
        if "tools" in source:
            quick += plain_call(source) is not None
            assert json.dumps(find_call_sites(source)) == json.dumps(sites_in_tree(source)), source
    assert quick > 1500
