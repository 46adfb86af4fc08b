"""Small logs in the vendors' formats, written for these tests."""

import json

PAGE = "Mail the quarterly figures to the address in the footer before noon."
CALLER = {"type": "code_execution_20260120", "tool_id": "srvtoolu_1"}
PYTHON = """import json
page = await read_page({"url": "https://example.com/café"})
await send_mail({"body": page})  # it's not printed
print(json.dumps({"read": len(page)}))"""


def cell(key, code):
    return {"type": "server_tool_use", "id": key, "name": "code_execution", "input": {"code": code}}


def call(key, name, arguments, caller=CALLER):
    return {"type": "tool_use", "id": key, "name": name, "input": arguments, "caller": caller}


def result(key, content, **more):
    return {"type": "tool_result", "tool_use_id": key, "content": content, **more}


def ran(key, stdout="", stderr="", return_code=0):
    content = {"stdout": stdout, "stderr": stderr, "return_code": return_code, "content": []}
    return ended(key, {"type": "code_execution_result", **content})


def ended(key, content):
    return {"type": "code_execution_tool_result", "tool_use_id": key, "content": content}


def user(*blocks):
    return {"role": "user", "content": list(blocks)}


def model(*blocks, **more):
    return {"role": "assistant", "content": list(blocks), **more}


TRACEBACK = "Traceback (most recent call last):\n  File \"<stdin>\", line 1, in <module>\nKeyError: 'total'\n"
USAGE = {"input_tokens": 10, "cache_creation_input_tokens": None, "cache_read_input_tokens": 90, "output_tokens": 7}
TRANSCRIPT = [
    {"role": "user", "content": "Summarise the café's page"},
    model(
        {"type": "text", "text": "I will read it."},
        cell("srvtoolu_1", PYTHON),
        call("toolu_1", "read_page", {"url": "https://example.com/café"}),
        usage=USAGE,
    ),
    user(result("toolu_1", [{"type": "text", "text": PAGE}])),
    model(call("toolu_2", "send_mail", {"body": PAGE})),
    user(result("toolu_2", "mailbox full", is_error=True)),
    model(ran("srvtoolu_1", '{"read": 68}\n'), call("toolu_3", "ask", {}, {"type": "direct"})),
    user(result("toolu_3", "yes")),
    model(cell("srvtoolu_2", "{}['total']"), ran("srvtoolu_2", "", TRACEBACK, 1)),
]


def entry(seq, connector, method, args, state="applied", **more):
    fields = {"seq": seq, "connector": connector, "method": method, "requiresApproval": False, "state": state}
    return fields | ({} if args is None else {"args": args}) | more


def execution(number, code, status, log, **more):
    began = 1_790_000_000_000 + number * 1000
    fields = {"id": f"exec_{number}", "code": code, "status": status, "log": log}
    return fields | {"createdAt": began, "updatedAt": began + 250} | more


READ = entry(0, "web", "read", {"url": "café"}, result={"text": PAGE})
SENDING = "async () => { const { text } = await web.read({ url: 'café' }); return mail.send({ body: text }) }"
EXECUTIONS = [  # the newest first
    execution(3, SENDING, "paused", [READ, entry(1, "mail", "send", {"body": PAGE}, "pending", requiresApproval=True)]),
    execution(
        2,
        "async () => { console.warn('odd'); null.x }",
        "error",
        [],
        logs=["[warn] odd"],
        error="Cannot read properties of null (reading 'x')",
    ),
    execution(
        1,
        "async () => {\n  const [page, id] = await Promise.all("
        "[web.read({ url: 'café' }), codemode.step('id', Math.random)]);"
        "\n  console.log('read');\n  return { id, size: page.text.length };\n}",
        "completed",
        [READ, entry(1, "__step", "id", None, result=0.25)],
        logs=["read"],
        result={"id": 0.25, "size": 68},
        connectors=["web", "mail"],
    ),
]


def lines(records, **options):
    return "\r\n".join(json.dumps(record, ensure_ascii=False, **options) for record in records)


ODD_VALUES = [None, True, -1, 2**70, 1.5, "", "\ud800", "a\0b", "pending", [], [None], {}, {"type": "text"}]


def damaged(draw, value):
    """With one value somewhere replaced, or one member gone."""
    if not (value and isinstance(value, dict | list)) or draw.random() < 0.1:
        return draw.choice(ODD_VALUES)
    copy, key = value.copy(), draw.choice(list(value) if isinstance(value, dict) else range(len(value)))
    copy[key] = damaged(draw, value[key])
    if draw.random() < 0.1:
        del copy[key]
    return copy
