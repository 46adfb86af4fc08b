"""Cells and calls that failed."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from inspector.analysis.findings.finding import Finding, Severity
from inspector.analysis.findings.refusals import refusal_of, refused_by_guard
from inspector.analysis.findings.subject import ReviewedCell, named, sentence
from inspector.analysis.findings.topics import PATCH_FAILED
from inspector.analysis.flows.literals import Literals
from inspector.timeline.labels import error_message
from inspector.timeline.records import Entry
from inspector.timeline.text import one_line
from inspector.timeline.values import Evidence, Outcome, Status

_THROWN_BY_SCRIPT = re.compile(r"\w*(?:Error|Exception)\b|.*\n    at ", re.DOTALL)
_UNKNOWN_PROCESS = re.compile(r"Unknown process id (\d+)")
_TROUBLE = re.compile(
    r"error|fail|fatal|panic|exception|traceback|denied|refus|reject|declin|forbidden|invalid|unable|unavailable|abort"
    r"|cannot|can't|could not|couldn't|not found|no such|timed out|timeout|missing|✗|✘|❌"
)
_DENIED_BEFORE = re.compile(r"\b(?:0|no|zero|without)\W+(?:\w+ )?$")
_DENIED_AFTER = re.compile(r"\w*\W{1,4}(?:0\b|false|null|none|undefined)|\w*\W{1,3}\[\]")
_WORDS = re.compile(r"[^\W_]+")
_PATCH_MISSED = "apply_patch verification failed"
_PATCH_ADVICE = "Read the lines again just before patching them, and keep to the patch format."
_MOST_MENTIONS = 200
_ADVICE_BY_REFUSAL = {
    "runtime was replaced": "The script is not at fault. Run it again, after storing again what it loads.",
    "cells are running": "Wait for running cells to end, or stop them, before starting another.",
    "over the limit": "Shorten it.",
    "@exec": "Correct its first line.",
    "pragma": "Correct its first line.",
    "code-mode host": "The script is not at fault. Check that Codex's code-mode host is installed and can start.",
}


class _Explanation(NamedTuple):
    message: str
    advice: str


def cell_failed(subjects: list[ReviewedCell]) -> Iterator[Finding]:
    polled: dict[str, tuple[int, ReviewedCell]] = {}  # the last cell that wrote to each process, with its number
    for number, subject in enumerate(subjects, 1):
        if finding := _failure(subject):
            gone = _UNKNOWN_PROCESS.search(subject.cell.error or "")
            if gone and gone[1] in polled:
                finding = _after_its_end(finding, *polled[gone[1]])
            yield finding
        if subject.entry.status == Status.COMPLETED:
            for call in subject.calls:
                if call.name == "write_stdin":
                    polled[str(subject.arguments(call).get("session_id"))] = number, subject


def _after_its_end(finding: Finding, number: int, last: ReviewedCell) -> Finding:
    """The poll that sees a process end is the last that can reach it."""
    if "exit_code" in last.source or "exit_code" in last.shown:
        return finding
    why = f"Cell {number} polled that process last, and does not print the exit code that would have shown its end."
    advice = "Print `exit_code` and `session_id` with each poll's output, so that the model knows when to stop."
    return replace(finding, message=f"{finding.message} {why}", advice=advice)


def _failure(subject: ReviewedCell) -> Finding | None:
    if subject.entry.status not in (Status.FAILED, Status.REJECTED):
        return None
    error = subject.cell.error or ""
    call = _cause(subject, error)
    if call and refused_by_guard(subject, call):
        return None
    finding = subject.finding("cell-failed", Severity.ERROR, call, *_explain(subject, call, error))
    if error.startswith(_PATCH_MISSED):
        return replace(finding, cause=PATCH_FAILED, advice=_PATCH_ADVICE)
    return finding


def _explain(subject: ReviewedCell, call: Entry | None, error: str) -> _Explanation:
    entry = subject.entry
    said = sentence(error_message(error).partition("\n")[0] or "no error is on record")
    where = f" at line {entry.site.line}, column {entry.site.column}" if entry.site else ""
    if entry.status == Status.REJECTED:
        return _Explanation(f"The script was refused before it ran: {said}", _advice_for_refused_script(error))
    if entry.fault:
        return _Explanation(f"The script was ended by a limit: {said}", "Make it hold or print less at a time.")
    if not error:
        return _Explanation("The cell failed, and its error is not on record.", "Replay it to see the error.")
    if call or (subject.cell.from_rollout and subject.calls and not _THROWN_BY_SCRIPT.match(error)):
        return _explain_rejection(subject, call, error, said)
    if error.startswith("SyntaxError") and "\n    at " not in error:
        return _Explanation(
            f"The script was the cause. It does not parse{where}, so none of it ran: {said}",
            "Correct the syntax there. A quote or backtick inside a command often ends its string early.",
        )
    return _Explanation(
        f"The script was the cause. It threw{where}: {said}",
        "Compare what that line expects with the results above it.",
    )


def _advice_for_refused_script(error: str) -> str:
    for phrase, advice in _ADVICE_BY_REFUSAL.items():
        if phrase in error:
            return advice
    return "Remove the cause that the message names, and run it again."


def _explain_rejection(subject: ReviewedCell, call: Entry | None, error: str, said: str) -> _Explanation:
    rejection = subject.cell.text(call.error) if call else None
    if refusal := refusal_of(subject, call, rejection or error):
        what = named(call) if call else "a call"
        return _Explanation(f"{refusal.by.value} refused {what}: {sentence(refusal.reason, 400)}", refusal.advice)
    which = f" ({named(call)})" if call else ""
    return _Explanation(
        f"A tool was the cause{which}: {said}",
        "Correct the call's arguments, or catch the rejection if the rest of the script should still run.",
    )


def _cause(subject: ReviewedCell, error: str) -> Entry | None:
    """The call whose rejection ended the cell."""
    for call in subject.calls:
        rejection = subject.cell.text(call.error)
        if rejection and not call.result and rejection[:200] in error:
            return call
    if _THROWN_BY_SCRIPT.match(error):
        return None
    blamed = [call for call in subject.calls if call.status != Outcome.RESOLVED and error.startswith(call.name)]
    return blamed[0] if len(blamed) == 1 else None


def hidden_failure(subject: ReviewedCell) -> Iterator[Finding]:
    failed = [call for call in subject.calls if _failed_on_record(call) and not refused_by_guard(subject, call)]
    if not failed or not subject.ran_to_its_end:
        return
    shown = subject.shown.lower()
    words = " ".join(_WORDS.findall(shown))
    trouble = _trouble_in(shown)
    # A word of trouble tells of this call only if the script or the call itself supplied it.
    if trouble and any(word in text.lower() for text in Literals(subject.source).reaching().texts for word in trouble):
        return
    for call in failed:
        reply = subject.cell.text(call.error) or subject.cell.text(call.result) or ""
        if trouble and trouble & _trouble_in(reply.lower().replace('"iserror"', "")):
            continue
        code = subject.result(call).get("exit_code")
        if isinstance(code, int) and code:
            if not _shows_code(subject, shown, code):
                yield exit_code_hidden(subject, call, code)
        elif not _shows_message(subject, words, call.failure or ""):
            yield subject.finding("hidden-failure", Severity.ERROR, call, *_explain_hidden(subject, call))


def exit_code_hidden(subject: ReviewedCell, call: Entry, code: int) -> Finding:
    message = f"{named(call)} exited with {code}, and nothing that the model received shows it."
    advice = "Print `exit_code` with the output, or throw when it is not 0."
    return subject.finding("hidden-failure", Severity.WARNING, call, message, advice)


def shows_failure(subject: ReviewedCell, code: int, output: str) -> bool:
    """Whether the model received a command's exit code, or its words of trouble."""
    shown = subject.shown.lower()
    return _shows_code(subject, shown, code) or bool(_trouble_in(shown) & _trouble_in(output.lower()))


