"""Loading the plug-ins in the background, and offering them as jobs."""

from typing import Any

from PySide6.QtCore import QUrl
from PySide6.QtGui import QDesktopServices

from workbench.core.steps import Steps
from workbench.document.plug_ins.finding import plug_in_folder
from workbench.document.plug_ins.methods import plug_in_methods
from workbench.gui.app.context import WindowContext
from workbench.gui.app.latest_task import LatestTask
from workbench.gui.app.tasks import as_steps
from workbench.methods.method import Method


def install(context: WindowContext) -> None:
    app, panel = context.app, context.method_panel
    task = LatestTask(app.tasks, needs_kernels=False)
    is_wanted = False

    def reload() -> None:
        nonlocal is_wanted
        is_wanted = True
        loading: Steps[tuple[list[Method[Any]], list[str]]] = as_steps(plug_in_methods)
        task.start(loading, offer)

    def offer(loaded: tuple[list[Method[Any]], list[str]]) -> None:
        nonlocal is_wanted
        is_wanted, (methods, notices) = False, loaded
        if methods != list(panel.plug_ins):
            panel.offer(methods)
        for notice in notices:
            app.notify(notice, "warning")

    def open_folder() -> None:
        QDesktopServices.openUrl(QUrl.fromLocalFile(plug_in_folder()))

    app.loaded.connect(lambda: reload() if is_wanted else None)  # that cancels every task
    context.commands.add(
        "steps.plug_in_folder",
        "Open the plug-in folder",
        lambda: app.attempt(open_folder),
        help="A Python file there becomes a method",
        workspace=None,
    )
    context.commands.add("steps.reload_plug_ins", "Reload plug-ins", reload, workspace=None)
