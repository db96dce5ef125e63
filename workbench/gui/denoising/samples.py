"""Asking for a sample of the noise, or an example of the target."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from PySide6.QtWidgets import QMenu, QWidget

from workbench.core.errors import WorkbenchError
from workbench.document.io.sounds import load_sound, sound_names
from workbench.document.recording import Recording
from workbench.gui.app.file_actions import open_audio_file
from workbench.gui.app.state import AppState
from workbench.gui.widgets.text import menu_text
from workbench.methods.denoising.family import NOISE
from workbench.methods.hints import Example, Exemplar


@dataclass(frozen=True)
class SampleChooser:
    """Passes the chosen sample to `chosen`. A file is not added to the session."""

    parent: QWidget
    app: AppState
    chosen: Callable[[Exemplar], object]
    failed: Callable[[BaseException], object]

    def fill(self, menu: QMenu) -> None:
        menu.addAction("A file of the noise…", lambda: self.choose_file(NOISE))
        for name in sound_names():
            menu.addAction(menu_text(f"The sound “{name}”"), partial(self._choose_sound, name))

    def choose_file(self, source: int) -> None:
        title = f"Choose a recording of the {'noise' if source == NOISE else 'wanted sound'} alone"
        open_audio_file(self.app, self.parent, title, partial(self.take, source), self.failed)

    def take(self, source: int, recording: Recording) -> None:
        self.chosen(Example(source, recording.name, recording))

    def _choose_sound(self, name: str) -> None:
        try:
            self.chosen(load_sound(name, NOISE))
        except WorkbenchError as error:
            self.failed(error)
