"""A part of Details: the chosen flow's text, marked in the result and in the argument, and what Verify made of it."""

from dataclasses import replace
from html import escape

from PySide6.QtCore import QUrl
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QTextBrowser

from inspector.analysis.flows.flow import Effect, Excerpt, Flow, FlowKind, Verification, Visibility
from inspector.analysis.review import Review
from inspector.timeline.labels import short_name
from inspector.timeline.records import Entry, Kind
from inspector.timeline.text import one_line, visible
from inspector.ui.context import WindowContext
from inspector.ui.panes.pane import Pane
from inspector.ui.review.reviews import Reviews
from inspector.ui.theme import code_font
from inspector.ui.widgets.basic import ElidedLabel, Label, action_button, column, restyle, strip
from inspector.workbench.control.review import VerifyFlow

_VERDICT_ROLES = {Effect.CHANGED: "note", Effect.GONE: "note"}


class FlowPane(Pane):
    follows_entry = True

    def __init__(self, context: WindowContext, reviews: Reviews, verify: QAction) -> None:
        self.traits, self.verdict = ElidedLabel(role="strong"), Label(role="aside", wrap=True)
        self.text = QTextBrowser(openLinks=False)
        self.text.setAccessibleName("The shared text, in the result and in the argument")
        self.text.document().setDocumentMargin(10)
        self._reviews = reviews
        self._verified: dict[Flow, Verification] = {}
        self._page = ""
        self._answer: str | None = None
        super().__init__(context, column(strip(self.traits, None, action_button(verify)), self.verdict, self.text))
        self.text.anchorClicked.connect(self._follow_link)
        reviews.changed.connect(self.invalidate)
        for signal in (reviews.flow_chosen, context.selection.entry_changed):
            signal.connect(lambda: self.answer(None))
        context.selection.session_changed.connect(self._verified.clear)

    def answer(self, words: str | None) -> None:
        """They stand in place of a flow until the selection moves."""
        self._answer = words
        self.invalidate()

    async def verify(self) -> None:
        self.answer(None)
        if flow := self._reviews.flow:
            self._verified[flow] = await self.context.control.send(VerifyFlow(self.selection.need_session().id, flow))
            self.invalidate()

    async def load(self) -> str | None:
        self._reviews.need()
        review, flow = self._reviews.current, self._reviews.flow
        if not review:
            return self._reviews.wait
        if self._answer or not flow:
            return self._answer or self._why_none(review, self.selection.entry)
        self.traits.setText(", ".join(replace(flow, untrusted=False, sensitive=False).traits).capitalize())
        restyle(self.traits, "alarm" if flow.alarming else "strong")
        verified = self._verified.get(flow, flow.verification)
        self.verdict.show_text(verified.message if verified else "")
        restyle(self.verdict, _VERDICT_ROLES.get(verified.effect, "aside") if verified else "aside")
        if (page := self._describe(flow, review)) != self._page:
            self._page = page
            self.text.setHtml(page)
        return None

    def _why_none(self, review: Review, entry: Entry | None) -> str:
        if not entry or entry.kind != Kind.CALL:
            return "Select a call, or an edge in Data flow, to see what reaches it and where its result goes."
        if self._reviews.of_entry(entry.id):
            return "This call has only weak matches with others. Turn on Weak in Data flow to see them."
        if review.flows.caveat:
            return f"No flow of this call was found, but there may be some. {review.flows.caveat}"
        return "No flow of this call was found."

    def _describe(self, flow: Flow, review: Review) -> str:
        """Recorded text enters only through `_plain`."""
        muted = self.context.theme.color("muted").name()

        def step(lead: str, entry: int, name: str, rest: str = "") -> str:
            cell = f" in cell {review.cell_numbers[entry]}" if entry in review.cell_numbers else ""
            link = f'<a href="#{entry}" style="text-decoration: none">{_plain(one_line(name, 80))}</a>'
            return f'<p style="margin: 0 0 4px; color: {muted}">{lead} {link}{cell}{rest}</p>'

        def note(words: str) -> str:
            return f'<p style="margin: 0 0 4px; color: {muted}">{_plain(words)}</p>'

        def end(lead: str, call: int, tool: str, path: str, excerpt: Excerpt) -> str:
            where = "" if path == "call" else f", {_plain(one_line(path))}"
            return step(lead, call, short_name(tool), where) + self._marked(excerpt, shared=bool(flow.text))

        parts = [
            end(
                "From" + " untrusted" * flow.untrusted, flow.from_call, flow.from_tool, flow.result_path, flow.in_result
            )
        ]
        parts += [step("Through store key", stop.write, stop.key) for stop in flow.stops]
        parts += [note(f"Through the file {one_line(path, 120)}") for path in flow.files]
        if flow.seen_in:
            lead = "Copied from" if flow.sight == Visibility.COPIED else "Also in"
            parts.append(step(lead, flow.seen_in, "what the model received"))
        lead = "Decides" if flow.kind == FlowKind.CONTROL else "Into"
        lead += " sensitive" * flow.sensitive
        parts.append(end(lead, flow.to_call, flow.to_tool, flow.argument_path, flow.in_argument))
        if flow.explanation:
            parts.append(note(flow.explanation))
        return "".join(parts)

    def _marked(self, excerpt: Excerpt, shared: bool) -> str:
        if not excerpt.text:
            return ""
        before, text, after = map(_plain, excerpt.shortened(around=45, most=1200 if shared else 200))
        mark = text
        if shared:
            color = self.context.theme.color("mark").name()
            mark = f'<span style="background: {color}; font-weight: 600">{text}</span>'
        style = f"margin: 0 0 8px 12px; white-space: pre-wrap; font-family: '{code_font().family()}'"
        return f'<p style="{style}">{before}{mark}{after}</p>'

    def _follow_link(self, url: QUrl) -> None:
        self.selection.select(int(url.fragment()))


def _plain(text: str) -> str:
    return escape(visible(text)).replace("\n", "<br>")
