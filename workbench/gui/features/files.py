"""The File menu."""

from functools import partial

from PySide6.QtWidgets import QMenu

from workbench.gui.dialogs.export_dialog import ExportDialog
from workbench.gui.dialogs.mixture_dialog import MixtureDialog
from workbench.gui.features.snapshots import fill_picture_menu
from workbench.gui.panels.welcome import examples
from workbench.gui.parts import Parts
from workbench.gui.widgets import menu_text
from workbench.gui.workspaces import SEPARATE


def install(parts: Parts) -> None:
    studio, filing, commands, window = parts.studio, parts.filing, parts.commands, parts.window
    add = partial(commands.add, "File", workspace=None)

    def has_audio() -> bool:
        return bool(studio.work.recordings)

    def fill_recent(menu: QMenu) -> None:
        for path in studio.settings.recent():
            menu.addAction(menu_text(str(path)), partial(filing.open, [path]))

    def fill_examples(menu: QMenu) -> None:
        for path, title, _ in examples():
            menu.addAction(title, partial(filing.open, [path]))

    def fill_missing(menu: QMenu) -> None:
        for recording in studio.work.missing_recordings():
            menu.addAction(menu_text(f"{recording.name}…"), partial(filing.locate, recording))

    def export() -> None:
        assert studio.run
        ExportDialog(window, studio, parts.fits, studio.run).open()

    add("New session", filing.new, keys="Ctrl+N", enabled=has_audio)
    add(
        "Open…",
        filing.choose_and_open,
        keys="Ctrl+O",
        icon="folder-open-outline",
        help="Open audio, video or a session",
    )
    commands.submenu("File", "Open recent", fill_recent)
    commands.submenu("File", "Open example", fill_examples)
    tracks = commands.submenu(
        "File", "Open sound track", lambda menu: filing.fill_track_menu(studio.recording, menu)
    )
    missing = commands.submenu("File", "Locate", fill_missing)

    def enable_submenus() -> None:
        file = studio.recording and studio.recording.file
        tracks.setEnabled(bool(file and len(file.all_tracks) > 1))
        missing.menuAction().setVisible(bool(studio.work.missing_recordings()))

    commands.on_refresh(enable_submenus)
    add(
        "Build a mixture…",
        lambda: MixtureDialog(window, studio).open(),
        help="Mix several files, which are kept as references",
    )
    commands.separate("File")
    add(
        "Save",
        filing.save,
        keys="Ctrl+S",
        icon="content-save-outline",
        help="Save the session",
        enabled=has_audio,
    )
    add("Save as…", filing.save_as, keys="Ctrl+Shift+S", enabled=has_audio)
    add("Save for sharing…", filing.save_for_sharing, enabled=has_audio)
    commands.separate("File")
    add(
        "Export…",
        export,
        keys="Ctrl+Shift+E",
        icon="export-variant",
        help="Write the stems or the remix",
        enabled=lambda: studio.run,
        workspace=SEPARATE,
    )
    pictures = commands.submenu("File", "Save a picture of", partial(fill_picture_menu, parts))
    commands.on_refresh(lambda: pictures.setEnabled(has_audio()))
    commands.separate("File")
    add("Quit", window.close, keys="Ctrl+Q")
