"""The last two experiments of dictionary-recovery: atoms learned from audio, against the DCT."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.errors import WorkbenchError
from workbench.core.sparse.frames import SIZE, approximated, dct_atoms, inpainted, training_frames
from workbench.core.sparse.learning import learning_steps, random_atoms
from workbench.core.synthesis.instruments import piano
from workbench.core.synthesis.studies import RATE, placed
from workbench.display.figure_layout import above, beside
from workbench.display.figures import (
    AudioClip,
    Axis,
    Bars,
    Figure,
    Heatmap,
    LanePlot,
    Line,
    XSpan,
    bar_chart,
    masked_line,
    vertical_line,
)
from workbench.lessons.computing import last_value, resumable
from workbench.lessons.controls import choice, slider
from workbench.lessons.experiment import (
    LessonOutput,
    OneSound,
    Outputs,
    SessionTemplate,
    outputs_of,
)
from workbench.lessons.mixtures import peak_normalised, snr
from workbench.lessons.own_sounds import MOST_SECONDS, OwnSound

_ATOMS, _ITERATIONS, _TRAINING_SPARSITY = 256, 20, 8
_SPARSITIES = (1, 2, 4, 8, 16, 32)
_TEST_SECONDS = 2.0
_DAMAGE = {"gaps": "1 ms lost in every 25", "scattered": "Half the samples lost"}
_COLOURS = {"DCT": 1, "learned": 0}
_DCT = dct_atoms(_ATOMS)


@dataclass(frozen=True, eq=False)
class _Learned:
    iteration: int
    atoms: Floats  # (samples, atoms), sorted by their strongest frequency
    test: Floats  # audio that was held out from the learning

    @cached_property
    def dictionaries(self) -> dict[str, Floats]:
        return {"DCT": _DCT, "learned": self.atoms}


def _training_and_test(sound: Floats) -> tuple[Floats, Floats]:
    """Hold out the loudest stretch for testing."""
    samples = sound * (0.7 / np.abs(sound).max())
    size = min(round(_TEST_SECONDS * RATE), len(samples) // 3) // SIZE * SIZE
    energies = [
        np.square(samples[at : at + size]).sum() for at in range(0, len(samples) - size + 1, size)
    ]
    at = size * int(np.argmax(energies))
    rest = np.r_[samples[:at], samples[at + size :]]
    if rest.std() < 1e-3 * samples.std():
        raise WorkbenchError(
            "The loudest moment is kept for the test, and the rest of this sound is silent. "
            "Use a longer one."
        )
    return rest, samples[at : at + size]


def _piano() -> Floats:
    """The default audio. Every note is synthesised anew, so the test repeats no training audio."""
    rng = np.random.default_rng(4)
    notes = np.concatenate([rng.permutation([48, 55, 60, 64]) for _ in range(5)]).tolist()
    strokes = [piano(note, 0.48, rng.uniform(0.7, 1), RATE, rng) for note in notes]
    return placed([(0.4 * n, x) for n, x in enumerate(strokes)], 8)


@resumable
def _learned(own: OwnSound | None) -> Iterator[_Learned | None]:
    training, test = _training_and_test(own.samples if own else _piano())
    start, frames = random_atoms(SIZE, _ATOMS, 0), training_frames(training, 8000)
    steps = learning_steps(
        frames, start, penalty=0, iterations=0, sparsity=_TRAINING_SPARSITY, finish=_ITERATIONS
    )
    for iteration, state in enumerate(steps):
        peaks = np.abs(np.fft.rfft(state.atoms, 4 * SIZE, axis=0)).argmax(axis=0)
        yield _Learned(iteration, state.atoms[:, np.argsort(peaks, kind="stable")], test)


@dataclass(frozen=True)
class _RecordingExperiment(OneSound):
    seconds = MOST_SECONDS

    @property
    def _name(self) -> str:
        return self.recording.name if self.recording else "a synthetic piano"


@dataclass(frozen=True)
class AudioAtoms(_RecordingExperiment):
    sparsity: int = slider(4, "Atoms in a frame", "Each frame has 128 samples.", _SPARSITIES)
    first: int = slider(1, "First atom shown", "They are sorted from low to high.", range(1, 33))

    def outputs(self) -> Outputs:
        return outputs_of(_learned(self.recording), self._output)

    def _output(self, learned: _Learned) -> LessonOutput:
        atoms, test = learned.atoms, learned.test
        finished = learned.iteration == _ITERATIONS
        counts = _SPARSITIES if finished else (self.sparsity,)
        coded = {
            name: {n: approximated(test, d, n) for n in counts}
            for name, d in learned.dictionaries.items()
        }
        quality = {name: {n: snr(test, x) for n, x in each.items()} for name, each in coded.items()}
        picks = range(self.first - 1, _ATOMS, 32)
        clips = [_atom_clip(f"atom {k + 1}", atoms[:, k]) for k in picks]
        names, shapes = [str(k + 1) for k in picks], peak_normalised(atoms.T[picks])
        lanes = LanePlot(shapes, [0] * len(picks), names, clips, waveforms=True)
        spectra = np.abs(np.fft.rfft(atoms * np.hanning(SIZE)[:, None], 2 * SIZE, axis=0))
        levels = 20 * np.log10(spectra / spectra.max(axis=0) + 1e-6)
        some = Figure(
            "Some learned atoms", Axis("time (ms)", (0, 1000 * SIZE / RATE)), Axis(), lanes
        )
        axes = Axis("atom", (0.5, _ATOMS + 0.5)), Axis("frequency (Hz)", (0, RATE / 2))
        every = Figure("All their spectra", *axes, Heatmap(levels, (-50, 0), "dB", smooth=True))
        lines = [Line(counts, [*quality[n].values()], c, n, "marked") for n, c in _COLOURS.items()]
        axes = Axis("atoms in a frame", (0.9, 36), log=True), Axis("SNR (dB)")
        tested = Figure(
            "On audio that it has not heard", *axes, vertical_line(self.sparsity), *lines
        )
        layout = beside(some, above(every, tested), shares=(2, 3))
        now = {name: each[self.sparsity] for name, each in quality.items()}
        progress = f"Iteration {learned.iteration} of {_ITERATIONS}…"
        finding = (
            f"At {self.sparsity} to a frame, the atoms learned from {self._name} give "
            f"{now['learned']:.1f} dB and the DCT {now['DCT']:.1f} dB. "
        ) + ("Click an atom to hear it." if finished else progress)
        sounds = [AudioClip.of("original", RATE, test)]
        for name, colour in _COLOURS.items():
            x = coded[name][self.sparsity]
            sounds.append(AudioClip.of(name, RATE, x, colour))
            sounds.append(AudioClip.of(f"{name}: residual", RATE, test - x, colour))
        template = SessionTemplate(f"Excerpt of {self._name}", RATE, {"excerpt": test}, ())
        return LessonOutput(layout, finding, {"snr_db": quality}, sounds, template)


def _atom_clip(name: str, atom: Floats) -> AudioClip:
    """An atom of 8 ms would be only a click, so play a second of noise filtered by it."""

    def make() -> Floats:
        noise = np.random.default_rng(0).standard_normal(RATE)
        filtered = np.convolve(noise, atom * np.hanning(SIZE), "same")
        return 0.1 * filtered / filtered.std()

    return AudioClip(name, RATE, RATE, make, 0)


@dataclass(frozen=True)
class AudioInpainting(_RecordingExperiment):
    damage: str = choice("gaps", "Damage", "Which samples are lost.", _DAMAGE)
    sparsity: int = slider(16, "Atoms in a frame", "Each frame has 128 samples.", _SPARSITIES)

    def outputs(self) -> Outputs:
        learned = yield from last_value(_learned(self.recording))
        test, indices = learned.test, np.arange(len(learned.test))
        scattered = np.random.default_rng(0).random(len(test)) < 0.5
        known = scattered if self.damage == "scattered" else (indices + 200) % 400 >= 16
        filled = {}
        for name, atoms in learned.dictionaries.items():
            filled[name] = inpainted(test, known, atoms, self.sparsity)
            yield None
        quality = {name: snr(test[~known], x[~known]) for name, x in filled.items()}
        middle = min(int(np.abs(test).argmax()) // 400 * 400 + 208, len(test) // 400 * 400 - 192)
        near, ms = slice(middle - 48, middle + 48), 1000 * indices / RATE
        lost = (near.start + np.flatnonzero(~known[near])).tolist()
        half = 500 / RATE  # of a sample, in ms
        shading = [XSpan(ms[n] - half, ms[n] + half, name="lost" * (n == lost[0])) for n in lost]
        lines = [Line(ms[near], test[near], "text", "original")]
        sounds = [
            AudioClip.of("original", RATE, test),
            AudioClip.of("damaged", RATE, test * known, 3),
        ]
        for name, colour in _COLOURS.items():
            lines.append(masked_line(~known[near], ms[near], filled[name][near], colour, name))
            sounds.append(AudioClip.of(name, RATE, filled[name], colour))
        axes = Axis("time (ms)"), Axis("amplitude")
        figure = Figure("Around the loudest moment", *axes, *shading, *lines)
        bars = Bars(list(quality.values()), list(_COLOURS.values()), list(quality))
        layout = above(figure, bar_chart("SNR on the lost samples (dB)", bars), shares=(3, 1))
        finding = (
            f"The lost samples of {self._name} come back at {quality['learned']:.1f} dB with "
            f"learned atoms and {quality['DCT']:.1f} dB with the DCT."
        )
        template = SessionTemplate(
            f"Damaged excerpt of {self._name}", RATE, {"damaged": test * known}, ()
        )
        yield LessonOutput(layout, finding, {"snr_db": quality}, sounds, template)
