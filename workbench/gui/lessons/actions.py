"""What can be done with the page on show, and the toolbar that offers it."""

from collections.abc import Generator
from functools import partial
from pathlib import Path

from PySide6.QtCore import QPoint, QPointF, QSize, Qt
from PySide6.QtWidgets import QFileDialog, QMenu, QWidget

from workbench.display.figure_layout import Layout
from workbench.document.io.files import safe_name
from workbench.document.io.opening import open_recording
from workbench.document.recording import Recording
from workbench.document.run import Run
from workbench.gui.app.context import WindowContext
from workbench.gui.app.workspaces import SEPARATE
from workbench.gui.charts.export import MARGINS, save_figures
from workbench.gui.lessons.workspace import LessonsWorkspace
from workbench.gui.separate.fits import prepare
from workbench.gui.widgets.controls import (
    Choice,
    action_button,
    button,
    choose_save_path,
    holding,
    row,
)
from workbench.gui.widgets.dialog import AUDIO_FILTER
from workbench.lessons import NAMES
from workbench.lessons.catalogue import lesson_named
from workbench.lessons.experiment import SessionTemplate
from workbench.lessons.session_templates import open_template
from workbench.methods.method import Progress

_KINDS = {".png": "Picture (PNG)", ".svg": "Drawing (SVG)", ".csv": "Data (CSV)"}


class Actions:
    def __init__(self, context: WindowContext, workspace: LessonsWorkspace) -> None:
        self._context, self._workspace = context, workspace
        workspace.view.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        workspace.view.customContextMenuRequested.connect(self._offer_figure)

    def toolbar(self) -> QWidget:
        commands, workspace = self._context.commands, self._workspace
        titles = {name: f"{n}. {lesson_named(name).title}" for n, name in enumerate(NAMES, 1)}
        lessons = Choice(titles, "The lesson.")
        lessons.setMaxVisibleItems(len(NAMES))
        lessons.setMinimumWidth(100)  # it gives way first, in large type
        lessons.chosen.connect(workspace.open)
        save = button(
            "Save figures", "Right-click a figure to save it alone.", icon="image-outline"
        )
        save.setMenu(QMenu(save))
        self.fill_menu(save.menu())
        own = button(
            "Your recording…", "Use a file of your own.", self.choose_recording, "folder-open"
        )
        commands["Reset the experiment"].setIconText("Reset")

        def refresh() -> None:
            experiment = workspace.experiment
            lessons.set_value(workspace.page[0])
            save.setEnabled(workspace.view.figures is not None)
            own.setVisible(experiment is not None and "recording" in experiment.inputs())

        workspace.changed.connect(refresh)
        return holding(
            row(
                action_button(commands["Previous experiment"], with_text=False),
                lessons,
                action_button(commands["Next experiment"], with_text=False),
                action_button(commands["Reset the experiment"]),
                own,
                None,
                action_button(commands["Open in Separate"]),
                save,
                action_button(commands["Present"]),
                spacing=4,
                margin=6,
            )
        )

    def fill_menu(self, menu: QMenu) -> None:
        for suffix, words in _KINDS.items():
            menu.addAction(f"{words}…", partial(self._save_all, suffix))

    def open_in_separate(self) -> None:
        app, output = self._context.app, self._workspace.output
        assert output and output.template

        def land(product: tuple[Recording, list[Run]]) -> None:
            recording, runs = product
            work = app.work.adding(recording)
            for run in runs:
                work = work.adding(run)
            app.edit(f"Open {recording.name}", work)
            self._context.workspaces.open(SEPARATE)

        app.tasks.start(f"Opening {output.template.name}", _prepared(output.template), land)

    def choose_recording(self) -> None:
        app, workspace = self._context.app, self._workspace
        folder, page = str(app.settings.folder()), workspace.page
        name, _ = QFileDialog.getOpenFileName(workspace, "Learn from", folder, AUDIO_FILTER)

        def land(recording: Recording) -> None:
            if workspace.page == page:
                workspace.set(recording=recording)

        if name:
            app.tasks.start(f"Opening {Path(name).name}", open_recording(Path(name)), land)

    def _offer_figure(self, point: QPoint) -> None:
        view = self._workspace.view
        if plot := view.plot_at(QPointF(point)):
            size = (plot.cell + MARGINS).size().toSize()
            menu = QMenu(view)
            menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
            for suffix, words in _KINDS.items():
                save = partial(self._save, plot.figure, plot.figure.title, size, suffix)
                menu.addAction(f"Save this figure: {words.lower()[0]}{words[1:]}…", save)
            menu.popup(view.mapToGlobal(point))

    def _save_all(self, suffix: str) -> None:
        view = self._workspace.view
        self._save(view.figures, self._workspace.page[1], view.size(), suffix)

    def _save(self, layout: Layout, name: str, size: QSize, suffix: str) -> None:
        app, workspace = self._context.app, self._workspace
        suggestion = app.settings.folder() / f"{safe_name(f'{workspace.page[0]} {name}')}{suffix}"
        kinds = f"{_KINDS[suffix].split()[0]} (*{suffix})"
        if path := choose_save_path(workspace, "Save figures", suggestion, kinds):
            save_figures(layout, path, size, workspace.view.chart_font())
            app.notify(f"Saved {path.name}.", "done")


def _prepared(
    template: SessionTemplate,
) -> Generator[float | Progress, None, tuple[Recording, list[Run]]]:
    recording, runs = yield from open_template(template)
    return recording, [prepare(run) for run in runs]
