"""A mixture of known parts, with what the audio lessons need to separate, score and draw it."""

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
from workbench.display.figures import (
    AudioClip,
    Axis,
    ColourKey,
    Figure,
    FigureLayer,
    Heatmap,
    LanePlot,
)
from workbench.lessons.computing import without_output
from workbench.lessons.experiment import SessionTemplate
from workbench.lessons.own_sounds import OwnSound

_STARTS = 5
_ROWS = 150  # of a drawn spectrogram
_RANGE_DB = 70
_PLAYED_PEAK, _MOST_GAIN = 0.5, 100


def si_sdr(reference: Floats, estimate: Floats) -> float:
    a, b = reference.astype(float).ravel(), estimate.astype(float).ravel()
    return float(si_sdr_of(a @ b, a @ a, b @ b))


def snr(reference: Floats, estimate: Floats) -> float:
    energies = (np.square(x, dtype=float).sum() for x in (reference, estimate - reference))
    return float(ratio_db(*energies))


def component_spectrograms(w: Floats, h: Floats) -> Floats:
    """Each component's term of W H, with negative values cut off: (components, bins, frames)."""
    parts = [reconstruct(w, h, one, 0, h.shape[1]).T for one in np.eye(len(h), dtype=np.float32)]
    return np.maximum(parts, np.float32(1e-30))


def best_nmf(v: Floats, components: int, seed: int = 0) -> Generator[None, None, Factorization]:
    """The best KL fit of several starts. Without spare components, one start often gets stuck."""
    fits = []
    for attempt in range(_STARTS):
        solver = NmfSolver(v, components, "kl", 60, _STARTS * seed + attempt, start="random")
        fits.append((yield from without_output(solver.steps())))
    return min(fits, key=lambda fit: fit.costs[-1])


def peak_normalised(rows: Floats) -> Floats:
    """Scale each row so that its largest magnitude is 1."""
    return rows / (np.abs(rows).max(axis=1, keepdims=True) + 1e-30)


def part_names(count: int) -> list[str]:
    """For the components of a sound whose true parts are not known."""
    return [f"part {number}" for number in range(1, count + 1)]


def own_mixture(own: OwnSound, seconds: float, window_ms: float, log: bool = True) -> "Mixture":
    return Mixture({"your sound": own.excerpt(seconds)}, window_ms, (50 * log, RATE / 2), log)


def _spares_last(pairs: Mapping[int, int], count: int) -> list[int]:
    """The indices that were paired with a part, in the parts' order, then all the others."""
    return [*pairs.values(), *(k for k in range(count) if k not in pairs.values())]


