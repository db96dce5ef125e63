"""An exported model's figures, for validation. tests/benchmarks/denoising.py has the product's."""

from collections.abc import Callable, Sequence

import numpy as np
import onnxruntime
import soxr
from pesq import pesq
from pystoi import stoi

from tools.speech_model.cases import Case
from workbench.core.arrays import Floats
from workbench.core.speech.gains import Session
from workbench.core.speech.stream import noise_profiles, voice_of

Method = Callable[[Floats, int, Floats | None], Floats]  # of the mixture, its rate and a sample


def session_of(model: bytes) -> Session:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = 1
    return onnxruntime.InferenceSession(model, options)


def methods_of(session: Session) -> dict[str, Method]:
    def with_sample(x: Floats, rate: int, sample: Floats | None) -> Floats:
        profiles = None if sample is None else noise_profiles(sample[:, None], rate)
        return voice_of(session, x[:, None], rate, profiles)[:, 0]

    return {"told nothing": lambda x, rate, _: with_sample(x, rate, None), "sample": with_sample}


def si_sdr(clean: Floats, estimate: Floats) -> float:
    clean, estimate = (x.astype(float) - x.mean() for x in (clean, estimate))
    target = clean * (estimate @ clean) / (clean @ clean)
    return 10 * np.log10(np.sum(target**2) / np.sum((estimate - target) ** 2))


def summary(method: Method, mixtures: Sequence[Case], perceptual: bool = True) -> str:
    rows = []
    for case in mixtures:
        output = method(case.noisy, case.rate, case.sample)
        after = si_sdr(case.clean, output)
        rows.append([after, after - si_sdr(case.clean, case.noisy)])
        if perceptual:
            pair = [soxr.resample(x, case.rate, 16000) for x in (case.clean, output)]
            rows[-1] += [pesq(16000, *pair, "wb"), stoi(*pair, 16000)]
    means, gains = np.mean(rows, axis=0), np.array(rows)[:, 1]
    text = f"SI-SDR {means[0]:.2f} dB, gain {means[1]:.2f}"
    text += f", worst {gains.min():.1f} ({mixtures[gains.argmin()].name})"
    return f"PESQ {means[2]:.3f}, STOI {means[3]:.3f}, {text}" if perceptual else text
