"""Runs several conformance cases in one session, where none can see what another left behind."""

import re

import pytest

from tests.conformance.driver import check_case, sample_marks

_KEY = r"""\b{}\(\s*(?:["'](\w*)["']\s*[,)])?"""
_CHANGES_FILES = re.compile(r"apply_patch|[^=]> ?\w|\b(rm|mv|touch|mkdir)\b")


def in_sessions(cases, most):
    """Each case with the number of its session, session by session."""
    sessions = []
    for case in cases:
        if not (fitting := [one for one in sessions if len(one) < most and not _may_meet(case, one)]):
            sessions += (fitting := [[]])
        fitting[0].append(case)
    return [(number, case) for number, session in enumerate(sessions) for case in session]


def with_sample(sessions):
    """As test parameters, most of them slow."""
    marks = sample_marks(case for _, case in sessions)
    for session, case in sessions:
        yield pytest.param(session, case, id=case["id"], marks=marks[case["id"]])


async def check_and_clear(case, exec_, wait, notifications):
    earlier, running = len(notifications()), set()

    async def noted(source):
        running.add((seen := await exec_(source)).cell_id)
        return seen

    try:
        await check_case(case, noted, wait, lambda: notifications()[earlier:])
    finally:
        for cell_id in running - {None}:
            await wait({"cell_id": cell_id, "terminate": True})


def _source(case):
    return "\n".join(step.get("exec", "") for step in case["steps"])


def _keys(case, function):
    """The empty key stands for one that is computed, and so may be any."""
    return set(re.findall(_KEY.format(function), _source(case)))


def _may_meet(case, earlier):
    read, written = _keys(case, "load"), {key for one in earlier for key in _keys(one, "store")}
    if read and written and (read & written or "" in read | written):
        return True
    builtin = [one for one in earlier if one["area"] == "builtin"]
    return case["area"] == "builtin" and any(_CHANGES_FILES.search(_source(one)) for one in builtin)
