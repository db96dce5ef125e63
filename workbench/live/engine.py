"""Live mode: a feed goes through the same methods as a file does, and on to the speakers."""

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
from workbench.core.denoising.bands import Bands
from workbench.core.denoising.reduction import kept_share
from workbench.core.signal import ArraySignal
from workbench.core.steps import Steps
from workbench.live.cleaners import (
    Cleaner,
    LiveSettings,
    OnlineSettings,
    SeparatorCleaner,
    make_cleaner,
    unlearned_cleaner,
)
from workbench.live.display_buffer import LiveSnapshot
from workbench.live.take import LiveTake
from workbench.methods.denoising.family import NOISE
from workbench.methods.denoising.online_plca import OnlinePlcaParameters
from workbench.methods.hints import Example, Exemplar

Samples = Sequence[Exemplar]

# The gains of the target and of the removed sound, for each choice of what to listen to.
LISTENING = {"input": (1, 1), "target": (1, 0), "removed": (0, 1)}

_MOST_WAITING = 8  # with more blocks waiting, the older ones are recorded but not played
_SILENT_SECONDS = 3.0
_SILENT_PEAK = 1e-5


def warm_up(settings: OnlineSettings) -> Steps[None]:
    """Load or compile the kernels now, since doing so later would hold up the sound."""
    hiss = np.random.default_rng(0).standard_normal(8000)
    yield from make_cleaner(settings, 8000, 1, [Example(NOISE, "", ArraySignal(hiss, 8000))])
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
        self._learned_with: tuple[LiveSettings, Samples] | None = None
        self._commands: deque[Callable[[], object]] = deque()
        self._closed, self._dropouts, self._last_sound = False, 0, 0.0
        self._gains = np.zeros(2, np.float32)
        self.block = Bands(feed.rate).stft.hop
        self.cleaner = unlearned_cleaner(settings, feed.rate, feed.channels)
        self.take = LiveTake(feed.rate, feed.channels, self.block)
        self._ramp = np.linspace(0, 1, self.block, dtype=np.float32)[:, None]
        self._thread = threading.Thread(target=self._run, name="live", daemon=True)

    @property
    def delay(self) -> float:
        """Seconds from the feed to the speakers or, while they are off, to their queue."""
        output = self.output
        own = self.feed.latency + self.cleaner.delay / self.feed.rate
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
        return self.cleaner.snapshot(kept_share(self.reduction))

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
        self._commands.append(lambda: self.cleaner.reset())

    def learn(self, settings: LiveSettings, noise: Samples, target: Samples = ()) -> Steps[None]:
        """Learn on the caller's thread, then switch to the new model between two blocks.

        If only the noise is new, what has been learned about the target stays.
        """
        feed = self.feed
        cleaner = yield from make_cleaner(settings, feed.rate, feed.channels, noise, target)
        yield 1
        self.notices.extend(cleaner.notices)
        self._commands.append(partial(self._use, cleaner, self._learned_with == (settings, target)))
        self._learned_with = settings, target

    def _use(self, cleaner: Cleaner, only_noise_is_new: bool) -> None:
        self.cleaner = cleaner.take_over_from(self.cleaner, only_noise_is_new)

    def _run(self) -> None:
        try:
            while not self._closed:
                blocks = self.feed.read()
                for block in blocks:
                    self.take.add(block)
                if len(blocks) > _MOST_WAITING:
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
        if isinstance(self.cleaner, SeparatorCleaner):
            self.cleaner.set_controls(self.frozen, self.alpha, self.threshold)
        target, noise = self.cleaner.process(block)
        kept, (target_gain, removed_gain) = kept_share(self.reduction), LISTENING[self.listening]
        gains = np.array([target_gain, target_gain * kept + removed_gain * (1 - kept)], np.float32)
        ramps = self._gains + (gains - self._gains) * self._ramp
        self._gains = gains
        if output := self.output:
            output.play(target * ramps[:, :1] + noise * ramps[:, 1:])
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
