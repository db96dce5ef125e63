"""The Compare menu, and its items in the menus of the steps and the sources."""

from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QWidget

from workbench.gui.app import warmup
from workbench.gui.app.context import WindowContext
from workbench.gui.app.workspaces import Workspace
from workbench.listening.formats import MANIFEST, RESULTS_SUFFIX, TEST_SUFFIX, is_evaluation

if TYPE_CHECKING:
    from workbench.gui.compare.lineup_page import LineupPage
    from workbench.gui.compare.workspace import CompareWorkspace


def install(context: WindowContext) -> None:
    app, commands, files = context.app, context.commands, context.file_controller
    add, built = partial(commands.add, workspace=None), list["CompareWorkspace"]()

    def build() -> tuple[QWidget, QWidget]:
        warmup.wait(for_fitting=False)
        from workbench.gui.compare.workspace import CompareWorkspace

        built.append(CompareWorkspace(context))
        return built[0].bars, built[0]

    def enter() -> "CompareWorkspace":
        context.workspaces.open(Workspace.COMPARE)
        return built[0]

    def lineup() -> "LineupPage":
        enter().show_lineup()
        return built[0].lineup

    help = "Compare versions and files by ear, openly or blind."
    context.workspaces.add(Workspace.COMPARE, "Compare", help, build)
    add(
        "compare.alternatives",
        "Compare the alternatives",
        lambda: lineup().compare_alternatives(),
        keys="Ctrl+K",
        icon="compare-horizontal",
        help="Line up every version of this recording, each with the source most like this one",
        enabled=lambda: (
            app.version and any(v.steps for v in app.state.alternatives(app.version.recording))
        ),
    )
    add_if_ready = partial(add, enabled=lambda: app.is_ready)
    add_if_ready("compare.add", "Add to the line-up", lambda: lineup().add_shown())
    add(
        "compare.add_source",
        "Add source to the line-up",
        lambda: lineup().add_shown(source_only=True),
        enabled=lambda: app.source and app.source == app.track,
    )
    add_if_ready(
        "compare.sweep",
        "Sweep…",
        lambda: lineup().open_sweep(),
        icon="playlist-play",
        help="Run several methods, or one over a range of a setting, on the audio in Separate",
    )
    add(
        "compare.evaluate",
        "Evaluate…",
        lambda: enter().open_evaluate_dialog(),
        icon="table-large",
        help="Score methods over a folder of items whose true sources are known",
    )
    add("compare.open_evaluation", "Open an evaluation…", lambda: enter().choose_evaluation())
    add(
        "compare.evaluation",
        "Back to the evaluation",
        lambda: enter().show_evaluation(),
        enabled=lambda: built and built[0].has_evaluation,
    )
    commands.add_separator("compare")
    add(
        "compare.build",
        "Build a test from the line-up…",
        lambda: enter().build_from_lineup(),
        enabled=lambda: built and built[0].model.pair,
    )
    add(
        "compare.build_from_folders",
        "Build a test from folders…",
        lambda: enter().choose_folder(),
        icon="folder-multiple-outline",
    )
    add("compare.take_test", "Take a test…", lambda: enter().choose_test(), icon="headphones")
    add(
        "compare.results",
        "Results",
        lambda: enter().show_results(),
        icon="chart-box-outline",
        help="The statistics of listening tests",
    )
    line = context.sources.menu.addSeparator()
    context.sources.menu.addActions(commands.some("compare.add_source", "compare.alternatives"))
    on_entry = commands.some("compare.alternatives", "compare.add", "compare.sweep")
    context.steps.tree.addActions([line, *on_entry])
    files.openers[TEST_SUFFIX] = lambda path: enter().open_test(path)
    files.signatures[MANIFEST.encode()] = files.openers[TEST_SUFFIX]
    files.folder_openers.append((is_evaluation, lambda path: enter().open_evaluation(path)))
    for suffix in (RESULTS_SUFFIX, ".csv"):
        files.openers[suffix] = lambda path: enter().show_results(path)
