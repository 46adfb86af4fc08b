"""Calls that were not allowed to run: who refused them, why, and what the user can do about it."""

import re
from enum import Enum
from typing import NamedTuple

from inspector.analysis.findings.subject import ReviewedCell
from inspector.timeline.records import Entry
from inspector.timeline.values import Approval, Decider


class Refuser(Enum):
    """Who refused a call, as the subject of a sentence."""

    GUARD = "The flow guard"
    APPROVAL = "The approval step"
    POLICY = "A policy"
    SANDBOX = "The sandbox"
    MOCKS = "The session's mocks"
    DEBUGGER = "The user, at a breakpoint,"


_ADVICE = {
    Refuser.GUARD: "Read the text yourself before you allow the call. Do not have the script print it for the model.",
    Refuser.APPROVAL: "If the call is wanted, run it again where you can be asked, and approve it."
    " If not, tell the model so, or it may look for another way.",
    Refuser.POLICY: "If the call is wanted, run it yourself or allow just that in the policy."
    " If not, put the rule in the model's instructions. Rewording the call to get past it is no fix.",
    Refuser.SANDBOX: "Keep the work inside what the sandbox allows, or allow just that path or host if it is needed.",
    Refuser.MOCKS: "Add a mock for this call, or let the session use the real tool.",
    Refuser.DEBUGGER: "Run the cell again and let the call go on, if it is wanted.",
}
_BY_DECIDER: dict[str, Refuser] = {
    Decider.GUARD: Refuser.GUARD,
    Decider.MOCK: Refuser.MOCKS,
    Decider.DEBUGGER: Refuser.DEBUGGER,
}
# Where no decision is on record, the error tells. Codex quotes the whole command before its reason.
_BY_ERROR = [
    (refuser, re.compile(pattern))
    for refuser, pattern in (
        (Refuser.GUARD, r"\AThe flow guard refused \S+ (?P<reason>.*)"),
        (Refuser.POLICY, r"(?s)\A.*` rejected: (?P<reason>[^\n]*)"),
        (Refuser.APPROVAL, r"\A.{0,80}?(?P<reason>rejected by user|user (?:rejected|cancelled) MCP tool call)"),
        (Refuser.SANDBOX, r"\A.{0,80}?(?P<reason>Network access to \S+ was blocked.*)"),
        (Refuser.SANDBOX, r"\A(?P<reason>.*\bthe sandbox (?:hides|keeps|forbids|is read-only).*)"),
        (Refuser.POLICY, r"\A.{0,80}?(?:\bRejected\(\\*\"|patch rejected: )(?P<reason>.*)"),
        (Refuser.POLICY, r"\A(?P<reason>.{0,120}\bapproval[ _]policy is.*)"),
    )
]
_END_OF_WRAPPER = re.compile(r'(?:\\*"\))?(?:\\*" \})*\Z')  # Codex prints its error as a Rust value


class Refusal(NamedTuple):
    by: Refuser
    reason: str

    @property
    def advice(self) -> str:
        return _ADVICE[self.by]


def refusal_of(subject: ReviewedCell, call: Entry | None, error: str) -> Refusal | None:
    """Why a call was refused, if it was. Without the call, only its error can tell."""
    for decision in subject.decisions(call) if call else ():
        if decision.status == Approval.DECLINED:
            is_shortened = decision.label.endswith("…")
            reason = error if is_shortened and error else decision.label
            return Refusal(_BY_DECIDER.get(decision.decided_by, Refuser.APPROVAL), reason)
    for refuser, pattern in _BY_ERROR:
        match = pattern.match(error)
        if match:
            reason = _END_OF_WRAPPER.sub("", match["reason"].rstrip())
            return Refusal(refuser, re.sub(r'\\+"', '"', reason))
    return None


def refused_by_guard(subject: ReviewedCell, call: Entry) -> bool:
    """Then `unseen-flow` or `secret-flow` reports it, and no other does."""
    return any(one.decided_by == Decider.GUARD and one.status == Approval.DECLINED for one in subject.decisions(call))
