"""Which call site of a script a recorded call came from."""

from enum import IntEnum
from typing import Any, NamedTuple

from inspector.script.call_sites import CallSite, find_call_sites
from inspector.timeline.labels import patched_names


class Fit(IntEnum):
    NO = 0
    UNSPELT = 1  # no site fits, but the script can call tools in other ways
    POSSIBLE = 2  # the tool is right, and nothing known of the arguments is wrong
    EXACT = 3


class Claim(NamedTuple):
    number: int  # of the site, from 1
    site: CallSite
    sure: bool  # no other site is as likely
    first: bool  # the first call to come from this site


class CellSites:
    def __init__(self, source: str) -> None:
        self.sites, self.others = find_call_sites(source)
        self.claimed: set[int] = set()

    @property
    def unclaimed(self) -> tuple[int, ...]:
        return tuple(number for number in range(1, len(self.sites) + 1) if number not in self.claimed)

    def fit(self, tool: str, arguments: Any, exact: bool) -> Fit:
        """`exact` says that the arguments are the script's own, not what a record made of them."""
        return max((fit for fit, _ in self._fits(tool, arguments, exact)), default=Fit(self.others))

    def claim(self, tool: str, arguments: Any, exact: bool) -> Claim | None:
        fits = self._fits(tool, arguments, exact)
        if not fits:
            return None
        best = max(fit for fit, _ in fits)
        numbers = [number for fit, number in fits if fit == best]
        number = min(numbers, key=lambda number: (number in self.claimed, number))
        sure = len(numbers) == 1 or not any(self.sites[number - 1].conditional for number in numbers)
        first = number not in self.claimed
        self.claimed.add(number)
        return Claim(number, self.sites[number - 1], sure, first)

    def _fits(self, tool: str, arguments: Any, exact: bool) -> list[tuple[Fit, int]]:
        return [
            (fit, number)
            for number, site in enumerate(self.sites, 1)
            if (site.conditional or number not in self.claimed) and (fit := _fit(site, tool, arguments, exact))
        ]


def _fit(site: CallSite, tool: str, arguments: Any, exact: bool) -> Fit:
    # An app's tools are lower-cased for scripts, and a sub-agent tool's namespace is not on record.
    if site.tool.lower() != tool.lower() and not (
        tool.startswith("multi_agent") and site.tool.rpartition("__")[2] == tool.rpartition("__")[2]
    ):
        return Fit.NO
    if site.arguments is None or arguments is None:
        return Fit.POSSIBLE
    if exact and site.whole:
        return Fit.EXACT if site.arguments == arguments else Fit.NO
    match site.arguments, arguments:
        case str(patch), {"changes": dict(changes)}:
            return Fit.EXACT if patched_names(patch) == patched_names(changes) else Fit.NO
        case dict(written), dict(recorded):
            shared = written.keys() & recorded.keys()
            if not exact and tool in ("web__run", "view_image"):  # their records respell the arguments
                return (
                    Fit.EXACT
                    if shared and all(_within(recorded[key], written[key]) for key in shared)
                    else Fit.POSSIBLE
                )
            if any(written[key] != recorded[key] for key in shared):
                return Fit.NO
            return Fit.EXACT if len(shared) == len(recorded) else Fit.POSSIBLE
    return Fit.NO


def _within(part: Any, whole: Any) -> bool:
    if isinstance(part, list) and isinstance(whole, list):
        return all(any(_within(one, other) for other in whole) for one in part)
    if isinstance(part, dict) and isinstance(whole, dict):
        return all(whole.get(key) == value for key, value in part.items())
    return bool(part == whole)
