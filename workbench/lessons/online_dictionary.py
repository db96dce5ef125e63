"""Learning speech atoms frame by frame, in a known noise (Duan, Mysore, Smaragdis 2012)."""

from collections.abc import Generator, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.denoising.bands import Bands
from workbench.core.denoising.online_is import OnlineIsNmf, learn_power_atoms
from workbench.core.denoising.online_plca import OnlinePlca
from workbench.core.denoising.plca import SupervisedSeparator, learn_atoms
from workbench.core.denoising.separator import NoiseModel, Separator
from workbench.core.signal import ArraySignal
from workbench.core.synthesis.studies import RATE
from workbench.core.threads import spans
from workbench.display.figure_layout import Layout, above, beside
from workbench.display.figures import (
    AudioClip,
    Axis,
    Bars,
    Figure,
    LanePlot,
    bar_chart,
    vertical_line,
)
from workbench.lessons.computing import resumable, without_output
from workbench.lessons.controls import choice, slider
from workbench.lessons.denoising_table import score_table
from workbench.lessons.experiment import (
    LessonOutput,
    Outputs,
    SessionTemplate,
    outputs_of,
)
from workbench.lessons.mixtures import Mixture, peak_normalised, si_sdr
from workbench.lessons.speech_in_noise import SAMPLE_SECONDS, ClipOrOwnSound, SpeechInNoise, scene
from workbench.lessons.sweeps import Measurement, Sweep, SweepCurves, SweepExperiment, sweep
from workbench.methods.hints import Mark

_BANDS = Bands(RATE, fine=True)
_STEP = 5  # frames between pictures of the atoms
_SNRS = (-10, -5, 0, 5, 10)
_LEARNERS: dict[str, dict[str, Any]] = {
    "one frame alone": {"alpha": 0.0, "warm_start": False},
    "with the buffer": {"warm_start": False},
    "with the warm start": {"alpha": 0.0},
    "with both": {},
}
_SEPARATORS = "online PLCA", "offline PLCA", "online IS-NMF"
_SWEEPS = {
    "snr": ("SNR (dB)", _SNRS),
    "alpha": ("buffer weight α", (0, 1, 3, 10, 20, 40)),
    "atoms": ("noise atoms", (2, 5, 10, 20, 35, 50)),
}


def _magnitudes(samples: Floats) -> Floats:
    return _BANDS.magnitudes(ArraySignal(samples, RATE), 0, _BANDS.stft.frame_count(len(samples)))


@dataclass(frozen=True, eq=False)
class _Denoised:
    mask: Floats
    speech: Floats
    gain: float  # the improvement in SI-SDR over the mixture, in dB
    atoms: list[Floats]  # the speech atoms after every _STEP frames


def _denoised(mixture: Mixture, separator: Separator) -> Generator[None, None, _Denoised]:
    signal, masks, atoms = ArraySignal(mixture.samples, RATE), [], []
    for span in spans(0, mixture.v.shape[1], _STEP):
        masks.append(separator.separate(_BANDS.magnitudes(signal, *span)).masks)
        atoms.append(separator.target_atoms.copy())
        yield None
    mask, truth = _BANDS.per_bin(np.vstack(masks)).T, mixture.parts[mixture.names[0]]
    speech = mixture.masked(mask)
    return _Denoised(mask, speech, si_sdr(truth, speech) - si_sdr(truth, mixture.samples), atoms)


@resumable
def _learners(
    noise: ClipOrOwnSound, snr: int, voice: ClipOrOwnSound
) -> Iterator[tuple[Mixture, Floats, dict[str, _Denoised]] | None]:
    """Yields the mixture, its noise sample, and the results of the learners that have finished."""
    mixture, sample = scene(noise, snr, voice)
    yield mixture, sample, {}
    frames, done = _magnitudes(sample), {}
    known = NoiseModel(frames, (yield from without_output(learn_atoms(frames, 20))))
    for name, settings in _LEARNERS.items():
        done[name] = yield from _denoised(mixture, OnlinePlca(_BANDS, known, **settings))
        yield mixture, sample, dict(done)


