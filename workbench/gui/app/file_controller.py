"""Opens and saves sessions and audio. It asks before any unsaved work is lost."""

from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QCursor
from PySide6.QtWidgets import QMenu, QWidget

from workbench.core.steps import Steps
from workbench.document.document import Document
from workbench.document.io.files import safe_name
from workbench.document.io.opening import open_recording, tracks_notice
from workbench.document.recording import Recording
from workbench.document.session.file import Opened, open_session, save_session, with_located
from workbench.document.session.format import SUFFIX
from workbench.document.version import Version
from workbench.gui.app.state import AppState
from workbench.gui.app.welcome import EXAMPLES_FOLDER
from workbench.gui.separate.fits import prepare
from workbench.gui.separate.mixture_dialog import MixtureDialog
from workbench.gui.widgets.buttons import add_option, temporary_menu
from workbench.gui.widgets.dialog import ask
from workbench.gui.widgets.files import AUDIO_FILES, choose_file, choose_files, choose_save_path
from workbench.gui.widgets.text import menu_text

_SESSION_FILTER = f"Sessions (*{SUFFIX})"


class FileController(QObject):
    opening = Signal()  # the user has asked for audio or a session
    opened = Signal(object)  # a Recording that has just been decoded
    _started = Signal(object)  # a Recording that can be drawn already; from the decoder's thread

    def __init__(self, window: QWidget, app: AppState) -> None:
        super().__init__(window)
        self._window, self._app = window, app
        # Features open their own kinds of file, which are known by suffix or by their first bytes.
        self.openers: dict[str, Callable[[Path], object]] = {}
        self.signatures: dict[bytes, Callable[[Path], object]] = {}
        # A folder goes to the last opener whose test accepts it.
        self.folder_openers: list[tuple[Callable[[Path], bool], Callable[[Path], object]]] = []
        self._started.connect(app.show_decoding)

    def choose_and_open(self) -> None:
        own = " ".join(f"*{suffix}" for suffix in (SUFFIX, *self.openers))
        kinds = f"Audio, video and sessions ({AUDIO_FILES} {own});;All files (*)"
        self.open(choose_files(self._window, "Open", self._app.settings.folder, kinds))

    def opener_for(self, path: Path) -> Callable[[Path], object] | None:
        if path.is_dir():
            return next((opener for test, opener in self.folder_openers[::-1] if test(path)), None)
        head = b""
        with suppress(OSError), path.open("rb") as file:  # an error is reported when it is opened
            head = file.read(64)
        by_content = (opener for mark, opener in self.signatures.items() if mark in head)
        return next(by_content, self.openers.get(path.suffix.lower()))

    def open(self, paths: Sequence[Path]) -> None:
        """Audio files are added to the current session. A session file replaces it."""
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

        def on_done(opened: Opened) -> None:
            is_example = session.resolve().parent == EXAMPLES_FOLDER
            self._app.load(Document(opened.state, None if is_example else session))
            if not is_example:
                self._app.settings.remember(session)
            self._open_audio(audio, [])

        self.after_keeping_work(lambda: self.read_session(session, on_done))

    def read_session(self, path: Path, on_done: Callable[[Opened], None]) -> None:
        app, state = self._app, self._app.state

        def replace_work(opened: Opened) -> None:
            on_done(opened)
            self._announce(opened)

        def done(opened: Opened) -> None:
            if app.state is state:
                replace_work(opened)
            else:  # the user went on working while it opened
                self.after_keeping_work(lambda: replace_work(opened))

        app.tasks.start(f"Opening {path.name}", _prepared(open_session(path)), done)

    def _announce(self, opened: Opened) -> None:
        for notice in opened.notices:
            self._app.notify(notice, "warning")
        for recording in opened.state.missing_recordings():
            for notice in recording.notices:
                self._app.notify(notice, "error", ("Locate…", partial(self.locate, recording)))

    def locate(self, missing: Recording) -> None:
        """Ask where a session's recording has gone. Others that moved with it are found too."""
        app, file = self._app, missing.file
        title = f"Locate {missing.name}"
        path = choose_file(self._window, title, app.settings.folder)
        if not (path and file):
            return

        def start() -> None:
            state = app.state

            def done(opened: Opened) -> None:
                if app.state is not state:  # the user went on working meanwhile
                    start()
                    return
                if len(opened.state.missing_recordings()) < len(state.missing_recordings()):
                    app.edit(title, opened.state)
                self._announce(opened)

            steps = with_located(state, {file.sha256: path})
            app.tasks.start(f"Opening {path.name}", _prepared(steps), done)

        start()

    def fill_track_menu(self, recording: Recording | None, menu: QMenu) -> None:
        if file := recording and recording.file:
            for track in file.all_tracks:
                text, chosen = menu_text(f"Track {track}"), track.number in file.tracks
                open_it = partial(self._open_audio, [file.path], [], [track.number])
                add_option(menu, text, chosen, open_it).setEnabled(bool(track.codec))

    def _offer_tracks(self, recording: Recording) -> None:
        menu = temporary_menu(self._window)
        self.fill_track_menu(recording, menu)
        menu.popup(QCursor.pos())

    def _open_audio(
        self, paths: Sequence[Path], earlier: list[Recording], tracks: Sequence[int] = ()
    ) -> None:
        """Open the files one after another, so that a bad one does not stop the rest."""
        app = self._app
        if not paths:
            if len(earlier) > 1:
                offer = "Mix them…", lambda: MixtureDialog(self._window, app, earlier).open()
                app.notify(f"Opened {len(earlier)} files.", "info", offer)
            return

        def on_done(recording: Recording) -> None:
            app.edit(f"Open {recording.name}", app.state.adding(Version(recording)))
            app.settings.remember(paths[0])
            for notice in recording.notices:
                offer = "Choose a track…", partial(self._offer_tracks, recording)
                app.notify(notice, "warning", offer if notice == tracks_notice(recording) else None)
            self.opened.emit(recording)
            self._open_audio(paths[1:], [*earlier, recording])

        def failed(error: BaseException) -> None:
            app.report(error)
            self._open_audio(paths[1:], earlier)

        def drop_preview() -> None:
            if not task.completed or task.cancelled:
                app.show_decoding(None)

        task = app.tasks.start(
            f"Opening {paths[0].name}",
            open_recording(paths[0], self._started.emit, tracks),
            on_done,
            ended=drop_preview,
            failed=failed,
            needs_kernels=False,
        )

    def new(self) -> None:
        self.after_keeping_work(lambda: self._app.load(Document()))

    def save(self, then: Callable[[], object] | None = None) -> None:
        document = self._app.document
        path = document.path or self._choose_path("Save session")
        if path and document.has_changed_on_disk:
            question = f"{path.name} has changed since you opened it."
            detail = "Another window or program saved it. Replacing it loses that work."
            answer = ask(self._window, question, detail, save_as="Save as…", replace="Replace")
            if answer != "replace":
                path = self._choose_path("Save session as", " copy") if answer else None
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
        app, document, state = self._app, self._app.document, self._app.state

        def saved(_: None) -> None:
            if not embed:
                document.mark_saved(state, path)
            # The copy does not become the session's file, or Save would drop its audio.
            elif document.path is None:
                document.mark_saved(state, None)
            app.settings.remember(path)
            app.changed.emit()
            app.notify(f"Saved {path.name}.", "done")
            if then:
                self.after_keeping_work(then, ask_about_jobs=False)

        app.tasks.start(f"Saving {path.name}", save_session(state, path, embed=embed), saved)

    def _choose_path(self, title: str, addition: str = "") -> Path | None:
        app = self._app
        name = safe_name(app.recording.title if app.recording else "session")
        path = app.document.path or app.settings.folder / f"{name}{SUFFIX}"
        suggestion = path.with_stem(path.stem + addition)
        return choose_save_path(self._window, title, suggestion, _SESSION_FILTER)

    def after_keeping_work(
        self, proceed: Callable[[], object], ask_about_jobs: bool = True
    ) -> None:
        """Call `proceed` once the work is saved, or the user has agreed to lose it."""
        jobs = [task.stage for task in self._app.tasks.running if task.title and not task.cancelled]
        busy = f"A job under way will be stopped: {jobs[0]}." if jobs and ask_about_jobs else ""
        if self._app.document.has_unsaved_work:
            names = ", ".join(each.name for each in self._app.document.unsaved_audio if each.file)
            only_copy = f"{names} changed or went from the disk, so this is the only copy. "
            detail = f"{only_copy * bool(names)}Unsaved work is lost otherwise. {busy}".strip()
            answer = ask(self._window, "Save this session?", detail, save="Save", skip="Don't save")
            if answer == "save":
                self.save(then=proceed)
            elif answer:
                proceed()
        elif not busy or ask(self._window, "Stop the job?", busy, yes="Stop it"):
            proceed()


def _prepared(opening: Steps[Opened]) -> Steps[Opened]:
    opened = yield from opening
    for fit in opened.state.fits():
        prepare(fit)
        yield 1.0
    return opened
