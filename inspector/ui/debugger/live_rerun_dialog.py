"""What a live re-run may touch, before it does."""

from PySide6.QtWidgets import QDialog, QTreeWidget, QTreeWidgetItem, QWidget

from inspector.timeline.text import count, one_line
from inspector.ui.widgets.basic import Label, stack_in
from inspector.ui.widgets.dialogs import dialog_buttons
from inspector.workbench.control import DEMO_CONFIG
from inspector.workbench.control.replays import PlannedTool, RerunPlan


class LiveRerunDialog(QDialog):
    def __init__(self, parent: QWidget, number: int, plan: RerunPlan) -> None:
        super().__init__(parent)
        self.setWindowTitle("Re-run with real tools")
        self.tools = QTreeWidget()
        self.tools.setAccessibleName("Tools that the script may call")
        self.tools.setHeaderLabels(["Tool", "What it can do", "Recorded run"])
        self.tools.setRootIsDecorated(False)
        for tool in plan.tools:
            QTreeWidgetItem(self.tools, [one_line(tool.name), _effect(tool), count(tool.sent_before, "call")])
        for column in (0, 1):
            self.tools.setColumnWidth(column, self.tools.sizeHintForColumn(column) + 24)
        config = "the demo's sample servers" if plan.config == DEMO_CONFIG else plan.config
        self.place = Label(f"Runs in {plan.cwd}\nTools from {config}", "muted", wrap=True)
        notes = ["The script can pick tools by a computed name, so every tool is listed."] * plan.any_tool
        if plan.unknown_keys:
            notes.append(
                f"These store values are unknown and will be missing: {one_line(', '.join(plan.unknown_keys))}"
            )
        note = Label(role="note", wrap=True)
        summary = "It may call:" if plan.tools else "It names no tool."
        stack_in(
            self,
            Label(f"Run cell {number} again, live?", "title"),
            Label(f"It runs in a new session, with the store as it was then. {summary}", wrap=True),
            self.tools,
            note,
            self.place,
            dialog_buttons(self, "Run live"),
            margin=18,
            spacing=10,
        )
        note.show_text("\n".join(notes))
        self.tools.setVisible(bool(plan.tools))
        self.resize(640, 360 if plan.tools else 0)


def _effect(tool: PlannedTool) -> str:
    if not tool.offered:
        return "Not available here; calling it fails"
    if tool.name == "web__run":
        return "Sends its queries to the search provider"
    if tool.read_only:
        return "Only reads, says its server" if tool.name.startswith("mcp__") else "Only reads"
    return "May change things; asks first" if tool.asks else "May change things, without asking"
