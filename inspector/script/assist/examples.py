"""The example scripts that ship with the inspector. One that needs mocks has them in a JSON file of its name."""

import json
from pathlib import Path
from typing import NamedTuple

from inspector.config.locations import resource
from inspector.timeline.mocks import Mock, Mocks
from inspector.timeline.text import dump_json


class Example(NamedTuple):
    path: Path

    @property
    def name(self) -> str:
        return self.path.name.partition("-")[2]

    @property
    def title(self) -> str:
        return self.name.removesuffix(".js").replace("-", " ").capitalize()

    @property
    def source(self) -> str:
        return self.path.read_text("utf-8")

    @property
    def mocks(self) -> Mocks | None:
        file = self.path.with_suffix(".json")
        if not file.exists():
            return None
        listed = json.loads(file.read_bytes())
        as_text = ({key: dump_json(one[key]) for key in ("arguments", "result") if key in one} for one in listed)
        return Mocks(tuple(Mock(**one | texts) for one, texts in zip(listed, as_text, strict=True)), offline=True)


def examples() -> list[Example]:
    return list(map(Example, sorted(resource("examples").glob("*.js"))))
