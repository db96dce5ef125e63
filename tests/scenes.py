"""Small synthetic audio, and versions of it."""

import numpy as np
import soundfile

from workbench.core.steps import finish
from workbench.document.edits.steps import Request, change_step
from workbench.document.fitting import apply, fit_step, update
from workbench.document.io.export_names import stem_names
from workbench.document.landing import with_fit
from workbench.document.recording import Recording
from workbench.document.session.file import open_session, save_session
from workbench.document.state import SessionState
from workbench.document.stem import render
from workbench.document.version import Version
from workbench.methods import method_named

RATE = 16000
PITCHES = (300, 1100, 2900)


def tones(seconds=3.0, rate=RATE):
    """Three stereo tones that come and go at their own pace: (3, frames, 2)."""
    t = np.arange(round(seconds * rate)) / rate
    parts = [
        np.outer(np.sin(2 * np.pi * hz * t) * np.sin(np.pi * pace * t) ** 2, pan)
        for hz, pace, pan in zip(
            PITCHES, (1, 1.7, 2.6), ([0.3, 0.2], [0.1, 0.25], [0.15, -0.15]), strict=True
        )
    ]
    return np.array(parts, np.float32)


def write(path, samples, rate=RATE, subtype="FLOAT"):
    soundfile.write(path, samples, rate, subtype=subtype)
    return path


def recording_of(samples, rate=RATE, name="take.wav"):
    return Recording.of(name, np.asarray(samples), rate)


def with_step(start, method="nmf", on=None, span=None, channels=(), hints=(), named=(), **settings):
    """A version, or a recording's first, with one more step. `on` is a source's name."""
    version, method = start if isinstance(start, Version) else Version(start), method_named(method)
    source = on and version.source_called(on).id
    request = Request(method, method.parameters(**settings), source, span, channels, hints, named)
    return finish(apply(version, request))


def updated(version):
    return finish(update(version))


def last_step(version):
    return version.steps[-1]


def result_of(version):
    return last_step(version).result


def notices_of(version):
    return last_step(version).fit.notices


def changed(version, **changes):
    """With other fields in its last step, and no new fit."""
    return change_step(version, last_step(version).id, **changes)


def refitted(version, **changes):
    """As `changed`, and then that step is fitted again, whether or not it needs it."""
    version = changed(version, **changes)
    return with_fit(version, finish(fit_step(version, last_step(version))))


def reopened(version, folder):
    finish(save_session(SessionState().adding(version), folder / "a.workbench"))
    return finish(open_session(folder / "a.workbench")).state.shown


def whole(signal):
    return signal.read(0, signal.frames)


def stems_of(version):
    """(tracks, frames, channels)"""
    return render([version.stem(track.id) for track in version.tracks], 0, version.recording.frames)


def stems_by_name(version):
    return dict(zip(stem_names(version.tracks), stems_of(version), strict=True))


def decibels(part, whole):
    """The energy of one array against that of another."""
    energy, total = (np.square(x, dtype=float).sum() for x in (part, whole))
    return 10 * np.log10(energy / total + 1e-40)


def si_sdr(reference, estimate):
    reference, estimate = (np.ravel(x).astype(float) for x in (reference, estimate))
    target = reference * (estimate @ reference) / (reference @ reference)
    return -decibels(estimate - target, target)
