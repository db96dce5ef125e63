"""The repairs on seeded cases of awkward kinds. It needs the corpus and ffmpeg.

    python -m tests.benchmarks.repair_cases [clean] [clipping] [dropouts] [clicks] [--tuning]

The thresholds were tuned on the cases from seeds 0 (`--tuning`) and 1. The default is other seeds,
which give new synthesizer patches, excerpts and damage, but no new recordings.
"""

import sys
from collections import defaultdict
from functools import cache, partial

import numpy as np
import scipy.signal
import soxr

from tests import corpus
from tests.benchmarks import damage, sounds
from tests.benchmarks.damage import repaired, sdr
from tests.benchmarks.report import report

RATE = 44100
READERS = ("f533", "f3080", "m2033", "m2414", "f3331", "m3005")


def names(pattern):
    paths = sorted(corpus.CORPUS.glob(f"{pattern}.flac"))
    return [str(path.relative_to(corpus.CORPUS).with_suffix("")) for path in paths]


@cache
def song(index):
    folder = sorted([*corpus.CORPUS.glob("stems/*"), *corpus.CORPUS.glob("songs/bands/*")])[index]
    stems = names(f"{folder.relative_to(corpus.CORPUS)}/*")
    return sum(corpus.read(name, mono=True)[: 12 * RATE] for name in stems)


def excerpt(seed, rate, seconds=4, kind=None):
    """Speech, a solo or a mix in turn, peaking at 0.9. Odd and even seeds share no recording."""
    kind, turn = seed // 2 % 3 if kind is None else kind, seed // 6 * 2 + seed % 2
    if kind == 0:
        x = corpus.read(f"speech/{READERS[turn % 6]}", rate, mono=True)
    elif kind == 1:
        x = corpus.read(names("solo/*")[turn % 10], rate, mono=True)[: 5 * rate]
    else:
        x = soxr.resample(song(turn % 16), RATE, rate)
    start = np.random.default_rng(seed).integers(max(len(x) - seconds * rate, 1))
    x = x[start : start + seconds * rate].astype(float)
    return 0.9 * x / np.abs(x).max()


