"""Seeded clean sounds that look like damage, and what happens to audio after it was damaged."""

import subprocess
import tempfile
from pathlib import Path

import numpy as np
import scipy.ndimage
import scipy.signal
import soxr

WAVES = ("square", "pulse", "saw", "triangle", "trapezoid", "saturated", "overdriven")


def oscillator(wave, phase, step, drawing, shape=0.25):
    """`phase` is in cycles and `step` in cycles a sample. `shape` is a pulse's width, or a slope.

    `drawing` is "naive", "polyblep" or "additive" (partials up to 0.45 of the sample rate).
    """

    def saw(at):
        at = at % 1
        if drawing == "additive":
            k = np.arange(1, int(0.45 / np.max(step)) + 1)
            table = np.fft.irfft(np.r_[0, 1j / k], 1 << 15) * (1 << 15) / np.pi
            return np.interp(at * (1 << 15), np.arange(1 << 15), table, period=1 << 15)
        early, late = np.minimum(at / step, 1), np.minimum((1 - at) / step, 1)
        return 2 * at - 1 + (drawing == "polyblep") * ((1 - early) ** 2 - (1 - late) ** 2)

    if wave == "saw":
        return saw(phase)
    if wave in ("square", "pulse"):
        return saw(phase) - saw(phase + (0.5 if wave == "square" else shape))
    triangle, sine = 4 * np.abs((phase - 0.25) % 1 - 0.5) - 1, np.sin(2 * np.pi * phase)
    return {
        "triangle": triangle,
        "trapezoid": (triangle / (2 * shape)).clip(-1, 1),
        "saturated": np.tanh(sine / shape),
        "overdriven": (sine / (2 * shape)).clip(-1, 1),
    }[wave]


def melody(wave, hertz, rate=44100, drawing="naive", seconds=2.0, **playing):
    """Notes from `hertz` up. `playing` may set any of the defaults below."""
    p = {"beat": 0.25, "held": 0.84, "fade": 0.01, "decay": 0, "vibrato": 0, "shape": 0.25}
    p |= {"steps": (0, 3, 5, 7, 10, 12), **playing}
    t = np.arange(round(p["beat"] * rate)) / rate
    edge = np.minimum(t + 1e-9, p["held"] * p["beat"] - t)
    envelope = np.clip(edge / (p["fade"] + 1e-12), 0, 1) * np.exp(-p["decay"] * t)
    notes = []
    for semitones in np.resize(p["steps"], round(seconds / p["beat"])):
        step = hertz * 2 ** ((semitones + p["vibrato"] * np.sin(2 * np.pi * 5.5 * t)) / 12) / rate
        notes.append(envelope * oscillator(wave, np.cumsum(step), step, drawing, p["shape"]))
    return 0.4 * np.concatenate(notes)


