"""The centre of the window, laid out as V ≈ W H.

The spectrogram V has the dictionary W on its left and the activations H below it.
"""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from workbench.gui.app.state import AppState
from workbench.gui.separate.mix_playback import MixPlayback
from workbench.gui.viewers.activations import ActivationsViewer
from workbench.gui.viewers.axes import FrequencyAxis, TimeAxis
from workbench.gui.viewers.dictionary import DictionaryViewer
from workbench.gui.viewers.display_options import DisplayOptions
from workbench.gui.viewers.lane_model import LaneModel
from workbench.gui.viewers.overview import Overview
from workbench.gui.viewers.panes import Panes
from workbench.gui.viewers.render_thread import RenderThread
from workbench.gui.viewers.spectrogram import SpectrogramViewer
from workbench.gui.viewers.strips import Strips
from workbench.gui.viewers.view_bar import ViewBar
from workbench.gui.widgets.layout import column, container, grow, row, set_visible, splitter

_LOWER_HEIGHT = 2 / 3  # a lower viewer's height, relative to all that is above it


class Stage(QWidget):
    def __init__(self, app: AppState, playback: MixPlayback) -> None:
        super().__init__()
        self.setObjectName("stage")
        self.setAttribute(Qt.WidgetAttribute.WA_StyledBackground)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.display = DisplayOptions(self)
        self.lanes = LaneModel(app, self.display)
        self.render_thread = RenderThread(self, app.report)
        app.loaded.connect(self.render_thread.forget)
        self._app, self._recording = app, app.recording
        app.changed.connect(self._follow_recording)
        self.bar = ViewBar(app, self.display)
        self.overview = Overview(playback, self.render_thread)
        self.spectrogram = SpectrogramViewer(app, playback, self.display, self.render_thread)
        self.dictionary = DictionaryViewer(app, playback, self.lanes, self.spectrogram)
        self.activations = ActivationsViewer(app, playback, self.lanes, self.spectrogram)

        self.time_axis, strips = TimeAxis(playback), Strips(app, playback)
        self.frequency_axis = FrequencyAxis(self.spectrogram)
        self.added: list[QWidget] = []
        self._own: list[QWidget] = [
            self.overview, self.time_axis, strips, self.frequency_axis, self.spectrogram,
            self.dictionary, self.activations,
        ]  # fmt: skip

        self._on_time_axis = column(
            self.overview, self.time_axis, strips, grow(self.spectrogram), spacing=0
        )
        across = splitter({self.dictionary: 2650, container(self._on_time_axis): 7350}, handle=6)
        for pane in range(2):
            across.setStretchFactor(pane, 1)
        upper = container(row(self.frequency_axis, across, spacing=0))
        self.panes = Panes(upper)
        self.panes.add(self.activations, _LOWER_HEIGHT)
        self.setLayout(column(self.bar, grow(self.panes), margin=8))
        self.lanes.changed.connect(self._show_what_exists)
        self._show_what_exists()

    @property
    def viewers(self) -> list[QWidget]:
        return self._own + self.added

    def add_strip(self, widget: QWidget) -> None:
        """Add a thin viewer on the time axis, just above the spectrogram."""
        self.added.append(widget)
        self._on_time_axis.insertWidget(self._on_time_axis.count() - 1, widget)

    def add_below(self, widget: QWidget, height: float = _LOWER_HEIGHT) -> None:
        """Add a viewer under the spectrogram, as wide as the stage."""
        self.added.append(widget)
        self.panes.add(widget, height)

    def _follow_recording(self) -> None:
        if self._app.recording is not self._recording:
            self._recording = self._app.recording
            self.display.forget_recording()

    def _show_what_exists(self) -> None:
        set_visible(self.lanes.lanes is not None, self.dictionary, self.activations)
