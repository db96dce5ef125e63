"""Choosing the channels of a recording to go on with."""

from collections.abc import Callable, Collection

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QCheckBox, QGridLayout, QWidget

from workbench.document.channels import channel_names
from workbench.document.recording import Recording
from workbench.gui.widgets.controls import label, menu_text, tip
from workbench.gui.widgets.dialog import Dialog

_IN_A_COLUMN = 8


def channel_texts(recording: Recording, widget: QWidget) -> list[str]:
    """For a menu or a check box."""
    metrics, names = widget.fontMetrics(), channel_names(recording)
    names = [metrics.elidedText(name, Qt.TextElideMode.ElideMiddle, 180) for name in names]
    return [
        menu_text(f"Channel {number} ({name})" if name else f"Channel {number}")
        for number, name in enumerate(names, 1)
    ]


class ChannelsDialog(Dialog):
    """`chosen` gets the indices. Those being `heard` are ticked at first, or else all."""

    def __init__(
        self,
        parent: QWidget,
        recording: Recording,
        heard: Collection[int],
        chosen: Callable[[list[int]], object],
    ) -> None:
        super().__init__(parent, "Choose channels", "Use these channels")
        self.setMinimumWidth(400)
        self.boxes = [QCheckBox(text) for text in channel_texts(recording, self)]
        grid = QGridLayout()
        for index, box in enumerate(self.boxes):
            box.setChecked(index in heard or not heard)
            box.setToolTip(tip("Keep this channel."))
            box.toggled.connect(self._refresh)
            grid.addWidget(box, index % _IN_A_COLUMN, index // _IN_A_COLUMN)
        about = (
            "Untick the channels to leave out. The others become a new recording in the history, "
            "for any method to work on. To listen first, use Play > Channels to hear."
        )
        self.fill(label(about, "dim", wrap=True), grid, None)
        self.accepted.connect(lambda: chosen(self._ticked()))
        self._refresh()

    def _ticked(self) -> list[int]:
        return [index for index, box in enumerate(self.boxes) if box.isChecked()]

    def _refresh(self) -> None:
        self.confirm.setEnabled(0 < len(self._ticked()) < len(self.boxes))
