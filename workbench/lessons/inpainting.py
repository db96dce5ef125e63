"""Four kinds of damage as one inverse problem (Adler et al. 2012)."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import scipy.fft

from workbench.core.arrays import Booleans, Floats
from workbench.core.repair import bands
from workbench.core.repair.clicks import find_clicks
from workbench.core.repair.holes import fill_holes
from workbench.core.repair.omp import fill_by_omp
from workbench.core.repair.runs import on_channel, spans_of
from workbench.core.repair.shrinkage import EFFORTS, fill_clipped
from workbench.core.signal import ArraySignal
from workbench.core.steps import Steps
from workbench.core.synthesis.studies import RATE, tune
from workbench.lessons.experiment import Board, Boards, Experiment, Handout, quietly, slider
from workbench.lessons.figures import (
    Axis,
    Band,
    Bars,
    Colour,
    Figure,
    Line,
    Sound,
    above,
    beside,
    only_where,
)
from workbench.lessons.mixtures import Mixture, snr
from workbench.methods.parameters import parameter

_SECONDS = 1.2
_COLOURS: tuple[Colour, ...] = 3, 1, 0, 2  # the damaged audio, and then each repair


@dataclass(frozen=True)
class _Damage(Experiment):
    instrument: str = parameter(
        "piano",
        "Sound",
        "A synthetic instrument.",
        choices={n: n.capitalize() for n in ("piano", "guitar", "reed")},
    )

    @property
    def clean(self) -> Floats:
        return tune(self.instrument, _SECONDS)

    def _repairs(
        self,
        damaged: Floats,
        lost: Booleans,
        fillers: Mapping[str, Steps[Floats]],
        run: tuple[str, Mapping[str, object]],
        note: str = "",
    ) -> Boards:
        """The damage at once, and then each repair as it is ready."""
        clean, ms, spans = self.clean, np.arange(len(damaged)) * 1000 / RATE, spans_of(lost)
        start, stop = max(
            spans.tolist(), key=lambda span: np.abs(clean - damaged)[slice(*span)].sum()
        )
        margin = max((stop - start) // 2, 70)
        near = slice(max(start - margin, 0), stop + margin)
        reach = 1.35 * float(max(np.abs(x[near]).max() for x in (clean, damaged)))
        versions = {"damaged": damaged}
        colours = dict(zip(("damaged", *fillers), _COLOURS, strict=False))
        handout = Handout(f"Damaged {self.instrument}", RATE, {"damaged": damaged}, [run])

        def board() -> Board:
            scores = {name: snr(clean[lost], x[lost]) for name, x in versions.items()}
            close = Figure(
                "Close up",
                Axis("time (ms)", (ms[near][0], ms[near][-1])),
                Axis("amplitude", (-reach, reach)),
                *(
                    Band(ms[a] - 500 / RATE, ms[b - 1] + 500 / RATE)
                    for a, b in spans.tolist()
                    if a < near.stop and b > near.start
                ),
                Line(ms[near], damaged[near], colours["damaged"], "damaged"),
                *(
                    only_where(lost[near], ms[near], versions[name][near], colours[name], name)
                    for name in fillers
                    if name in versions
                ),
                only_where(lost[near], ms[near], clean[near], "text", "original"),
            )
            whole = Figure(
                "All of it",
                Axis("time (s)", (0, _SECONDS), heard=True),
                Axis("amplitude"),
                *(
                    Line(*_outline(x), colour, style="thin")
                    for x, colour in ((clean, "plain"), (damaged, colours["damaged"]))
                ),
                Band(near.start / RATE, near.stop / RATE, "accent"),
            )
            bars = Bars(
                [scores.get(name, np.nan) for name in colours],
                list(colours.values()),
                list(colours),
            )
            quality = Figure("", Axis("SDR on the damaged samples (dB)"), Axis(), bars)
            words = f"{lost.sum()} of {len(lost)} samples are damaged. {note}"
            if len(versions) > len(fillers):
                gains = (f"{name} {scores[name] - scores['damaged']:.1f} dB" for name in fillers)
                words += f"Gained: {'; '.join(gains)}."
            sounds = [
                Sound.of("original", RATE, clean),
                *(Sound.of(n, RATE, x, colours[n]) for n, x in versions.items()),
            ]
            return Board(
                above(close, beside(whole, quality), shares=(3, 2)),
                words,
                {"sdr_db": scores},
                sounds,
                handout,
            )

        yield board()
        for name, steps in fillers.items():
            versions[name] = (yield from quietly(steps))[:, 0]
            yield board()


def _outline(samples: Floats) -> tuple[Floats, Floats]:
    blocks = samples.reshape(400, -1)
    return np.linspace(0, _SECONDS, 800), np.c_[blocks.min(axis=1), blocks.max(axis=1)].ravel()


@dataclass(frozen=True)
class Clipping(_Damage):
    level: int = slider(40, "Clip level", "As a share of the peak.", range(10, 91, 10), "%")

    def boards(self) -> Boards:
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
class Clicks(_Damage):
    size: float = slider(3.0, "Click size", "Times the music's RMS.", (0.1, 0.3, 1.0, 3.0, 5.0))
    sensitivity: int = slider(50, "Sensitivity", "Of the detector.", range(0, 101, 10))

    def boards(self) -> Boards:
        rng, damaged = np.random.default_rng(0), self.clean.copy()
        for start in range(RATE // 15, len(damaged) - 100, RATE // 10):
            length = int(rng.integers(4, 17))
            click = rng.standard_normal(length) * np.geomspace(1, 0.2, length)
            damaged[start : start + length] += self.size * self.clean.std() * click
        lost = damaged != self.clean
        runs = on_channel(spans_of(lost), 0)
        found = yield from quietly(find_clicks(ArraySignal(damaged, RATE), self.sensitivity))
        fillers = {
            "OMP, places known": fill_by_omp(damaged[:, None], runs, RATE, constrained=False),
            "prediction, places known": fill_holes(damaged[:, None], runs, RATE),
            "prediction, detected": fill_holes(damaged[:, None], found, RATE),
        }
        note = f"The detector marks {len(found)} places for {len(runs)} clicks. "
        yield from self._repairs(
            damaged, lost, fillers, ("declick", {"sensitivity": self.sensitivity}), note
        )


@dataclass(frozen=True)
class Holes(_Damage):
    length: int = slider(
        20, "Hole", "The length of each of three holes.", (1, 2, 5, 10, 20, 40), "ms"
    )

    def boards(self) -> Boards:
        lost = np.zeros(len(self.clean), bool)
        for seconds in (0.13, 0.66, 1.06):
            lost[round(seconds * RATE) :][: self.length * RATE // 1000] = True
        damaged = self.clean * ~lost
        problem = damaged[:, None], on_channel(spans_of(lost), 0), RATE
        fillers = {
            "OMP": fill_by_omp(*problem, constrained=False),
            "prediction": fill_holes(*problem),
        }
        return self._repairs(damaged, lost, fillers, ("fill-gaps", {}))


@dataclass(frozen=True)
class LostBand(_Damage):
    cutoff: int = slider(
        2000, "Cut-off", "Nothing is left above it.", (1000, 1500, 2000, 3000, 4000), "Hz"
    )

    def boards(self) -> Boards:
        example, clean = np.split(tune(self.instrument, 6.0), [4 * RATE])
        spectrum = scipy.fft.rfft(clean * np.minimum(np.hanning(len(clean)) * 50, 1))
        clean = scipy.fft.irfft(spectrum)
        spectrum[self.cutoff * len(clean) // RATE :] = 0
        damaged = ArraySignal(scipy.fft.irfft(spectrum), RATE)
        versions = {"damaged": damaged.read(0, damaged.frames)[:, 0]}
        own = yield from quietly(bands.studied(damaged, [(0, damaged.frames)]))
        heard = yield from quietly(bands.studied(ArraySignal(example, RATE), [(0, len(example))]))
        for name, examples in (("slope continued", []), ("from an example", [(heard, RATE)])):
            extension = bands.Extension(self.cutoff, RATE, own)
            yield from quietly(extension.learn(examples))
            band = yield from quietly(extension.band(damaged, np.zeros))
            versions[name] = versions["damaged"] + band.added(damaged, 0, damaged.frames)[:, 0]

        mixture = Mixture({"original": clean}, 32, (0, RATE / 2), log=False)
        spectra = {name: np.abs(mixture.spectra_of(x)).T for name, x in versions.items()}
        upper, floor = (
            mixture.stft.frequencies(RATE) > self.cutoff,
            10 ** (-70 / 20) * mixture.v.max(),
        )
        distances = {
            name: float(
                np.sqrt(
                    np.mean((20 * np.log10((v[upper] + floor) / (mixture.v[upper] + floor))) ** 2)
                )
            )
            for name, v in spectra.items()
        }
        colours: Sequence[Colour] = "plain", 1, 2
        figures = [
            mixture.spectrogram(name.capitalize(), None, [c], v)
            for c, (name, v) in zip(colours, spectra.items(), strict=True)
        ]
        layout = above(beside(mixture.spectrogram("Original"), figures[0]), beside(*figures[1:]))
        words = (
            "Log-spectral distance in the lost band: {:.1f} dB as it is, {:.1f} dB with the slope "
            "continued, and {:.1f} dB with an example. The band is plausible, not recovered."
        ).format(*distances.values())
        sounds = [
            Sound.of("original", RATE, clean),
            *(Sound.of(n, RATE, x, c) for c, (n, x) in zip(colours, versions.items(), strict=True)),
        ]
        handout = Handout(
            f"Muffled {self.instrument}",
            RATE,
            {"damaged": versions["damaged"]},
            [("extend-band", {"cutoff": self.cutoff})],
        )
        yield Board(layout, words, {"distance_db": distances}, sounds, handout)


EXPERIMENTS = {"clipping": Clipping, "clicks": Clicks, "holes": Holes, "band": LostBand}
