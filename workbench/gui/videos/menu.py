"""File > Save a video of. The code that makes videos loads when the first one is asked for."""

from PySide6.QtWidgets import QMenu

from workbench.gui.app.context import WindowContext
from workbench.gui.app.state import required
from workbench.gui.app.workspaces import Workspace
from workbench.gui.unmixing.scatter_view import ScatterView
from workbench.methods.pictures import Replay


def add_video_menu(context: WindowContext) -> None:
    app, window = context.app, context.window

    def scatter() -> ScatterView | None:
        return next((v for v in context.stage.findChildren(ScatterView) if v.isVisible()), None)

    def has_replay() -> bool:
        result = app.fitted and app.fitted.result
        return bool(result and (result.pictures.get(Replay) or scatter()))

    def save_fit() -> None:
        from workbench.gui.videos.fit_movies import FactorsMovie, ScatterMovie
        from workbench.gui.videos.saving import save_video

        version, step, view = required(app.version), required(app.fitted), scatter()
        frame, name = view and view.frame, f"{version.recording.title} {step.method.name}"
        if frame:
            save_video(app, window, name, lambda: ScatterMovie(version, step, frame))
        else:
            save_video(app, window, name, lambda: FactorsMovie(version, step))

    def save_playhead() -> None:
        from workbench.gui.videos.movie import require_short
        from workbench.gui.videos.playhead_movie import PlayheadMovie, played_span
        from workbench.gui.videos.saving import save_video

        start, stop = played_span(context)
        require_short(stop - start)
        name = f"{required(app.recording).title} playing"
        save_video(app, window, name, lambda: PlayheadMovie(context))

    def fill(menu: QMenu) -> None:
        menu.addAction("The fit's iterations…", save_fit).setEnabled(has_replay())
        menu.addAction("The whole figure, playing…", lambda: app.attempt(save_playhead))

    def is_possible() -> bool:
        return app.is_ready and context.workspaces.current == Workspace.SEPARATE

    context.commands.submenu("file.videos", "Save a video of", fill, is_possible)
