"""The spectrogram as it is shown: exactly the visible part, at the screen's resolution."""

from dataclasses import dataclass
from functools import lru_cache, partial

import numpy as np

from workbench.core.arrays import Bytes, Floats
from workbench.core.display.pooling import pool
from workbench.core.display.spectra import Spectra
from workbench.core.signal import Signal
from workbench.core.threads import serial_blas
from workbench.display.pixels import Colour, shade
from workbench.display.pyramid import QUIETEST_DB, SpectrogramPyramid, WaveformPeaks, decibels
from workbench.display.source_shares import source_shares
from workbench.display.view import View
from workbench.document.stem import Audio
from workbench.methods.result import Result

_AUTOMATIC_WINDOW_MS = 64.0
_TILT_DB_PER_OCTAVE = 2.5  # music falls about so fast, and its highs would otherwise be dark


@dataclass(frozen=True)
class Tinting:
    """How to colour by source. Each stem has a colour, and together they are the recording."""

    stems: tuple[Audio, ...]
    colours: tuple[Colour, ...]


@dataclass(frozen=True, eq=False)
class RenderRequest:
    signal: Signal
    view: View
    columns: int
    rows: int
    window_ms: float | None  # None follows the zoom
    range_db: float
    paper: Colour
    plain: Colour
    tinting: Tinting | None = None
    layer: tuple[Result, str, float] | None = None  # one of a result's `spectra`, and its start
    whole: Signal | None = None  # if given, it sets the brightness and the waveform

    @property
    def recording(self) -> Signal:
        """Its loudest point is full brightness."""
        return self.whole or self.signal


@dataclass(frozen=True, eq=False)
class SpectrogramImage:
    request: RenderRequest
    pixels: Bytes  # RGBX, top row first
    decibels: Floats  # bottom row first


class SpectrogramRenderer:
    """Renders requests, from one thread only. It caches the pyramids of the last few signals."""

    def __init__(self, kept: int = 6) -> None:
        self._input_pyramid = lru_cache(kept)(_input_pyramid)
        self._layer_pyramid = lru_cache(4)(_layer_pyramid)
        self._input_levels = lru_cache(2)(self._input_levels_uncached)
        self.waveform = lru_cache(kept)(WaveformPeaks)

    def advance(self, request: RenderRequest) -> bool:
        """Build a little more of the pyramids that it needs. False if nothing could be done."""
        return any([part.advance() for part in self._parts(request)])  # noqa: C419  (all must step)

    def is_complete(self, request: RenderRequest) -> bool:
        return all(part.is_complete for part in self._parts(request))

    def render(self, request: RenderRequest) -> SpectrogramImage:
        """Render the image from the pyramids as far as they are built."""
        times, bands = request.view.times(request.columns), request.view.bands(request.rows)
        reference = self._pyramid_of_input(request)
        if request.layer:
            pyramid = self._layer_pyramid(*request.layer[:2])
            levels = _in_bands(
                pyramid.between(times - request.layer[2]), bands, request.signal.rate
            )
        else:
            # Regrouping changes only the colours, so finished levels are worth keeping.
            compute = self._input_levels if reference.is_complete else self._input_levels_uncached
            levels = compute(
                reference, request.view, request.columns, request.rows, request.window_ms
            )
        with serial_blas():
            shares = source_shares(request.tinting.stems, times, bands) if request.tinting else None
        colours = (
            list(request.tinting.colours)
            if request.tinting and shares is not None
            else [request.plain]
        )
        frequencies = reference.spectra.stft.frequencies(request.signal.rate)
        loudest = self._pyramid_of_input(request, request.whole).loudest
        top = max((loudest + _tilt(frequencies)).max(), QUIETEST_DB + 20 + request.range_db)
        lift = (_tilt(bands[1:]) - top + request.range_db).astype(np.float32)[:, None]
        brightness = np.clip((levels + lift) / np.float32(request.range_db), 0, 1)
        with serial_blas():
            pixels = shade(brightness, shares, colours, request.paper)
        return SpectrogramImage(request, np.ascontiguousarray(pixels[::-1]), levels)

    def _parts(self, request: RenderRequest) -> list[WaveformPeaks | SpectrogramPyramid]:
        layer = [self._layer_pyramid(*request.layer[:2])] if request.layer else []
        other = [self._pyramid_of_input(request, request.whole)] if request.whole else []
        return [self.waveform(request.recording), self._pyramid_of_input(request), *layer, *other]

    def _pyramid_of_input(
        self, request: RenderRequest, other: Signal | None = None
    ) -> SpectrogramPyramid:
        return self._input_pyramid(
            other or request.signal, request.window_ms or _AUTOMATIC_WINDOW_MS
        )

    @staticmethod
    def _input_levels_uncached(
        pyramid: SpectrogramPyramid, view: View, columns: int, rows: int, window_ms: float | None
    ) -> Floats:
        from workbench.core.stft import Stft, window_size

        signal, stft, times = pyramid.spectra.signal, pyramid.spectra.stft, view.times(columns)
        column_samples = (times[1] - times[0]) * signal.rate
        if column_samples >= stft.hop / 2:
            return _in_bands(pyramid.between(times), view.bands(rows), signal.rate)
        # Zoomed in past the pyramid: analyse afresh, under the columns themselves.
        size = stft.size
        if window_ms is None:
            size = min(size, window_size(max((view.stop - view.start) * 18, 3), signal.rate))
        stride = max(int(size / 16 / column_samples), 1)  # closer windows would all look alike
        offsets = np.arange(-1, columns // stride + 2) * stride
        centres = np.rint(times[0] * signal.rate + offsets * column_samples).astype(int)
        stft = Stft(size, size // 2)
        levels = decibels(stft.magnitudes_at(signal, centres).T, stft.full_scale)
        by_column = pool(levels, np.arange(columns + 1) / stride + 1)
        return _in_bands(by_column, view.bands(rows), signal.rate)


def _input_pyramid(signal: Signal, window_ms: float) -> SpectrogramPyramid:
    from workbench.core.stft import Stft, window_size  # loading scipy would delay the window

    size = window_size(window_ms, signal.rate)
    stft = Stft(size, size // 2)
    return SpectrogramPyramid(Spectra(signal, stft, partial(stft.magnitudes, signal)))


def _layer_pyramid(result: Result, name: str) -> SpectrogramPyramid:
    return SpectrogramPyramid(result.spectra()[name])


def _tilt(frequencies: Floats) -> Floats:
    return _TILT_DB_PER_OCTAVE * np.log2(np.maximum(frequencies, 100) / 1000)


def _in_bands(levels: Floats, bands: Floats, rate: int) -> Floats:
    """Decibels (columns, bins) as (bands, columns)."""
    above_floor = np.ascontiguousarray(levels.T) - np.float32(QUIETEST_DB)
    bins = bands / (rate / 2) * (len(above_floor) - 1)
    return pool(np.maximum(above_floor, 0), bins) + np.float32(QUIETEST_DB)
