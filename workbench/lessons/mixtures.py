"""Audio whose parts are known: its spectrogram, what masks make of it, and their figures."""

from collections.abc import Callable, Generator, Mapping, Sequence
from functools import cached_property
from typing import Any

import numpy as np

from workbench.core.arrays import Complexes, Floats
from workbench.core.display.pooling import pool
from workbench.core.factorization.lags import reconstruct
from workbench.core.factorization.nmf import Factorization, NmfSolver
from workbench.core.grouping.matching import cosines
from workbench.core.scoring.si_sdr import best_pairs, ratio_db, si_sdr_of
from workbench.core.signal import ArraySignal
from workbench.core.stft import Stft, window_size
from workbench.core.synthesis.studies import RATE
from workbench.lessons.experiment import Handout, quietly
from workbench.lessons.figures import Axis, Colour, Figure, Image, Lanes, Layer, Sound

_STARTS = 5
_ROWS = 150
_RANGE_DB = 70
_HEARD_PEAK, _MOST_GAIN = 0.5, 100


def si_sdr(reference: Floats, estimate: Floats) -> float:
    a, b = reference.astype(float).ravel(), estimate.astype(float).ravel()
    return float(si_sdr_of(a @ b, a @ a, b @ b))


def snr(reference: Floats, estimate: Floats) -> float:
    energies = (np.square(x, dtype=float).sum() for x in (reference, estimate - reference))
    return float(ratio_db(*energies))


def parts_of(w: Floats, h: Floats) -> Floats:
    """Each component's own spectrogram: (components, bins, frames). None is below zero."""
    parts = [reconstruct(w, h, one, 0, h.shape[1]).T for one in np.eye(len(h), dtype=np.float32)]
    return np.maximum(parts, np.float32(1e-30))


def best_nmf(v: Floats, components: int, seed: int = 0) -> Generator[None, None, Factorization]:
    """The lowest cost of a few starts, since with no component to spare a fit often sticks."""
    fits = []
    for attempt in range(_STARTS):
        solver = NmfSolver(v, components, "kl", 60, _STARTS * seed + attempt, start="random")
        fits.append((yield from quietly(solver.steps())))
    return min(fits, key=lambda fit: fit.costs[-1])


def to_peak(rows: Floats) -> Floats:
    return rows / (np.abs(rows).max(axis=1, keepdims=True) + 1e-30)


def _spares_last(pairs: Mapping[int, int], count: int) -> list[int]:
    return [*pairs.values(), *(k for k in range(count) if k not in pairs.values())]


