"""Multichannel work: the stereo scatter, files as channels, and which channels to use and hear."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QCollator, QLocale
from PySide6.QtWidgets import QFileDialog, QMenu

from workbench.core.steps import Steps
from workbench.document.channels import open_as_channels, pick_channels
from workbench.document.recording import Recording
from workbench.gui.app.context import WindowContext
from workbench.gui.unmixing.channels_dialog import ChannelsDialog, channel_texts
from workbench.gui.unmixing.scatter_panel import ScatterPanel
from workbench.gui.widgets.dialog import AUDIO_FILTER
from workbench.gui.widgets.keyboard import key_text


def install(context: WindowContext) -> None:
    app, commands = context.app, context.commands
    context.stage.add_below(ScatterPanel(app))

    def has_channels() -> bool:
        return bool(app.is_ready and app.recording and app.recording.channels > 1)

    files = commands.menus["File"]
    joining = commands.add(
        files,
        "Open as channels…",
        partial(_open_as_channels, context),
        help="Join mono files into one recording, in the order of their names",
    )
    choosing = commands.add(
        files,
        "Choose channels…",
        partial(_choose_channels, context),
        help="Go on with only some of the channels",
        enabled=has_channels,
    )
    files.insertActions(commands["Build a mixture"], [joining, choosing])
    hearing = commands.submenu("Play", "Channels to hear", partial(_fill_heard, context))
    commands.on_refresh(lambda: hearing.setEnabled(has_channels()))


def _add_recording(context: WindowContext, title: str, steps: Steps[Recording]) -> None:
    app = context.app

    def land(recording: Recording) -> None:
        app.edit(title, app.work.adding(recording))
        for notice in recording.notices:
            app.notify(notice, "warning")

    app.tasks.start(title, steps, land, needs_kernels=False)


def _open_as_channels(context: WindowContext) -> None:
    folder = str(context.app.settings.folder())
    title = "Open as the channels of one recording"
    names, _ = QFileDialog.getOpenFileNames(context.window, title, folder, AUDIO_FILTER)
    if len(names) == 1:
        keys = f"{key_text('Ctrl')} or {key_text('Shift')}"
        context.app.notify(f"Select all the channels' files at once, with {keys}.", "warning")
    elif names:
        # Dialogs give the files in no set order. Numeric, so that "mic 10" follows "mic 9".
        collator = QCollator(QLocale(QLocale.Language.English))
        collator.setNumericMode(True)
        paths = [Path(name) for name in sorted(names, key=collator.sortKey)]
        _add_recording(context, "Open as channels", open_as_channels(paths))


def _choose_channels(context: WindowContext) -> None:
    recording = context.app.recording
    assert recording

    def chosen(indices: list[int]) -> None:
        _add_recording(context, "Choose channels", pick_channels(recording, indices))

    ChannelsDialog(context.window, recording, context.playback.channels, chosen).open()


def _fill_heard(context: WindowContext, menu: QMenu) -> None:
    """From all, a click picks one channel; further clicks add and take away."""
    playback, recording = context.playback, context.app.recording
    assert recording

    def add(text: str, checked: bool, channels: frozenset[int]) -> None:
        action = menu.addAction(text, partial(playback.hear_channels, channels))
        action.setCheckable(True)
        action.setChecked(checked)

    add("All", not playback.channels, frozenset())
    menu.addSeparator()
    for index, text in enumerate(channel_texts(recording, menu)):
        channels = playback.channels ^ {index}
        everything = len(channels) == recording.channels
        add(text, index in playback.channels, frozenset() if everything else channels)
