"""Live mode: a feed goes through the same separators as a file does, and on to the speakers."""

import gc
import threading
import time
from collections import deque
from collections.abc import Callable, Sequence
from functools import cache, partial

import numpy as np

from workbench.audio.capture import Feed
from workbench.audio.live_output import LiveOutput
from workbench.core.arrays import Floats
from workbench.core.denoising.frames import BandFrames
from workbench.core.denoising.reduction import kept_share
from workbench.core.denoising.separator import FrameOutput, Separator
from workbench.core.denoising.stream import Denoiser
from workbench.core.steps import Steps
from workbench.live.display_buffer import LiveDisplayBuffer, LiveSnapshot
from workbench.live.take import Take
from workbench.methods.denoising.noise_sample import read_samples
from workbench.methods.denoising.online_plca import OnlinePlcaParameters
from workbench.methods.denoising.separators import (
    OnlineSettings,
    Settings,
    bands_for,
    learn_noise,
    make_separator,
)
from workbench.methods.hints import Exemplar

Samples = Sequence[Exemplar]

# The gains of the target and of the removed sound, for each choice of what to listen to.
LISTENING = {"input": (1, 1), "target": (1, 0), "removed": (0, 1)}

_MOST_BEHIND = 8  # with more blocks waiting, the older ones are recorded but not played
_SILENT_SECONDS = 3.0
_SILENT_PEAK = 1e-5


class _PassThrough(Separator):
    """Lets everything through until a noise has been learned."""

    def __init__(self, settings: Settings, rate: int) -> None:
        self.bands = bands_for(settings, rate)
        self.noise_atoms = self.target_atoms = self.initial_atoms = np.ones((0, self.bands.count))

    def separate(self, frames: BandFrames) -> FrameOutput:
        masks = np.ones(frames.magnitudes.shape, np.float32)
        none = masks[:, :0]
        return FrameOutput(masks, none, none, masks[:, 0] * np.nan, masks[:, 0] < 0)


def warm_up(settings: OnlineSettings) -> Steps[None]:
    """Load or compile the kernels now, since doing so later would hold up the sound."""
    bands = bands_for(settings, 48000)
    frames = np.random.default_rng(0).random((4, bands.count))
    noise = yield from learn_noise(settings, frames)
    (yield from make_separator(settings, bands, noise)).separate(BandFrames(frames, frames))
    _freeze_once()  # a full garbage collection of numba's new objects would hold it up too


_freeze_once = cache(gc.freeze)  # freezing again would keep that moment's garbage for ever


