"""Rebuild the example sessions: `uv run python -m tools.make_examples [NAME...]`.

The music is synthesised by this script. Each component is put in the instrument that it correlates
with best, which stands in for the grouping that a listener would make.
"""

import sys
from dataclasses import replace
from pathlib import Path

import numpy as np

from tools.speech_model.voices import synthetic_voice
from workbench.core.steps import finish
from workbench.core.synthesis import pieces
from workbench.document.edits.sources import change_source
from workbench.document.edits.steps import Request, change_step
from workbench.document.fitting import apply, update
from workbench.document.mixture import mix
from workbench.document.recording import MixturePart, Recording, new_id
from workbench.document.session.file import save_session
from workbench.document.state import SessionState
from workbench.document.version import Version
from workbench.methods import method_named
from workbench.methods.denoising.family import NOISE
from workbench.methods.hints import Mark

SESSIONS = Path(__file__).parents[1] / "sessions"


def recording_of(name, samples, rate):
    """A recording rounded to 16 bits, which halves the session's size."""
    return Recording.of(name, np.rint(samples * 32768) / 32768, rate)


def fitted(recording, method="nmf", hints=(), **settings):
    method = method_named(method)
    request = Request(method, method.parameters(**settings), hints=hints)
    return finish(apply(Version(recording), request))


def alternative(version, notes, **settings):
    """A copy whose step has other settings. Its components take after the old ones."""
    (step,) = version.steps
    version = change_step(version, step.id, parameters=replace(step.parameters, **settings))
    return replace(finish(update(version)), id=new_id(), notes=notes)


def grouped_by(version, stems, notes):
    (step,) = version.steps
    count = step.result.components
    components = step.result.render(np.eye(count), 0, version.recording.frames).reshape(count, -1)
    references = np.array([stem.ravel() / np.linalg.norm(stem) for stem in stems.values()])
    groups = (components @ references.T).argmax(axis=1)
    for track, name in zip(version.tracks, stems, strict=True):
        version = change_source(version, track.id, name=name)
    order = np.lexsort((-np.linalg.norm(components, axis=1), groups))
    owners = tuple(version.tracks[group].id for group in groups)
    numbers = tuple((np.argsort(order) + 1).tolist())
    return replace(change_step(version, step.id, owners=owners, numbers=numbers), notes=notes)


def groove():
    parts = pieces.groove()
    recording = recording_of("Groove", sum(parts.values()), 44100)
    stems = {
        "Piano": parts["Piano"],
        "Kick and snare": parts["Kick"] + parts["Snare"],
        "Hi-hat": parts["Hi-hat"],
    }
    version = fitted(recording, components=10, sources=3, window=46)
    notes = "Press L and Space to loop, then ↓ to hear each component."
    about = "Piano over drums, in three sources. Hear each part, regroup, export."
    return SessionState().adding(grouped_by(version, stems, notes)), "Groove", about


def piano():
    stems = pieces.piano_chords()
    recording = recording_of("Piano chords", sum(stems.values()), 22050)
    settings = {"components": 6, "sources": 4, "window": 46, "iterations": 300, "seed": 1}
    first = grouped_by(fitted(recording, **settings), stems, "Four notes, never played alone.")
    state = SessionState().adding(first)
    for divergence, notes in (
        ("euclidean", "Euclid spends the spare components on the loud notes."),
        ("is", "Itakura-Saito spends one on the hammers, quiet as they are."),
    ):
        state = state.adding(alternative(first, notes, divergence=divergence))
    about = "NMF finds four notes that never play alone. Compare three fits, and replay them."
    return replace(state, current=first.id), "Piano chords", about


def duet():
    stems = pieces.duet()
    parts = [MixturePart(recording_of(name, stem, 32000)) for name, stem in stems.items()]
    mixture = finish(mix("Guitar and bass", parts))
    version = replace(
        fitted(mixture, components=16), notes="Grouped automatically. Can you do better?"
    )
    about = "A mixture with references. Guide it and watch the scores move."
    return SessionState().adding(version), "Guitar and bass", about


def learning():
    """Birds alone, then a voice over them."""
    rng, rate = np.random.default_rng(5), 16000
    voice = np.r_[np.zeros(4 * rate), synthetic_voice(rng, 12, pitch=170)]
    t = np.arange(len(voice)) / rate
    noise = 0.04 * rng.standard_normal(len(t))
    for hz, sweep, trill, pace in (
        (3300, 700, 6.1, 0.83),
        (1900, 260, 11, 0.57),
        (5200, 90, 31, 1.3),
    ):
        phase = 2 * np.pi * np.cumsum(hz + sweep * np.sin(2 * np.pi * trill * t)) / rate
        noise += np.sin(phase) * np.maximum(np.sin(2 * np.pi * pace * t + hz), 0) ** 2
    recording = recording_of("Synthetic voice in birds", 0.07 * (voice + noise)[:, None], rate)
    marks = (Mark(NOISE, 0.1, 3.9),)
    state = SessionState()
    for method, settings, notes in (
        ("denoise", {}, "A neural network, trained beforehand, to compare with."),
        (
            "online-plca",
            {"threshold": 4},
            "A synthetic voice. Press Space and watch the atoms grow into harmonics.",
        ),
    ):
        state = state.adding(replace(fitted(recording, method, marks, **settings), notes=notes))
    about = "Online PLCA removes birds from a synthetic voice, as atoms grow into its harmonics."
    return state, "Watch it learn", about


EXAMPLES = {
    "1-groove": groove,
    "2-piano-chords": piano,
    "3-guitar-and-bass": duet,
    "4-watch-it-learn": learning,
}

if __name__ == "__main__":
    for name in sys.argv[1:] or EXAMPLES:
        state, title, about = EXAMPLES[name]()
        extras = {"example": {"title": title, "about": about}}
        finish(save_session(state, SESSIONS / f"{name}.workbench", extras=extras))
