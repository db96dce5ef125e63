"""The Compare menu, and the ways into that workspace from the history, the sources and files."""

from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtGui import QAction
from PySide6.QtWidgets import QWidget

from workbench.gui.app import warmup
from workbench.gui.app.context import WindowContext
from workbench.listening.formats import MANIFEST, RESULTS_SUFFIX, TEST_SUFFIX

if TYPE_CHECKING:
    from workbench.gui.compare.workspace import Compare

COMPARE = "Compare"


def install(context: WindowContext) -> None:
    app, commands, built = context.app, context.commands, list["Compare"]()
    add = partial(commands.add, COMPARE, workspace=None)

    def build() -> tuple[QWidget, QWidget]:
        warmup.wait(for_fitting=False)
        from workbench.gui.compare.workspace import Compare

        built.append(Compare(context))
        return built[0].bars, built[0]

    def enter() -> "Compare":
        context.workspaces.open(COMPARE)
        return built[0]

    def at_lineup(act: "Callable[[Compare], object]") -> Callable[[], None]:
        def handler() -> None:
            enter().show_lineup()
            act(built[0])

        return handler

    def open_test(path: Path) -> None:
        enter().open_test(path)

    context.workspaces.add(COMPARE, "Compare runs and files by ear, openly or blind.", build)
    on_entry = [
        add(
            "Compare all runs",
            at_lineup(lambda compare: compare.lineup.compare_runs()),
            keys="Ctrl+K",
            icon="compare-horizontal",
            help="Line up every run on this input, each with the source most like the chosen one",
            enabled=lambda: any(run.input is app.input for run in app.work.runs),
        ),
        add(
            "Add to the line-up",
            at_lineup(lambda compare: compare.lineup.add_shown()),
            enabled=lambda: app.is_ready,
        ),
    ]
    source = add(
        "Add source to the line-up",
        at_lineup(lambda compare: compare.lineup.add_shown(source_only=True)),
        enabled=lambda: app.source,
    )
    on_entry.append(
        add(
            "Sweep…",
            at_lineup(lambda compare: compare.lineup.open_sweep()),
            icon="playlist-play",
            help="Run several methods, or one over a range of a setting, on the audio in Separate",
            enabled=lambda: app.is_ready,
        )
    )
    commands.separate(COMPARE)
    add(
        "Build a test from the line-up…",
        lambda: enter().build_from_lineup(),
        enabled=lambda: built and built[0].bench.pair,
    )
    add(
        "Build a test from folders…",
        lambda: enter().choose_folder(),
        icon="folder-multiple-outline",
    )
    add("Take a test…", lambda: enter().choose_test(), icon="headphones")
    add(
        "Results",
        lambda: enter().show_results(),
        icon="chart-box-outline",
        help="The statistics of listening tests",
    )
    line = QAction(context.window)
    line.setSeparator(True)
    context.history.tree.addActions([line, *on_entry])
    context.sources.menu.addActions([line, source, on_entry[0]])
    context.file_controller.openers[TEST_SUFFIX] = context.file_controller.signatures[
        MANIFEST.encode()
    ] = open_test
    for suffix in (RESULTS_SUFFIX, ".csv"):
        context.file_controller.openers[suffix] = lambda path: enter().show_results(path)
