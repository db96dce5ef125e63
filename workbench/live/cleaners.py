"""What removes the noise in live mode: the speech network, or a separator with dictionaries."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from workbench.core.arrays import Floats
from workbench.core.denoising.bands import Bands
from workbench.core.denoising.separator import FrameOutput, NoiseModel, Separator, target_share
from workbench.core.denoising.stream import SeparatorStream
from workbench.core.speech.frames import WIDTHS, band_frequencies, hop_at
from workbench.core.speech.masks import NoiseMasks
from workbench.core.speech.stream import DenoisingStream
from workbench.core.steps import Steps
from workbench.live.display_buffer import LiveSnapshot, RecentFrames
from workbench.methods.denoising.atom_tracker import AtomTracker
from workbench.methods.denoising.denoise import DenoiseParameters
from workbench.methods.denoising.noise_sample import read_samples
from workbench.methods.denoising.online_plca import OnlinePlcaParameters
from workbench.methods.denoising.pictures import AtomSnapshot
from workbench.methods.denoising.separators import Settings, learn_noise, make_separator
from workbench.methods.denoising.speech_samples import NoiseSamples, read_noise
from workbench.methods.hints import Exemplar
from workbench.methods.networks import load_network

OnlineSettings = DenoiseParameters | OnlinePlcaParameters  # these need no example of the target
LiveSettings = DenoiseParameters | Settings


class Cleaner(ABC):
    """The audio thread uses it. Any thread may take a `snapshot`."""

    delay: int  # in samples
    has_noise_model: bool
    is_ready: bool  # if not, it lets everything through
    notices: tuple[str, ...] = ()

    @abstractmethod
    def process(self, block: Floats) -> tuple[Floats, Floats]:
        """The target and the noise for one hop of `Bands`."""

    @abstractmethod
    def snapshot(self, kept: float) -> LiveSnapshot:
        """`kept` is the share of the noise that stays in the target."""

    @abstractmethod
    def take_over_from(self, old: "Cleaner", only_noise_is_new: bool) -> "Cleaner":
        """The cleaner that replaces `old`. One of the same kind keeps its stream, with no gap."""

    def reset(self) -> None:  # noqa: B027  (the network learns nothing of the target)
        """Forget what was learned about the target."""


class NetworkCleaner(Cleaner):
    is_ready = True

    def __init__(self, rate: int, channels: int, noise: NoiseSamples) -> None:
        self._masks = NoiseMasks(load_network("speech_model"), channels, noise.channels)
        self._stream = DenoisingStream(self._masks, rate, channels, Bands(rate).stft.hop)
        self._recent = RecentFrames(band_frequencies(rate), hop_at(rate) / rate)
        self._scale = np.float32(2 * hop_at(rate))  # to that of an STFT, which is not normalised
        self.delay, self.notices = self._stream.delay, noise.notices
        self.has_noise_model = bool(noise.channels)

    def process(self, block: Floats) -> tuple[Floats, Floats]:
        outputs = self._stream.process(block)
        if (masks := self._stream.latest) is not None:
            power = self._masks.power + np.float32(1e-30)
            masks = (masks * power).sum(axis=0) / power.sum(axis=0)
            magnitudes = np.sqrt(power.mean(axis=0)) * self._scale
            shares = target_share(masks, magnitudes * np.sqrt(WIDTHS))
            for frame in zip(magnitudes, masks, shares, strict=True):
                self._recent.add(*frame)
        return outputs

    def snapshot(self, kept: float) -> LiveSnapshot:
        return self._recent.snapshot(kept)

    def take_over_from(self, old: Cleaner, only_noise_is_new: bool) -> Cleaner:
        if not isinstance(old, NetworkCleaner):
            return self
        old._masks.samples, old.has_noise_model = self._masks.samples, self.has_noise_model
        return old


class _PassThrough(Separator):
    def __init__(self, bands: Bands) -> None:
        self.bands = bands
        self.noise_atoms = self.target_atoms = self.initial_atoms = np.ones((0, bands.count))

    def separate(self, frames: Floats) -> FrameOutput:
        masks = np.ones(frames.shape, np.float32)
        none = masks[:, :0]
        return FrameOutput(masks, none, none, masks[:, 0] * np.nan, masks[:, 0] < 0)


class SeparatorCleaner(Cleaner):
    def __init__(self, separator: Separator, channels: int, noise: NoiseModel | None) -> None:
        bands = separator.bands
        self.separator, self._noise = separator, noise
        self._stream = SeparatorStream(separator, channels, bands.stft.hop)
        self._recent = RecentFrames(bands.frequencies, bands.frame_seconds)
        self._tracker = AtomTracker(separator)
        self.delay = self._stream.delay
        self.is_ready = self.has_noise_model = noise is not None

    def set_controls(self, frozen: bool, alpha: float, threshold: float) -> None:
        self.separator.frozen, self.separator.alpha = frozen, alpha
        if self.separator.threshold is not None:
            self.separator.threshold = threshold

    def process(self, block: Floats) -> tuple[Floats, Floats]:
        outputs = self._stream.process(block)
        if self._stream.latest:
            frames, output = self._stream.latest
            densities = self.separator.bands.densities(frames)[0]
            self._recent.add(
                densities, output.masks[0], output.noise_distance[0], output.learned[0]
            )
            self._recent.levels.append(self._tracker.activation_levels(output)[0])
        return outputs

    def snapshot(self, kept: float) -> LiveSnapshot:
        separator = self.separator
        atoms = self._atoms() if self.is_ready else None
        return self._recent.snapshot(kept, atoms, separator.threshold, separator.buffer_frames)

    def _atoms(self) -> AtomSnapshot:
        separator, shades = self.separator, self._tracker.shades
        target, noise = shades(separator.target_atoms), shades(separator.noise_atoms)
        highest = np.zeros(len(target) + len(noise), np.uint8)
        for each in self._recent.levels.copy():
            if len(each) == len(highest):  # unless the noise has just been learned again
                highest = np.maximum(highest, each)
        levels = highest[: len(target)], highest[len(target) :]
        return AtomSnapshot(separator.bands.frequencies, target, noise, *levels)

    def take_over_from(self, old: Cleaner, only_noise_is_new: bool) -> Cleaner:
        if not isinstance(old, SeparatorCleaner):
            return self
        if only_noise_is_new and old.is_ready and self._noise:
            old.separator.set_noise(self._noise)
            return old
        self._stream, old._stream.separator = old._stream, self.separator
        return self

    def reset(self) -> None:
        self.separator.reset()


def unlearned_cleaner(settings: LiveSettings, rate: int, channels: int) -> Cleaner:
    """The cleaner for audio without a noise sample. Only the network then removes anything."""
    if isinstance(settings, DenoiseParameters):
        return NetworkCleaner(rate, channels, NoiseSamples())
    return SeparatorCleaner(_PassThrough(Bands(rate)), channels, None)


def make_cleaner(
    settings: LiveSettings,
    rate: int,
    channels: int,
    noise: Sequence[Exemplar],
    target: Sequence[Exemplar] = (),
) -> Steps[Cleaner]:
    """Learn from the samples. It runs the method once, so no kernel loads on the audio thread."""
    if isinstance(settings, DenoiseParameters):
        samples = yield from read_noise(rate, channels, noise)
        trial = NetworkCleaner(8000, 2, NoiseSamples())
        for _ in range(4):
            trial.process(np.ones((128, 2), np.float32))
        return NetworkCleaner(rate, channels, samples)
    if not noise:
        return unlearned_cleaner(settings, rate, channels)
    bands, solo = Bands(rate), None
    sample = yield from read_samples("noise", bands, noise)
    model = yield from learn_noise(settings, sample.frames)
    if settings.learns_target_first:
        solo = (yield from read_samples("target", bands, target)).frames
    separator = yield from make_separator(settings, bands, model, solo)
    separator.separate(np.zeros((1, bands.count)))
    cleaner = SeparatorCleaner(separator, channels, model)
    cleaner.notices = sample.notices
    return cleaner
