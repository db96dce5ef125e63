"""The controls above the stage: what the spectrogram shows and how, and the order of the lanes."""

from dataclasses import replace

from PySide6.QtCore import QEvent
from PySide6.QtWidgets import QWidget

from workbench.display.lanes import ORDERS
from workbench.document.channels import channel_names
from workbench.gui.app.state import AppState
from workbench.gui.viewers.display_options import DisplayChoices, DisplayOptions, offered
from workbench.gui.widgets import theme
from workbench.gui.widgets.buttons import button
from workbench.gui.widgets.channels_button import ChannelsButton
from workbench.gui.widgets.inputs import Choice, Slider
from workbench.gui.widgets.layout import row, set_enabled, set_visible
from workbench.gui.widgets.text import label
from workbench.methods.pictures import Factors

_WINDOWS_MS = (3, 6, 12, 23, 46, 93, 186, 372)


class ViewBar(QWidget):
    def __init__(self, app: AppState, display: DisplayOptions) -> None:
        super().__init__()
        self._app, self._display = app, display
        self.order = Choice(
            {order: f"By {words.lower()}" for order, words in ORDERS.items()},
            "The order of the components in both viewers.",
        )
        help, icon = "Collapse or expand the components of every source.", "unfold-less-horizontal"
        self.collapse = button("", help, self._collapse_all, icon, toggles=True)
        self.shown = Choice({}, "What the spectrogram shows.", min_characters=9)
        self.channels = ChannelsButton("The channels that the spectrogram shows.")
        self.channels.chosen.connect(lambda channels: display.set(channels=channels))
        self.tools = row(spacing=2)  # features add buttons
        self.axis = Choice({True: "Log", False: "Linear"}, "The frequency axis.")
        self.window_size = Choice(
            {None: "Auto window"} | {ms: f"{ms} ms" for ms in _WINDOWS_MS},
            "The picture's analysis window: longer resolves pitch, shorter resolves time. "
            "Automatic shortens it as you zoom in. It does not affect the sound.",
        )
        usual = -round(DisplayChoices.range_db)
        self.contrast = Slider(-120, -30, usual, "The spectrogram's contrast.")
        self.contrast.setFixedWidth(70)
        self._captions = label("Show", "dim"), label("Contrast", "dim")
        spectrogram = self._captions[0], self.shown, self.channels, self.axis, self.window_size
        contrast = self._captions[1], self.contrast
        self.setLayout(row(self.tools, self.order, self.collapse, None, *spectrogram, *contrast))
        self.order.chosen.connect(lambda order: display.set(order=order))
        self.shown.chosen.connect(lambda shown: display.set(shown=shown))
        self.window_size.chosen.connect(lambda ms: display.set(window_ms=ms))
        self.contrast.moved.connect(lambda value: display.set(range_db=-value))
        self.axis.chosen.connect(
            lambda log: app.timeline.look_at(replace(app.timeline.view, log=log, bottom=0, top=1))
        )
        app.changed.connect(self._refresh)
        display.changed.connect(self._refresh)
        self._make_room()

    def changeEvent(self, event: QEvent) -> None:
        if event.type() == QEvent.Type.FontChange:
            self._make_room()

    def _make_room(self) -> None:
        for caption in self._captions:
            caption.setHidden(theme.has_large_type())

    def _collapse_all(self) -> None:
        sources = () if self._display.choices.collapsed else self._app.sources
        self._display.set(collapsed=frozenset(source.id for source in sources))

    def _refresh(self) -> None:
        app, choices = self._app, self._display.choices
        self.shown.offer(offered(app))
        self.shown.set_value(self._display.shown_for(app))
        names = channel_names(app.recording) if app.recording else ()
        self.channels.show_channels(names, choices.channels)
        # A result's own spectra have the window and the channels that it was fitted with.
        set_enabled(not isinstance(self.shown.value(), str), self.window_size, self.channels)
        self.collapse.setChecked(bool(choices.collapsed))
        set_visible(app.fitted and app.pictures.get(Factors), self.order, self.collapse)
