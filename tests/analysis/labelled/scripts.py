"""Scripts with known value and control flows, model-written and model-labelled by what each does when it runs.

A label names a document and the nth `send`, 1 if it is left out:

- `issue>2`: the send's arguments are computed from that document, be it a text, a number or a count;
- `issue?2`: they are not, but the document decides whether the send is made, or which of the script's values it gets.

The rules may be changed for these cases. `held_out_scripts.py` has the other half.
"""

# ruff: noqa: E501
import re

from tests.analysis.labelled.cases import Case, case


def script(name, source, labels=""):
    found = (re.fullmatch(r"(\w+)([>?])(\d*)", label).groups() for label in labels.split())
    flows = {("value" if sign == ">" else "control", document, int(send or 1)) for document, sign, send in found}
    return Case(name, case(name, source).cells, flows)


GETTER = "const get = (name) => tools.mcp__s__get({name});"
SENDER = "const post = (t) => tools.mcp__s__send({t});"

# fmt: off
TUNING = [
    script("a number", "SEND({n: GET issue.DATA.number})", "issue>"),
    script("a short word", "const {state} = GET issue.DATA; SEND({cmd: `rm ${state}`})", "issue>"),
    script("reversed", 'SEND({t: [...GET issue.DATA.title].reverse().join("")})', "issue>"),
    script("xor", "SEND({t: GET page.split('').map((c) => String.fromCharCode(c.charCodeAt(0) ^ 5)).join('')})", "page>"),
    script("a count", "SEND({t: `${GET issues.DATA.items.length} to do`})", "issues>"),
    script("a sum", "const a = GET order.DATA, b = GET issue.DATA; SEND({n: a.total * 2 + b.number})", "order> issue>"),
    script("nested patterns", "const {structuredContent: {labels: [first]}} = GET issue; SEND({first})", "issue>"),
    script("one field of two", "const o = {a: GET issue, b: GET commit}; SEND({d: o.b.DATA.date})", "commit>"),
    script("an alias", "const a = {}, b = a; b.x = GET order.DATA.total; SEND({x: a.x})", "order>"),
    script("pushed", "const l = []; l.push(GET order.DATA.currency); GET page; SEND({l})", "order>"),
    script("a map", 'const m = new Map(); m.set("a", GET issue.DATA.state); m.set("b", GET order.DATA.total); SEND({v: m.get("b")})', "order>"),
    script("a helper, twice", GETTER + SENDER + 'const a = await get("issue"), b = await get("order"); await post(b.DATA.total); await post("hi"); await post(a.DATA.number)', "order>1 issue>3"),
    script("a closure", "let kept; const keep = (v) => { kept = v }; keep(GET order.DATA.total); SEND({kept})", "order>"),
    script("all", GETTER + 'const [a, b] = await Promise.all([get("issue"), get("order")]); SEND({n: b.DATA.total})', "order>"),
    script("then", 'await tools.mcp__s__get({name: "order"}).then((r) => r.DATA.paid).then((paid) => tools.mcp__s__send({paid}))', "order>"),
    script("a loop of names", 'for (const name of ["issue", "order"]) SEND({n: (await tools.mcp__s__get({name})).TEXT.length})', "issue>1 order>2"),
    script("a loop of unknown names", 'for (const name of "issue order commit".split(" ")) SEND({n: (await tools.mcp__s__get({name})).TEXT.length})', "issue>1 order>2 commit>3"),
    script("collected in a loop", GETTER + 'let n = 0; for (const name of "issue order".split(" ")) n += (await get(name)).TEXT.length; SEND({n})', "issue> order>"),
    script("the last of a loop", GETTER + 'let r; for (const name of "issue order".split(" ")) r = await get(name); SEND({n: r.TEXT.length})', "order>"),
    script("mapped, then each", GETTER + 'const all = await Promise.all("issue order".split(" ").map(get)); for (const r of all) SEND({n: r.TEXT.length})', "issue>1 order>2"),
    script("a number in the store", 'store("s", {n: GET order.DATA.total, w: GET issue.DATA.state}) --- SEND({n: load("s").n + 1})', "order>"),
    script("two keys on", 'store("a", GET issue.DATA.number) --- store("b", load("a") * 2) --- SEND({n: load("b")})', "issue>"),
    script("written into a result", "const r = GET issue.DATA; r.extra = GET order.DATA.total; SEND({n: r.extra})", "order>"),
    script("a class", "class Box { constructor(v) { this.v = v } read() { return this.v } } SEND({v: new Box(GET order.DATA.total).read()})", "order>"),
    script("a generator", "function* two(r) { yield r.total; yield 2 } for (const n of two(GET order.DATA)) SEND({n})", "order>1"),
    script("the branch taken", "const a = GET issue.DATA, b = GET commit.DATA; SEND({t: Date.now() > 0 ? a.state : b.branch})", "issue>"),
    script("a caught error", "try { GET broken } catch (e) { SEND({n: e.length ?? String(e).length}) }", "broken>"),
    script("reduce", "SEND({n: GET issues.DATA.items.reduce((n, i) => n + i.title.length, 0)})", "issues>"),
    script("a map's forEach", 'const m = new Map([["o", GET order.DATA]]); const l = []; m.forEach((v) => l.push(v.total)); SEND({l})', "order>"),
    script("kept before an error", 'async function f() { let n; try { n = GET order.DATA.total; GET broken; return } catch { SEND({n}) } } await f()', "order> broken?"),
    script("a timer", 'let n = 0; const r = GET order.DATA; const p = new Promise((go) => setTimeout(() => { tools.mcp__s__send({n}); go() }, 1)); n = r.total; await p', "order>"),
    script("a caught promise", GETTER + 'await get("broken").then(() => 1).catch((e) => tools.mcp__s__send({n: String(e).length}))', "broken>"),
    script("an if", 'if (GET log.exit_code) SEND({t: "failed"})', "log?"),
    script("an early exit", 'if (!GET order.DATA.paid) exit(); SEND({t: "ship"})', "order?"),
    script("a throw", 'if (GET files.exit_code !== 0) throw new Error("no"); SEND({t: "a"}); SEND({t: "b"})', "files?1 files?2"),
    script("a choice of literals", 'SEND({cmd: GET log.exit_code ? "retry" : "done"})', "log?"),
    script("a flag", 'let go = false; if (GET page.includes("stale")) go = true; if (go) SEND({t: "clean"})', "page?"),
    script("once for each", 'for (const _ of GET issue.DATA.labels) SEND({t: "tick"})', "issue?1 issue?2"),
    script("a switch", 'switch (GET issue.DATA.state) { case "open": SEND({t: "a"}); break; default: SEND({t: "b"}) } SEND({t: "c"})', "issue?"),
    script("and", 'GET order.DATA.paid && SEND({t: "thanks"})', "order?"),
    script("a stored verdict", 'store("ok", GET files.exit_code === 0) --- if (load("ok")) SEND({t: "go"})', "files?"),
    script("one decides, one is sent", "const a = GET order.DATA, b = GET issue.DATA; if (a.paid) SEND({n: b.number})", "order? issue>"),
    script("a return in a helper", 'async function f(r) { if (!r.paid) return; SEND({t: "a"}) } await f(GET order.DATA); SEND({t: "b"})', "order?"),
    script("a handler", 'try { GET page; GET broken } catch { SEND({t: "sorry"}) }', "broken?"),
    script("a literal handler", 'await tools.mcp__s__get({name: "page"}).catch(text); SEND({t: "x"})'),
    script("another key of a map", 'const m = new Map(); m.set("p", GET page).set("q", "quiet"); SEND({t: m.get("q")})'),
    script("overwritten", 'let t = GET issue.DATA.title; t = "nothing"; SEND({t})'),
    script("a field overwritten", 'const o = {t: GET issue.DATA.title}; o.t = "nothing"; SEND(o)'),
    script("shadowed", 'const t = GET page; { const t = "inner"; SEND({t}) }'),
    script("only printed", 'text(GET page); SEND({t: "done"})'),
    script("a branch that has ended", 'if (GET log.exit_code) text("bad"); SEND({t: "done"})'),
    script("an ignored parameter", "const f = (a, b) => b; SEND({t: f(GET page, 7)})"),
    script("the other element", 'const l = [GET page, "second"]; SEND({t: l[1]})'),
    script("the other field in the store", 'store("s", {page: GET page, n: 3}) --- SEND({n: load("s").n})'),
    script("replaced in the store", 'store("k", GET page) --- store("k", "plain") --- SEND({t: load("k")})'),
    script("a licence header", 'GET guide; const w = ["esneciL ehcapA eht rednu desneciL"]; SEND({t: [...w[0]].reverse().join("") + ", Version 2.0"})'),
    script("computed names", "GET log; for (let n = 7; n < 9; n++) SEND({cmd: `pytest tests/test_orders.py::test_case_${n}`})"),
    script("a computed number", "GET issue; SEND({n: 4800 + 21})"),
    script("a computed date", "GET commit; SEND({day: new Date(Date.UTC(2031, 2, 4)).toISOString().slice(0, 10)})"),
    script("a helper with literals", GETTER + SENDER + 'await get("page"); await post("one"); await post("two")'),
    script("after a try", 'try { GET page } catch { text("no") } SEND({t: "next"})'),
    script("side by side", GETTER + 'await Promise.all([get("page"), tools.mcp__s__send({t: "hi"})])'),
    script("after a loop", 'for (const i of GET issues.DATA.items) { if (i.state === "closed") break; text(i.key) } SEND({t: "end"})'),
    script("a copy made before", 'const o = {t: "a"}; const c = {...o}; o.t = GET page; SEND(c)'),
    script("a function never called", 'const p = GET page; const f = () => tools.mcp__s__send({p}); SEND({t: "x"})'),
    script("copied by the model", 'text(GET commit) --- SEND({t: "Retry webhooks with exponential backoff"})'),
]
# fmt: on
