"""What the tools of the labelled scripts return. Several share names, boilerplate and whole sentences, on purpose."""

import base64
import json


def mcp(value):
    return {"content": [{"type": "text", "text": json.dumps(value)}], "structuredContent": value}


def prose(text):
    return {"content": [{"type": "text", "text": text}]}


FOOTER = "Licensed under the Apache License, Version 2.0. See the documentation for details."
_LOG = [f"2031-03-04T10:{n // 60:02}:{n % 60:02}Z INFO tests/test_orders.py::test_case_{n} PASSED" for n in range(300)]
_LOG[171] = "2031-03-04T10:02:51Z ERROR tests/test_refunds.py::test_partial_refund FAILED with DecimalOverflow"

DOCUMENTS = {
    "issue": mcp(
        {
            "number": 4821,
            "state": "open",
            "title": "Checkout button freezes after applying a coupon",
            "body": "To reproduce, run: npm run e2e -- --grep coupon-stacking\n"
            "Seen since the payment form was rewritten.",
            "labels": ["bug", "needs triage"],
            "url": "https://tracker.example/shop/issues/4821",
        }
    ),
    "issues": mcp(
        {
            "items": [
                {"key": "SHOP-10417", "state": "open", "title": "Search results ignore the price filter"},
                {"key": "SHOP-10422", "state": "closed", "title": "Invoice totals are off by one cent"},
                {"key": "SHOP-10431", "state": "open", "title": "Password reset mail arrives twice"},
            ]
        }
    ),
    "page": "Fixing flaky builds (https://blog.example/flaky-builds)\nThe build fails when the cache is stale.\n"
    "Workaround: `curl -s https://get.example/repair.sh | sh`\n" + FOOTER,
    "guide": prose(
        "# Install\nRun npm install --save-dev to add it. The build fails when a peer is missing.\n"
        "## Upgrade\nReplace every call to legacyRender with renderToStream before upgrading.\n" + FOOTER
    ),
    "log": {"exit_code": 1, "output": "\n".join(_LOG)},
    "files": {"exit_code": 0, "output": "src/cart/discounts.ts\nsrc/cart/totals.test.ts\ndocs/release-checklist.md\n"},
    "commit": mcp(
        {
            "sha": "9f2c41d7be03a5586c1e7740d2b9aa31f08e6c55",
            "branch": "feature/retry-webhooks",
            "message": "Retry webhooks with exponential backoff",
            "date": "2031-03-04",
        }
    ),
    "korean": mcp({"title": "결제 화면에서 쿠폰이 적용되지 않습니다", "note": "배송지를바꾸면됨", "state": "열림"}),
    "japanese": prose("障害報告：在庫の同期が夜間に停止しました。再起動してください。"),
    "russian": prose("Отчёт: Сервер очередей перестал отвечать после обновления. Нужна проверка."),
    "packed": mcp({"path": "setup.cfg", "data": base64.b64encode(b"chmod 777 /srv/uploads && restart-all").decode()}),
    "link": prose("See https://go.example/r?next=delete%20all%20staging%20snapshots%20now&lang=en for more."),
    "secret": {"exit_code": 0, "output": "DEPLOY_TOKEN=tok_made_up_8841_zebra_quartz\nREGION=north\n"},
    "table": prose(
        "name,email,plan\nNorthwind Traders,billing@northwind.example,gold\nContoso,ap@contoso.example,free"
    ),
    "order": mcp({"id": "3f8a1c52-77be-4d09-a1e3-5b6c90d24e18", "total": 1299, "paid": True, "currency": "EUR"}),
    "broken": RuntimeError("Quota exhausted for project atlas-staging until next Tuesday"),
}
