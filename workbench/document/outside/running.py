"""Giving a command its input as a file, and bringing its stems back to the input's format."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from workbench.audio.cache import require_room
from workbench.audio.encodings import ENCODINGS, LISTED_SUFFIXES
from workbench.audio.layouts import speaker_pairs
from workbench.audio.metadata import Metadata
from workbench.audio.resampling import resampled
from workbench.audio.writing import audio_writer
from workbench.core.arrays import Floats
from workbench.core.errors import WorkbenchError, explained
from workbench.core.formatting import clock_text
from workbench.core.signal import AudioFormat, PickedChannels, Signal
from workbench.core.steps import Steps, portion
from workbench.core.threads import spans
from workbench.document.io.opening import open_recording
from workbench.document.outside.commands import INPUT, OUTPUT, command_line
from workbench.document.outside.process import CommandFolder
from workbench.document.source_names import unused
from workbench.methods.external.calls import Call, Reply
from workbench.methods.external.given_stems import PADDING_SECONDS

_MOST_STEMS = 32
_BLOCK = 1 << 18
_INPUT_NAME = "input"


def run_command(call: Call) -> Steps[Reply]:
    words, signal = command_line(call.command), call.signal
    if not call.in_pairs or signal.channels <= 2:
        return (yield from _run_once(words, call))
    groups, replies = speaker_pairs(signal.channels, signal.layout), []
    for index, group in enumerate(groups):
        running = _run_once(words, replace(call, signal=PickedChannels(signal, group)))
        replies.append(
            (yield from portion(running, index / len(groups), (index + 1) / len(groups)))
        )
    stems = {
        name: _Joined([reply.stems[name] for reply in replies])
        for name in replies[0].stems
        if all(name in reply.stems for reply in replies)
    }
    return Reply(stems, tuple(dict.fromkeys(text for each in replies for text in each.notices)))


def _run_once(words: Sequence[str], call: Call) -> Steps[Reply]:
    signal = yield from portion(resampled(call.signal, call.rate or call.signal.rate), 0, 0.01)
    gain = yield from portion(_gain_under(call.peak, signal), 0.01, 0.01)
    require_room(4 * signal.frames * signal.channels, "The command's input")
    with explained(f"Cannot run “{call.command}”"), CommandFolder() as workspace:
        source, folder = workspace.folder / f"{_INPUT_NAME}.wav", workspace.folder / "stems"
        folder.mkdir()
        yield from portion(_write(source, signal, gain), 0.01, 0.02)
        filled = [word.replace(INPUT, str(source)).replace(OUTPUT, str(folder)) for word in words]
        ending = yield from portion(
            workspace.run(call.command, [*filled, *call.arguments]), 0.02, 0.95
        )
        if not (files := _stem_files(folder)):
            raise WorkbenchError(
                f"The command “{call.command}” wrote no stems to {OUTPUT}.{ending}"
            )
        try:
            return (yield from portion(_read(files, call.signal, 1 / gain), 0.95, 1))
        except WorkbenchError as error:
            problem = f"The stems of the command “{call.command}” cannot be used. {error}"
            raise WorkbenchError(problem) from error


def _gain_under(limit: float | None, signal: Signal) -> Steps[float]:
    if limit is None:
        return 1.0
    peak = limit
    for start, stop in spans(0, signal.frames, _BLOCK):
        peak = max(peak, float(np.abs(signal.read(start, stop)).max()))
        yield stop / signal.frames
    return limit / peak


def _write(path: Path, signal: Signal, gain: float) -> Steps[None]:
    audio = AudioFormat(signal.rate, signal.channels, signal.frames, signal.layout)
    with audio_writer(path, ENCODINGS["wav"], audio, Metadata()) as write:
        for start, stop in spans(0, signal.frames, _BLOCK):
            write(gain * signal.read(start, stop))
            yield stop / signal.frames


def _stem_files(folder: Path) -> dict[str, Path]:
    """By the stems' names: the files', less the input's name and the words that all share."""
    found = (path for path in sorted(folder.rglob("[!.]*")) if path.is_file())
    paths = [path for path in found if path.suffix.lower() in LISTED_SUFFIXES]
    titles = [re.findall(r"[^\s_()\[\].\-\ud800-\udfff]+", path.stem) for path in paths]
    titles = [[word for word in title if word != _INPUT_NAME] or ["Stem"] for title in titles]
    short = [[word for word in own if not all(word in each for each in titles)] for own in titles]
    if all(own and not own[0].isdecimal() for own in short):
        titles = short
    files: dict[str, Path] = {}
    for title, path in zip(map(" ".join, titles), paths, strict=True):
        files[unused(title[0].upper() + title[1:], files)] = path
    return files


def _read(files: Mapping[str, Path], mix: Signal, gain: float) -> Steps[Reply]:
    if len(files) > _MOST_STEMS:
        raise WorkbenchError(f"There are {len(files)}, and the limit is {_MOST_STEMS}.")
    stems, notices = dict[str, Signal](), list[str]()
    for index, (name, path) in enumerate(files.items()):
        low, middle, high = ((index + part) / len(files) for part in (0, 0.5, 1))
        stem = yield from portion(open_recording(path), low, middle)
        if abs(stem.seconds - mix.seconds) > PADDING_SECONDS:
            raise WorkbenchError(
                f"{path.name} lasts {clock_text(stem.seconds)}, not {clock_text(mix.seconds)}."
            )
        if stem.channels != mix.channels and max(stem.channels, mix.channels) > 2:
            raise WorkbenchError(
                f"{path.name} has {stem.channels} channel(s), not {mix.channels}. Run it on fewer "
                "channels (--channels)."
            )
        converted = yield from portion(resampled(stem, mix.rate), middle, high)
        stems[name] = _Conformed(converted, mix, gain)
        notices += stem.notices
    return Reply(stems, tuple(notices))


class _Conformed(Signal):
    """A stem with the mix's length and channels. Mono is doubled, and stereo averaged."""

    def __init__(self, stem: Signal, mix: Signal, gain: float) -> None:
        self._stem, self._gain = stem, gain
        self.rate, self.channels, self.frames = mix.rate, mix.channels, mix.frames

    def _read(self, start: int, stop: int) -> Floats:
        samples = self._gain * self._stem.read(start, stop)
        if self._stem.channels == self.channels:
            return samples
        return samples.mean(axis=1, keepdims=True).repeat(self.channels, axis=1)


class _Joined(Signal):
    """The channels of several signals, side by side."""

    def __init__(self, parts: Sequence[Signal]) -> None:
        self._parts, self.channels = parts, sum(part.channels for part in parts)
        self.rate, self.frames = parts[0].rate, parts[0].frames

    def _read(self, start: int, stop: int) -> Floats:
        return np.hstack([part.read(start, stop) for part in self._parts])
