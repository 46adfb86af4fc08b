"""Which conformance cases can run in one session."""

import re

_KEY = r"""\b{}\(\s*(?:["'](\w*)["']\s*[,)])?"""
_CHANGES_FILES = re.compile(r"apply_patch|[^=]> ?\w|\b(rm|mv|touch|mkdir)\b")


def _source(case):
    return "\n".join(step.get("exec", "") for step in case["steps"])


def _keys(case, function):
    """The empty key stands for one that is computed, and so may be any."""
    return set(re.findall(_KEY.format(function), _source(case)))


def may_meet(case, earlier):
    """Whether it may read a value or a file that one of the earlier cases wrote."""
    read, written = _keys(case, "load"), {key for one in earlier for key in _keys(one, "store")}
    if read and written and (read & written or "" in read | written):
        return True
    builtin = [one for one in earlier if one["area"] == "builtin"]
    return case["area"] == "builtin" and any(_CHANGES_FILES.search(_source(one)) for one in builtin)
