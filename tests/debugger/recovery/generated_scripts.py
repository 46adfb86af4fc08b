"""Seeded scripts that print the results of commands in many ways, and a shell that answers with awkward texts."""

import asyncio
import json
import random
import re

from inspector.runtime.tool_source import Reply, Tool

# Each is a statement about a result, R.
USES = [
    "text(R.output);",
    "text(R);",
    "text(JSON.stringify(R));",
    "text(JSON.stringify(R, null, 2));",
    "text(JSON.stringify({code: R.exit_code, out: R.output}));",
    "text({nested: JSON.stringify(R)});",
    "text(`exit=${R.exit_code}\\n${R.output}`);",
    "text(`${R.output}${R.exit_code}`);",
    "text(`${R.exit_code ?? 0}: ${R.output}`);",
    "text(R.output.trim());",
    "text(R.output.trimEnd() + '\\n');",
    "text(R.output.slice(0, 12));",
    "text(R.output.slice(-9));",
    "text(R.output.slice(2));",
    "text(R.output.substring(0, 500));",
    "text(JSON.stringify(R).slice(0, 150));",
    "text(R.output.length > 20 ? R.output.slice(0, 5) : R.output);",
    "text(R.output.length > 30 ? 'too long' : R.output);",
    "text(R.output.length < 4 ? '' : R.output);",
    "text(R.output || '(none)');",
    "text(R.output.trim() || 'ok');",
    "if (R.output.trim()) text(R.output);",
    "text(R.output === 'ok' ? 'fine' : R.output);",
    "text(R.output.replaceAll('error', 'E'));",
    "text(R.output.toUpperCase());",
    "text(R.output.split('\\n').slice(0, 2).join('\\n'));",
    "text(R.output.split('\\n').filter((line) => !line.includes('error')).join('\\n'));",
    "text(/error/.test(R.output) ? 0 : R.exit_code);",
    "text(R.output); if (R.session_id) text(`SESSION_ID=${R.session_id}`);",
    "text(R.session_id ?? R.output);",
    "if (R.exit_code) text('failed'); else text(R.output);",
    "if (R.exit_code !== 0) text(`failed with ${R.exit_code}`);",
    "if (R.exit_code === 0) text(R.output);",
    "text(R.exit_code === 1 ? 'no match' : R.output);",
    "text(R.exit_code > 1 ? 'bad' : 'ok');",
    "text(['ok', 'no match'][R.exit_code] ?? 'other');",
    "{ const {exit_code, output} = R; text(exit_code ? 'failed' : output); }",
    "text(R.original_token_count > 3 ? 'too long' : R.output);",
    "text(R.wall_time_seconds.toFixed(1));",
    "if (R.exit_code) throw new Error(R.output); text('ok');",
    "if (R.exit_code) throw R.output;",
    "store(KEY, R.output); text(R.output);",
    "store(KEY, R.output); text(R.output.trim());",
    "store(KEY, R); text(R.output);",
    "store(KEY, R.exit_code === 0); text(R.output);",
    "store(KEY, R.output.length); text(R.exit_code);",
    "text(R.output); yield_control(); await new Promise((done) => setTimeout(done, 5)); text(R.exit_code);",
    "text((await tools.exec_command({cmd: `cat ${R.output.trim()}`})).output);",
    "text(R); if (R.session_id) text(await tools.write_stdin({session_id: R.session_id}));",
    "",
]
CAUGHT = ["e", "`failed: ${e}`", "'failed'"]
POLL = "tools.write_stdin({session_id: r.session_id})"
SEPARATORS = ["", "\\n", "\\n---\\n", ","]
TEXTS = [
    *["", "\n", "ok", "ok\n", "1", "42\n", "a,b", "  padded  \n", "(none)", "too long", "no match", "failed", "fine"],
    *["one\n---\ntwo\n", "error: no rule\nmake: *** stop\nthird\n", 'say "hi"\\n", "x', "SESSION_ID=7", "exit=0\n"],
    *["한글 😀 \t\x1b[31mred", '{"output":"x"}', "The quick brown fox jumps over the lazy dog.\n" * 3],
]


