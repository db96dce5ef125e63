"""Four kinds of damage as one inverse problem (Adler et al. 2012)."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import scipy.fft

from workbench.core.arrays import Booleans, Floats
from workbench.core.errors import WorkbenchError
from workbench.core.repair import bands
from workbench.core.repair.clicks import find_clicks
from workbench.core.repair.holes import fill_holes
from workbench.core.repair.omp import fill_by_omp
from workbench.core.repair.runs import on_channel, spans_of
from workbench.core.repair.shrinkage import EFFORTS, fill_clipped
from workbench.core.signal import ArraySignal
from workbench.core.steps import Steps
from workbench.core.synthesis.studies import RATE, tune
from workbench.display.figure_layout import above, beside
from workbench.display.figures import (
    AudioClip,
    Axis,
    Bars,
    ColourKey,
    Figure,
    Line,
    XSpan,
    bar_chart,
    masked_line,
)
from workbench.lessons.computing import without_output
from workbench.lessons.controls import choice, slider
from workbench.lessons.experiment import LessonOutput, OneSound, Outputs, SessionTemplate
from workbench.lessons.mixtures import Mixture, snr

_COLOURS: tuple[ColourKey, ...] = 3, 1, 0, 2  # of the damaged audio, then of each repair
_BAND_COLOURS: tuple[ColourKey, ...] = "plain", 1, 2
_INSTRUMENTS = {"piano": "Piano", "guitar": "Guitar", "reed": "Reed"}


@dataclass(frozen=True)
class _Inpainting(OneSound):
    """A tune with one kind of damage, and several repairs of it."""

    instrument: str = choice("piano", "Sound", "A synthetic instrument.", _INSTRUMENTS)
    seconds = 1.2

    def unused_controls(self) -> set[str]:
        return {"instrument"} if self.recording else set()

    @property
    def clean(self) -> Floats:
        own = self.recording
        return 2 * own.excerpt(self.seconds) if own else tune(self.instrument, self.seconds)

    @property
    def _name(self) -> str:
        return self.recording.name if self.recording else self.instrument

    def _repairs(
        self,
        damaged: Floats,
        lost: Booleans,
        fillers: Mapping[str, Steps[Floats]],
        run: tuple[str, Mapping[str, object]],
        note: str = "",
    ) -> Outputs:
        """Show the damage at once, then add each filler's repair of the `lost` samples.

        `run` is for "Open in Separate". The close-up shows the stretch with the largest error.
        """
        clean, ms = self.clean, np.arange(len(damaged)) * 1000 / RATE
        spans, errors = spans_of(lost).tolist(), np.abs(clean - damaged)
        if lost.mean() > 0.95:
            raise WorkbenchError("That damages nearly every sample, so nothing is left to go by.")
        if errors.max() < 1e-3 * np.abs(clean).max():
            raise WorkbenchError("The damage falls where the sound is silent, so nothing is lost.")
        start, stop = max(spans, key=lambda span: errors[slice(*span)].sum())
        margin = max((stop - start) // 2, 70)
        near = slice(max(start - margin, 0), stop + margin)
        reach = 1.35 * float(max(np.abs(x[near]).max() for x in (clean, damaged)))
        versions = {"damaged": damaged}
        colours = dict(zip(("damaged", *fillers), _COLOURS, strict=False))
        template = SessionTemplate(f"Damaged {self._name}", RATE, {"damaged": damaged}, [run])

        visible = [(a, b) for a, b in spans if a < near.stop and b > near.start]
        shading = [XSpan(ms[a] - 500 / RATE, ms[b - 1] + 500 / RATE) for a, b in visible]
        axes = Axis("time (ms)", (ms[near][0], ms[near][-1])), Axis("amplitude", (-reach, reach))
        whole = Figure(
            "All of it",
            Axis("time (s)", (0, len(clean) / RATE), playhead=True),
            Axis("amplitude"),
            _envelope(clean, "plain"),
            _envelope(damaged, colours["damaged"]),
            XSpan(near.start / RATE, near.stop / RATE, "accent"),
        )

        def output() -> LessonOutput:
            scores = {name: snr(clean[lost], x[lost]) for name, x in versions.items()}
            lines = [Line(ms[near], damaged[near], colours["damaged"], "damaged")]
            for name, x in [*versions.items(), ("original", clean)][1:]:
                lines.append(
                    masked_line(lost[near], ms[near], x[near], colours.get(name, "text"), name)
                )
            close = Figure("Close up", *axes, *shading, *lines)
            values = [scores.get(name, np.nan) for name in colours]
            bars = Bars(values, _COLOURS, list(colours))
            quality = bar_chart("SDR on the damaged samples (dB)", bars)
            finding = f"{lost.sum()} of {len(lost)} samples are damaged. {note}"
            if len(versions) > len(fillers):
                gains = (f"{name} {scores[name] - scores['damaged']:.1f} dB" for name in fillers)
                finding += f"Gained: {'; '.join(gains)}."
            sounds = [AudioClip.of("original", RATE, clean)]
            sounds += [AudioClip.of(name, RATE, x, colours[name]) for name, x in versions.items()]
            layout = above(close, beside(whole, quality), shares=(3, 2))
            return LessonOutput(layout, finding, {"sdr_db": scores}, sounds, template)

        yield output()
        for name, steps in fillers.items():
            versions[name] = (yield from without_output(steps))[:, 0]
            yield output()


def _envelope(samples: Floats, colour: ColourKey) -> Line:
    """A waveform drawn as a zigzag between the minimum and maximum of each of 400 blocks."""
    blocks = np.pad(samples, (0, -len(samples) % 400)).reshape(400, -1)
    extremes = np.c_[blocks.min(axis=1), blocks.max(axis=1)].ravel()
    return Line(np.linspace(0, blocks.size / RATE, 800), extremes, colour, style="thin")


@dataclass(frozen=True)
class Clipping(_Inpainting):
    level: int = slider(40, "Clip level", "As a share of the peak.", range(10, 91, 10), "%")

    def outputs(self) -> Outputs:
        level = np.abs(self.clean).max() * np.float32(self.level / 100)
        damaged, lost = self.clean.clip(-level, level), np.abs(self.clean) >= level
        problem = damaged[:, None], on_channel(spans_of(lost), 0), RATE
        fillers = {
            "OMP": fill_by_omp(*problem, constrained=False),
            "constrained OMP": fill_by_omp(*problem),
            "shrinkage": fill_clipped(*problem, EFFORTS["default"]),
        }
        return self._repairs(damaged, lost, fillers, ("declip", {}))


@dataclass(frozen=True)
class Clicks(_Inpainting):
    size: float = slider(3.0, "Click size", "Times the music's RMS.", (0.1, 0.3, 1.0, 3.0, 5.0))
    sensitivity: int = slider(50, "Sensitivity", "Of the detector.", range(0, 101, 10))

    def outputs(self) -> Outputs:
        rng, damaged = np.random.default_rng(0), self.clean.copy()
        for start in range(RATE // 15, len(damaged) - 100, RATE // 10):
            length = int(rng.integers(4, 17))
            click = rng.standard_normal(length) * np.geomspace(1, 0.2, length)
            damaged[start : start + length] += self.size * self.clean.std() * click
        lost = damaged != self.clean
        runs = on_channel(spans_of(lost), 0)
        found = yield from without_output(find_clicks(ArraySignal(damaged, RATE), self.sensitivity))
        fillers = {
            "OMP, places known": fill_by_omp(damaged[:, None], runs, RATE, constrained=False),
            "prediction, places known": fill_holes(damaged[:, None], runs, RATE),
            "prediction, detected": fill_holes(damaged[:, None], found, RATE),
        }
        note = f"The detector marks {len(found)} places for {len(runs)} clicks. "
        run = "declick", {"sensitivity": self.sensitivity}
        yield from self._repairs(damaged, lost, fillers, run, note)


@dataclass(frozen=True)
class Holes(_Inpainting):
    length: int = slider(
        20, "Hole", "The length of each of three holes.", (1, 2, 5, 10, 20, 40), "ms"
    )

    def outputs(self) -> Outputs:
        lost = np.zeros(len(self.clean), bool)
        for seconds in (0.13, 0.66, 1.06):
            lost[round(seconds / self.seconds * len(lost)) :][: self.length * RATE // 1000] = True
        damaged = self.clean * ~lost
        problem = damaged[:, None], on_channel(spans_of(lost), 0), RATE
        fillers = {
            "OMP": fill_by_omp(*problem, constrained=False),
            "prediction": fill_holes(*problem),
        }
        return self._repairs(damaged, lost, fillers, ("fill-gaps", {}))


@dataclass(frozen=True)
class LostBand(_Inpainting):
    cutoff: int = slider(
        2000, "Cut-off", "Nothing is left above it.", (1000, 1500, 2000, 3000, 4000), "Hz"
    )
    seconds = 6.0

    def outputs(self) -> Outputs:
        example, clean = np.split(self.clean, [len(self.clean) // 3 * 2])
        if min(example.std(), clean.std()) < 1e-3 * self.clean.std():
            raise WorkbenchError(
                "This experiment learns from the first two thirds of the sound and repairs the "
                "last third, and one of those is silent."
            )
        spectrum = scipy.fft.rfft(clean * np.minimum(np.hanning(len(clean)) * 50, 1))
        clean = scipy.fft.irfft(spectrum)
        spectrum[self.cutoff * len(clean) // RATE :] = 0
        damaged = ArraySignal(scipy.fft.irfft(spectrum), RATE)
        versions = {"damaged": damaged.read(0, damaged.frames)[:, 0]}
        own = yield from without_output(bands.sampled_magnitudes(damaged, [(0, damaged.frames)]))
        model = yield from without_output(
            bands.sampled_magnitudes(ArraySignal(example, RATE), [(0, len(example))])
        )
        for name, examples in (("slope continued", []), ("from an example", [(model, RATE)])):
            extension = bands.BandPredictor(self.cutoff, RATE, own)
            yield from without_output(extension.learn(examples))
            band = yield from without_output(extension.band(damaged, np.zeros))
            versions[name] = versions["damaged"] + band.added(damaged, 0, damaged.frames)[:, 0]

        mixture = Mixture({"original": clean}, 32, (0, RATE / 2), log=False)
        spectra = {name: np.abs(mixture.spectra_of(x)).T for name, x in versions.items()}
        upper = mixture.stft.frequencies(RATE) > self.cutoff
        floor, distances = 10 ** (-70 / 20) * mixture.v.max(), {}
        for name, v in spectra.items():
            decibels = 20 * np.log10((v[upper] + floor) / (mixture.v[upper] + floor))
            distances[name] = float(np.sqrt(np.mean(decibels**2)))
        figures, sounds = [], [AudioClip.of("original", RATE, clean)]
        for colour, name in zip(_BAND_COLOURS, versions, strict=True):
            figures.append(mixture.spectrogram(name.capitalize(), None, [colour], spectra[name]))
            sounds.append(AudioClip.of(name, RATE, versions[name], colour))
        layout = above(beside(mixture.spectrogram("Original"), figures[0]), beside(*figures[1:]))
        finding = (
            "Log-spectral distance in the lost band: {:.1f} dB as it is, {:.1f} dB with the slope "
            "continued, and {:.1f} dB with an example. The band is plausible, not recovered."
        ).format(*distances.values())
        parts, run = {"damaged": versions["damaged"]}, ("extend-band", {"cutoff": self.cutoff})
        template = SessionTemplate(f"Muffled {self._name}", RATE, parts, [run])
        yield LessonOutput(layout, finding, {"distance_db": distances}, sounds, template)


EXPERIMENTS = {"clipping": Clipping, "clicks": Clicks, "holes": Holes, "band": LostBand}