@dataclass(frozen=True)
class OnlineLearning(SpeechInNoise):
    snr: int = slider(0, "SNR", "The speech's level over the noise's.", _SNRS, "dB")
    time: float = slider(
        4.0,
        "Time",
        "It follows the sound that plays.",
        (round(0.08 * n, 2) for n in range(63)),
        "s",
    )
    animated_control, follows_playhead = "time", True

    def outputs(self) -> Outputs:
        states = _learners(self.second or self.noise, self.snr, self.recording or "voice")
        return outputs_of(states, lambda state: self._output(*state))

    def _output(self, mixture: Mixture, sample: Floats, done: dict[str, _Denoised]) -> LessonOutput:
        step, atoms = round(self.time / _BANDS.frame_seconds / _STEP), []
        for colour, name in enumerate(_LEARNERS):
            lanes = []
            if name in done:
                spectra = mixture.on_frequency_axis(_BANDS.per_bin(done[name].atoms[step]).T).T
                lanes.append(LanePlot(peak_normalised(spectra), [2 + colour] * len(spectra)))
            atoms.append(Figure(name.capitalize(), mixture.frequency, Axis(), *lanes))
        gains = {name: each.gain for name, each in done.items()}
        latest = list(done.values())[-1].mask if done else np.zeros_like(mixture.v)
        bars = Bars([gains.get(name, np.nan) for name in _LEARNERS], range(2, 6), list(_LEARNERS))
        title = "What the last learner takes for speech (blue) and noise"
        masks, now = np.array([latest, 1 - latest]), vertical_line(self.time, "text")
        spectrogram = mixture.spectrogram(title, masks, (0, 1), over=[now])
        top = beside(spectrogram, bar_chart("gain in SI-SDR (dB)", bars), shares=(3, 2))
        finding = "Measuring…"
        if len(done) == len(_LEARNERS):
            finding = (
                "One frame alone gains {0:.1f} dB, and with buffer and warm start {3:.1f} dB. The "
                "warm start without any buffer gains {2:.1f} dB."
            ).format(*gains.values())
        sounds = [mixture.sound]
        sounds += [AudioClip.of(name, RATE, done[name].speech, k) for k, name in enumerate(done, 2)]
        (voice, speech), (kind, noise) = mixture.parts.items()
        parts = {voice: np.r_[0 * sample, speech], kind: np.r_[sample, noise]}
        run, marked = ("online-plca", {"model": "published"}), Mark(1, 0, SAMPLE_SECONDS)
        template = SessionTemplate(f"{voice.capitalize()} in {kind}", RATE, parts, [run], (marked,))
        return LessonOutput(
            above(top, beside(*atoms)), finding, {"gain_db": gains}, sounds, template
        )


def _three_separators(
    mixture: Mixture, sample: Floats, alpha: int = 10, atoms: int = 20
) -> Generator[None, None, dict[str, _Denoised]]:
    frames, mixed, done = _magnitudes(sample), _magnitudes(mixture.samples), {}
    known = NoiseModel(frames, (yield from without_output(learn_atoms(frames, atoms))))
    power = NoiseModel(frames, (yield from without_output(learn_power_atoms(frames, atoms))))
    offline_atoms = yield from without_output(learn_atoms(mixed, 20, 0, known.atoms))
    separators = (
        OnlinePlca(_BANDS, known, alpha=float(alpha)),
        SupervisedSeparator(_BANDS, known, offline_atoms),
        OnlineIsNmf(_BANDS, power),
    )
    for name, separator in zip(_SEPARATORS, separators, strict=True):
        done[name] = yield from _denoised(mixture, separator)
    return done


@dataclass(frozen=True)
class ScoreTable(SpeechInNoise):
    snr: int = slider(10, "SNR", "The speech's level over the noise's.", _SNRS, "dB")

    @resumable
    def outputs(self) -> Outputs:
        mixture, sample = scene(self.second or self.noise, self.snr, self.recording or "voice")
        done = yield from _three_separators(mixture, sample)
        estimates = {name: each.speech for name, each in done.items()}
        yield (yield from score_table(mixture, estimates, self.snr))


@dataclass(frozen=True)
class ThreeSeparators(SpeechInNoise, SweepExperiment):
    against: str = choice(
        "snr",
        "Against",
        "What varies. The others stay at 0 dB, α = 10 and 20 noise atoms.",
        {"snr": "SNR", "alpha": "Buffer weight α", "atoms": "Size of the noise dictionary"},
    )

    @resumable
    def curves(self) -> Sweep:
        voices: list[ClipOrOwnSound] = (
            [self.recording] if self.recording else ["voice", "low-voice"]
        )

        def measure(value: int, trial: int) -> Measurement:
            varied = {self.against: value}
            mixture, sample = scene(self.second or self.noise, varied.pop("snr", 0), voices[trial])
            done = yield from _three_separators(mixture, sample, **varied)
            return [each.gain for each in done.values()]

        return sweep(_SWEEPS[self.against][1], _SEPARATORS, measure, len(voices))

    def figures(self, curves: SweepCurves) -> Layout:
        x = Axis(_SWEEPS[self.against][0], (curves.x[0] - 1, curves.x[-1] + 1))
        title = "Your speech" if self.recording else "Two synthetic voices"
        return Figure(title, x, Axis("gain in SI-SDR (dB)"), *curves.lines())

    def finding(self, curves: SweepCurves) -> str:
        means = (f"{name} {np.mean(gains):.1f} dB" for name, gains in curves.values.items())
        return f"Mean gain: {', '.join(means)}."


EXPERIMENTS = {"learning": OnlineLearning, "compared": ThreeSeparators, "table": ScoreTable}