def synthesizer(seed):
    """A random patch: its description, samples and rate."""
    rng = np.random.default_rng([1, seed])
    wave, rate = WAVES[(0, 1, 2, 3, 0, 1, 2, 4, 5, 6, 2)[seed % 11]], 44100
    rate = int(rng.choice([44100, 44100, 48000, 48000, 22050, 96000]))
    hertz = float(np.exp(rng.uniform(np.log(30), np.log(900))))
    drawing = str(rng.choice(["naive", "polyblep", "additive"]))
    playing = {
        "beat": rng.choice([0.125, 0.25, 0.5]),
        "held": rng.choice([0.5, 0.84, 0.93, 1]),
        "fade": rng.choice([0, 0, 0.002, 0.01]),
        "decay": rng.choice([0, 0, 3, 12]),
        "vibrato": rng.choice([0, 0, 0.3]),
        "shape": rng.choice([0.125, 0.25, 0.33]),
    }
    x = melody(wave, hertz, rate, drawing, steps=rng.integers(0, 13, 16), **playing)
    effect = str(rng.choice(["", "", "", "one pole", "resonant", "low cut", "echo", "unison"]))
    corner = min(hertz * rng.uniform(4, 40), 0.3 * rate)
    if effect == "one pole":
        x = scipy.signal.lfilter(*scipy.signal.butter(1, corner, fs=rate), x)
    elif effect == "resonant":
        x = scipy.signal.lfilter(*scipy.signal.cheby1(2, rng.uniform(0.1, 9), corner, fs=rate), x)
    elif effect == "low cut":
        x = low_cut(x, rate, rng.uniform(10, 90), rng.integers(1, 3))
    elif effect == "echo":
        x = x + 0.4 * np.r_[np.zeros(rate // 6), x[: -(rate // 6)]]
    elif effect == "unison":
        x = (x + melody(wave, hertz * 1.006, rate, drawing, **playing)) / 2
    x = (x, quantized(x), dithered(x))[rng.integers(3)]
    words = " ".join(f"{name} {value:g}" for name, value in playing.items())
    return f"{drawing} {wave} {hertz:.0f} Hz {effect} {words}", x, rate


def chiptune(seed, rate=44100):
    """Two pulses, a 4-bit triangle and bursts of held noise, under envelopes of 16 steps."""
    rng, n = np.random.default_rng([2, seed]), 3 * rate
    beat, mix = round(rate * rng.uniform(0.1, 0.2)), np.zeros(n)
    t = np.arange(n) % beat / beat
    for voice, lowest in enumerate((440, 220, 55, 0)):
        hertz = np.repeat(lowest * 2 ** (rng.integers(0, 13, 40) / 12), beat)[:n]
        playing = np.repeat(rng.random(40) < 0.7, beat)[:n] & (t < rng.choice([0.5, 0.9, 1]))
        phase, volume = np.cumsum(hertz) / rate % 1, np.round(15 - rng.choice([0, 12]) * t) / 15
        if voice < 2:
            wave = volume * ((phase < rng.choice([0.125, 0.25, 0.5])) - 0.5 * (seed // 2 % 2))
        elif voice == 2:
            wave = np.floor(32 * np.abs(phase - 0.5)) / 15 - 0.5
        else:
            wave = np.repeat(rng.choice([-0.3, 0.3], n), 6)[:n] * np.maximum(1 - 4 * t, 0)
        mix += 0.2 * wave * playing * (rng.random() < 0.85 or voice == 0)
    return quantized(low_cut(mix, rate, 37, 1) if seed % 3 == 0 else mix)


def drum_machine(seed, rate=44100):
    """Synthetic kicks, snares, hats and rim shots, some cut off, with digital silence between."""
    rng = np.random.default_rng([3, seed])
    step = round(rate * rng.uniform(0.1, 0.16))
    t = np.arange(round(step * rng.uniform(0.5, 2))) / rate
    noise = rng.standard_normal(len(t))
    kit = [
        np.cos(2 * np.pi * (50 * t - 3 * np.exp(-40 * t)) + rng.uniform(0, 2)) * np.exp(-9 * t),
        (0.3 * noise + 0.5 * np.sin(2 * np.pi * 190 * t)) * np.exp(-25 * t),
        0.12 * np.diff(noise, prepend=0) * np.exp(-rng.uniform(60, 300) * t),
        0.5 * (np.sin(2 * np.pi * 1700 * t) + np.sin(2 * np.pi * 450 * t)) * np.exp(-250 * t),
    ]
    mix = np.zeros(26 * step)
    for sound in kit:
        for at in np.flatnonzero(np.tile(rng.random(8) < 0.35, 3)) * step:
            mix[at : at + len(t)] += 0.4 * sound
    return quantized(mix)


def gated(x, rate, below_db, window=0.01, hold=0.0, ramp=0.0):
    """Muted wherever the level over `window` seconds is `below_db` under the whole's."""
    power = scipy.ndimage.uniform_filter1d(np.square(x, dtype=float), round(window * rate))
    is_open = power > np.mean(power) * 10 ** (-below_db / 10)
    size = round(hold * rate) + 1
    gain = scipy.ndimage.maximum_filter1d(is_open, size, origin=(size - 1) // 2).astype(float)
    size = round(ramp * rate) + 1
    return x * np.convolve(gain, np.ones(size), "same") / size


def chopped(x, rate, beat, held):
    """Switched on and off in time, with no fade."""
    return x * (np.arange(len(x)) / rate % beat < held * beat)


def limited(x, rate, drive_db, attack=0.002, release=0.05):
    """Through a look-ahead peak limiter whose ceiling is 0.98."""
    x = x / np.abs(x).max() * 10 ** (drive_db / 20)
    size = 2 * round(attack * rate / 2) + 1
    needed = np.log(np.maximum(np.abs(x) / 0.98, 1))
    fall = np.arange(len(x)) / (release * rate) * 0.5
    held = np.maximum.accumulate(scipy.ndimage.maximum_filter1d(needed, size) + fall) - fall
    return x * np.exp(-scipy.ndimage.uniform_filter1d(held, size))


def quantized(x):
    return np.round(x * 2**15) / 2**15


def dithered(x, shaped=False):
    """To 16 bits with triangular dither, whose noise may be pushed to the top of the band."""
    rng = np.random.default_rng(0)
    noise = quantized(x + (rng.random(x.shape) - rng.random(x.shape)) / 2**15) - x
    if shaped:  # Lipshitz's weighting
        noise = scipy.signal.lfilter([1, -2.033, 2.165, -1.959, 1.59, -0.6149], 1, noise, axis=0)
    return quantized(x + noise)


def low_cut(x, rate, hertz, order=2):
    sections = scipy.signal.butter(order, hertz, "highpass", fs=rate, output="sos")
    return scipy.signal.sosfilt(sections, x, axis=0)


def coded(x, rate, codec, kilobits):
    """Through ffmpeg's "mp3", "aac" or "opus" and back. Mono."""
    encoder, suffix = {"mp3": ("libmp3lame", "mp3"), "aac": ("aac", "m4a")}.get(
        codec, ("libopus", "opus")
    )
    own = 48000 if codec == "opus" else rate
    with tempfile.TemporaryDirectory() as scratch:
        path, raw = Path(scratch) / f"a.{suffix}", f"-f f32le -ar {own} -ac 1"
        command = f"ffmpeg -v error {raw} -i - -c:a {encoder} -b:a {kilobits}k {path}"
        samples = soxr.resample(x, rate, own).astype(np.float32)
        subprocess.run(command.split(), input=samples.tobytes(), check=True)
        command = f"ffmpeg -v error -i {path} {raw} -"
        output = subprocess.run(command.split(), capture_output=True, check=True).stdout
    back = soxr.resample(np.frombuffer(output, np.float32), own, rate)
    return np.pad(back, (0, max(len(x) - len(back), 0)))[: len(x)]
