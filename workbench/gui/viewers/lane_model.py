"""The lanes and the scroll position, which the dictionary and the activations share."""

from collections.abc import Iterator
from contextlib import contextmanager

from PySide6.QtCore import QObject, QRectF, Signal
from PySide6.QtGui import QColor, QPainter

from workbench.core.arrays import Floats
from workbench.display.lanes import Lane, Lanes
from workbench.gui.app.state import AppState
from workbench.gui.viewers.component_mouse import components_by_source
from workbench.gui.viewers.display_options import DisplayOptions
from workbench.gui.widgets import theme
from workbench.gui.widgets.painting import draw_area
from workbench.methods.pictures import Factors


class LaneModel(QObject):
    changed = Signal()

    def __init__(self, app: AppState, display: DisplayOptions) -> None:
        super().__init__(app)
        self._app, self._display = app, display
        self.lanes: Lanes | None = None
        self.scroll = 0.0  # from 0 to 1, so that both viewers reach both ends together
        self.room = self.dictionary_room = 1  # how many lanes fit into each viewer
        self.is_bare = False
        self._reveal_for: frozenset[int] = frozenset()
        app.pictures_changed.connect(self._rebuild)
        display.changed.connect(self._rebuild)
        app.chosen_changed.connect(self._reveal)

    @property
    def all(self) -> list[Lane]:
        return self.lanes.lanes if self.lanes else []

    def first(self, room: int) -> int:
        return round(self.scroll * max(len(self.all) - room, 0))

    def visible(self, room: int) -> list[Lane]:
        return self.all[self.first(room) :][:room]

    def scroll_to(self, first: float, room: int) -> None:
        scroll = min(max(first / max(len(self.all) - room, 1), 0), 1)
        if scroll != self.scroll:
            self.scroll = scroll
            self.changed.emit()

    def scroll_by(self, lanes: float, room: int) -> None:
        self.scroll_to(self.scroll * max(len(self.all) - room, 0) + lanes, room)

    def colour(self, lane: Lane) -> QColor:
        return theme.ink(lane.source.colour) if lane.source else theme.colour("plain")

    def draw_curve(
        self, painter: QPainter, box: QRectF, lane: Lane, curve: Floats, signed: bool, upright: bool
    ) -> None:
        """A `signed` curve starts from the middle, and its negative part has the text's colour."""
        if signed:
            for part, ink in (
                (curve.clip(min=0), self.colour(lane)),
                (curve.clip(max=0), theme.colour("text")),
            ):
                draw_area(painter, box, 0.5, 0.5 + part / 2, ink, upright)
        else:
            draw_area(painter, box, 0, curve, self.colour(lane), upright)

    def is_chosen(self, lane: Lane) -> bool:
        return bool(lane.components & self._app.chosen) and not self.is_bare

    @contextmanager
    def bare(self) -> Iterator[None]:
        """While this lasts, lanes have no buttons or highlights, for a saved picture."""
        self.is_bare = True
        self.changed.emit()
        try:
            yield
        finally:
            self.is_bare = False
            self.changed.emit()

    def groups(self) -> list[frozenset[int]]:
        """The components in the order shown, as the arrow keys visit them."""
        if self.lanes:
            return list(dict.fromkeys(lane.components for lane in self.all if lane.components))
        return components_by_source(self._app)

    def toggle_collapsed(self, source_id: int) -> None:
        self._display.set(collapsed=self._display.choices.collapsed ^ {source_id})

    def _rebuild(self) -> None:
        factors, choices = self._app.pictures.get(Factors), self._display.choices
        version, step = self._app.version, self._app.pictured_step
        routing = (version, step) if version and step else None
        self.lanes = Lanes(factors, routing, choices.order, choices.collapsed) if factors else None
        self.changed.emit()

    def _reveal(self) -> None:
        """Scroll to components that have just been chosen."""
        added, self._reveal_for = self._app.chosen - self._reveal_for, self._app.chosen
        room = min(self.room, self.dictionary_room)
        if added and not any(lane.components & added for lane in self.visible(room)):
            index = next((i for i, lane in enumerate(self.all) if lane.components & added), 0)
            above = index < self.first(room)
            self.scroll_to(index if above else index - room + 1, room)
        self.changed.emit()
