"""The mixer: a card for each source."""

from collections.abc import Sequence

from PySide6.QtCore import QEvent, Qt, Signal
from PySide6.QtWidgets import QMenu, QWidget

from workbench.document.edits.routing import send
from workbench.document.edits.sources import add_source
from workbench.document.source import Source
from workbench.gui.app.state import AppState, required
from workbench.gui.separate.fits import Fits
from workbench.gui.separate.mix_playback import MixPlayback
from workbench.gui.separate.source_card import DropTarget, SourceCard
from workbench.gui.widgets.layout import ScrollArea, column, discard, row
from workbench.gui.widgets.text import label


def digits_of(sources: Sequence[Source]) -> dict[int, str]:
    """By source id, the key that sends components to it. Rest, which is the last, has 0."""
    return {
        source.id: "0" if source.is_rest else str(number) if number < 10 else ""
        for number, source in enumerate(sources, 1)
    }


class SourcesPanel(QWidget):
    opening = Signal()  # of any card

    def __init__(self, app: AppState, playback: MixPlayback, fits: Fits) -> None:
        super().__init__()
        self._app, self._playback, self._fits = app, playback, fits
        self.cards: dict[int, SourceCard] = {}
        self.menu = QMenu(self)  # the commands for the current source
        self.header = row(label("Sources", "heading"), None, spacing=4)  # features add buttons
        self.footer = column()  # features add controls that act on the whole mix
        self._cards = column(spacing=4)
        self.drop = DropTarget("drop", self.group_chosen)
        invitation = label("Drop here for a new source", "dim")
        invitation.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.drop.setLayout(column(invitation, margin=3))
        help = "Choose a job on the left. Each step moves sound between sources, which appear here."
        self._empty = label(help, "dim", wrap=True)
        self._empty.setContentsMargins(2, 8, 2, 0)
        self.area = ScrollArea(column(self._cards, self._empty, None, spacing=0))
        self.setLayout(column(self.header, self.area, self.drop, self.footer, spacing=4))
        app.chosen_changed.connect(self._refresh)
        playback.moved.connect(self._show_meters)

    def group_chosen(self) -> None:
        """Make a new source of the chosen components, if there are any."""
        app = self._app

        def edit() -> None:
            version, new = add_source(required(app.version))
            if app.grouped:
                version = send(version, app.grouped.id, app.chosen, new)
            app.edit_version("New source", version)
            app.choose_source(new)

        app.attempt(edit)

    def card(self) -> SourceCard:
        """The current source's card, scrolled into view."""
        card = self.cards[required(self._app.source).id]
        self.area.ensureWidgetVisible(card)
        return card

    def _refresh(self) -> None:
        tracks = self._app.sources
        digits = digits_of(tracks)
        for gone in set(self.cards) - {track.id for track in tracks}:
            self._cards.removeWidget(self.cards[gone])
            discard(self.cards.pop(gone))
        for index, track in enumerate(tracks):
            if track.id not in self.cards:
                self.cards[track.id] = SourceCard(
                    self._app, self._playback, self._fits, track.id, self.menu
                )
                self.cards[track.id].opening.connect(self.opening)
            card = self.cards[track.id]
            if self._cards.indexOf(card) != index:
                self._cards.removeWidget(card)
                self._cards.insertWidget(index, card)
            card.show_source(track, digits[track.id])
        self.drop.setVisible(self._app.grouped is not None)
        self._empty.setVisible(bool(self._app.version and not self._app.version.steps))

    def _show_meters(self) -> None:
        for source_id, card in self.cards.items():
            card.fader.show_peak(self._playback.peak_of(source_id))

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.StyleChange:
            self._refresh()
