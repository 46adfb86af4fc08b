"""What a script kept from the model about its commands, and the polling of them."""

import re
from collections.abc import Iterator
from itertools import groupby

from inspector.analysis.findings.finding import Finding, Severity
from inspector.analysis.findings.subject import Subject, named
from inspector.analysis.shell import SHELL_TOOLS
from inspector.timeline.records import Entry, Kind
from inspector.timeline.text import count
from inspector.timeline.values import Status

LEAST_POLLS = 5
_WHOLE_RESULT = re.compile("exit_code|chunk_id|wall_time_seconds")
_DEFAULT_YIELD_MS, _LONGEST_YIELD_MS, _SLACK_MS = 10_000, 30_000, 1500


def exit_code_dropped(subject: Subject) -> Iterator[Finding]:
    unknown = [call for call in subject.calls if call.name in SHELL_TOOLS and not (call.result or call.error)]
    unknown = [
        call for call in unknown if call.status != "cancelled" and "$?" not in (subject.cell.text(call.body) or "")
    ]
    if not unknown or subject.entry.status != Status.COMPLETED or "exit_code" in subject.source:
        return
    if not _WHOLE_RESULT.search(subject.shown):
        what = named(unknown[0]) + (f" or {count(len(unknown) - 1, 'other call')}" if len(unknown) > 1 else "")
        message = f"The script does not print the exit code of {what}, and no record says what it was."
        advice = "Print the whole result, or `exit_code` beside `output`."
        yield subject.finding("exit-code-dropped", Severity.NOTE, unknown[0], message, advice, inferred=True)


def process_lost(subjects: list[Subject]) -> Iterator[Finding]:
    # A later poll proves that the id was not lost, though only the store may have carried it.
    polled = {
        str(subject.arguments(call).get("session_id")): call.at
        for subject in subjects
        for call in subject.calls
        if call.name == "write_stdin"
    }
    advice = "Print `session_id` whenever the result has one, so that the model can poll the process or stop it."
    for subject in subjects:
        for call in subject.calls if subject.ran_to_its_end else ():
            if call.name != "exec_command":
                continue
            if isinstance(process := subject.result(call).get("session_id"), int):
                if polled.get(str(process), 0) <= call.at and not re.search(rf"\b{process}\b", subject.shown):
                    message = (
                        f"{named(call)} was still running as process {process}, and the model did not get that id."
                    )
                    yield subject.finding("process-lost", Severity.WARNING, call, message, advice)
            elif seconds := _outlasted(subject, call):
                message = (
                    f"{named(call)} seems to have been running still, as the cell took all of its {seconds:g} s wait."
                    " The script does not print `session_id`."
                )
                yield subject.finding("process-lost", Severity.WARNING, call, message, advice, inferred=True)


def _outlasted(subject: Subject, call: Entry) -> float | None:
    """Where no result is on record: the call's wait, if its cell lasted just that long and cannot have told the id."""
    if (call.result or call.error) and not call.result_is_partial:
        return None
    lasted = (subject.entry.duration or 0) / 1000
    if (
        "session_id" in subject.source
        or _WHOLE_RESULT.search(subject.shown)
        or subject.entry.status != Status.COMPLETED
    ):
        return None
    waits = {other.id: _wait_ms(subject, other) for other in subject.calls if other.name == "exec_command"}
    suspects = [other for other, wait in waits.items() if wait >= 5000 and wait <= lasted <= wait + _SLACK_MS]
    asked_first = "sandbox_permissions" in subject.source  # the user's answer takes any time
    return waits[call.id] / 1000 if suspects == [call.id] and not asked_first else None


def _wait_ms(subject: Subject, call: Entry) -> float:
    wait = subject.arguments(call).get("yield_time_ms")
    if not isinstance(wait, int | float):  # a record keeps only the command
        written = set(re.findall(r"yield_time_ms\W{1,4}(\d{1,9})\b", subject.source))
        wait = int(written.pop()) if len(written) == 1 else _DEFAULT_YIELD_MS
    return min(wait, _LONGEST_YIELD_MS)


def polling(subjects: list[Subject]) -> Iterator[Finding]:
    turns: list[tuple[Subject, Entry, bool]] = []  # each `exec` and `wait`, and whether it only polled
    for subject in subjects:
        only_polls = bool(subject.calls) and all(call.poll is not None for call in subject.calls)
        turns.append((subject, subject.entry, only_polls))
        turns += [(subject, answer, True) for answer in subject.cell.answers if answer.name == "wait"]
    for only_polls, some in groupby(sorted(turns, key=lambda turn: turn[1].at), key=lambda turn: turn[2]):
        if not only_polls or len(run := list(some)) < LEAST_POLLS:
            continue
        cells = [entry for _, entry, _ in run if entry.kind == Kind.CELL]
        parts = [
            count(number, noun) for number, noun in ((len(cells), "cell"), (len(run) - len(cells), "wait")) if number
        ]
        tokens = sum(cell.tokens or 0 for cell in cells)
        cost = f" Those cells cost {tokens:,.0f} tokens." if tokens else ""
        message = f"{' and '.join(parts)} in a row only polled, each for a turn of the model.{cost}"
        advice = "Raise `yield_time_ms`, or poll in a loop inside one script and print only the end."
        yield run[0][0].finding("polling", Severity.WARNING, run[0][1], message, advice)


def stray_wait(subject: Subject) -> Iterator[Finding]:
    if strays := [answer for answer in subject.cell.of(Kind.ANSWER) if answer.stray]:
        message = f"The model made {count(len(strays), 'wait')} for this cell after its last answer."
        advice = "Wait only while the header says that the script is running."
        yield subject.finding("stray-wait", Severity.NOTE, strays[0], message, advice)
