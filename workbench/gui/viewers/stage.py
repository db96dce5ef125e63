"""The picture V ≈ W H: the dictionary left of the spectrogram and the activations below it."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSplitter, QWidget

from workbench.gui.app.playback import PlaybackController
from workbench.gui.app.state import AppState
from workbench.gui.viewers.activations import Activations
from workbench.gui.viewers.axes import FrequencyAxis, TimeAxis
from workbench.gui.viewers.dictionary import Dictionary
from workbench.gui.viewers.display_options import DisplayOptions
from workbench.gui.viewers.lane_model import LaneModel
from workbench.gui.viewers.overview import Overview
from workbench.gui.viewers.panes import Panes
from workbench.gui.viewers.render_thread import RenderThread
from workbench.gui.viewers.spectrogram import Spectrogram
from workbench.gui.viewers.strips import Strips
from workbench.gui.viewers.view_bar import ViewBar
from workbench.gui.widgets.controls import column, holding, row

_LOWER_HEIGHT = 2 / 3  # of a viewer under the spectrogram, relative to all that is above it


class Stage(QWidget):
    def __init__(self, app: AppState, playback: PlaybackController) -> None:
        super().__init__()
        self.setObjectName("stage")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.display = DisplayOptions(self)
        self.lanes = LaneModel(app, self.display)
        self.render_thread = RenderThread(self)
        self.render_thread.failed.connect(app.tasks.failed)
        app.loaded.connect(self.render_thread.forget)
        app.loaded.connect(self.display.forget_sources)
        self.bar = ViewBar(app, self.display)
        self.overview = Overview(app, playback, self.render_thread)
        self.spectrogram = Spectrogram(app, playback, self.display, self.render_thread)
        self.dictionary = Dictionary(app, playback, self.lanes, self.spectrogram)
        self.activations = Activations(app, playback, self.lanes, self.spectrogram)

        self.time_axis, strips = TimeAxis(app, playback), Strips(app, playback)
        self.frequency_axis = FrequencyAxis(app, self.spectrogram)
        self.added: list[QWidget] = []
        self._own: list[QWidget] = [
            self.overview, self.time_axis, strips, self.frequency_axis, self.spectrogram,
            self.dictionary, self.activations,
        ]  # fmt: skip

        self._timeline = column(self.overview, self.time_axis, strips, spacing=0)
        self._timeline.addWidget(self.spectrogram, 1)
        across = QSplitter(childrenCollapsible=False, handleWidth=6)
        across.addWidget(self.dictionary)
        across.addWidget(holding(self._timeline))
        across.setStretchFactor(0, 1)
        across.setStretchFactor(1, 1)
        across.setSizes([2650, 7350])
        upper = holding(row(self.frequency_axis, across, spacing=0))
        self.picture = Panes(upper)
        self.picture.add(self.activations, _LOWER_HEIGHT)
        layout = column(self.bar, margin=8)
        layout.addWidget(self.picture, 1)
        self.setLayout(layout)
        self.lanes.changed.connect(self._show_what_exists)
        self._show_what_exists()

    @property
    def viewers(self) -> list[QWidget]:
        return self._own + self.added

    def add_strip(self, widget: QWidget) -> None:
        """Add a thin viewer on the time axis, just above the spectrogram."""
        self.added.append(widget)
        self._timeline.insertWidget(self._timeline.count() - 1, widget)

    def add_below(self, widget: QWidget, height: float = _LOWER_HEIGHT) -> None:
        """Add a viewer under the spectrogram, as wide as the stage."""
        self.added.append(widget)
        self.picture.add(widget, height)

    def _show_what_exists(self) -> None:
        for viewer in (self.dictionary, self.activations):
            viewer.setVisible(self.lanes.lanes is not None)
