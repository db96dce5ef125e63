"""The list of the session's versions, in which the one on show is opened into its steps."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

from PySide6.QtCore import QEvent, QSignalBlocker, QSize, Qt, QTimer
from PySide6.QtGui import QDropEvent, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QPlainTextEdit, QTreeWidget, QTreeWidgetItem, QWidget

from workbench.core.formatting import clock_text
from workbench.document.alternatives import title_among_alternatives
from workbench.document.edits.steps import change_step, reorder_step
from workbench.document.flow import Status
from workbench.document.step import Move, Step
from workbench.document.version import Version
from workbench.gui.app.state import AppState, required
from workbench.gui.separate.fits import Fits
from workbench.gui.widgets import theme
from workbench.gui.widgets.layout import column, row
from workbench.gui.widgets.text import label, tooltip

_KEY = Qt.ItemDataRole.UserRole
_MOST_ROWS = 9  # that are shown without scrolling, unless the window has room to spare
_Key = tuple[int, int | None]  # the ids of a version and, in a step's row, of the step


class _StepListRow(NamedTuple):
    key: _Key
    title: str
    remark: str
    about: str  # its tooltip
    is_fault: bool = False
    is_on: bool = True


class StepsPanel(QWidget):
    def __init__(self, app: AppState, fits: Fits) -> None:
        super().__init__()
        self._app, self._fits = app, fits
        self._compact = False
        self._items: dict[_Key, QTreeWidgetItem] = {}
        self.tree = _Tree(app)
        self.tree.currentItemChanged.connect(self._show)
        self.tree.itemClicked.connect(self._show)
        self.tree.itemChanged.connect(self._switch)
        self.notes = QPlainTextEdit(placeholderText="Notes", tabChangesFocus=True)
        self.notes.setObjectName("notes")
        self.notes.setToolTip(tooltip("Your notes on this version, saved with the session."))
        self.notes.textChanged.connect(self._edit_notes)
        self.header = row(label("Steps", "heading"), None, spacing=4)  # features add buttons
        self.setLayout(column(self.header, self.tree, self.notes, spacing=4))
        for signal in (app.changed, fits.changed):
            signal.connect(self._refresh)
        app.tasks.polled.connect(self._show_progress)

    def set_compact(self, compact: bool) -> None:
        """Without the notes, unless there are some and the type is small."""
        if compact != self._compact:
            self._compact = compact
            self._refresh()

    def write_notes(self) -> None:
        self.notes.show()
        self.notes.setFocus()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() in (QEvent.Type.StyleChange, QEvent.Type.FontChange):
            self._refresh()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._reveal()

    def _reveal(self) -> None:
        QTimer.singleShot(0, self, lambda: self.tree.scrollTo(self.tree.currentIndex()))

    def _show(self, item: QTreeWidgetItem | None) -> None:
        if item is None:
            return
        app, (version_id, step_id) = self._app, item.data(0, _KEY)
        if app.version is None or app.version.id != version_id:
            # Deferred, since it deletes the rows while Qt is still handling the click.
            QTimer.singleShot(0, self, partial(self._show_version, version_id))
        elif step_id != (app.step and app.step.id):
            app.select_step(step_id)

    def _show_version(self, version_id: int) -> None:
        if self._app.state.version(version_id):
            self._app.show(version_id)

    def _switch(self, item: QTreeWidgetItem) -> None:
        bypassed = item.checkState(0) == Qt.CheckState.Unchecked
        version = change_step(required(self._app.version), item.data(0, _KEY)[1], bypassed=bypassed)
        self._app.edit_version("Bypass step", version)

    def _edit_notes(self) -> None:
        version, text = self._app.version, self.notes.toPlainText()
        if version and text != version.notes:
            self._app.edit_version(
                "Edit notes", replace(version, notes=text), ("notes", version.id)
            )

    def _version_row(self, version: Version) -> _StepListRow:
        state, recording = self._app.state, version.recording
        title = version.name or recording.name
        if len(state.alternatives(recording)) > 1:
            title = title_among_alternatives(state, version)
            if len(state.recordings) > 1 and version.steps:
                title = f"{recording.title}: {title}"
        about = f"{title}\n{recording.file.path if recording.file else recording.name}"
        if recording.file and recording.file.is_missing:
            return _StepListRow((version.id, None), title, "missing", about, is_fault=True)
        if version is not state.shown and version.next_to_fit:
            is_wanted = self._fits.is_wanted(version)
            remark = "fitting" if is_wanted else "out of date"
            return _StepListRow((version.id, None), title, remark, about, not is_wanted)
        remark = clock_text(recording.seconds, 0) if title == recording.name else ""
        return _StepListRow((version.id, None), title, remark, about)

    def _step_row(self, version: Version, step: Step | Move) -> _StepListRow:
        title = step.title if isinstance(step, Step) else step.title(version.recording.rate)
        remark, why, is_fault = self._state_of(version, step)
        about = "\n".join(filter(None, (title, why, *_details(version, step))))
        numbered = f"{version.place_of(step.id) + 1}  {title}"
        return _StepListRow(
            (version.id, step.id), numbered, remark, about, is_fault, not step.bypassed
        )

    def _state_of(self, version: Version, step: Step | Move) -> tuple[str, str, bool]:
        """A remark, its explanation, and whether it needs the user's attention."""
        status = version.status(step)
        if task := self._fits.task_of(version, step):
            return f"{task.fraction:.0%}", "It is being fitted.", False
        if failure := self._fits.failures.get((version.id, step.id)):
            return "failed", failure, True
        if status is Status.INACTIVE:
            return "inactive", "What it works on is not there at this point.", True
        if status in (Status.STALE, Status.UNFITTED):
            if isinstance(step, Step) and self._fits.needs_asking(version, step):
                return "out of date", "An outside command runs only when you press Update.", True
            if self._fits.is_wanted(version):
                return "waiting", "It follows as soon as the earlier steps are up to date.", False
            return "out of date", "It plays its last result. Press Update, or export.", True
        is_part = isinstance(step, Step) and (step.span or step.channels)
        return "part" if is_part else "", "", False

    def _show_rows(self) -> None:
        app, rows = self._app, []
        for version in app.state.versions:
            rows.append(self._version_row(version))
            if version is app.version:
                rows += [self._step_row(version, step) for step in version.steps]
        with QSignalBlocker(self.tree):
            if [each.key for each in rows] != list(self._items):
                self._build(rows)
            for each in rows:
                item = self._items[each.key]
                item.setText(0, each.title)
                item.setText(1, each.remark)
                item.setFirstColumnSpanned(not each.remark)
                for index in range(2):
                    item.setToolTip(index, tooltip(each.about))
                item.setForeground(0, theme.colour("text" if each.is_on else "dim"))
                item.setForeground(1, theme.colour("warning" if each.is_fault else "dim"))
                if each.key[1]:
                    item.setCheckState(0, Qt.CheckState(2 * each.is_on))
            if app.version:
                self.tree.setCurrentItem(
                    self._items[app.version.id, app.step.id if app.step else None]
                )

    def _show_progress(self) -> None:
        version = self._app.version
        for step in version.steps if version else ():
            if version and (task := self._fits.task_of(version, step)):
                with QSignalBlocker(self.tree):
                    self._items[version.id, step.id].setText(1, f"{task.fraction:.0%}")

    def _build(self, rows: list[_StepListRow]) -> None:
        self.tree.clear()
        self._items = {}
        for each in rows:
            item = self._items[each.key] = QTreeWidgetItem()
            item.setData(0, _KEY, each.key)
            item.setTextAlignment(1, Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
            if each.key[1]:
                item.setFlags(item.flags() & ~Qt.ItemFlag.ItemIsDropEnabled)
                self._items[each.key[0], None].addChild(item)
            else:
                item.setFlags(item.flags() & ~Qt.ItemFlag.ItemIsDragEnabled)
                self.tree.addTopLevelItem(item)
        self.tree.expandAll()
        self.tree.rows = len(rows)
        self.tree.updateGeometry()

    def _refresh(self) -> None:
        version = self._app.version
        self._show_rows()
        self._reveal()
        is_cramped = self._compact and theme.has_large_type()
        is_wanted = version and (version.notes or (version.steps and not self._compact))
        self.notes.setVisible(bool(is_wanted and not is_cramped) or self.notes.hasFocus())
        if version and version.notes != self.notes.toPlainText():
            self.notes.setPlainText(version.notes)


def _details(version: Version, step: Step | Move) -> list[str]:
    lines = [f"On {version.before(step.id).source(step.source).name}"]
    if step.span:
        ends = (clock_text(end / version.recording.rate) for end in step.span)
        lines.append("From " + " to ".join(ends))
    if step.channels:
        lines.append("Channels " + ", ".join(str(channel + 1) for channel in step.channels))
    if isinstance(step, Move):
        return [*lines, f"To {version.source(step.destination).name}"]
    values = step.parameters.values()
    lines += [f"{f.label}: {f.words(values[f.name])}" for f in step.parameters.fields()]
    if step.fit:
        lines.append(f"{step.method.algorithm}, fitted in {step.fit.seconds:.2f} s")
    return lines


class _Tree(QTreeWidget):
    """As tall as its rows. A step is moved by dragging it."""

    def __init__(self, app: AppState) -> None:
        super().__init__(columnCount=2)
        self._app, self.rows = app, 0
        self.setHeaderHidden(True)
        self.setRootIsDecorated(False)
        self.setItemsExpandable(False)
        self.setIndentation(6)
        self.setTextElideMode(Qt.TextElideMode.ElideMiddle)  # the end tells alternatives apart
        self.setAccessibleName("Steps")
        self.setToolTip(tooltip("Untick a step to bypass it, or drag it. Right-click for more."))
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setDragDropMode(self.DragDropMode.InternalMove)
        self.header().setStretchLastSection(False)
        self.header().setSectionResizeMode(0, QHeaderView.ResizeMode.Stretch)
        self.header().setSectionResizeMode(1, QHeaderView.ResizeMode.ResizeToContents)

    def _height_of(self, rows: int) -> int:
        return max(rows, 1) * max(self.sizeHintForRow(0), self.fontMetrics().height() + 6) + 6

    def sizeHint(self) -> QSize:
        return QSize(200, self._height_of(min(self.rows, _MOST_ROWS)))

    def minimumSizeHint(self) -> QSize:
        return QSize(120, self._height_of(min(self.rows, 4)))

    def dropEvent(self, event: QDropEvent) -> None:
        """Edits the version, from which the rows are then rebuilt."""
        event.setDropAction(Qt.DropAction.IgnoreAction)
        app, point = self._app, event.position().toPoint()
        if not (app.version and app.step and event.source() is self):
            return
        parent = required(required(self.currentItem()).parent())
        others = [
            c for i in range(parent.childCount()) if (c := parent.child(i)) and not c.isSelected()
        ]
        place = sum(self.visualItemRect(other).center().y() < point.y() for other in others)
        version = reorder_step(app.version, app.step.id, place)
        QTimer.singleShot(0, self, lambda: app.edit_version("Move step", version))
