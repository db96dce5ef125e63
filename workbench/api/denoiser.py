"""Removing noise from speech block by block, as it arrives."""

import numpy as np
from numpy.typing import ArrayLike

from workbench.api.inputs import AudioLike, parameters_from, recording_from
from workbench.core.arrays import Floats
from workbench.core.checks import require_count
from workbench.core.denoising.reduction import kept_share
from workbench.core.errors import WorkbenchError
from workbench.core.limits import MAX_CHANNELS, MAX_RATE, MIN_RATE
from workbench.core.steps import finish
from workbench.methods.denoising.denoise import DENOISE, DenoiseParameters
from workbench.methods.denoising.family import NOISE
from workbench.methods.hints import Example


class Denoiser:
    """The method `denoise` on a stream. The output does not depend on the size of the blocks.

    `noise` is a sample of the noise alone, which helps but is not needed. `settings` are the
    method's. If every block's length is a multiple of `block`, the `delay`, in samples, can be up
    to a quarter shorter.
    """

    def __init__(
        self,
        noise: AudioLike | None = None,
        rate: int = 0,
        channels: int = 1,
        *,
        block: int = 1,
        **settings: float,
    ) -> None:
        # These load numba, which programs that never stream need not wait for.
        from workbench.core.speech.masks import NoiseMasks
        from workbench.core.speech.stream import DenoisingStream
        from workbench.methods.denoising.speech_samples import read_noise
        from workbench.methods.networks import load_network

        if not rate:
            raise WorkbenchError("A Denoiser needs the sample rate, as in Denoiser(rate=48000).")
        require_count("rate", rate, MIN_RATE, MAX_RATE)
        require_count("channels", channels, 1, MAX_CHANNELS)
        require_count("block", block, 1, MAX_RATE)
        parameters = parameters_from(DENOISE, settings)
        assert isinstance(parameters, DenoiseParameters)
        takes = [] if noise is None else [recording_from("noise", noise, rate)]
        hints = [Example(NOISE, "given", take) for take in takes]
        samples = finish(read_noise(rate, channels, hints)).channels
        masks = NoiseMasks(load_network("speech_model"), channels, samples)
        self._stream = DenoisingStream(masks, rate, channels, block)
        self._channels, self._block = channels, block
        self._kept = np.float32(kept_share(parameters.reduction))
        self.delay = self._stream.delay

    def process(self, samples: ArrayLike) -> tuple[Floats, Floats]:
        """The target and the noise, shaped like `samples`. They sum to the input, `delay` late."""
        given = np.asarray(samples, np.float32)
        frames = given[:, None] if given.ndim == 1 else given
        if frames.shape[1:] != (self._channels,) or len(frames) % self._block:
            raise WorkbenchError(
                f"A block must be (frames, {self._channels}), with frames a multiple of "
                f"{self._block}, not {given.shape}."
            )
        if not np.isfinite(frames).all():  # the network would never recover from one
            raise WorkbenchError("The block holds NaN or infinite values. Replace them first.")
        target, noise = (each.reshape(given.shape) for each in self._stream.process(frames))
        return target + self._kept * noise, (1 - self._kept) * noise
