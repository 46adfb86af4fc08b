"""A session in a form that can be compared between databases, where ids differ."""

import dataclasses

from inspector.database.reader import Reader


def snapshot(database, session):
    reader = Reader(database)
    recording = reader.recording(reader.find_session(session).id)
    entries = [*recording.top_level, *(child for cell in recording.cells for child in cell.children)]
    keys = {entry.id: entry.key for entry in entries}
    return {
        (entry.kind, entry.key): dataclasses.asdict(entry)
        | {"id": None, "cell": keys.get(entry.cell)}
        | {name: recording.texts[text.id] for name in ("body", "result", "error") if (text := getattr(entry, name))}
        | {"details": _details(entry, recording)}
        for entry in entries
    }


def _details(entry, recording):
    texts = {name: recording.texts[text.id] for name in ("changes", "fragments") if (text := entry.payload(name))}
    return {**entry.details, **texts}


def without_ids(shape):
    if isinstance(shape, dict):
        if "turns" in shape:  # a turn's cells are given by their places instead
            places = {cell["id"]: place for place, cell in enumerate(shape["cells"])}
            shape = shape | {"turns": [turn | {"cells": [places[i] for i in turn["cells"]]} for turn in shape["turns"]]}
        return {name: without_ids(value) for name, value in shape.items() if name not in ("id", "parent")}
    return list(map(without_ids, shape)) if isinstance(shape, list) else shape
