"""The mixer: a card for each source."""

from PySide6.QtCore import QEvent, Qt
from PySide6.QtWidgets import QMenu, QWidget

from workbench.document import edits
from workbench.document.run import Stem
from workbench.document.source import Source
from workbench.gui.app.state import AppState, required
from workbench.gui.separate.mix_playback import MixPlayback
from workbench.gui.separate.source_card import DropTarget, SourceCard
from workbench.gui.widgets.layout import ScrollArea, column, discard, row
from workbench.gui.widgets.text import label
from workbench.methods.method import REST


def digit_of(source: Source, index: int) -> str:
    """The key that sends components to the source at this index of the mixer, if there is one."""
    return "0" if source.id == REST else str(index + 1) if index < 9 else ""


class SourcesPanel(QWidget):
    def __init__(self, app: AppState, playback: MixPlayback) -> None:
        super().__init__()
        self._app, self._playback = app, playback
        self.cards: dict[int, SourceCard] = {}
        self.menu = QMenu(self)  # the commands for the current source
        self.header = row(label("Sources", "heading"), None, spacing=4)  # features add buttons
        self.footer = column()  # features add controls that act on the whole mix
        self._cards = column(spacing=4)
        self.drop = DropTarget("drop", self.group_chosen)
        invitation = label("Drop here for a new source", "dim")
        invitation.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.drop.setLayout(column(invitation, margin=3))
        self._empty = label("", "dim", wrap=True)
        self.area = ScrollArea(column(self._cards, self._empty, None, spacing=0))
        self.setLayout(column(self.header, self.area, self.drop, self.footer, spacing=4))
        app.chosen_changed.connect(self._refresh)
        playback.moved.connect(self._show_meters)

    def group_chosen(self) -> None:
        """Make a new source of the chosen components, if there are any."""
        app = self._app
        if app.run:
            run = edits.add_source(app.run, app.chosen)
            app.choose_source(run.sources[-1].id)
            app.edit_run("New source", run)

    def card(self) -> SourceCard:
        """The current source's card, scrolled into view."""
        card = self.cards[required(self._app.source).id]
        self.area.ensureWidgetVisible(card)
        return card

    def _refresh(self) -> None:
        run = self._app.run
        tracks = run.tracks if run else ()
        for gone in set(self.cards) - {track.id for track in tracks}:
            self._cards.removeWidget(self.cards[gone])
            discard(self.cards.pop(gone))
        for index, track in enumerate(tracks):
            if track.id not in self.cards:
                self.cards[track.id] = SourceCard(self._app, self._playback, track.id, self.menu)
            card = self.cards[track.id]
            if self._cards.indexOf(card) != index:
                self._cards.removeWidget(card)
                self._cards.insertWidget(index, card)
            card.show_source(track, digit_of(track, index))
        self.drop.setVisible(run is not None)
        self._empty.setVisible(run is None)
        signal = self._app.input
        what = f"the source “{signal.name}”" if isinstance(signal, Stem) else "the recording"
        self._empty.setText(
            f"Press Run to take {what} apart. Its components then appear here, grouped into "
            "sources that you can hear, regroup and export."
        )

    def _show_meters(self) -> None:
        for source_id, card in self.cards.items():
            card.fader.show_peak(self._playback.peak_of(source_id))

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.StyleChange:
            self._refresh()
