"""Multichannel work: the stereo scatter, files as channels, and which channels to use and hear."""

from functools import partial

from PySide6.QtCore import QCollator, QLocale
from PySide6.QtWidgets import QMenu

from workbench.core.steps import Steps
from workbench.document.channels import channel_names, open_as_channels, pick_channels
from workbench.document.recording import Recording
from workbench.document.version import Version
from workbench.gui.app.context import WindowContext
from workbench.gui.app.state import required
from workbench.gui.unmixing.channels_dialog import ChannelsDialog
from workbench.gui.unmixing.scatter_panel import ScatterPanel
from workbench.gui.widgets.channels_button import fill_channel_menu
from workbench.gui.widgets.files import choose_files
from workbench.gui.widgets.keyboard import key_text


def install(context: WindowContext) -> None:
    app, commands = context.app, context.commands
    context.stage.add_below(ScatterPanel(app))

    def has_channels() -> bool:
        return bool(app.is_ready and app.recording and app.recording.channels > 1)

    added = [
        commands.add(
            "file.open_channels",
            "Open as channels…",
            partial(_open_as_channels, context),
            help="Join mono files into one recording, in the order of their names",
        ),
        commands.add(
            "file.choose_channels",
            "Choose channels…",
            partial(_choose_channels, context),
            help="Go on with only some of the channels",
            enabled=has_channels,
        ),
    ]
    commands.menus["file"].insertActions(commands["file.mixture"], added)
    fill = partial(_fill_channels, context)
    commands.submenu("play.channels", "Channels to hear", fill, has_channels)


def _add_recording(context: WindowContext, title: str, steps: Steps[Recording]) -> None:
    app = context.app

    def on_done(recording: Recording) -> None:
        app.edit(title, app.state.adding(Version(recording)))
        for notice in recording.notices:
            app.notify(notice, "warning")

    app.tasks.start(title, steps, on_done, needs_kernels=False)


def _open_as_channels(context: WindowContext) -> None:
    title = "Open as the channels of one recording"
    paths = choose_files(context.window, title, context.app.settings.folder)
    if len(paths) == 1:
        keys = f"{key_text('Ctrl')} or {key_text('Shift')}"
        context.app.notify(f"Select all the channels' files at once, with {keys}.", "warning")
    elif paths:
        # File dialogs return the files in no set order.
        collator = QCollator(QLocale(QLocale.Language.English))
        collator.setNumericMode(True)  # so that "mic 10" follows "mic 9"
        paths.sort(key=lambda path: collator.sortKey(str(path)))
        _add_recording(context, "Open as channels", open_as_channels(paths))


def _choose_channels(context: WindowContext) -> None:
    recording = required(context.app.recording)

    def chosen(indices: list[int]) -> None:
        _add_recording(context, "Choose channels", pick_channels(recording, indices))

    ChannelsDialog(context.window, recording, context.playback.channels, chosen).open()


def _fill_channels(context: WindowContext, menu: QMenu) -> None:
    playback, names = context.playback, channel_names(required(context.app.recording))
    fill_channel_menu(names, playback.channels, playback.hear_channels, menu)
