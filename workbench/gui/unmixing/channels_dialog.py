"""The dialog that makes a new recording from some of a recording's channels."""

from collections.abc import Callable, Collection

from PySide6.QtWidgets import QGridLayout, QWidget

from workbench.document.channels import channel_names
from workbench.document.recording import Recording
from workbench.gui.widgets.channels_button import channel_texts
from workbench.gui.widgets.dialog import Dialog
from workbench.gui.widgets.inputs import checkbox
from workbench.gui.widgets.text import label

_IN_A_COLUMN = 8


class ChannelsDialog(Dialog):
    """`chosen` gets the indices. It starts with the `ticked` channels, or if none with all."""

    def __init__(
        self,
        parent: QWidget,
        recording: Recording,
        ticked: Collection[int],
        chosen: Callable[[list[int]], object],
    ) -> None:
        super().__init__(parent, "Choose channels", "Use these channels")
        self.setMinimumWidth(400)
        self.boxes = [
            checkbox(text, "Keep this channel.")
            for text in channel_texts(channel_names(recording), self)
        ]
        grid = QGridLayout()
        for index, box in enumerate(self.boxes):
            box.setChecked(index in ticked or not ticked)
            box.toggled.connect(self._refresh)
            grid.addWidget(box, index % _IN_A_COLUMN, index // _IN_A_COLUMN)
        about = (
            "Untick the channels to leave out. The others become a new recording in the session, "
            "for any method to work on. To listen first, use Play > Channels to hear."
        )
        self.fill(label(about, "dim", wrap=True), grid, None)
        self.accepted.connect(lambda: chosen(self._ticked()))
        self._refresh()

    def _ticked(self) -> list[int]:
        return [index for index, box in enumerate(self.boxes) if box.isChecked()]

    def _refresh(self) -> None:
        self.confirm.setEnabled(0 < len(self._ticked()) < len(self.boxes))
