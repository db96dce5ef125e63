"""The flags that give a lesson the user's sounds."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from workbench.cli.export import current_version
from workbench.cli.options import add_span_option
from workbench.cli.output import report_notices, with_progress
from workbench.core.errors import WorkbenchError
from workbench.document.session.format import SUFFIX

if TYPE_CHECKING:
    from workbench.lessons.experiment import Experiment
    from workbench.lessons.own_sounds import OwnSound


def add_sound_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("your own sounds")
    first = group.add_mutually_exclusive_group()
    first.add_argument(
        "--recording", type=Path, metavar="FILE", help="audio or a session, as the (first) sound"
    )
    first.add_argument(
        "--microphone", type=float, metavar="SECONDS", help="record that sound now, 0.5 to 30 s"
    )
    group.add_argument("--on", metavar="SOURCE", help="use this source of that session")
    add_span_option(group, "use only these seconds of that recording")
    group.add_argument(
        "--second", type=Path, metavar="FILE", help="the second source, or the noise, of a mix"
    )


def with_own_sounds(
    experiments: dict[str, "Experiment"], options: argparse.Namespace
) -> dict[str, "Experiment"]:
    from workbench.audio.capture import Microphone
    from workbench.core.checks import require_number
    from workbench.lessons.own_sounds import LEAST_SECONDS, MOST_SECONDS, recorded

    takes, sounds = {name for each in experiments.values() for name in each.takes}, {}
    records = options.microphone is not None
    if (options.recording or records or options.second) and not takes:
        raise WorkbenchError(f"{options.name} works on no audio, so it takes no recording.")
    if options.second and "second" not in takes:
        raise WorkbenchError(f"{options.name} takes one sound only. Give it as --recording.")
    if (options.on or options.span) and not options.recording:
        raise WorkbenchError("--on and --span choose a part of --recording, so give that too.")
    if options.second:
        sounds["second"] = _sound(options.second)
    if options.recording:
        sounds["recording"] = _sound(options.recording, options.on, options.span)
    if records:
        require_number("--microphone", options.microphone, LEAST_SECONDS, MOST_SECONDS)
        take = recorded(Microphone(None), options.microphone)
        sounds["recording"] = with_progress("Recording", take)
    return {key: each.with_inputs(sounds) for key, each in experiments.items()}


def _sound(path: Path, source: str = "", span: tuple[float, float] | None = None) -> "OwnSound":
    from workbench.core.signal import Signal
    from workbench.document.edits.steps import span_in_frames
    from workbench.document.fitting import update
    from workbench.document.io.opening import open_recording
    from workbench.lessons.own_sounds import own_sound

    if path.suffix.lower() == SUFFIX:
        version = current_version(path)[1]
        recording = version.recording
    elif source:
        raise WorkbenchError("--on names a source of a session, and a file has none yet.")
    else:
        recording = with_progress("Reading", open_recording(path))
        report_notices(recording.notices)
    signal: Signal = recording
    if source:
        version = with_progress("Bringing the steps up to date", update(version))
        signal = version.stem(version.source_called(source).id)
    frames = span_in_frames(recording, *span) if span else None
    return with_progress("Reading", own_sound(signal, source or recording.name, frames))
