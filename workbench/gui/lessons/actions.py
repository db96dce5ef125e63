"""The Lessons toolbar, and what it does: save figures, use a recording, open in Separate."""

from functools import partial

from PySide6.QtCore import QPoint, QPointF, QSize, Qt
from PySide6.QtWidgets import QMenu, QWidget

from workbench.display.figure_layout import Layout
from workbench.document.state import SessionState
from workbench.document.version import Version
from workbench.gui.app.context import WindowContext
from workbench.gui.app.file_actions import save_file
from workbench.gui.app.state import required
from workbench.gui.app.tasks import TaskSteps
from workbench.gui.app.workspaces import Workspace
from workbench.gui.charts.export import MARGINS, save_figures
from workbench.gui.lessons.sound_menu import SoundMenu
from workbench.gui.lessons.workspace import LessonsWorkspace
from workbench.gui.separate.fits import prepare
from workbench.gui.videos.lesson_movie import LessonMovie, has_movie
from workbench.gui.videos.saving import save_video
from workbench.gui.widgets.buttons import action_button, button, dynamic_menu, temporary_menu
from workbench.gui.widgets.inputs import Choice
from workbench.gui.widgets.layout import container, row
from workbench.lessons import NAMES
from workbench.lessons.catalogue import lesson_named
from workbench.lessons.experiment import SessionTemplate
from workbench.lessons.session_templates import open_template

_KINDS = {".png": "Picture (PNG)", ".svg": "Drawing (SVG)", ".csv": "Data (CSV)"}


class LessonActions:
    def __init__(self, context: WindowContext, workspace: LessonsWorkspace) -> None:
        self._context, self._workspace = context, workspace
        workspace.view.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        workspace.view.customContextMenuRequested.connect(self._offer_figure)

    def toolbar(self) -> QWidget:
        commands, workspace = self._context.commands, self._workspace
        titles = {name: f"{n}. {lesson_named(name).title}" for n, name in enumerate(NAMES, 1)}
        lessons = Choice(titles, "The lesson.")
        lessons.setMaxVisibleItems(len(NAMES))
        lessons.setMinimumWidth(100)  # with large type, this shrinks first
        lessons.chosen.connect(workspace.open)
        menu, help = QMenu(workspace), "Right-click a figure to save it alone."
        for suffix, words in _KINDS.items():
            menu.addAction(f"{words}…", partial(self._save_all, suffix))
        save = button("Save figures", help, icon="image-outline", menu=menu)
        video = menu.addAction("Video with its sound (MP4)…", self._save_video)
        menu.aboutToShow.connect(lambda: video.setEnabled(self._has_movie()))
        help = "Use a sound of your own, from a file, the session or the microphone."
        sounds = dynamic_menu(workspace, SoundMenu(self._context, workspace).fill)
        own = button("Your sound", help, icon="microphone-outline", menu=sounds)

        def refresh() -> None:
            experiment = workspace.experiment
            lessons.set_value(workspace.page[0])
            save.setEnabled(workspace.view.figures is not None)
            own.setVisible(bool(experiment and experiment.takes))

        workspace.changed.connect(refresh)
        arrows = commands.some("lessons.previous", "lessons.next")
        back, forward = (action_button(each, with_text=False) for each in arrows)
        others = commands.some("lessons.reset", "lessons.open", "lessons.present")
        reset, open_it, present = map(action_button, others)
        items = back, lessons, forward, reset, own, None, open_it, save, present
        return container(row(*items, spacing=4, margin=6))

    def open_in_separate(self) -> None:
        app, template = self._context.app, required(required(self._workspace.output).template)

        def on_done(versions: list[Version]) -> None:
            state = app.state
            for version in versions:
                state = state.adding(version)
            app.edit(f"Open {template.name}", state)
            self._context.workspaces.open(Workspace.SEPARATE)

        app.tasks.start(f"Opening {template.name}", _prepared(template), on_done)

    def _has_movie(self) -> bool:
        experiment, output = self._workspace.experiment, self._workspace.output
        return bool(experiment and output and has_movie(experiment, output))

    def _save_video(self) -> None:
        """With the sound that is playing, or else the first."""
        workspace, (name, key) = self._workspace, self._workspace.page
        experiment, lesson = required(workspace.experiment), lesson_named(name)
        sound = workspace.playback.sound or next(iter(required(workspace.output).sounds), None)
        title = lesson.heading(key, experiment)
        make = partial(LessonMovie, title, experiment, sound)
        save_video(self._context.app, workspace, f"{name} {key}", make)

    def _offer_figure(self, point: QPoint) -> None:
        view = self._workspace.view
        if plot := view.plot_at(QPointF(point)):
            size = (plot.cell + MARGINS).size().toSize()
            menu = temporary_menu(view)
            for suffix, words in _KINDS.items():
                save = partial(self._save, plot.figure, plot.figure.title, size, suffix)
                menu.addAction(f"Save this figure: {words.lower()[0]}{words[1:]}…", save)
            menu.popup(view.mapToGlobal(point))

    def _save_all(self, suffix: str) -> None:
        view = self._workspace.view
        self._save(view.figures, self._workspace.page[1], view.size(), suffix)

    def _save(self, layout: Layout, name: str, size: QSize, suffix: str) -> None:
        app, workspace = self._context.app, self._workspace
        font = workspace.view.chart_font()
        write = partial(save_figures, layout, size=size, font=font)
        file, kind = f"{workspace.page[0]} {name}{suffix}", _KINDS[suffix].split()[0]
        save_file(app, workspace, "Save figures", file, kind, write)


def _prepared(template: SessionTemplate) -> TaskSteps[list[Version]]:
    versions = yield from open_template(template)
    for fit in SessionState(tuple(versions)).fits():
        prepare(fit)
    return versions