class Mixture:
    def __init__(
        self,
        parts: Mapping[str, Floats],
        window_ms: float = 64,
        hertz: tuple[float, float] = (80, RATE / 2),
        log: bool = True,
    ) -> None:
        self.parts, self.names = parts, list(parts)
        self.samples: Floats = np.sum(list(parts.values()), axis=0, dtype=np.float32)
        size = window_size(window_ms, RATE)
        self.stft = Stft(size, size // 4)
        self.time = Axis("time (s)", (0, len(self.samples) / RATE), heard=True)
        self.frequency = Axis("frequency (Hz)", hertz, log)
        self._edges = (np.geomspace if log else np.linspace)(*hertz, _ROWS + 1) * size / RATE
        self.spectra = self.spectra_of(self.samples)
        self.v: Floats = np.abs(self.spectra).T
        self.sound = Sound.of("mixture", RATE, self.samples)

    def spectra_of(self, samples: Floats) -> Complexes:
        """(frames, bins)"""
        frames = self.stft.frame_count(len(samples))
        return self.stft.spectra(ArraySignal(samples, RATE), 0, frames)[0]

    @cached_property
    def part_spectra(self) -> Floats:
        """Each part's long-term magnitudes: (parts, bins)."""
        return np.array([np.linalg.norm(self.spectra_of(x), axis=0) for x in self.parts.values()])

    def masked(self, mask: Floats) -> Floats:
        spectra = (self.spectra * mask.T)[None]
        return self.stft.samples(spectra, 0, 0, len(self.samples))[:, 0]

    def separated(self, models: Floats) -> list[Floats]:
        """The audio that each of the models (count, bins, frames) claims."""
        total = models.sum(axis=0) + np.float32(1e-30)
        return [self.masked(model / total) for model in models]

    def scored(self, estimates: Sequence[Floats]) -> tuple[list[int], list[float]]:
        """The estimates in the parts' order, then the spare ones; and each part's SI-SDR."""
        table = np.array(
            [[si_sdr(part, each) for each in estimates] for part in self.parts.values()]
        )
        pairs = best_pairs(table)
        return _spares_last(pairs, len(estimates)), [float(table[pair]) for pair in pairs.items()]

    def order_of(self, w: Floats) -> list[int]:
        """Components in the order of the parts whose spectra they have, and then the spare ones."""
        likeness = np.abs(cosines(self.part_spectra, w.T))
        return _spares_last(best_pairs(likeness), w.shape[1])

    def heard(self, name: str, mask: Callable[[], Floats], colour: Colour) -> Sound:
        """What a mask lets through, raised if it is faint."""

        def make() -> Floats:
            samples = self.masked(mask())
            return samples * np.clip(_HEARD_PEAK / (np.abs(samples).max() + 1e-9), 1, _MOST_GAIN)

        return Sound(name, RATE, len(self.samples), make, colour)

    def components(
        self, label: str, w: Floats, h: Floats, names: Sequence[str], colours: Sequence[Colour]
    ) -> list[Sound]:
        def sound(k: int) -> Sound:
            def mask() -> Floats:
                parts = parts_of(w, h)
                return parts[k] / parts.sum(axis=0)

            return self.heard(f"{label}: {names[k] or k + 1}", mask, colours[k])

        return [sound(k) for k in range(len(h))]

    def rows(self, spectra: Floats) -> Floats:
        """(bins, count) on the figures' frequency axis."""
        return pool(spectra, self._edges)

    def image(self, magnitudes: Floats, peak: float, range_db: float, **style: Any) -> Image:
        levels = 20 * np.log10(self.rows(magnitudes) / peak + 1e-9)
        return Image(levels, (-range_db, 0), smooth=True, **style)

    def spectrogram(
        self,
        title: str,
        models: Floats | None = None,
        colours: Sequence[Colour] = ("plain",),
        magnitudes: Floats | None = None,
        over: Sequence[Layer] = (),
    ) -> Figure:
        """Each cell in the colour of the model that leads there, on the mixture's scale."""
        owners = None if models is None else np.argmax([self.rows(m) for m in models], axis=0)
        shown = self.v if magnitudes is None else magnitudes
        unit = "dB" if models is None else ""
        image = self.image(
            shown, float(self.v.max()), _RANGE_DB, colours=colours, owners=owners, unit=unit
        )
        return Figure(title, self.time, self.frequency, image, *over)

    def factors(
        self,
        label: str,
        w: Floats,
        h: Floats,
        names: Sequence[str],
        colours: Sequence[Colour],
        root: float = 1,
    ) -> tuple[Figure, Figure]:
        """W and H as lanes that can be clicked and heard. `root` turns powers into magnitudes."""
        sounds = self.components(label, w, h, names, colours)
        spectra, gains = (to_peak(np.sign(x) * np.abs(x) ** root) for x in (self.rows(w).T, h))
        return (
            Figure(f"{label}: W", self.frequency, Axis(), Lanes(spectra, colours, names, sounds)),
            Figure(f"{label}: H", self.time, Axis(), Lanes(gains, colours, names, sounds)),
        )

    def handout(self, name: str, *runs: tuple[str, Mapping[str, object]]) -> Handout:
        return Handout(name, RATE, self.parts, runs)