class LiveEngine:
    """Runs from `start` until `close` or a `failure`. Set its attributes from any thread."""

    def __init__(self, feed: Feed, settings: OnlineSettings) -> None:
        self.feed, self.reduction = feed, settings.reduction
        self.listening, self.frozen = "target", False
        plca = settings if isinstance(settings, OnlinePlcaParameters) else OnlinePlcaParameters()
        self.alpha, self.threshold = plca.alpha, plca.threshold
        self.peak = 0.0  # of the input, falling slowly
        self.load = 0.0  # the share of each block's time that its processing takes
        self.failure: Exception | None = None
        self.notices: deque[str] = deque()
        self.output: LiveOutput | None = None
        self._learned_with: tuple[Settings, Samples] | None = None
        self._commands: deque[Callable[[], object]] = deque()
        self._closed, self._dropouts, self._last_sound = False, 0, 0.0
        self._gains = np.zeros(2, np.float32)
        pass_through = _PassThrough(settings, feed.rate)
        self._denoiser = Denoiser(pass_through, feed.channels, pass_through.bands.stft.hop)
        self._display = LiveDisplayBuffer(pass_through)
        self.take = Take(feed.rate, feed.channels, self.block)
        self._rise = np.linspace(0, 1, self.block, dtype=np.float32)[:, None]
        self._thread = threading.Thread(target=self._run, name="live", daemon=True)

    @property
    def separator(self) -> Separator:
        return self._denoiser.separator

    @property
    def block(self) -> int:
        return self.separator.bands.stft.hop

    @property
    def has_noise_model(self) -> bool:
        return not isinstance(self.separator, _PassThrough)

    @property
    def delay(self) -> float:
        """Seconds from the feed to the speakers or, while they are off, to their queue."""
        output = self.output
        own = self.feed.latency + self._denoiser.delay / self.feed.rate
        return own + (output.latency if output else 0)

    @property
    def dropouts(self) -> int:
        output = self.output
        return self._dropouts + self.feed.overruns + (output.dropouts if output else 0)

    @property
    def is_silent(self) -> bool:
        return self._last_sound == np.inf

    @property
    def silence_notice(self) -> str:
        return (
            f"{self.feed.name} is silent. Check that it is not muted and that this program "
            "may use it, or choose another input."
        )

    def snapshot(self) -> LiveSnapshot:
        return self._display.snapshot(kept_share(self.reduction))

    def start(self) -> None:
        self.feed.start(self.block)
        self._thread.start()

    def close(self) -> None:
        self._closed = True
        self.mute()
        self.feed.close()

    def monitor(self, device: str | None, buffer: float) -> None:
        self.mute()
        self.output = LiveOutput(device, self.feed.rate, self.block, buffer)

    def mute(self) -> None:
        output, self.output = self.output, None
        if output:
            self._dropouts += output.dropouts
            output.close()

    def reset(self) -> None:
        self._commands.append(lambda: self.separator.reset())

    def learn(self, settings: Settings, noise: Samples, target: Samples = ()) -> Steps[None]:
        """Learn on the caller's thread, then switch to the new model between two blocks.

        If only the noise is new, what has been learned about the target stays.
        """
        bands = bands_for(settings, self.feed.rate)
        sample = yield from read_samples("noise", bands, noise)
        noise_model = yield from learn_noise(settings, sample.frames)
        solo = None
        if settings.learns_target_first:
            solo = (yield from read_samples("target", bands, target)).frames
        separator = yield from make_separator(settings, bands, noise_model, solo)
        # Run it once here, so that a new method's kernels are not loaded on the audio thread.
        separator.separate(BandFrames(*np.zeros((2, 1, bands.count))))
        yield 1
        self.notices.extend(sample.notices)
        if self._learned_with == (settings, target):
            self._commands.append(lambda: self.separator.set_noise(noise_model))
        else:
            self._commands.append(partial(self._use, separator))
        self._learned_with = settings, target

    def _use(self, separator: Separator) -> None:
        self._display = LiveDisplayBuffer(separator)
        self._denoiser.separator = separator

    def _run(self) -> None:
        try:
            while not self._closed:
                blocks = self.feed.read()
                for block in blocks:
                    self.take.add(block)
                if len(blocks) > _MOST_BEHIND:
                    blocks = blocks[-2:]
                    self._fell_behind()
                while self._commands:
                    self._commands.popleft()()
                for block in blocks:
                    self._process(block)
        except Exception as error:  # of any kind: the user must be told why the sound stopped
            self.failure = None if self._closed else error

    def _fell_behind(self) -> None:
        self._dropouts += 1
        self.notices.append(
            "The computer fell behind, so some sound was skipped to keep the delay short. "
            "The take is whole. If it happens again, close other programs."
        )

    def _process(self, block: Floats) -> None:
        began = time.perf_counter()
        self.separator.frozen, self.separator.alpha = self.frozen, self.alpha
        if self.separator.threshold is not None:
            self.separator.threshold = self.threshold
        target, noise = self._denoiser.process(block)
        kept, (target_gain, removed_gain) = kept_share(self.reduction), LISTENING[self.listening]
        gains = np.array([target_gain, target_gain * kept + removed_gain * (1 - kept)], np.float32)
        ramps = self._gains + (gains - self._gains) * self._rise
        self._gains = gains
        if output := self.output:
            output.play(target * ramps[:, :1] + noise * ramps[:, 1:])
        if self._denoiser.latest:
            self._display.add(*self._denoiser.latest)
        self._meter(float(np.abs(block).max()))
        load = (time.perf_counter() - began) * self.feed.rate / self.block
        self.load += 0.02 * (load - self.load)

    def _meter(self, peak: float) -> None:
        self.peak = max(peak, 0.93 * self.peak)
        if peak > _SILENT_PEAK:
            self._last_sound = self.take.seconds
        elif self.take.seconds > self._last_sound + _SILENT_SECONDS:
            self._last_sound = np.inf  # so that each silence is reported once
            self.notices.append(self.silence_notice)
