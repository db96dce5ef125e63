"""The File menu."""

from functools import partial

from PySide6.QtWidgets import QMenu

from workbench.gui.app.context import WindowContext
from workbench.gui.app.snapshots import fill_picture_menu
from workbench.gui.app.welcome import examples
from workbench.gui.app.workspaces import SEPARATE
from workbench.gui.separate.export_dialog import ExportDialog
from workbench.gui.separate.mixture_dialog import MixtureDialog
from workbench.gui.widgets.controls import menu_text


def install(context: WindowContext) -> None:
    app, file_controller, commands, window = (
        context.app,
        context.file_controller,
        context.commands,
        context.window,
    )
    add = partial(commands.add, "File", workspace=None)

    def has_audio() -> bool:
        return bool(app.work.recordings)

    def fill_recent(menu: QMenu) -> None:
        for path in app.settings.recent():
            menu.addAction(menu_text(str(path)), partial(file_controller.open, [path]))

    def fill_examples(menu: QMenu) -> None:
        for path, title, _ in examples():
            menu.addAction(title, partial(file_controller.open, [path]))

    def fill_missing(menu: QMenu) -> None:
        for recording in app.work.missing_recordings():
            menu.addAction(
                menu_text(f"{recording.name}…"), partial(file_controller.locate, recording)
            )

    def export() -> None:
        assert app.run
        ExportDialog(window, app, context.fits, app.run).open()

    add("New session", file_controller.new, keys="Ctrl+N", enabled=has_audio)
    add(
        "Open…",
        file_controller.choose_and_open,
        keys="Ctrl+O",
        icon="folder-open-outline",
        help="Open audio, video or a session",
    )
    commands.submenu("File", "Open recent", fill_recent)
    commands.submenu("File", "Open example", fill_examples)
    tracks = commands.submenu(
        "File",
        "Open sound track",
        lambda menu: file_controller.fill_track_menu(app.recording, menu),
    )
    missing = commands.submenu("File", "Locate", fill_missing)

    def enable_submenus() -> None:
        file = app.recording and app.recording.file
        tracks.setEnabled(bool(file and len(file.all_tracks) > 1))
        missing.menuAction().setVisible(bool(app.work.missing_recordings()))

    commands.on_refresh(enable_submenus)
    add(
        "Build a mixture…",
        lambda: MixtureDialog(window, app).open(),
        help="Mix several files, which are kept as references",
    )
    commands.separate("File")
    add(
        "Save",
        file_controller.save,
        keys="Ctrl+S",
        icon="content-save-outline",
        help="Save the session",
        enabled=has_audio,
    )
    add("Save as…", file_controller.save_as, keys="Ctrl+Shift+S", enabled=has_audio)
    add("Save for sharing…", file_controller.save_for_sharing, enabled=has_audio)
    commands.separate("File")
    add(
        "Export…",
        export,
        keys="Ctrl+Shift+E",
        icon="export-variant",
        help="Write the stems or the remix",
        enabled=lambda: app.run,
        workspace=SEPARATE,
    )
    pictures = commands.submenu("File", "Save a picture of", partial(fill_picture_menu, context))
    commands.on_refresh(lambda: pictures.setEnabled(has_audio()))
    commands.separate("File")
    add("Quit", window.close, keys="Ctrl+Q")
