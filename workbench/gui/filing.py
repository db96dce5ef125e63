"""Opening and saving, without ever losing work unasked."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QFileDialog, QWidget

from workbench.core.steps import Steps
from workbench.document.document import Document
from workbench.document.files import safe_name
from workbench.document.recording import Recording, open_recording
from workbench.document.session.file import Opened, open_session, save_session
from workbench.document.session.format import SUFFIX
from workbench.document.session.unpacking import MissingRecording
from workbench.gui.dialogs.base import AUDIO_FILES, AUDIO_FILTER
from workbench.gui.dialogs.mixture_dialog import MixtureDialog
from workbench.gui.fits import prepare
from workbench.gui.panels.welcome import EXAMPLES_FOLDER
from workbench.gui.studio import Studio
from workbench.gui.widgets import ask, choose_save_path

_SESSION_FILTER = f"Sessions (*{SUFFIX})"


class Filing(QObject):
    opening = Signal()  # the user has asked for audio or a session
    opened = Signal(object)  # a Recording that has just been decoded
    _started = Signal(object)  # the same, from the decoder's thread, as soon as it can be drawn

    def __init__(self, window: QWidget, studio: Studio) -> None:
        super().__init__(window)
        self._window, self._studio = window, studio
        self.openers: dict[str, Callable[[Path], object]] = {}  # of features' own files, by suffix
        self.signatures: dict[bytes, Callable[[Path], object]] = {}  # or by their first bytes
        self._started.connect(self._preview)

    def choose_and_open(self) -> None:
        own = " ".join(f"*{suffix}" for suffix in (SUFFIX, *self.openers))
        kinds = f"Audio, video and sessions ({AUDIO_FILES} {own});;All files (*)"
        folder = str(self._studio.settings.folder())
        names, _ = QFileDialog.getOpenFileNames(self._window, "Open", folder, kinds)
        self.open([Path(name) for name in names])

    def opener_for(self, path: Path) -> Callable[[Path], object] | None:
        head = b""
        with suppress(OSError), path.open("rb") as file:  # opening it in earnest says what is wrong
            head = file.read(64)
        by_content = (opener for mark, opener in self.signatures.items() if mark in head)
        return next(by_content, self.openers.get(path.suffix.lower()))

    def open(self, paths: Sequence[Path]) -> None:
        """Audio joins the session. A session replaces it."""
        for path in paths:
            if opener := self.opener_for(path):
                opener(path)
        paths = [path for path in paths if not self.opener_for(path)]
        if paths:
            self.opening.emit()
        audio = [path for path in paths if path.suffix.lower() != SUFFIX]
        session = next((path for path in paths if path not in audio), None)
        if session is None:
            self._open_audio(audio, [])
            return

        def land(opened: Opened) -> None:
            is_example = session.resolve().parent == EXAMPLES_FOLDER
            self._studio.load(Document(opened.work, None if is_example else session))
            if not is_example:
                self._studio.settings.remember(session)
            self._open_audio(audio, [])

        self.after_keeping_work(lambda: self.read_session(session, land, {}))

    def read_session(
        self, path: Path, land: Callable[[Opened], None], located: Mapping[str, Path]
    ) -> None:
        studio, work = self._studio, self._studio.work

        def replace_work(opened: Opened) -> None:
            land(opened)
            for notice in opened.notices:
                studio.notify(notice, "warning")

        def done(opened: Opened) -> None:
            if studio.work is work:
                replace_work(opened)
            else:  # the user went on working while it opened
                self.after_keeping_work(lambda: replace_work(opened))

        def failed(error: BaseException) -> None:
            if not isinstance(error, MissingRecording):
                studio.tasks.report(error)
            elif ask(self._window, f"Where is {error.name}?", str(error), "Locate…", harmless=True):
                title, folder = f"Locate {error.name}", str(path.parent)
                name, _ = QFileDialog.getOpenFileName(self._window, title, folder, AUDIO_FILTER)
                if name:
                    self.read_session(path, land, {**located, error.key: Path(name)})

        studio.tasks.start(f"Opening {path.name}", _opened(path, located), done, failed=failed)

    def _open_audio(self, paths: Sequence[Path], earlier: list[Recording]) -> None:
        """One after another, so that one bad file does not stop the rest."""
        studio = self._studio
        if not paths:
            if len(earlier) > 1:
                offer = "Mix them…", lambda: MixtureDialog(self._window, studio, earlier).open()
                studio.notify(f"Opened {len(earlier)} files.", "info", offer)
            return

        def land(recording: Recording) -> None:
            studio.edit(f"Open {recording.name}", studio.work.adding(recording))
            studio.settings.remember(paths[0])
            for notice in recording.notices:
                studio.notify(notice, "warning")
            self.opened.emit(recording)
            self._open_audio(paths[1:], [*earlier, recording])

        def failed(error: BaseException) -> None:
            studio.tasks.report(error)
            self._open_audio(paths[1:], earlier)

        def drop_preview() -> None:
            if not task.completed or task.cancelled:
                studio.stage(None)

        task = studio.tasks.start(
            f"Opening {paths[0].name}",
            open_recording(paths[0], self._started.emit),
            land,
            ended=drop_preview,
            failed=failed,
            needs_kernels=False,
        )

    def _preview(self, recording: Recording) -> None:
        self._studio.stage(recording)

    def new(self) -> None:
        self.after_keeping_work(lambda: self._studio.load(Document()))

    def save(self, then: Callable[[], object] | None = None) -> None:
        path = self._studio.document.path or self._choose_path("Save session")
        if path:
            self.save_to(path, then=then)

    def save_as(self) -> None:
        if path := self._choose_path("Save session as"):
            self.save_to(path)

    def save_for_sharing(self) -> None:
        if path := self._choose_path("Save a copy with the audio in it", " with audio"):
            self.save_to(path, embed=True)

    def save_to(
        self, path: Path, embed: bool = False, then: Callable[[], object] | None = None
    ) -> None:
        studio, document, work = self._studio, self._studio.document, self._studio.work

        def saved(_: None) -> None:
            if not embed:
                document.mark_saved(work, path)
            elif document.path is None:  # a plain Save must not strip the copy of its audio
                document.mark_saved(work, None)
            studio.settings.remember(path)
            studio.changed.emit()
            studio.notify(f"Saved {path.name}.", "done")
            if then:
                self.after_keeping_work(then, ask_about_jobs=False)

        studio.tasks.start(f"Saving {path.name}", save_session(work, path, embed=embed), saved)

    def _choose_path(self, title: str, addition: str = "") -> Path | None:
        studio = self._studio
        name = safe_name(studio.recording.title if studio.recording else "session")
        path = studio.document.path or studio.settings.folder() / f"{name}{SUFFIX}"
        return choose_save_path(
            self._window, title, path.with_stem(path.stem + addition), _SESSION_FILTER
        )

    def after_keeping_work(
        self, proceed: Callable[[], object], ask_about_jobs: bool = True
    ) -> None:
        """Call `proceed` once the work is saved, or the user has agreed to lose it."""
        jobs = [
            task.stage for task in self._studio.tasks.running if task.title and not task.cancelled
        ]
        busy = f"A job under way will be stopped: {jobs[0]}." if jobs and ask_about_jobs else ""
        if self._studio.document.has_unsaved_work:
            detail = f"Its runs and groupings are lost otherwise. {busy}".strip()
            answer = ask(self._window, "Save this session?", detail, "Save", "Don't save")
            if answer == "Save":
                self.save(then=proceed)
            elif answer:
                proceed()
        elif not busy or ask(self._window, "Stop the job?", busy, "Stop it"):
            proceed()


def _opened(path: Path, located: Mapping[str, Path]) -> Steps[Opened]:
    opened = yield from open_session(path, located)
    for run in opened.work.runs:
        prepare(run)
        yield 1.0
    return opened
