"""The line-up's spectrograms side by side, with the same time axis and the same level scale."""

from PySide6.QtCore import QEvent, QRect, QRectF, QTimer, Signal
from PySide6.QtGui import QMouseEvent, QPainter, QPen, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QGridLayout, QWidget

from workbench.core.steps import Steps
from workbench.display.spectrogram import RenderRequest, SpectrogramImage, SpectrogramRenderer
from workbench.gui.app.latest_task import LatestTask
from workbench.gui.app.tasks import Tasks
from workbench.gui.compare.lineup_model import LineupModel, colour_of
from workbench.gui.viewers.axes import TimeAxis, draw_frequency_labels
from workbench.gui.viewers.display_options import DisplayChoices
from workbench.gui.viewers.spectrogram import draw_spectrogram
from workbench.gui.viewers.time_viewer import TimeViewer
from workbench.gui.viewers.viewer import Viewer
from workbench.gui.widgets import theme
from workbench.gui.widgets.painting import draw_chip, draw_text
from workbench.gui.widgets.text import elided
from workbench.listening.lineup import MOST_ENTRIES

_HEAD = 24  # the height of each spectrogram's title
_MOST_COLUMNS = 4


class EntrySpectrogram(TimeViewer):
    def __init__(self, model: LineupModel, index: int) -> None:
        super().__init__(model.playback)
        self._model, self.index = model, index
        self.image: SpectrogramImage | None = None
        self.setMinimumSize(100, _HEAD + 30)
        model.playback.changed.connect(self.update)

    def plot(self) -> QRect:
        return self.rect().adjusted(0, _HEAD, 0, 0)

    def request(self) -> RenderRequest:
        signals, plot, view = self._model.signals, self.plot(), self.timeline.view
        width, height = self.pixels(plot.width()), self.pixels(plot.height())
        colours = theme.rgb(theme.colour("plot")), theme.rgb(theme.ink(colour_of(self.index)))
        style = None, DisplayChoices.range_db, *colours
        return RenderRequest(signals[self.index], view, width, height, *style, whole=signals[0])

    def shows(self, request: RenderRequest) -> bool:
        image = self.image  # read once, since the worker calls this too
        return image is not None and vars(image.request) == vars(request)

    def draw(self, painter: QPainter) -> None:
        lineup = self._model.lineup
        if lineup is None or self.index >= len(lineup.stimuli):
            return
        painter.fillRect(self.plot(), theme.colour("plot"))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        number, ink = str(self.index + 1), theme.ink(colour_of(self.index))
        draw_chip(painter, QRectF(0, 3, 18, 18), number, ink, radius=4)
        name = lineup.stimuli[self.index].entry.name
        name += "  −  reference" if self._model.difference and self.index else ""
        title = QRectF(24, 0, self.width(), _HEAD)
        draw_text(painter, title, elided(self, name, self.width() - 26), "text")
        if self.image:
            draw_spectrogram(self, painter, self.image)

    def draw_overlay(self, painter: QPainter) -> None:
        super().draw_overlay(painter)
        if self.index == self._model.playback.track:
            painter.setPen(QPen(theme.ink(colour_of(self.index)), 4))
            painter.drawRect(QRectF(self.plot()))

    def clicked(self, event: QMouseEvent) -> None:
        """The first click switches to this entry at the same position. Another click seeks."""
        if self.index != self._model.playback.track or event.position().y() < _HEAD:
            self._model.hear(self.index)
        else:
            super().clicked(event)


class _FrequencyLabels(Viewer):
    def __init__(self, model: LineupModel) -> None:
        super().__init__()
        self._timeline = model.playback.timeline
        self.setFixedWidth(self.fontMetrics().horizontalAdvance("500 Hz"))
        self._timeline.frequencies_changed.connect(self.invalidate)

    def draw(self, painter: QPainter) -> None:
        plot = QRectF(self.width() + 5, _HEAD, 0, self.height() - _HEAD)
        draw_frequency_labels(painter, plot, self._timeline.view)


class SpectrogramGrid(QWidget):
    _rendered = Signal(int, SpectrogramImage)  # an entry's index and its image, from the worker

    def __init__(self, model: LineupModel, tasks: Tasks) -> None:
        super().__init__()
        self._model, self._task, playback = model, LatestTask(tasks), model.playback
        self._renderer = SpectrogramRenderer(MOST_ENTRIES + 1)
        self._all = [EntrySpectrogram(model, index) for index in range(MOST_ENTRIES)]
        self.viewers: list[EntrySpectrogram] = []
        self._labels = [_FrequencyLabels(model) for _ in range(MOST_ENTRIES // _MOST_COLUMNS)]
        self._axes = [TimeAxis(playback) for _ in range(_MOST_COLUMNS)]
        self._grid = QGridLayout(self)
        self._grid.setContentsMargins(0, 0, 0, 0)
        self._grid.setVerticalSpacing(2)
        self._soon = QTimer(self, singleShot=True, interval=0)
        self._soon.timeout.connect(self._request)
        model.changed.connect(self._arrange)
        playback.timeline.view_changed.connect(self._soon.start)
        self._rendered.connect(self._show_image)

    @property
    def is_rendered(self) -> bool:
        return all(viewer.shows(viewer.request()) for viewer in self.viewers)

    def _arrange(self) -> None:
        count = len(self._model.signals)
        columns = 2 if count == 4 else min(max(count, 1), 3 if count <= 9 else _MOST_COLUMNS)
        rows = -(-count // columns)
        self.viewers = self._all[:count]
        positions: dict[QWidget, tuple[int, int]] = {
            **{
                viewer: (viewer.index // columns + 1, viewer.index % columns + 1)
                for viewer in self.viewers
            },
            **{labels: (index + 1, 0) for index, labels in enumerate(self._labels[:rows])},
            **{axis: (0, index + 1) for index, axis in enumerate(self._axes[:columns])},
        }
        for widget in (*self._all, *self._labels, *self._axes):
            self._grid.removeWidget(widget)
            if widget in positions:
                self._grid.addWidget(widget, *positions[widget])
            widget.setVisible(widget in positions)
        for index in range(1, _MOST_COLUMNS + 1):
            self._grid.setColumnStretch(index, index <= columns)
            self._grid.setRowStretch(index, index <= rows)
        images = [viewer.image for viewer in self._all if viewer.image]
        known = {image.request.signal: image for image in images}
        for viewer in self._all:
            viewer.image = (
                known.get(self._model.signals[viewer.index]) if viewer in positions else None
            )
            viewer.invalidate()
        self._soon.start()

    def _request(self) -> None:
        if self.isVisible() and self.viewers:
            self._grid.activate()
            self._task.start(self._render([viewer.request() for viewer in self.viewers]))

    def _render(self, requests: list[RenderRequest]) -> Steps[None]:
        for index, request in enumerate(requests):
            if not self._all[index].shows(request):
                while self._renderer.advance(request):
                    yield 0
                self._rendered.emit(index, self._renderer.render(request))
            yield 0

    def _show_image(self, index: int, image: SpectrogramImage) -> None:
        if index < len(self.viewers) and image.request.signal is self._model.signals[index]:
            self.viewers[index].image = image
            self.viewers[index].invalidate()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._soon.start()

    def showEvent(self, event: QShowEvent) -> None:
        self._soon.start()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() in (QEvent.Type.StyleChange, QEvent.Type.DevicePixelRatioChange):
            self._soon.start()
