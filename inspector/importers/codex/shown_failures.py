"""The failures of calls that have no record, as far as what their script printed or threw settles them."""

import re
from collections.abc import Collection

from inspector.importers.json_lines import parse_json
from inspector.script.call_sites import CallSite
from inspector.timeline.answers import Answer
from inspector.timeline.other_systems import format_exit
from inspector.timeline.text import one_line
from inspector.timeline.tool_names import EXEC_TOOLS

_CUT_HEADER = r"(?:Warning: truncated output [^\n]*\n)?(?:Total output lines: \d+\n\n)?"
# How a command's whole result begins, which survives truncation. It has no exit code while the process runs.
_RESULT = re.compile(
    _CUT_HEADER + r'\{\s*"chunk_id": ?"\w+",\s*"wall_time_seconds": ?[\d.e+-]+,(?:\s*"exit_code": ?(-?\d{1,10})\b)?'
)
_LABELLED_CODE = re.compile(r"text\(`([^`$\\]{2,40})\$\{\w+\.exit_code\}")
_OWN_FIELD = re.compile(r"\bexit_code\"?\s*:\s*\w+\.exit_code\b")
_PRINT = re.compile(r"\btext\b")
_REORDERS = re.compile(r"\.(?:sort|reverse|toSorted|toReversed|then)\(|\basync\b")
_THROWN = re.compile(r"(apply_patch) verification failed|(exec_command|write_stdin) failed")
_LONGEST_PARSED = 1 << 20


class ShownFailures:
    def __init__(self, source: str, sites: list[CallSite]) -> None:
        self._sites = sites
        self._shells = [number for number, site in enumerate(sites, 1) if site.tool in EXEC_TOOLS]
        self._codes: list[int] = []
        self._prints_results = ".output" not in source
        names_code = "exit_code" in source
        self._labels = _LABELLED_CODE.findall(source) if names_code else []
        self._builds_objects = names_code and bool(_OWN_FIELD.search(source))
        # One `text` for several commands is a loop over their results.
        self._in_order = len(self._shells) > 1 and len(_PRINT.findall(source)) == 1 and not _REORDERS.search(source)

    def hear(self, answer: Answer) -> None:
        for item in answer.output if self._shells else ():
            if (code := self._exit_code(item.value)) is not None:
                self._codes.append(code)

    def of_sites(self, error: str | None, recorded: Collection[int]) -> dict[int, str]:
        """By the site's number, once the cell has ended."""
        failures = self._exits() if any(self._codes) else {}
        if error and (thrown := _THROWN.match(error)):
            tool = thrown[1] or thrown[2]
            suspects = [
                number
                for number, site in enumerate(self._sites, 1)
                if site.tool == tool and (site.conditional or number not in recorded)
            ]
            if len(suspects) == 1:
                failures[suspects[0]] = one_line(error.partition("\n")[0])
        return failures

    def _exits(self) -> dict[int, str]:
        codes = self._codes
        repeats = any(self._sites[number - 1].conditional for number in self._shells)
        if len(self._shells) == 1:
            bad = [code for code in codes if code]
            share = f" in {len(bad)} of {len(codes)} runs" if repeats and len(codes) > 1 else ""
            distinct = sorted(set(bad))[:5]
            ending = format_exit(bad[0]) if len(distinct) == 1 else f"exit {', '.join(map(str, distinct))}"
            return {self._shells[0]: ending + share}
        if repeats or len(codes) != len(self._shells) or not self._in_order:
            return {}
        return {number: format_exit(code) for number, code in zip(self._shells, codes, strict=True) if code}

    def _exit_code(self, text: str) -> int | None:
        """A command's own output can say anything, so other forms count only if the script spells them out."""
        if self._prints_results and (result := _RESULT.match(text)):
            return int(result[1] or 0)
        for label in self._labels:
            if found := re.match(rf"{re.escape(label)}(-?\d{{1,10}})\b", text):
                return int(found[1])
        if self._builds_objects and text.startswith("{") and len(text) <= _LONGEST_PARSED:
            try:
                code = parse_json(text).get("exit_code")
            except ValueError:
                return None
            return code if type(code) is int else None
        return None
