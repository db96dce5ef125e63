"""Asks where a movie goes, and makes it in the background."""

from collections.abc import Callable, Generator
from concurrent.futures import Future, wait

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from workbench.document.io.files import refuse_recordings
from workbench.gui.app.file_actions import ask_where
from workbench.gui.app.state import AppState
from workbench.gui.videos.movie import Movie, PaintStill, Still, save_movie


class _Painter(QObject):
    """Paints for a worker. The worker keeps yielding meanwhile, so that it can be cancelled."""

    _asked = Signal(object, object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.is_open = True
        self._asked.connect(self._paint)

    def painted(self, paint: PaintStill) -> Generator[None, None, Still]:
        still: Future[Still] = Future()
        self._asked.emit(paint, still)
        while not wait([still], 0.05).done:
            yield
        return still.result()

    def _paint(self, paint: PaintStill, still: Future[Still]) -> None:
        try:
            if self.is_open:
                still.set_result(paint())
        except Exception as error:
            still.set_exception(error)


def save_video(app: AppState, parent: QWidget, name: str, make: Callable[[], Movie]) -> None:
    """`name` is the suggestion for the file, without its suffix."""

    def start() -> None:
        if path := ask_where(app, parent, "Save a video", f"{name}.mp4", "Video"):
            refuse_recordings([path], app.state.all_recordings())
            movie, painter = make(), _Painter(parent)

            def end() -> None:
                painter.is_open = False
                painter.deleteLater()
                movie.close()

            app.tasks.start(
                f"Making {path.name}",
                save_movie(movie, path, painter.painted),
                lambda _: app.notify(f"Saved {path.name}.", "done"),
                ended=end,
            )

    app.attempt(start)
