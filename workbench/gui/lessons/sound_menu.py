"""The menu that gives a lesson the user's sounds: from a file, the session or the microphone."""

import threading
from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtWidgets import QMenu

from workbench.audio.capture import Microphone
from workbench.core.signal import Signal
from workbench.core.steps import Steps, portion
from workbench.document.io.opening import open_recording
from workbench.gui.app.context import WindowContext
from workbench.gui.app.state import required
from workbench.gui.lessons.workspace import LessonsWorkspace
from workbench.gui.widgets.buttons import add_option
from workbench.gui.widgets.files import choose_file
from workbench.gui.widgets.text import menu_text
from workbench.lessons.own_sounds import MOST_SECONDS, OwnSound, own_sound, recorded

_REMEMBERED = 8
_TAKE_SECONDS = 10  # no experiment but dictionary learning uses more
UseSound = Callable[[str, Steps[OwnSound]], None]  # runs a task with this title, and uses its sound


class SoundMenu:
    """Sounds that were used before stay on offer, in every lesson, until the window closes."""

    def __init__(self, context: WindowContext, workspace: LessonsWorkspace) -> None:
        self._app, self._workspace = context.app, workspace
        self._used: list[OwnSound] = []

    def fill(self, menu: QMenu) -> None:
        takes = required(self._workspace.experiment).takes
        for name, role in takes.items():
            self._fill_for(name, menu.addMenu(f"As the {role}") if len(takes) > 1 else menu)

    def _fill_for(self, name: str, menu: QMenu) -> None:
        workspace = self._workspace
        give = partial(workspace.give, workspace.page[0], name)

        def use(sound: OwnSound) -> None:
            self._used = [*(each for each in self._used if each is not sound), sound][-_REMEMBERED:]
            give(sound)

        def take(title: str, steps: Steps[OwnSound]) -> None:
            self._app.tasks.start(title, steps, use)

        menu.addAction("From a file…", partial(self._open, take))
        self._fill_session(menu.addMenu("From the session"), take)
        menu.addAction("From the microphone", partial(self._record, take))
        menu.addSeparator()
        current = getattr(workspace.experiment, name)
        add_option(menu, "The synthetic sound", current is None, partial(give, None))
        for sound in self._used:
            text = menu_text(sound.about(MOST_SECONDS))
            add_option(menu, text, sound is current, partial(use, sound))

    def _fill_session(self, menu: QMenu, take: UseSound) -> None:
        """The recording on show and its sources, within the selection, then other recordings."""
        app, version, span = self._app, self._app.version, self._app.timeline.selected_frames
        offers: list[tuple[str, Signal, tuple[int, int] | None]] = []
        if version:
            offers.append((version.recording.name, version.recording, span))
            tracks = version.tracks if len(version.tracks) > 1 else ()
            offers += [(track.name, version.stem(track.id), span) for track in tracks]
        others = (each for each in app.state.recordings if each is not app.recording)
        offers += [(each.name, each, None) for each in others]

        def read(name: str, signal: Signal, part: tuple[int, int] | None) -> None:
            take(f"Reading {name}", own_sound(signal, name, part))

        for name, signal, part in offers:
            text = menu_text(name) + ", the selection" * bool(part)
            menu.addAction(text, partial(read, name, signal, part))
        menu.setEnabled(bool(offers))

    def _open(self, take: UseSound) -> None:
        if path := choose_file(self._workspace, "Your sound", self._app.settings.folder):
            take(f"Opening {path.name}", _opened(path))

    def _record(self, take: UseSound) -> None:
        device, stop = self._app.settings.input_device or None, threading.Event()

        def steps() -> Steps[OwnSound]:
            return (yield from recorded(Microphone(device), _TAKE_SECONDS, stop.is_set))

        self._workspace.playback.stop()
        take("Recording", steps())
        self._app.notify(f"Recording for {_TAKE_SECONDS} s.", "info", ("Stop now", stop.set))


def _opened(path: Path) -> Steps[OwnSound]:
    recording = yield from portion(open_recording(path), 0, 0.9)
    return (yield from portion(own_sound(recording, recording.name), 0.9, 1))
