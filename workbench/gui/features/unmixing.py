"""Multichannel work: the stereo scatter, files as channels, and which channels to use and hear."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QCollator, QLocale
from PySide6.QtWidgets import QFileDialog, QMenu

from workbench.core.steps import Steps
from workbench.document.channels import open_as_channels, pick_channels
from workbench.document.recording import Recording
from workbench.gui.dialogs.base import AUDIO_FILTER
from workbench.gui.dialogs.channels_dialog import ChannelsDialog, channel_texts
from workbench.gui.keyboard import key_text
from workbench.gui.panels.scatter_panel import ScatterPanel
from workbench.gui.parts import Parts


def install(parts: Parts) -> None:
    studio, commands = parts.studio, parts.commands
    parts.stage.add_below(ScatterPanel(studio))

    def has_channels() -> bool:
        return bool(studio.is_ready and studio.recording and studio.recording.channels > 1)

    files = commands.menus["File"]
    joining = commands.add(
        files,
        "Open as channels…",
        partial(_open_as_channels, parts),
        help="Join mono files into one recording, in the order of their names",
    )
    choosing = commands.add(
        files,
        "Choose channels…",
        partial(_choose_channels, parts),
        help="Go on with only some of the channels",
        enabled=has_channels,
    )
    files.insertActions(commands["Build a mixture"], [joining, choosing])
    hearing = commands.submenu("Play", "Channels to hear", partial(_fill_heard, parts))
    commands.on_refresh(lambda: hearing.setEnabled(has_channels()))


def _add_recording(parts: Parts, title: str, steps: Steps[Recording]) -> None:
    studio = parts.studio

    def land(recording: Recording) -> None:
        studio.edit(title, studio.work.adding(recording))
        for notice in recording.notices:
            studio.notify(notice, "warning")

    studio.tasks.start(title, steps, land, needs_kernels=False)


def _open_as_channels(parts: Parts) -> None:
    folder = str(parts.studio.settings.folder())
    title = "Open as the channels of one recording"
    names, _ = QFileDialog.getOpenFileNames(parts.window, title, folder, AUDIO_FILTER)
    if len(names) == 1:
        keys = f"{key_text('Ctrl')} or {key_text('Shift')}"
        parts.studio.notify(f"Select all the channels' files at once, with {keys}.", "warning")
    elif names:
        # Dialogs give the files in no set order. Numeric, so that "mic 10" follows "mic 9".
        collator = QCollator(QLocale(QLocale.Language.English))
        collator.setNumericMode(True)
        paths = [Path(name) for name in sorted(names, key=collator.sortKey)]
        _add_recording(parts, "Open as channels", open_as_channels(paths))


def _choose_channels(parts: Parts) -> None:
    recording = parts.studio.recording
    assert recording

    def chosen(indices: list[int]) -> None:
        _add_recording(parts, "Choose channels", pick_channels(recording, indices))

    ChannelsDialog(parts.window, recording, parts.monitor.channels, chosen).open()


def _fill_heard(parts: Parts, menu: QMenu) -> None:
    """From all, a click picks one channel; further clicks add and take away."""
    monitor, recording = parts.monitor, parts.studio.recording
    assert recording

    def add(text: str, checked: bool, channels: frozenset[int]) -> None:
        action = menu.addAction(text, partial(monitor.hear_channels, channels))
        action.setCheckable(True)
        action.setChecked(checked)

    add("All", not monitor.channels, frozenset())
    menu.addSeparator()
    for index, text in enumerate(channel_texts(recording, menu)):
        channels = monitor.channels ^ {index}
        everything = len(channels) == recording.channels
        add(text, index in monitor.channels, frozenset() if everything else channels)
