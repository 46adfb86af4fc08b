"""The receiver's HTTP side."""

import httpx2
import pytest

from inspector.serve.record import receiver
from inspector.serve.record.state import TOKEN_HEADER

JSON = {"content-type": "application/json"}
GOOD = JSON | {TOKEN_HEADER: "token"}


async def endless():
    while True:
        yield b" " * 100


@pytest.mark.parametrize(
    ("path", "headers", "body", "status"),
    [
        ("/v1/logs", GOOD, lambda: b"{}", 200),
        ("/v1/logs", JSON, endless, 401),
        ("/v1/logs", JSON | {TOKEN_HEADER: "other"}, endless, 401),
        ("/v1/logs", GOOD | {"content-length": "1001"}, endless, 413),
        ("/v1/logs", GOOD, endless, 413),
        ("/v1/logs", GOOD | {"content-type": "application/x-protobuf"}, endless, 415),
        ("/v1/metrics", GOOD, endless, 404),
    ],
)
async def test_only_codexs_bodies_of_a_stated_size_are_taken(path, headers, body, status, monkeypatch):
    monkeypatch.setattr(receiver, "LARGEST_BODY", 1000)
    inbox = receiver.Inbox()
    async with httpx2.AsyncClient(transport=httpx2.ASGITransport(receiver.application("token", inbox))) as client:
        response = await client.post(f"http://127.0.0.1{path}", headers=headers, content=body())
    assert (response.status_code, list(inbox.logs)) == (status, [b"{}"] * (status == 200))
