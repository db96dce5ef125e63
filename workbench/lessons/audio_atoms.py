"""Atoms learned from a recording, beside the DCT: to see, to hear and to inpaint with."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import soxr

from workbench.core.arrays import Floats
from workbench.core.errors import WorkbenchError
from workbench.core.signal import ArraySignal, Signal
from workbench.core.sparse.frames import SIZE, approximated, dct_atoms, inpainted, training_frames
from workbench.core.sparse.learning import learning_steps, random_atoms
from workbench.core.steps import finish
from workbench.core.synthesis.instruments import piano
from workbench.core.synthesis.studies import RATE, placed
from workbench.lessons.experiment import (
    Board,
    Boards,
    Experiment,
    Handout,
    final,
    remembered,
    shown,
    slider,
)
from workbench.lessons.figures import (
    Axis,
    Band,
    Bars,
    Figure,
    Image,
    Lanes,
    Line,
    Sound,
    above,
    beside,
    only_where,
)
from workbench.lessons.mixtures import snr, to_peak
from workbench.methods.parameters import parameter

_ATOMS, _ITERATIONS, _TRAINING_SPARSITY = 256, 20, 8
_SPARSITIES = (1, 2, 4, 8, 16, 32)
_PIECES, _MOST_SECONDS, _TEST_SECONDS = 30, 30.0, 2.0
_DAMAGE = {"gaps": "1 ms lost in every 25", "scattered": "Half the samples lost"}
_DCT = dct_atoms(_ATOMS)


@dataclass(frozen=True, eq=False)
class _Learned:
    iteration: int
    atoms: Floats  # from low to high
    test: Floats  # audio that was not learned from

    @cached_property
    def dictionaries(self) -> dict[str, Floats]:
        return {"DCT": _DCT, "learned": self.atoms}


def _material(signal: Signal) -> Iterator[tuple[Floats, Floats] | None]:
    """Up to half a minute from all over the recording, and another, loud stretch to test on."""
    count, pieces = _PIECES if signal.seconds > _MOST_SECONDS else 1, []
    length = min(round(_MOST_SECONDS * signal.rate) // count, signal.frames)
    for start in np.linspace(0, signal.frames - length, count).astype(int).tolist():
        piece = signal.read(start, start + length)
        loudest = piece[:, np.abs(piece).sum(axis=0).argmax()]  # a downmix could cancel
        pieces.append(soxr.resample(np.ascontiguousarray(loudest), signal.rate, RATE))
        yield None
    samples = np.concatenate(pieces)
    size = min(round(_TEST_SECONDS * RATE), len(samples) // 3) // SIZE * SIZE
    if size < 16 * SIZE:
        raise WorkbenchError("The recording is too short to learn from. Use half a second or more.")
    if not samples.any():
        raise WorkbenchError(
            "The recording is silent, so there is nothing to learn from. Choose another or, in "
            "the window, press Reset to go back to the piano."
        )
    samples *= 0.7 / np.abs(samples).max()
    energies = [
        np.square(samples[at : at + size]).sum() for at in range(0, len(samples) - size + 1, size)
    ]
    at = size * int(np.argmax(energies))
    rest = np.r_[samples[:at], samples[at + size :]]
    yield rest if rest.any() else samples, samples[at : at + size]


def check_recording(recording: Signal) -> None:
    """Raises what learning from it would."""
    training, _ = finish(final(_material(recording)))
    training_frames(training, 1)


def _piano() -> Signal:
    """Each note is struck anew, so the stretch that is tested on is no copy of one learned from."""
    rng = np.random.default_rng(4)
    notes = np.concatenate([rng.permutation([48, 55, 60, 64]) for _ in range(5)]).tolist()
    strokes = [piano(note, 0.48, rng.uniform(0.7, 1), RATE, rng) for note in notes]
    return ArraySignal(placed([(0.4 * n, x) for n, x in enumerate(strokes)], 8), RATE)


@remembered
def _learned(recording: Signal | None) -> Iterator[_Learned | None]:
    training, test = yield from final(_material(recording or _piano()))
    start, frames = random_atoms(SIZE, _ATOMS, 0), training_frames(training, 8000)
    steps = learning_steps(
        frames, start, penalty=0, iterations=0, sparsity=_TRAINING_SPARSITY, finish=_ITERATIONS
    )
    for iteration, state in enumerate(steps):
        peaks = np.abs(np.fft.rfft(state.atoms, 4 * SIZE, axis=0)).argmax(axis=0)
        yield _Learned(iteration, state.atoms[:, np.argsort(peaks, kind="stable")], test)


@dataclass(frozen=True)
class _OnAudio(Experiment):
    recording: Signal | None = None  # None is a synthetic piano

    @property
    def _name(self) -> str:
        return getattr(self.recording, "name", "a synthetic piano")


@dataclass(frozen=True)
class AudioAtoms(_OnAudio):
    sparsity: int = slider(4, "Atoms in a frame", "Each frame has 128 samples.", _SPARSITIES)
    first: int = slider(1, "First atom shown", "They are sorted from low to high.", range(1, 33))

    def boards(self) -> Boards:
        return shown(_learned(self.recording), self._board)

    def _board(self, learned: _Learned) -> Board:
        atoms, test = learned.atoms, learned.test
        finished = learned.iteration == _ITERATIONS
        counts = _SPARSITIES if finished else (self.sparsity,)
        coded = {
            name: {n: approximated(test, d, n) for n in counts}
            for name, d in learned.dictionaries.items()
        }
        quality = {name: {n: snr(test, x) for n, x in each.items()} for name, each in coded.items()}
        picks = range(self.first - 1, _ATOMS, 32)
        heard = [_audible(f"atom {k + 1}", atoms[:, k]) for k in picks]
        waves = Lanes(
            to_peak(atoms.T[picks]),
            [0] * len(picks),
            [str(k + 1) for k in picks],
            heard,
            waves=True,
        )
        spectra = np.abs(np.fft.rfft(atoms * np.hanning(SIZE)[:, None], 2 * SIZE, axis=0))
        levels = 20 * np.log10(spectra / spectra.max(axis=0) + 1e-6)
        layout = beside(
            Figure("Some learned atoms", Axis("time (ms)", (0, 1000 * SIZE / RATE)), Axis(), waves),
            above(
                Figure(
                    "All their spectra",
                    Axis("atom", (0.5, _ATOMS + 0.5)),
                    Axis("frequency (Hz)", (0, RATE / 2)),
                    Image(levels, (-50, 0), "dB", smooth=True),
                ),
                Figure(
                    "On audio that it has not heard",
                    Axis("atoms in a frame", (0.9, 36), log=True),
                    Axis("SNR (dB)"),
                    Band(self.sparsity, self.sparsity),
                    *(
                        Line(counts, list(quality[name].values()), c, name, "dotted")
                        for name, c in (("DCT", 1), ("learned", 0))
                    ),
                ),
            ),
            shares=(2, 3),
        )
        now = {name: each[self.sparsity] for name, each in quality.items()}
        words = (
            f"At {self.sparsity} to a frame, the atoms learned from {self._name} give "
            f"{now['learned']:.1f} dB and the DCT {now['DCT']:.1f} dB. "
        ) + (
            "Click an atom to hear it."
            if finished
            else f"Iteration {learned.iteration} of {_ITERATIONS}…"
        )
        sounds = [Sound.of("original", RATE, test)]
        for name, colour in (("DCT", 1), ("learned", 0)):
            x = coded[name][self.sparsity]
            sounds += [
                Sound.of(name, RATE, x, colour),
                Sound.of(f"{name}: residual", RATE, test - x, colour),
            ]
        handout = Handout(f"Excerpt of {self._name}", RATE, {"excerpt": test}, ())
        return Board(layout, words, {"snr_db": quality}, sounds, handout)


def _audible(name: str, atom: Floats) -> Sound:
    """Eight milliseconds are only a click, so it sounds at many random times, as grains."""

    def make() -> Floats:
        grains = np.convolve(
            np.random.default_rng(0).standard_normal(RATE), atom * np.hanning(SIZE), "same"
        )
        return 0.1 * grains / grains.std()

    return Sound(name, RATE, RATE, make, 0)


@dataclass(frozen=True)
class AudioInpainting(_OnAudio):
    damage: str = parameter("gaps", "Damage", "Which samples are lost.", choices=_DAMAGE)
    sparsity: int = slider(16, "Atoms in a frame", "Each frame has 128 samples.", _SPARSITIES)

    def boards(self) -> Boards:
        learned = yield from final(_learned(self.recording))
        test, places = learned.test, np.arange(len(learned.test))
        scattered = np.random.default_rng(0).random(len(test)) < 0.5
        known = scattered if self.damage == "scattered" else (places + 200) % 400 >= 16
        filled = {}
        for name, atoms in learned.dictionaries.items():
            filled[name] = inpainted(test, known, atoms, self.sparsity)
            yield None
        quality = {name: snr(test[~known], x[~known]) for name, x in filled.items()}
        middle = min(int(np.abs(test).argmax()) // 400 * 400 + 208, len(test) // 400 * 400 - 192)
        near, ms = slice(middle - 48, middle + 48), 1000 * places / RATE
        lost = near.start + np.flatnonzero(~known[near])
        figure = Figure(
            "Around the loudest moment",
            Axis("time (ms)"),
            Axis("amplitude"),
            *(
                Band(ms[n] - 500 / RATE, ms[n] + 500 / RATE, "dim", "" if n > lost[0] else "lost")
                for n in lost
            ),
            Line(ms[near], test[near], "text", "original"),
            only_where(~known[near], ms[near], filled["DCT"][near], 1, "DCT"),
            only_where(~known[near], ms[near], filled["learned"][near], 0, "learned"),
        )
        bars = Figure(
            "",
            Axis("SNR on the lost samples (dB)"),
            Axis(),
            Bars(list(quality.values()), (1, 0), list(quality)),
        )
        words = (
            f"The lost samples of {self._name} come back at {quality['learned']:.1f} dB with "
            f"learned atoms and {quality['DCT']:.1f} dB with the DCT."
        )
        sounds = [Sound.of("original", RATE, test), Sound.of("damaged", RATE, test * known, 3)]
        sounds += [
            Sound.of(name, RATE, filled[name], colour)
            for name, colour in (("DCT", 1), ("learned", 0))
        ]
        handout = Handout(f"Damaged excerpt of {self._name}", RATE, {"damaged": test * known}, ())
        yield Board(above(figure, bars, shares=(3, 1)), words, {"snr_db": quality}, sounds, handout)
