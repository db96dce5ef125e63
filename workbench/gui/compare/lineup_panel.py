"""The line-up's cards, each listing what was corrected, and the settings that all share."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import QEvent, QPoint, QSignalBlocker, Qt
from PySide6.QtGui import QContextMenuEvent, QMouseEvent
from PySide6.QtWidgets import QFrame, QMenu, QWidget

from workbench.core.limits import MAX_HOURS
from workbench.gui.app.state import AppState
from workbench.gui.compare.lineup_model import LineupModel, colour_of
from workbench.gui.widgets import theme
from workbench.gui.widgets.buttons import button, temporary_menu
from workbench.gui.widgets.inputs import Number, checkbox
from workbench.gui.widgets.keyboard import DIGITS
from workbench.gui.widgets.layout import ScrollArea, clear_layout, column, row
from workbench.gui.widgets.name_edit import NameEdit
from workbench.gui.widgets.painting import swatch
from workbench.gui.widgets.text import label, menu_text, show_text, tooltip
from workbench.gui.widgets.theme import set_style_property
from workbench.listening.entries import with_source
from workbench.listening.lineup import Stimulus


class LineupCard(QFrame):
    def __init__(self, model: LineupModel, index: int, stimulus: Stimulus, stale: bool) -> None:
        super().__init__()
        self._model, self._index, self._entry = model, index, stimulus.entry
        self.setObjectName("card")
        help = f"Hear it ({DIGITS[index : index + 1] or 'arrow keys'})"
        key = button("", help, partial(model.hear, index), "circle", "flat")
        key.setIcon(swatch(theme.ink(colour_of(index)), str(index + 1)))
        self.name = NameEdit(self._rename)
        self.name.setProperty("light", True)  # these names are long
        self.name.show_name(self._entry.name)
        help = "Make it the reference, rename, remove…"
        self._more = button("", help, self._open_menu, "dots-vertical", "flat")
        self._more.setIcon(theme.icon("dots-vertical", "dim"))
        words = ["reference"] * (index == 0)
        if stimulus.lufs > -1000:
            words.append(f"{stimulus.lufs:.1f} LUFS".replace("-", "−"))
        self.remark = label(", ".join([*words, *stimulus.corrections]), "dim", wrap=True)
        self.remark.setToolTip(
            tooltip("Its loudness as it came (ITU-R BS.1770), and each correction.")
        )
        doubts = [*stimulus.warnings, *["as it was; the source has changed since"] * stale]
        self.doubt = label(", ".join(doubts), "warning", wrap=True)
        layout = column(row(key, self.name, self._more, spacing=2), spacing=0, margin=3)
        for line in (self.remark, self.doubt):
            if line.text():
                line.setContentsMargins(5, 0, 4, 2)
                layout.addWidget(line)
        self.setLayout(layout)

    def menu(self) -> QMenu:
        model, entry, menu = self._model, self._entry, temporary_menu(self.window())
        menu.addAction("Make it the reference", partial(model.make_reference, entry))
        if version := entry.version:
            sources = menu.addMenu("Use another source")
            for track in version.tracks:
                other = with_source(entry, track.id)
                sources.addAction(menu_text(track.name), partial(model.swap, entry, other))
        menu.addAction("Rename\tF2", self.name.begin)
        menu.addAction("Remove\tDel", partial(model.swap, entry, None))
        return menu

    def _rename(self, name: str) -> None:
        if name.strip() not in ("", self._entry.name):
            self._model.swap(self._entry, replace(self._entry, name=name.strip()))
        self.name.show_name(name.strip() or self._entry.name)

    def _open_menu(self) -> None:
        self.menu().popup(self._more.mapToGlobal(QPoint(0, self._more.height())))

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        self.menu().popup(event.globalPos())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() == Qt.MouseButton.LeftButton:
            self._model.hear(self._index)


class LineupPanel(QWidget):
    def __init__(self, model: LineupModel, app: AppState) -> None:
        super().__init__()
        self._model, self._app = model, app
        self.cards: list[LineupCard] = []
        # The excerpt's length, which is kept if its start is moved past its end.
        self._seconds = 0.0
        self._cards, self.notes = column(spacing=4), label("", "dim", wrap=True)
        self._area = ScrollArea(column(self._cards, None))
        help = "Move outside files by up to 1 s, to fit the reference."
        self.align = checkbox("Align in time", help)
        help = "Bring each to the reference's loudness (ITU-R BS.1770)."
        self.match = checkbox("Match loudness", help)
        self.align.clicked.connect(lambda on: model.treat(align=on))
        self.match.clicked.connect(lambda on: model.treat(match=on))
        self.start, self.stop = (
            Number(0, 3600 * MAX_HOURS, 3, "s", f"Where the excerpt {verb}, in the reference.")
            for verb in ("starts", "ends")
        )
        for box in (self.align, self.match):
            box.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        for end in (self.start, self.stop):
            end.setFixedWidth(80)
            end.valueChanged.connect(self._cut)
            end.editingFinished.connect(end.clearFocus)  # or it would swallow the digit keys
        clear = button("Clear", "Empty the line-up.", lambda: model.arrange([]), role="flat")
        heading = row(label("Line-up", "heading"), None, clear)
        excerpt = row(label("Excerpt"), None, self.start, label("to"), self.stop)
        ticks = row(self.align, self.match, None)
        self.setLayout(column(heading, self._area, self.notes, ticks, excerpt))
        model.changed.connect(self._rebuild)
        model.playback.changed.connect(self._mark)

    def _cut(self) -> None:
        start, stop = self.start.value(), self.stop.value()
        self._model.treat(span=(start, stop if stop > start else start + self._seconds))

    def _is_stale(self, stimulus: Stimulus) -> bool:
        entry = stimulus.entry
        now = entry.version and self._app.state.version(entry.version.id)
        if now is None or entry.source_id is None:
            return False
        return now.flow.stems.get(entry.source_id) is not entry.signal

    def _rebuild(self) -> None:
        model, lineup = self._model, self._model.lineup
        clear_layout(self._cards)
        stimuli = lineup.stimuli if lineup else ()
        self.cards = [
            LineupCard(model, i, each, self._is_stale(each)) for i, each in enumerate(stimuli)
        ]
        for card in self.cards:
            self._cards.addWidget(card)
        show_text(self.notes, " ".join(lineup.notes) if lineup else "")
        self.align.setChecked(model.treatment.align)
        self.match.setChecked(model.treatment.match)
        start, stop = model.treatment.span
        stop = min(stop, max((each.entry.signal.seconds for each in stimuli), default=stop))
        self._seconds = stop - start
        for end, value in ((self.start, start), (self.stop, stop)):
            with QSignalBlocker(end):
                end.setValue(value)
        self._mark()

    def _mark(self) -> None:
        for index, card in enumerate(self.cards):
            set_style_property(card, "chosen", index == self._model.playback.track)
            if index == self._model.playback.track and card.isVisible():
                self._area.ensureWidgetVisible(card, 0, 0)

    def event(self, event: QEvent) -> bool:
        if event.type() in (QEvent.Type.Show, QEvent.Type.StyleChange):
            self._rebuild()
        return super().event(event)
