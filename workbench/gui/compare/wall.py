"""The line-up's spectrograms side by side, on one time axis and one scale of level."""

from collections.abc import Sequence
from dataclasses import replace

from PySide6.QtCore import QEvent, QPointF, QRect, QRectF, Qt, QTimer
from PySide6.QtGui import QImage, QMouseEvent, QPainter, QPen, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QGridLayout, QWidget

from workbench.core.signal import Signal
from workbench.core.steps import Steps
from workbench.display.spectrogram import RenderRequest, SpectrogramImage, SpectrogramRenderer
from workbench.gui.app.tasks import Task, Tasks
from workbench.gui.compare.bench import Bench, colour_of
from workbench.gui.viewers.axes import TimeAxis
from workbench.gui.viewers.canvas import Canvas, TimeCanvas
from workbench.gui.viewers.component_mouse import draw_chip
from workbench.gui.viewers.display_options import DisplayChoices
from workbench.gui.widgets import theme
from workbench.listening.lineup import MOST_ENTRIES

_HEAD = 24  # the height of a tile's title
_MOST_COLUMNS = 4


class Tile(TimeCanvas):
    def __init__(self, bench: Bench, index: int) -> None:
        super().__init__(bench.deck.timeline, bench.deck)
        self._bench, self.index = bench, index
        self.photograph: SpectrogramImage | None = None
        self.setMinimumSize(100, _HEAD + 30)
        bench.deck.changed.connect(self.update)

    def plot(self) -> QRect:
        return self.rect().adjusted(0, _HEAD, 0, 0)

    def scene(self) -> RenderRequest:
        signals, plot = self._bench.signals, self.plot()
        size = self.pixels(plot.width()), self.pixels(plot.height())
        colours = theme.rgb(theme.colour("plot")), theme.rgb(theme.ink(colour_of(self.index)))
        scene = RenderRequest(
            signals[self.index], self.app.view, *size, None, DisplayChoices.range_db, *colours
        )
        return replace(scene, yardstick=signals[0])

    def is_developed(self) -> bool:
        return self.photograph is not None and vars(self.photograph.scene) == vars(self.scene())

    def draw(self, painter: QPainter) -> None:
        lineup = self._bench.lineup
        if lineup is None or self.index >= len(lineup.stimuli):
            return
        painter.fillRect(self.plot(), theme.colour("plot"))
        painter.setRenderHints(
            QPainter.RenderHint.Antialiasing | QPainter.RenderHint.SmoothPixmapTransform
        )
        number, ink = str(self.index + 1), theme.ink(colour_of(self.index))
        draw_chip(painter, QRectF(0, 3, 18, 18), number, ink, radius=4)
        name = lineup.stimuli[self.index].entry.name
        name += "  −  reference" if self._bench.difference and self.index else ""
        name = self.fontMetrics().elidedText(name, Qt.TextElideMode.ElideMiddle, self.width() - 26)
        painter.setPen(theme.colour("text"))
        painter.drawText(QRectF(24, 0, self.width(), _HEAD), Qt.AlignmentFlag.AlignVCenter, name)
        if self.photograph:
            self._draw_photograph(painter, self.photograph)

    def _draw_photograph(self, painter: QPainter, photograph: SpectrogramImage) -> None:
        """Until a sharp one arrives, the last is stretched to fit."""
        view, seen, (rows, columns, _) = (
            self.app.view,
            photograph.scene.view,
            photograph.pixels.shape,
        )
        start, stop = max(view.start, seen.start), min(view.stop, seen.stop)
        if start < stop:
            left, right = (seen.across(end) * columns for end in (start, stop))
            target = QRectF(
                QPointF(self.x_of(start), _HEAD), QPointF(self.x_of(stop), self.height())
            )
            image = QImage(photograph.pixels.data, columns, rows, QImage.Format.Format_RGBX8888)
            painter.drawImage(target, image, QRectF(left, 0, right - left, rows))

    def draw_overlay(self, painter: QPainter) -> None:
        super().draw_overlay(painter)
        if self.index == self._bench.deck.track:
            painter.setPen(QPen(theme.ink(colour_of(self.index)), 4))
            painter.drawRect(QRectF(self.plot()))

    def clicked(self, event: QMouseEvent) -> None:
        """The first click on a tile switches to it in place; a further one seeks."""
        if self.index != self._bench.deck.track or event.position().y() < _HEAD:
            self._bench.hear(self.index)
        else:
            super().clicked(event)


