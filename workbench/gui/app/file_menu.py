"""The File menu."""

from functools import partial

from PySide6.QtWidgets import QMenu

from workbench.gui.app.context import WindowContext
from workbench.gui.app.snapshots import fill_picture_menu
from workbench.gui.app.state import required
from workbench.gui.app.welcome import examples
from workbench.gui.separate.arrays_dialog import open_arrays_dialog
from workbench.gui.separate.export_dialog import ExportDialog
from workbench.gui.separate.mixture_dialog import MixtureDialog
from workbench.gui.videos.menu import add_video_menu
from workbench.gui.widgets.text import menu_text


def install(context: WindowContext) -> None:
    app, commands, window = context.app, context.commands, context.window
    files, add = context.file_controller, partial(commands.add, workspace=None)

    def has_audio() -> bool:
        return bool(app.state.recordings or app.state.lineup)

    def fill_recent(menu: QMenu) -> None:
        for path in app.settings.recent:
            menu.addAction(menu_text(str(path)), partial(files.open, [path]))

    def fill_examples(menu: QMenu) -> None:
        for path, title, _ in examples():
            menu.addAction(title, partial(files.open, [path]))

    def fill_missing(menu: QMenu) -> None:
        for recording in app.state.missing_recordings():
            menu.addAction(menu_text(f"{recording.name}…"), partial(files.locate, recording))

    def fill_tracks(menu: QMenu) -> None:
        files.fill_track_menu(app.recording, menu)

    def has_tracks() -> bool:
        return bool(app.recording and app.recording.file and len(app.recording.file.all_tracks) > 1)

    add("file.new", "New session", files.new, keys="Ctrl+N", enabled=has_audio)
    add(
        "file.open",
        "Open…",
        files.choose_and_open,
        keys="Ctrl+O",
        icon="folder-open-outline",
        help="Open audio, video or a session",
    )
    commands.submenu("file.recent", "Open recent", fill_recent)
    commands.submenu("file.examples", "Open example", fill_examples)
    commands.submenu("file.tracks", "Open sound track", fill_tracks, has_tracks)
    locate = commands.submenu("file.locate", "Locate", fill_missing).menuAction()
    commands.on_refresh(lambda: locate.setVisible(bool(app.state.missing_recordings())))
    add(
        "file.mixture",
        "Build a mixture…",
        lambda: MixtureDialog(window, app).open(),
        help="Mix several files, which are kept as references",
    )
    commands.add_separator("file")
    add(
        "file.save",
        "Save",
        files.save,
        keys="Ctrl+S",
        icon="content-save-outline",
        help="Save the session",
        enabled=has_audio,
    )
    add("file.save_as", "Save as…", files.save_as, keys="Ctrl+Shift+S", enabled=has_audio)
    add("file.share", "Save for sharing…", files.save_for_sharing, enabled=has_audio)
    commands.add_separator("file")
    commands.add(
        "file.export",
        "Export…",
        lambda: ExportDialog(window, app, context.fits, required(app.version)).open(),
        keys="Ctrl+Shift+E",
        icon="export-variant",
        help="Write the stems, the remix or the video",
        enabled=lambda: app.version,
    )
    commands.add(
        "file.arrays",
        "Export W, H and masks…",
        lambda: app.attempt(lambda: open_arrays_dialog(context)),
        help="Write the selected step's arrays as NPZ, MAT or CSV",
        enabled=lambda: app.fitted,
    )
    for id, text, suffix in (
        ("pictures", "a picture", ".png"),
        ("drawings", "an SVG drawing", ".svg"),
    ):
        commands.submenu(
            f"file.{id}", f"Save {text} of", partial(fill_picture_menu, context, suffix)
        )
    add_video_menu(context)
    commands.add_separator("file")
    add("file.quit", "Quit", window.close, keys="Ctrl+Q")
