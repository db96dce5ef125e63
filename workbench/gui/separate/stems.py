"""Stems that were made elsewhere: a dropped folder of them, or files for the selected source."""

from dataclasses import replace
from pathlib import Path

from workbench.core.steps import Steps
from workbench.document.edits.steps import Request
from workbench.document.io.opening import open_recordings
from workbench.document.version import Version
from workbench.gui.app.context import WindowContext
from workbench.gui.app.state import required
from workbench.gui.widgets.files import choose_files, choose_folder
from workbench.methods.external.stems import STEMS


def install(context: WindowContext) -> None:
    app, commands = context.app, context.commands

    def open_folder(folder: Path) -> None:
        def on_done(version: Version) -> None:
            shown = app.version
            if shown and shown.recording is version.recording and not shown.steps:
                version = replace(shown, steps=version.steps, sources=version.sources)
            app.settings.remember(folder)
            context.fits.request(f"Open {folder.name}", version, version.steps[0].id)

        context.file_controller.opening.emit()
        app.tasks.start(f"Opening {folder.name}", _opened(folder, app.version), on_done)

    def choose_and_open() -> None:
        if folder := choose_folder(context.window, "A folder of stems", app.settings.folder):
            open_folder(folder)

    def choose_for_source() -> None:
        version_id, form = required(app.version).id, context.method_panel.request()

        def on_done(request: Request) -> None:
            if app.state.version(version_id):
                app.show(version_id)
                context.method_panel.add(replace(request, source=form.source, span=form.span))

        if paths := choose_files(context.window, "Choose the stems", app.settings.folder):
            app.tasks.start("Opening the stems", _requested(paths), on_done)

    help = "Open a folder of stems, with or without their mix, as the sources of one recording"
    action = commands.add("file.stems", "Open stems…", choose_and_open, help=help)
    commands.menus["file"].insertAction(commands["file.mixture"], action)
    context.file_controller.folder_openers.append((Path.is_dir, open_folder))
    context.method_panel.starters[STEMS.name] = choose_for_source


def _opened(folder: Path, shown: Version | None) -> Steps[Version]:
    from workbench.document.io.stem_files import open_stems  # slow to load, so on the worker

    return (yield from open_stems(folder, shown.recording if shown else None))


def _requested(paths: list[Path]) -> Steps[Request]:
    from workbench.document.io.stem_files import stems_request

    return stems_request((yield from open_recordings(paths)))