class Mixture:
    """The sum of mono `parts`. `v` is its magnitude spectrogram, (bins, frames).

    `hertz` and `log` set the frequency axis of its figures.
    """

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
        self.time = Axis("time (s)", (0, len(self.samples) / RATE), playhead=True)
        self.frequency = Axis("frequency (Hz)", hertz, log)
        self._edges = (np.geomspace if log else np.linspace)(*hertz, _ROWS + 1) * size / RATE
        self.spectra = self.spectra_of(self.samples)
        self.v: Floats = np.abs(self.spectra).T
        self.sound = AudioClip.of(
            "mixture" if len(parts) > 1 else self.names[0], RATE, self.samples
        )

    def spectra_of(self, samples: Floats) -> Complexes:
        """The STFT of other samples, with the mixture's window: (frames, bins)."""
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
        """Separate with a ratio mask for each model spectrogram in (count, bins, frames)."""
        total = models.sum(axis=0) + np.float32(1e-30)
        return [self.masked(model / total) for model in models]

    def scored(self, estimates: Sequence[Floats]) -> tuple[list[int], list[float]]:
        """Pair estimates with parts. Returns their indices, spares last, and each part's SI-SDR."""
        table = np.array(
            [[si_sdr(part, each) for each in estimates] for part in self.parts.values()]
        )
        pairs = best_pairs(table)
        return _spares_last(pairs, len(estimates)), [float(table[pair]) for pair in pairs.items()]

    def energy_shares(self, models: Floats) -> Floats:
        """The share of the energy that the ratio mask of each model takes. They sum to one."""
        energies = np.tensordot(models / models.sum(axis=0), np.square(self.v), 2)
        return energies / energies.sum()

    def by_energy(self, models: Floats) -> list[int]:
        return np.argsort(-self.energy_shares(models), kind="stable").tolist()

    def unexplained(self, model: Floats) -> float:
        """Σ |V − model| as a percentage of Σ V."""
        return float(100 * np.abs(self.v - model).sum() / self.v.sum())

    def assess(self, models: Floats) -> tuple[list[int], float]:
        """An order for the components' models, and one score for the whole fit.

        With known parts, that is their order and mean SI-SDR. A single sound has no true parts to
        score against, so the loudest comes first, and the score is what is left `unexplained`.
        """
        if len(self.parts) == 1:
            return self.by_energy(models), self.unexplained(models.sum(axis=0))
        order, scores = self.scored(self.separated(models))
        return order, float(np.mean(scores))

    def order_of(self, w: Floats) -> list[int]:
        """Pair the columns of W with the parts' spectra. Returns their indices, spares last."""
        similarity = np.abs(cosines(self.part_spectra, w.T))
        return _spares_last(best_pairs(similarity), w.shape[1])

    def masked_clip(self, name: str, mask: Callable[[], Floats], colour: ColourKey) -> AudioClip:
        """The masked mixture, made louder if it is faint. The mask is computed when it plays."""

        def make() -> Floats:
            samples = self.masked(mask())
            return samples * np.clip(_PLAYED_PEAK / (np.abs(samples).max() + 1e-9), 1, _MOST_GAIN)

        return AudioClip(name, RATE, len(self.samples), make, colour)

    def component_clips(
        self, label: str, w: Floats, h: Floats, names: Sequence[str], colours: Sequence[ColourKey]
    ) -> list[AudioClip]:
        def sound(k: int) -> AudioClip:
            def mask() -> Floats:
                parts = component_spectrograms(w, h)
                return parts[k] / parts.sum(axis=0)

            return self.masked_clip(f"{label}: {names[k] or k + 1}", mask, colours[k])

        return [sound(k) for k in range(len(h))]

    def on_frequency_axis(self, spectra: Floats) -> Floats:
        """Resample (bins, count) to rows that are evenly spaced on the figures' frequency axis."""
        return pool(spectra, self._edges)

    def heatmap(self, magnitudes: Floats, peak: float, range_db: float, **style: Any) -> Heatmap:
        levels = 20 * np.log10(self.on_frequency_axis(magnitudes) / peak + 1e-9)
        return Heatmap(levels, (-range_db, 0), smooth=True, **style)

    def spectrogram(
        self,
        title: str,
        models: Floats | None = None,
        colours: Sequence[ColourKey] = ("plain",),
        magnitudes: Floats | None = None,
        over: Sequence[FigureLayer] = (),
    ) -> Figure:
        """Draw the mixture, or other `magnitudes` on its scale of dB, under the layers `over`.

        With `models`, (count, bins, frames), each cell gets the colour of the largest one there.
        """
        style: dict[str, Any] = {"unit": "dB"}
        if models is not None:
            style = {"colour_indices": np.argmax([self.on_frequency_axis(m) for m in models], 0)}
        v = self.v if magnitudes is None else magnitudes
        heatmap = self.heatmap(v, float(self.v.max()), _RANGE_DB, colours=colours, **style)
        return Figure(title, self.time, self.frequency, heatmap, *over)

    def factor_figures(
        self,
        label: str,
        w: Floats,
        h: Floats,
        names: Sequence[str],
        colours: Sequence[ColourKey],
        root: float = 1,
    ) -> tuple[Figure, Figure]:
        """W and H as lanes that play when clicked. A `root` of 0.5 draws powers as magnitudes."""
        sounds = self.component_clips(label, w, h, names, colours)

        def figure(letter: str, axis: Axis, rows: Floats) -> Figure:
            values = peak_normalised(np.sign(rows) * np.abs(rows) ** root)
            return Figure(
                f"{label}: {letter}", axis, Axis(), LanePlot(values, colours, names, sounds)
            )

        return figure("W", self.frequency, self.on_frequency_axis(w).T), figure("H", self.time, h)

    def template(self, name: str, *runs: tuple[str, Mapping[str, object]]) -> SessionTemplate:
        return SessionTemplate(name, RATE, self.parts, runs)
