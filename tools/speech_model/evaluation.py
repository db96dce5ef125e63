"""An exported model's figures, measured through ONNX Runtime and the product's own code."""

import time
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import onnxruntime
import soxr
from pesq import pesq
from pystoi import stoi

from tools.speech_model import cases, peer
from tools.speech_model.cases import Case
from workbench.core.arrays import Floats
from workbench.core.speech.gains import Session
from workbench.core.speech.stream import VoiceStream, noise_profiles, voice_of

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


def _compare(
    title: str, methods: dict[str, Method], mixtures: Iterable[Case], perceptual: bool = True
) -> None:
    mixtures = list(mixtures)
    print(f"{title} ({len(mixtures)})")
    for name, method in methods.items():
        if name != "sample" or mixtures[0].sample is not None:
            print(f"  {name:15} {summary(method, mixtures, perceptual)}")


def _changed_input(method: Method, mixtures: Sequence[Case]) -> None:
    """The gain when the same mixtures come in other ways."""

    def at_rate(new: int, x: Floats, rate: int, _: None) -> Floats:
        return soxr.resample(method(soxr.resample(x, rate, new), new, None), new, rate)[: len(x)]

    def after(lead: Floats, x: Floats, rate: int, _: None) -> Floats:
        return method(np.r_[lead, x], rate, None)[len(lead) :]

    def last_of_many(x: Floats, rate: int, _: None) -> Floats:
        return method(np.tile(x, 10), rate, None)[-len(x) :]

    dither = np.random.default_rng(0).triangular(-1, 0, 1, 48000).round() / 32768
    changes: dict[str, Method] = {
        "as they are": method,
        "80 dB quieter": lambda x, rate, _: method(1e-4 * x, rate, None),
        "DC offset": lambda x, rate, _: method(x + 0.2, rate, None),
        "after zeros": partial(after, 0 * dither),
        "after dither": partial(after, dither),
        "after a fade": lambda x, rate, _: after(x[::-1] * np.linspace(0, 1, len(x)), x, rate, _),
        "after a minute": last_of_many,
        **{f"at {rate} Hz": partial(at_rate, rate) for rate in (22050, 44100, 48000, 192000)},
    }
    _compare("other ways in", changes, mixtures, perceptual=False)
    narrow = [
        Case(c.name, 8000, *(soxr.resample(x, c.rate, 8000) for x in (c.clean, c.noisy)))
        for c in mixtures
    ]
    _compare("at 8000 Hz", {"told nothing": method}, narrow, perceptual=False)


def _speed(session: Session, case: Case, with_peer: bool) -> None:
    x = np.resize(soxr.resample(case.noisy, case.rate, 48000), 20 * 48000)
    jobs = {"file": (x[None, :, None], VoiceStream(session, 48000, 1))}
    jobs["live"] = x.reshape(-1, 480, 1), VoiceStream(session, 48000, 1)
    if with_peer:
        jobs["DeepFilterNet3"] = x.reshape(-1, 480), peer.DeepFilterNet()
    print("one channel at 48 kHz")
    for name, (blocks, stream) in jobs.items():
        stream.process(blocks[0])
        start = time.process_time()
        for block in blocks:
            stream.process(block)
        share = (time.process_time() - start) / 20
        print(f"  {name:15} {share:.2%} of a core, {3600 * share:.0f} CPU s an hour")


SECTIONS = "validation", "pairs", "mixtures", "places", "clean", "input", "rooms", "speed"


def evaluate(
    model: bytes, clips: Path, corpus: Path, sections: Sequence[str], with_peer: bool
) -> None:
    session = session_of(model)
    methods = methods_of(session) | ({"DeepFilterNet3": peer.cleaned} if with_peer else {})
    if "validation" in sections:
        _compare("validation", methods, cases.validation(clips))
    if "pairs" in sections:
        _compare("VoiceBank-DEMAND pairs", methods, cases.pairs(corpus))
    if "mixtures" in sections:
        _compare("the benchmark's mixtures", methods, cases.mixtures(corpus))
    if "places" in sections:
        _compare("full-band speech in real places", methods, cases.places(clips))
    if "clean" in sections:
        for title, mixtures in (
            ("full-band speech", cases.places(clips, (20, 30, 40))),
            ("readers", cases.nearly_clean(corpus, "speech/*.flac", 16000)),
            ("singers", cases.nearly_clean(corpus, "songs/vocals/*/vocals.flac", 44100)),
        ):
            _compare(f"{title} at 20 to 40 dB SNR", methods, mixtures, perceptual=False)
    if "input" in sections:
        _changed_input(methods["told nothing"], list(cases.validation(clips))[::3])
    if "rooms" in sections:
        dried: dict[str, Method] = {
            "input": lambda x, *_: x,
            "dereverb": lambda x, rate, _: voice_of(session, x[:, None], rate, None, True)[:, 0],
        }
        _compare("measured rooms, against their first 50 ms", dried, cases.rooms(corpus))
    if "speed" in sections:
        _speed(session, next(cases.places(clips)), with_peer)
