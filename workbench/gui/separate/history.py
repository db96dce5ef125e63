"""The tree of recordings and runs, and the notes on the run on show."""

from dataclasses import replace
from itertools import takewhile

from PySide6.QtCore import QEvent, Qt, QTimer
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QHeaderView, QPlainTextEdit, QTreeWidget, QTreeWidgetItem, QWidget

from workbench.core.formatting import clock_text
from workbench.document.recording import Recording
from workbench.document.run import Run
from workbench.gui.app.state import AppState
from workbench.gui.widgets import theme
from workbench.gui.widgets.layout import column
from workbench.gui.widgets.text import label, tooltip

_ID = Qt.ItemDataRole.UserRole
_Row = tuple[int, int | None, str, str, str]  # id, parent, title, remark, tooltip


class HistoryPanel(QWidget):
    def __init__(self, app: AppState) -> None:
        super().__init__()
        self._app = app
        self._rows: list[_Row] = []
        self._compact = False
        self._items: dict[int, QTreeWidgetItem] = {}
        self.tree = QTreeWidget(columnCount=2)
        self.tree.setHeaderHidden(True)
        self.tree.setRootIsDecorated(False)
        self.tree.setItemsExpandable(False)
        self.tree.setIndentation(12)
        self.tree.setTextElideMode(Qt.TextElideMode.ElideMiddle)  # the end tells runs apart
        self.tree.setMinimumHeight(60)
        self.tree.setAccessibleName("History")
        self.tree.setToolTip(tooltip("Recordings and their runs. Right-click for more."))
        self.tree.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.tree.header().setStretchLastSection(False)
        self.tree.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.tree.header().setSectionResizeMode(1, QHeaderView.ResizeMode.ResizeToContents)
        self.tree.currentItemChanged.connect(self._show)
        self.tree.itemClicked.connect(self._show)
        self.notes = QPlainTextEdit(placeholderText="Notes on this run", tabChangesFocus=True)
        self.notes.setObjectName("notes")
        self.notes.setToolTip(tooltip("Your notes on this run. They are saved with the session."))
        self.notes.textChanged.connect(self._edit_notes)
        self.setLayout(column(label("History", "heading"), self.tree, self.notes, spacing=4))
        app.changed.connect(self._refresh)

    def set_compact(self, compact: bool) -> None:
        """Without the notes."""
        if compact != self._compact:
            self._compact = compact
            self._refresh()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.StyleChange:
            self._rows = []
            self._refresh()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._reveal()

    def _reveal(self) -> None:
        QTimer.singleShot(0, self, lambda: self.tree.scrollTo(self.tree.currentIndex()))

    def _show(self, item: QTreeWidgetItem | None) -> None:
        if item:
            self._app.show(item.data(0, _ID))

    def _edit_notes(self) -> None:
        run, text = self._app.run, self.notes.toPlainText()
        if run and text != run.notes:
            self._app.edit_run("Edit notes", replace(run, notes=text), ("notes", run.id))

    def _row(self, entry: Recording | Run) -> _Row:
        if isinstance(entry, Recording):
            where = str(entry.file.path) if entry.file else entry.name
            is_missing = entry.file and entry.file.is_missing
            remark = "missing" if is_missing else clock_text(entry.seconds, 0)
            return entry.id, None, entry.name, remark, where
        values, work = entry.parameters.values(), self._app.work
        fields = entry.parameters.fields()
        about = [entry.title, *(f"{f.label}: {f.words(values[f.name])}" for f in fields)]
        about.append(f"Fitted in {entry.seconds:.2f} s")
        remark = ""
        if not entry.is_whole:
            remark = "part"
            about.append(
                "From " + " to ".join(clock_text(end / entry.input.rate) for end in entry.span)
            )
        if work.is_out_of_date(entry):
            remark = "out of date"
            about.append("Its source has changed since. Run > Bring up to date fits it again.")
        return entry.id, entry.parent, self.title(entry), remark, "\n".join(about)

    def title(self, run: Run) -> str:
        """With the settings that tell it from an earlier run of the same title, or a number."""
        title, siblings = self._described(run), self._app.work.children(run.parent)
        earlier = takewhile(lambda other: other.id != run.id, siblings)
        alike = sum(
            other.title == run.title and self._described(other) == title for other in earlier
        )
        return f"{title} ({alike + 1})" if alike else title

    def _described(self, run: Run) -> str:
        twin = next(r for r in self._app.work.children(run.parent) if r.title == run.title)
        values, others = run.parameters.values(), twin.parameters.values()
        changed = [f for f in run.parameters.fields() if values[f.name] != others.get(f.name)]
        return ", ".join(
            [run.title, *(f"{f.label.lower()} {f.words(values[f.name])}" for f in changed)]
        )

    def _refresh(self) -> None:
        work, run = self._app.work, self._app.run
        entries: list[Recording | Run] = [*work.recordings, *work.runs]
        rows = [self._row(entry) for entry in entries]
        self.tree.blockSignals(True)
        if rows != self._rows:
            self._rows, self._items = rows, {}
            self.tree.clear()
            for entry_id, parent, title, remark, about in rows:
                item = self._items[entry_id] = QTreeWidgetItem([title, remark])
                item.setData(0, _ID, entry_id)
                item.setToolTip(0, tooltip(about))
                is_fault = remark in ("out of date", "missing")
                item.setForeground(1, theme.colour("warning" if is_fault else "dim"))
                (self._items[parent] if parent else self.tree.invisibleRootItem()).addChild(item)
                item.setTextAlignment(
                    1, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
                )
                item.setFirstColumnSpanned(not remark)
            self.tree.expandAll()
        if work.current in self._items:
            self.tree.setCurrentItem(self._items[work.current])
        self.tree.blockSignals(False)
        self._reveal()
        self.notes.setVisible(run is not None and not self._compact)
        if run and run.notes != self.notes.toPlainText():
            self.notes.setPlainText(run.notes)