def script(chance: random.Random, number: int) -> str:
    def uses(name):
        return re.sub(r"\bR\b", name, chance.choice(USES)).replace("KEY", f"'key{number}'")

    call = "tools.exec_command({cmd})"
    commands = json.dumps(["ls", "make", "pwd"][: chance.randint(2, 3)])
    separator = chance.choice(SEPARATORS)
    body = chance.choice(
        [
            f"const cmd = 'ls', r = await {call}; {uses('r')}",
            f"const r = await tools.exec_command({{cmd: 'ls'}}); {uses('r')} {uses('r')}",
            f"const cmd = 'ls', a = await {call}; {uses('a')} const b = await {call}; {uses('b')}",
            f"for (const cmd of {commands}) {{ const r = await {call}; {uses('r')} }}",
            f"for (const r of await Promise.all({commands}.map((cmd) => {call}))) {{ {uses('r')} }}",
            f"await Promise.all({commands}.map(async (cmd) => {{ const r = await {call}; {uses('r')} }}));",
            f"await Promise.all({commands}.map(async (cmd) => text(cmd + ':' + (await {call}).output)));",
            f"text((await Promise.all({commands}.map((cmd) => {call}))).map((r) => r.output).join('{separator}'));",
            f"text(await Promise.all({commands}.map((cmd) => {call})));",
            f"text(await Promise.allSettled({commands}.map((cmd) => {call})));",
            f"try {{ const cmd = 'ls', r = await {call}; {uses('r')} }} catch (e) {{ text({chance.choice(CAUGHT)}); }}",
            f"try {{ const cmd = 'ls'; await {call}; store('k', 'ok'); }} catch {{ store('k', 'failed'); }}",
            f"await Promise.all({commands}.map(async (cmd) => {{ await {call}; store('last', cmd); }}));",
            f"const cmd = 'ls'; let r = await {call}; text(r); while (r.session_id) text(r = await {POLL});",
            f"text(await tools.update_plan({{plan: []}})); const cmd = 'ls', r = await {call}; {uses('r')}",
            f"const r = await tools.web__run({{}}); text({chance.choice(['r', 'r.trim()', 'r.slice(0, 9)', '[r]'])});",
            f"const r = await tools.other({{}}); text({chance.choice(['r', 'JSON.stringify(r)', 'r.output ?? r'])});",
        ]
    )
    pragma = '// @exec: {"max_output_tokens": 40}\n' if chance.random() < 0.12 else ""
    return pragma + body


class Shell:
    """Its calls end in any order, and some are rejected."""

    def __init__(self, chance: random.Random):
        self._chance = chance

    async def list_tools(self):
        return [
            Tool(name, "", parallel=True)
            for name in ("exec_command", "write_stdin", "update_plan", "web__run", "other")
        ]

    async def call(self, request):
        chance = self._chance
        reply = self._reply(request.tool.name)
        await asyncio.sleep(chance.choice([0, 0.002, 0.004]))
        return reply

    def _reply(self, tool):
        chance = self._chance
        output = chance.choice(TEXTS) * chance.choice([1] * 9 + [20])
        if chance.random() < 0.07:
            return Reply(error=f"{tool} failed: {chance.choice(TEXTS)}")
        if tool == "update_plan":
            return Reply("{}")
        if tool == "web__run" or (tool == "other" and chance.random() < 0.5):
            return Reply(json.dumps(output))
        ending = chance.choice([{"exit_code": code} for code in (0, 0, 0, 1, 2, 127, -1)] + [{"session_id": 7}] * 2)
        result = {"chunk_id": f"{chance.getrandbits(24):06x}", "wall_time_seconds": chance.choice([1, 0.25, 6.66e-7])}
        return Reply(json.dumps(result | ending | {"original_token_count": len(output) // 4, "output": output}))