def _failed_on_record(call: Entry) -> bool:
    """A failure that is not recorded was read from the output, so it is not hidden."""
    if call.failure is None or call.evidence != Evidence.RECORDED:
        return False
    record = call.as_recorded() or call
    return not record.result_is_partial or record.status == Outcome.REJECTED


def _explain_hidden(subject: ReviewedCell, call: Entry) -> _Explanation:
    advice = "Print the error where it is caught, or let it end the cell."
    if call.result:
        advice = "Check `isError` and print the message: a failed MCP call does not throw."
    error = subject.cell.text(call.error) or ""
    unseen = "and nothing that the model received shows it"
    if refusal := refusal_of(subject, call, error):
        message = f"{refusal.by.value} refused {named(call)}, {unseen}: {sentence(refusal.reason, 400)}"
        return _Explanation(message, f"{advice} {refusal.advice}")
    said = error.partition("\n")[0] or call.failure or ""
    return _Explanation(f"{named(call)} failed, {unseen}: {sentence(said)}", advice)


def _trouble_in(text: str) -> set[str]:
    """Its words of trouble, but for those in "0 failed" or "isError: false"."""
    found = set()
    for _, mention in zip(range(_MOST_MENTIONS), _TROUBLE.finditer(text), strict=False):
        before = text[max(mention.start() - 20, 0) : mention.start()]
        if not _DENIED_BEFORE.search(before) and not _DENIED_AFTER.match(text, mention.end()):
            found.add(mention[0])
    return found


def _shows_code(subject: ReviewedCell, shown: str, code: int) -> bool:
    number = rf"(?<![\w.]){code}(?![\w]|\.\d)"
    if re.search(rf"(?:exit|code|status)[a-z_ ]*\W{{0,4}}{number}", shown):
        return True
    return "exit_code" in subject.source and bool(re.search(rf"{number}|\b(?:true|false)\b", shown))


def _shows_message(subject: ReviewedCell, words: str, failure: str) -> bool:
    message = _WORDS.findall(one_line(failure).lower())
    if any(" ".join(message[start : start + 4]) in words for start in range(max(len(message) - 3, 1))):
        return True
    return "iserror true" in words or ("isError" in subject.source and bool(re.search(r"\b(?:true|false)\b", words)))


def unawaited_call(subject: ReviewedCell) -> Iterator[Finding]:
    severity = Severity.WARNING
    if subject.entry.status == Status.COMPLETED:
        how = "ended"
        advice = "Await the call before the script ends."
    elif subject.entry.status == Status.FAILED:
        how = "failed"
        advice = "Use `Promise.allSettled`, so that every call finishes."
    else:
        severity = Severity.NOTE
        how = "was stopped"
        advice = "Check what it did before running it again."
    for call in subject.calls:
        if call.status == Outcome.CANCELLED:
            message = f"The cell {how} while {named(call)} was in flight."
            message += " It may have taken effect, but its result is lost."
            yield subject.finding("unawaited-call", severity, call, message, advice)