class _Ruler(Canvas):
    def __init__(self, bench: Bench) -> None:
        super().__init__()
        self._timeline = bench.deck.timeline
        self.setFixedWidth(self.fontMetrics().horizontalAdvance("500 Hz"))
        self._timeline.frequencies_changed.connect(self.invalidate)

    def draw(self, painter: QPainter) -> None:
        view, line = self._timeline.view, painter.fontMetrics().height()
        height = self.height() - _HEAD
        painter.setPen(theme.colour("dim"))
        for hz, text in view.frequency_ticks(height / (1.7 * line)):
            y = min(self.height() - view.up(hz) * height - line / 2, self.height() - line)
            painter.drawText(QRectF(0, y, self.width(), line), Qt.AlignmentFlag.AlignRight, text)


class Wall(QWidget):
    def __init__(self, bench: Bench, tasks: Tasks) -> None:
        super().__init__()
        self._bench, self._tasks, deck = bench, tasks, bench.deck
        self._renderer = SpectrogramRenderer(MOST_ENTRIES + 1)
        self._task: Task | None = None
        self._developed: list[
            tuple[Tile, SpectrogramImage]
        ] = []  # the worker adds, the window takes
        self._all = [Tile(bench, index) for index in range(MOST_ENTRIES)]
        self.tiles: list[Tile] = []
        self._rulers = [_Ruler(bench) for _ in range(MOST_ENTRIES // _MOST_COLUMNS)]
        self._axes = [TimeAxis(deck.timeline, deck) for _ in range(_MOST_COLUMNS)]
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setVerticalSpacing(2)
        self._soon = QTimer(self, singleShot=True, interval=0)
        self._soon.timeout.connect(self._develop)
        bench.changed.connect(self._arrange)
        deck.timeline.view_changed.connect(self._soon.start)
        tasks.polled.connect(self._hang)

    @property
    def is_developed(self) -> bool:
        return all(tile.is_developed() for tile in self.tiles)

    def _arrange(self) -> None:
        count = len(self._bench.signals)
        columns = 2 if count == 4 else min(max(count, 1), 3 if count <= 9 else _MOST_COLUMNS)
        rows = -(-count // columns)
        self.tiles = self._all[:count]
        places: dict[QWidget, tuple[int, int]] = {
            **{tile: (tile.index // columns + 1, tile.index % columns + 1) for tile in self.tiles},
            **{ruler: (index + 1, 0) for index, ruler in enumerate(self._rulers[:rows])},
            **{axis: (0, index + 1) for index, axis in enumerate(self._axes[:columns])},
        }
        for widget in (*self._all, *self._rulers, *self._axes):
            self._grid.removeWidget(widget)
            if widget in places:
                self._grid.addWidget(widget, *places[widget])
            widget.setVisible(widget in places)
        for index in range(1, _MOST_COLUMNS + 1):
            self._grid.setColumnStretch(index, index <= columns)
            self._grid.setRowStretch(index, index <= rows)
        known: dict[Signal, SpectrogramImage] = {
            tile.photograph.scene.signal: tile.photograph for tile in self._all if tile.photograph
        }
        for tile in self._all:
            tile.photograph = known.get(self._bench.signals[tile.index]) if tile in places else None
            tile.invalidate()
        self._soon.start()

    def _develop(self) -> None:
        """One job at a time, since they share the darkroom. When it ends, what changed is next."""
        if self._task not in self._tasks.running and self.isVisible():
            self._grid.activate()
            wanted = [(tile, tile.scene()) for tile in self.tiles if not tile.is_developed()]
            if wanted:
                steps = self._steps(wanted)
                self._task = self._tasks.start("", steps, lambda _: self._soon.start())

    def _steps(self, wanted: Sequence[tuple[Tile, RenderRequest]]) -> Steps[None]:
        for tile, scene in wanted:
            while self._renderer.advance(scene):
                yield 0
            if tile.app.view == scene.view:  # or else the user has moved on
                self._developed.append((tile, self._renderer.develop(scene)))
            yield 0

    def _hang(self) -> None:
        while self._developed:
            tile, photograph = self._developed.pop(0)
            if tile in self.tiles and photograph.scene.signal is self._bench.signals[tile.index]:
                tile.photograph = photograph
                tile.invalidate()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._soon.start()

    def showEvent(self, event: QShowEvent) -> None:
        self._soon.start()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() in (QEvent.Type.StyleChange, QEvent.Type.DevicePixelRatioChange):
            self._soon.start()
