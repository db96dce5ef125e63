"""Learning a voice's atoms as it speaks, beside a known noise (Duan, Mysore, Smaragdis 2012)."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.denoising.bands import Bands
from workbench.core.denoising.frames import frames_of
from workbench.core.denoising.online_is import OnlineIsNmf, learn_power_atoms
from workbench.core.denoising.online_plca import OnlinePlca
from workbench.core.denoising.plca import SupervisedSeparator, learn_atoms
from workbench.core.denoising.separator import NoiseModel, Separator
from workbench.core.signal import ArraySignal
from workbench.core.synthesis.studies import RATE
from workbench.core.threads import spans
from workbench.lessons.clips import clip
from workbench.lessons.experiment import (
    Board,
    Boards,
    Experiment,
    Handout,
    quietly,
    remembered,
    shown,
    slider,
)
from workbench.lessons.figures import Axis, Band, Bars, Figure, Lanes, Sound, above, beside
from workbench.lessons.mixtures import Mixture, si_sdr, to_peak
from workbench.lessons.sweeps import Curves, Measuring, swept
from workbench.methods.hints import Mark
from workbench.methods.parameters import parameter

_BANDS = Bands(RATE, fine=True)
_SAMPLE_SECONDS = 4  # of the noise alone
_STEP = 5  # frames between pictures of the atoms
_SNRS = (-10, -5, 0, 5, 10)
_LEARNERS: dict[str, dict[str, Any]] = {
    "one frame alone": {"alpha": 0.0, "warm_start": False},
    "with the buffer": {"warm_start": False},
    "with the warm start": {"alpha": 0.0},
    "with both": {},
}
_SWEEPS = {
    "snr": ("SNR (dB)", _SNRS),
    "alpha": ("buffer weight α", (0, 1, 3, 10, 20, 40)),
    "atoms": ("noise atoms", (2, 5, 10, 20, 35, 50)),
}


def _noise_choice() -> Any:
    kinds = {"birds": "Birds", "knocks": "Knocks"}
    return parameter("birds", "Noise", "Both are synthetic, as is the speech.", choices=kinds)


def _scene(noise: str, snr: float, voice: str = "voice") -> tuple[Mixture, Floats]:
    """The mixture, and an earlier sample of its noise."""
    speech = clip(voice)
    sample, rest = np.split(clip(noise), [_SAMPLE_SECONDS * RATE])
    gain = speech.std() / rest.std() * 10 ** (-snr / 20)
    parts = {"synthetic speech": speech, noise: gain * rest}
    return Mixture(parts, 64, (100, RATE / 2)), gain * sample


def _magnitudes(samples: Floats) -> Floats:
    return _BANDS.magnitudes(ArraySignal(samples, RATE), 0, _BANDS.stft.frame_count(len(samples)))


@dataclass(frozen=True, eq=False)
class _Separated:
    mask: Floats
    speech: Floats
    gain: float  # in SI-SDR
    atoms: list[Floats]  # as time goes by


def _separated(mixture: Mixture, separator: Separator) -> Generator[None, None, _Separated]:
    signal, masks, atoms = ArraySignal(mixture.samples, RATE), [], []
    for span in spans(0, mixture.v.shape[1], _STEP):
        masks.append(separator.separate(frames_of(signal, _BANDS, *span)).masks)
        atoms.append(separator.target_atoms.copy())
        yield None
    mask, truth = _BANDS.per_bin(np.vstack(masks)).T, mixture.parts["synthetic speech"]
    speech = mixture.masked(mask)
    return _Separated(mask, speech, si_sdr(truth, speech) - si_sdr(truth, mixture.samples), atoms)


@remembered
def _learners(
    noise: str, snr: int
) -> Iterator[tuple[Mixture, Floats, dict[str, _Separated]] | None]:
    mixture, sample = _scene(noise, snr)
    yield mixture, sample, {}
    frames, done = _magnitudes(sample), {}
    known = NoiseModel(frames, (yield from quietly(learn_atoms(frames, 20))))
    for name, settings in _LEARNERS.items():
        done[name] = yield from _separated(mixture, OnlinePlca(_BANDS, known, **settings))
        yield mixture, sample, dict(done)


@dataclass(frozen=True)
class Learning(Experiment):
    noise: str = _noise_choice()
    snr: int = slider(0, "SNR", "The speech's level over the noise's.", _SNRS, "dB")
    time: float = slider(
        4.0, "Time", "Watch the atoms change.", (round(0.08 * n, 2) for n in range(63)), "s"
    )
    plays = "time"

    def boards(self) -> Boards:
        return shown(_learners(self.noise, self.snr), lambda state: self._board(*state))

    def _board(self, mixture: Mixture, sample: Floats, done: dict[str, _Separated]) -> Board:
        step, atoms = round(self.time / _BANDS.frame_seconds / _STEP), []
        for colour, name in enumerate(_LEARNERS):
            spectra = (
                mixture.rows(_BANDS.per_bin(done[name].atoms[step]).T).T if name in done else None
            )
            lanes = (
                [] if spectra is None else [Lanes(to_peak(spectra), [2 + colour] * len(spectra))]
            )
            atoms.append(Figure(name.capitalize(), mixture.frequency, Axis(), *lanes))
        gains = {name: each.gain for name, each in done.items()}
        latest = list(done.values())[-1].mask if done else np.zeros_like(mixture.v)
        bars = Bars([gains.get(name, np.nan) for name in _LEARNERS], range(2, 6), list(_LEARNERS))
        top = beside(
            mixture.spectrogram(
                "What the last learner takes for speech (blue) and noise",
                np.array([latest, 1 - latest]),
                (0, 1),
                over=[Band(self.time, self.time, "text")],
            ),
            Figure("", Axis("gain in SI-SDR (dB)"), Axis(), bars),
            shares=(3, 2),
        )
        words = "Measuring…"
        if len(done) == len(_LEARNERS):
            words = (
                "One frame alone gains {0:.1f} dB, and with buffer and warm start {3:.1f} dB. The "
                "warm start without any buffer gains {2:.1f} dB."
            ).format(*gains.values())
        sounds = [
            mixture.sound,
            *(
                Sound.of(name, RATE, each.speech, 2 + k)
                for k, (name, each) in enumerate(done.items())
            ),
        ]
        speech, noise = mixture.parts.values()
        parts = {"synthetic speech": np.r_[0 * sample, speech], self.noise: np.r_[sample, noise]}
        run, marked = ("online-plca", {"model": "published"}), Mark(1, 0, _SAMPLE_SECONDS)
        handout = Handout(f"Synthetic speech in {self.noise}", RATE, parts, [run], (marked,))
        return Board(above(top, beside(*atoms)), words, {"gain_db": gains}, sounds, handout)


@remembered
def _compared(against: str, noise: str) -> Iterator[Curves | None]:
    def measure(value: int, trial: int) -> Measuring:
        settings = {"snr": 0, "alpha": 10, "atoms": 20, against: value}
        mixture, sample = _scene(noise, settings["snr"], ("voice", "low-voice")[trial])
        frames, gains = _magnitudes(sample), []
        known = NoiseModel(frames, (yield from quietly(learn_atoms(frames, settings["atoms"]))))
        power = NoiseModel(
            frames, (yield from quietly(learn_power_atoms(frames, settings["atoms"])))
        )
        whole = yield from quietly(learn_atoms(_magnitudes(mixture.samples), 20, 0, known.atoms))
        for separator in (
            OnlinePlca(_BANDS, known, alpha=float(settings["alpha"])),
            SupervisedSeparator(_BANDS, known, whole),
            OnlineIsNmf(_BANDS, power),
        ):
            gains.append((yield from _separated(mixture, separator)).gain)
        return gains

    return swept(_SWEEPS[against][1], ["online PLCA", "offline PLCA", "online IS-NMF"], measure, 2)


@dataclass(frozen=True)
class Compared(Experiment):
    noise: str = _noise_choice()
    against: str = parameter(
        "snr",
        "Against",
        "What varies. The others stay at 0 dB, α = 10 and 20 noise atoms.",
        choices={"snr": "SNR", "alpha": "Buffer weight α", "atoms": "Size of the noise dictionary"},
    )

    def boards(self) -> Boards:
        def board(curves: Curves) -> Board:
            means = ", ".join(
                f"{name} {np.mean(gains):.1f} dB" for name, gains in curves.values.items()
            )
            places = curves.places
            axes = (
                Axis(_SWEEPS[self.against][0], (places[0] - 1, places[-1] + 1)),
                Axis("gain in SI-SDR (dB)"),
            )
            figure = Figure("Two synthetic voices", *axes, *curves.lines())
            return Board(figure, curves.finding(lambda: f"Mean gain: {means}."), curves.results)

        return shown(_compared(self.against, self.noise), board)


EXPERIMENTS = {"learning": Learning, "compared": Compared}