def clean_cases(first):
    """Kind, description, samples and rate."""
    for seed in range(first, first + 440, 2):
        yield "synthesizers", *sounds.synthesizer(seed)
    for seed in range(first, first + 48, 2):
        rng = np.random.default_rng([4, seed])
        yield "chiptunes", seed, sounds.chiptune(seed // 2 + 100 * (first % 2)), RATE
        yield "drum machines", seed, sounds.drum_machine(seed), RATE
        rate = int(rng.choice([16000, 48000]))
        gate = [rng.choice(c) for c in ((8, 14, 20, 28), (0.004, 0.01, 0.03), (0, 0.02, 0.08))]
        gate.append(rng.choice([0, 0, 0.001, 0.004]))
        x = sounds.gated(excerpt(seed, rate, 8, 0), rate, *gate)
        yield (
            "gated speech",
            f"{seed} {np.array(gate)}",
            (x, sounds.dithered(x))[seed % 3 == 0],
            rate,
        )
        beat, held = rng.uniform(0.1, 0.3), rng.uniform(0.4, 0.8)
        x = sounds.chopped(excerpt(seed, RATE, 3, 1 + seed // 2 % 2), RATE, beat, held)
        yield "rhythmic gates", f"{seed} {beat:.2f} {held:.2f}", x, RATE
        limiter = rng.uniform(4, 15), rng.choice([0.0003, 0.001, 0.005]), rng.choice([0.01, 0.1])
        x = sounds.limited(excerpt(seed, RATE, 6, (2, 2, 0)[seed % 3]), RATE, *limiter)
        yield "limited masters", f"{seed} {np.round(limiter, 4)}", sounds.quantized(x), RATE
        x = excerpt(seed, 16000, 10, 0)
        level = scipy.ndimage.uniform_filter1d(x * x, 3200)
        cuts, _ = scipy.signal.find_peaks(-level, -0.02 * level.mean(), distance=8000)
        for at in cuts:
            x[max(at - rng.integers(400, 2000), 0) : at + rng.integers(400, 2000)] = 0
        yield "edited pauses", seed, x, 16000
    for index in range(first % 2, 16, 2):
        yield "corpus files", f"mix {index}", song(index), RATE
    folders = "solo speech noise notes drums/* stems/* songs/*/* pairs/* rooms/office_*"
    for name in [name for folder in folders.split() for name in names(f"{folder}/*")][
        first % 2 :: 2
    ]:
        samples, rate = corpus.soundfile.read(corpus.CORPUS / f"{name}.flac")
        yield "corpus files", name, samples, rate


def clipping_cases(first):
    """Kind, description, clean and damaged samples, rate, and the plain case to compare with."""
    for seed in range(first, first + 48, 2):
        rng = np.random.default_rng([5, seed])
        rate = int(rng.choice([16000, 44100, 48000, 96000], p=(0.35, 0.3, 0.2, 0.15)))
        s, share = excerpt(seed, rate, 3), rng.choice([0.01, 0.03, 0.1])
        s *= 0.3 / np.quantile(np.abs(s), 1 - share)
        c, t = s.clip(-0.3, 0.3), np.linspace(0, 1, len(s))
        music = excerpt(seed + 6, rate, 2, 2)
        tone = 0.5 * np.sin(2 * np.pi * 1000 * np.arange(rate) / rate)
        around = [(music, []), ([], music), (music, music[::-1]), (tone, [])][rng.integers(4)]
        fade = [1 - 0.95 * t, 10 ** (-1.5 * t), np.minimum(3 * t, 1), 1 + 0.4 * np.sin(9 * t)]
        fade, step = fade[rng.integers(4)], np.where(t < 0.5, 1, rng.choice([0.3, 0.8, 1.1, 2]))
        hertz, order = round(np.exp(rng.uniform(np.log(20), np.log(150)))), rng.integers(1, 3)
        cut = partial(sounds.low_cut, rate=rate, hertz=hertz, order=order)
        offset = rng.choice([-0.5, 0.15, 0.3, 0.6])
        stored = (np.asarray, sounds.quantized, sounds.dithered)[rng.integers(3)]

        def beside(x, around=around):
            return np.r_[around[0], x, around[1]]

        words = f"{seed} {rate} {share} {stored.__name__}"
        for kind, change, detail in (
            ("beside louder sound", beside, ""),
            ("two levels", partial(np.multiply, step), step[-1]),
            ("faded", partial(np.multiply, fade), f"{fade[0]:.2f} {fade[-1]:.2f}"),
            ("low cut", cut, f"{hertz} Hz order {order}"),
            ("low cut, beside louder sound", lambda x, f=cut, g=beside: g(f(x)), (hertz, order)),
            ("DC offset", partial(np.add, offset), offset),
        ):
            clean, damaged = change(s), stored(change(c))
            if kind == "beside louder sound":
                clean = np.where(clean == change(c), damaged, clean)
            yield kind, f"{words} {detail}", clean, damaged, rate, (s, c)
        if rate <= 48000:
            mp3 = partial(sounds.coded, rate=rate, codec="mp3", kilobits=128)
            plain = s, mp3(c)
            yield "MP3", words, *plain, rate, (s, c)
            yield "MP3, beside louder sound", words, beside(s), beside(plain[1]), rate, plain


def dropout_cases(first):
    for seed in range(first, first + 56, 2):
        rng = np.random.default_rng([6, seed])
        rate = 16000 if seed % 12 < 2 else int(rng.choice([44100, 48000]))
        s, milliseconds = excerpt(seed, rate, 3), (6, 2, 12, 3, 20, 6, 40)[seed // 2 % 7]
        holed = s.copy()
        for at in (0.3 + 0.4 * np.arange(6) + rng.uniform(0, 0.2, 6)) * rate:
            holed[round(at) : round(at + milliseconds * rate / 1000)] = 0
        hertz, order = rng.choice([20, 40, 80, 120]), rng.integers(1, 3)
        dull = scipy.signal.butter(4, rng.choice([3400, 7000]), fs=rate)
        other = {16000: 44100, 44100: 48000, 48000: 44100}[rate]
        words = f"{seed} {rate} {milliseconds} ms"
        for kind, change, lossy in (
            ("exact zeros", np.asarray, False),
            ("dither", sounds.dithered, True),
            ("shaped dither", partial(sounds.dithered, shaped=True), True),
            ("DC offset and dither", lambda x: sounds.dithered(x + 0.08), False),
            (
                "low cut",
                lambda x, a=(rate, hertz, order): sounds.quantized(sounds.low_cut(x, *a)),
                0,
            ),
            ("low-pass", partial(scipy.signal.lfilter, *dull), False),
            ("resampling", partial(soxr.resample, in_rate=rate, out_rate=other), False),
            ("MP3", partial(sounds.coded, rate=rate, codec="mp3", kilobits=128), True),
            ("AAC", partial(sounds.coded, rate=rate, codec="aac", kilobits=96), True),
            ("Opus", partial(sounds.coded, rate=rate, codec="opus", kilobits=64), True),
        ):
            own = other if kind == "resampling" else rate
            detail = f"{words} {hertz} Hz order {order}" if kind == "low cut" else words
            yield kind, detail, s if lossy else change(s), change(holed), own, (s, holed, rate)
    for seed in range(first, first + 66, 2):
        words, s, rate = sounds.synthesizer(seed)
        holed, level = s.copy(), scipy.ndimage.minimum_filter1d(_level(s, rate), rate // 25)
        at = np.random.default_rng(seed).choice(np.flatnonzero(level > 0.5 * level.max()))
        holed[at : at + rate // 200] = 0
        yield "in a synthesizer", words, s, holed, rate, None


def click_cases(first):
    for seed in range(first, first + 110, 2):
        words, s, rate = sounds.synthesizer(seed)
        yield "in a synthesizer", words, s, damage.clicked(s, rate, seed), rate, None
    for seed in range(first, first + 48, 2):
        s = excerpt(seed, RATE, 3)
        yield "bumps and impulses", seed, s, damage.popped(s, RATE, seed), RATE, None
    for seed in range(first, first + 24, 2):
        s = sounds.gated(excerpt(seed, 16000, 6, 0), 16000, 20, hold=0.05)
        yield "in gated speech", seed, s, damage.clicked(s, 16000, seed), 16000, None


def _level(x, rate):
    return scipy.ndimage.uniform_filter1d(x * x, rate // 30)


def gain(method, clean, damaged, rate):
    damaged = damaged.astype(np.float32)
    return sdr(clean, repaired(method, damaged, rate)) - sdr(clean, damaged)


def clean(first):
    kept = defaultdict(list)
    for kind, _, samples, rate in clean_cases(first):
        samples = samples.astype(np.float32)
        for method in ("declip", "declick", "fill-gaps"):
            kept[kind, method].append(sdr(samples, repaired(method, samples, rate)))
    for (kind, method), each in kept.items():
        same, close = (np.count_nonzero(np.array(each) > least) for least in (300, 40))
        measured = f"of {len(each)}: {same} identical, {close} over 40 dB, worst {min(each):.0f} dB"
        report(f"{method}, {kind}", measured, "all over 40 dB")


def gains(method, cases, first):
    found, known = defaultdict(list), {}

    def gain_once(clean, damaged, rate):
        key = hash(clean.tobytes()), hash(damaged.tobytes())
        if key not in known:
            known[key] = gain(method, clean, damaged, rate)
        return known[key]

    for kind, _, clean, damaged, rate, plain in cases(first):
        beside = gain_once(*(*plain, rate)[:3]) if plain else np.nan
        found[kind].append((gain_once(clean, damaged, rate), beside))
    for kind, pairs in found.items():
        own, plain = np.mean(pairs, axis=0)
        measured = f"{own:.1f} dB, least {min(pairs)[0]:.1f} dB, in {len(pairs)} cases"
        report(
            f"{method}, {kind}", measured, f"plain case {plain:.1f} dB" if plain == plain else ""
        )


if __name__ == "__main__":
    sections = {
        "clean": clean,
        "clipping": partial(gains, "declip", clipping_cases),
        "dropouts": partial(gains, "fill-gaps", dropout_cases),
        "clicks": partial(gains, "declick", click_cases),
    }
    for name in [word for word in sys.argv[1:] if word != "--tuning"] or sections:
        sections[name](0 if "--tuning" in sys.argv else 1009)
