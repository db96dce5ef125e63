"""Asking for a sample of the noise, or an example of the target."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QMenu, QWidget

from workbench.core.errors import WorkbenchError
from workbench.document.io.opening import open_recording
from workbench.document.io.sounds import load_sound, sound_names
from workbench.document.recording import Recording
from workbench.gui.app.state import AppState
from workbench.gui.widgets.controls import menu_text
from workbench.gui.widgets.dialog import AUDIO_FILTER
from workbench.methods.denoising.family import NOISE
from workbench.methods.hints import Example, Exemplar


@dataclass(frozen=True)
class SampleChooser:
    """A file is decoded, but not added to the history."""

    parent: QWidget
    app: AppState
    chosen: Callable[[Exemplar], object]
    failed: Callable[[BaseException], object]

    def fill(self, menu: QMenu) -> None:
        menu.clear()
        menu.addAction("A file of the noise…", lambda: self.choose_file(NOISE))
        for name in sound_names():
            menu.addAction(menu_text(f"The sound “{name}”"), partial(self._choose_sound, name))

    def choose_file(self, source: int) -> None:
        title = f"Choose a recording of the {'noise' if source == NOISE else 'target'} alone"
        folder = str(self.app.settings.folder())
        name, _ = QFileDialog.getOpenFileName(self.parent, title, folder, AUDIO_FILTER)
        if name:
            steps, opened = open_recording(Path(name)), partial(self.take, source)
            self.app.tasks.start(f"Opening {Path(name).name}", steps, opened, failed=self.failed)

    def take(self, source: int, recording: Recording) -> None:
        self.chosen(Example(source, recording.name, recording))

    def _choose_sound(self, name: str) -> None:
        try:
            self.chosen(load_sound(name, NOISE))
        except WorkbenchError as error:
            self.failed(error)
