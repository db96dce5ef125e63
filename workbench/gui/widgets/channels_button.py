"""A button with which to choose some of a recording's channels."""

from collections.abc import Callable, Collection, Sequence
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QMenu, QWidget

from workbench.gui.widgets.buttons import add_option, button, dynamic_menu
from workbench.gui.widgets.layout import row
from workbench.gui.widgets.text import elided, menu_text

Channels = tuple[int, ...]  # from 0, rising; none means all


def channel_texts(names: Sequence[str], widget: QWidget) -> list[str]:
    numbered = enumerate((elided(widget, name, 180) for name in names), 1)
    return [f"Channel {n} ({name})" if name else f"Channel {n}" for n, name in numbered]


def fill_channel_menu(
    names: Sequence[str], now: Collection[int], chosen: Callable[[Channels], object], menu: QMenu
) -> None:
    """A click picks one channel. Of more than two, further clicks add or remove channels."""
    add_option(menu, "All", not now, partial(chosen, ()))
    menu.addSeparator()
    for index, text in enumerate(channel_texts(names, menu)):
        channels = tuple(sorted({*now} ^ {index})) if len(names) > 2 else (index,)
        choose = partial(chosen, () if len(channels) == len(names) else channels)
        add_option(menu, menu_text(text), index in now, choose)


class ChannelsButton(QWidget):
    """Hidden for mono. `chosen` is emitted only when the user chooses."""

    chosen = Signal(object)

    def __init__(self, help: str) -> None:
        super().__init__()
        self.channels: Channels = ()
        self._names: Sequence[str] = ()
        self.menu = dynamic_menu(
            self, lambda menu: fill_channel_menu(self._names, self.channels, self._choose, menu)
        )
        self._button = button("All", help, menu=self.menu)
        self.setLayout(row(self._button))

    def show_channels(self, names: Sequence[str], channels: Channels) -> None:
        self._names, self.channels = names, tuple(c for c in channels if c < len(names))
        numbers = ", ".join(str(channel + 1) for channel in self.channels)
        text = f"Ch. {numbers}" if 0 < len(numbers) < 8 else f"{len(self.channels)} channels"
        if list(names) == ["left", "right"]:
            text = names[self.channels[0]].capitalize() if self.channels else "L + R"
        elif not self.channels:
            text = "All ch."
        self._button.setText(text)
        self.setVisible(len(names) > 1)

    def _choose(self, channels: Channels) -> None:
        self.show_channels(self._names, channels)
        self.chosen.emit(channels)
