"""A window and an owner of different versions refuse each other, and both say so."""

import pytest

from inspector.workbench.remote import client as link
from inspector.workbench.remote import server as door
from inspector.workbench.remote import wire
from inspector.workbench.remote.router import ControlRouter
from tests.support import until


class Released:
    """The wire of another version."""

    def our_version(self):
        return "0.1.0"

    def __getattr__(self, name):
        return getattr(wire, name)


@pytest.mark.parametrize("older", [link, door], ids=["window", "owner"])
async def test_both_sides_report_the_mismatch(older, monkeypatch, host, bench):
    monkeypatch.setattr(older, "wire", Released())
    window = ControlRouter(bench)
    try:
        warning = await until(lambda: window.state().warning)
        (owners_warning,) = await until(lambda: host.warnings)
    finally:
        await window.close()
    assert "0.1.0" in warning
    assert wire.our_version() in warning
    assert "did not attach" in owners_warning
    assert host.workbench.state().windows == 0
