"""Finishes, in the background, the results that compute where they are first heard."""

from PySide6.QtCore import QTimer

from workbench.document.fit import Fit
from workbench.gui.app.context import WindowContext
from workbench.gui.app.latest_task import LatestTask

_REDRAW_MS = 700


def install(context: WindowContext) -> None:
    app, playback = context.app, context.playback
    task, timer = LatestTask(app.tasks), QTimer(app, interval=_REDRAW_MS)
    under_way: list[Fit] = []

    def follow() -> None:
        components = app.version.flow.components.values() if app.version else ()
        fits = [each.fit for each in components if not each.fit.result.is_complete][:1]
        if fits == under_way:
            return
        under_way[:] = fits
        task.cancel()
        if fits:
            result, rate, start = fits[0].result, app.timeline.view.rate, fits[0].basis.span[0]
            steps = result.completion(lambda: round(playback.seconds * rate) - start)
            task.start(steps, lambda _: follow())

    def redraw() -> None:
        context.stage.spectrogram.request_image()
        (timer.start if task.is_busy else timer.stop)()

    app.changed.connect(follow)
    task.changed.connect(redraw)
    timer.timeout.connect(redraw)
