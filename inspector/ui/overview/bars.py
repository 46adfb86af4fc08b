"""What the Overview's charts show, and the sessions that each bar stands for."""

from collections import defaultdict
from collections.abc import Callable
from datetime import date, timedelta
from functools import partial
from typing import NamedTuple

from inspector.analysis.costs import Cost, TokenUse, add_costs
from inspector.analysis.overview.rows import OverviewRow
from inspector.analysis.overview.totals import Overview
from inspector.timeline.text import format_span, format_tokens

_MOST_BARS = 100
_LEAST_BARS = 7
_TIME_PARTS = {"model": "The model", "tools": "Tools", "waiting": "Waiting for you"}

TOKEN_SERIES = {"Fresh and output": "chart_strong", "Cached": "chart_soft"}
"""The parts of a day's bar from the bottom up, with their colours."""


class Subset(NamedTuple):
    """Some of the sessions, to which the table can be narrowed."""

    key: str  # of the bar or problem, which outlasts a change of its figures
    label: str
    admits: Callable[[OverviewRow], bool]


class Bar(NamedTuple):
    label: str
    parts: tuple[float, ...]
    tip: str
    subset: Subset


class Bars(NamedTuple):
    """One chart's content."""

    title: str
    total: str
    bars: list[Bar]


def tokens_by_day(overview: Overview) -> Bars:
    """By the week, or by several, where days would be too many."""
    if not overview.days:
        return Bars("Tokens a day", "", [])
    last = max(overview.days)
    first = min(*overview.days, last - timedelta(_LEAST_BARS - 1))
    length = 1
    title = "Tokens a day"
    if (last - first).days >= _MOST_BARS:
        first -= timedelta(first.weekday())
        weeks = (last - first).days // (7 * _MOST_BARS) + 1
        length = 7 * weeks
        title = "Tokens a week" if weeks == 1 else f"Tokens in {weeks} weeks"
    costs: defaultdict[int, list[Cost]] = defaultdict(list)
    for day, cost in overview.days.items():
        costs[(day - first).days // length].append(cost)
    places = range(max(costs) + 1)
    bars = [_period_bar(first + timedelta(place * length), length, add_costs(costs[place])) for place in places]
    return Bars(title, "", bars)


def _period_bar(start: date, length: int, cost: Cost) -> Bar:
    end = start + timedelta(length - 1)
    name = f"{start:%a %d %b %Y}" if length == 1 else f"{start:%d %b} to {end:%d %b %Y}"
    subset = Subset(name, name, lambda row: any(start <= day <= end for day in row.days))
    tip = f"{name}\n{cost.describe() if cost.total else 'No tokens'}"
    return Bar(f"{start:%d %b}", (cost.fresh + cost.output, cost.cached), tip, subset)


def tokens_by_use(overview: Overview) -> Bars:
    total = sum(overview.uses.values())
    bars = [
        _share_bar(use.label, tokens / total, f"{format_tokens(tokens)} tokens", "tokens", partial(_token_share, use))
        for use, tokens in overview.uses.items()
        if tokens
    ]
    return Bars("Where tokens went", format_tokens(total) if total else "", bars)


def time_by_use(overview: Overview) -> Bars:
    time = overview.time
    if not time or not time.total:
        return Bars("Where time went", "", [])
    bars = [
        _share_bar(_TIME_PARTS[part], spent / time.total, format_span(spent), "time", partial(_time_share, part))
        for part, spent in time._asdict().items()
    ]
    return Bars("Where time went", format_span(time.total), bars)


def _share_bar(label: str, share: float, amount: str, whole: str, share_in: Callable[[OverviewRow], float]) -> Bar:
    """Nearly every session has some of each, so a bar stands for those with at least the overall share."""
    percent = round(share * 100)

    def admits(row: OverviewRow) -> bool:
        own = share_in(row)
        return own > 0 and round(own * 100) >= percent  # rounded as the table shows it

    how_much = f"{percent}% or more" if percent else "some"
    subset = Subset(label, f"{label}: {how_much} of its {whole}", admits)
    return Bar(label, (share * 100,), f"{label}: {amount}\nClick for the sessions in which it is {how_much}.", subset)


def _token_share(use: TokenUse, row: OverviewRow) -> float:
    uses = row.figures.uses if row.figures else {}
    return uses.get(use, 0) / (sum(uses.values()) or 1)


def _time_share(part: str, row: OverviewRow) -> float:
    time = row.figures.time if row.figures else None
    return getattr(time, part) / time.total if time and time.total else 0
