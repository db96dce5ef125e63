"""Read speech made to sing, since little real singing has an open licence.

Syllables are found at the peaks of the voiced level. Each is stretched, at its vowel, to a note of
a random melody, and given that pitch by the WORLD vocoder (Morise, Yokomori and Ozawa, 2016) or
by pitch-synchronous overlap-add (Moulines and Charpentier, 1990). With two methods, the network
cannot know a voice by the faults of one.
"""

import numpy as np
import pyworld
import scipy.signal
import soxr
from numba import njit
from numpy.random import Generator
from scipy.ndimage import binary_closing, gaussian_filter1d, uniform_filter1d

from tools.song_model import effects
from tools.song_model.effects import log_uniform, wander
from tools.song_model.packages import RATE
from workbench.core.arrays import Booleans, Floats, Integers

_STEP = 0.005  # seconds between frames
_SCALES = ((0, 2, 4, 5, 7, 9, 11), (0, 2, 4, 7, 9))


class Speech:
    """Mono speech with its pitch, level and syllables, frame by frame."""

    def __init__(self, samples: Floats) -> None:
        self.samples = (samples / effects.rms(samples)).astype(np.float64)
        low = soxr.resample(self.samples, RATE, 8000)
        rough, self.times = pyworld.dio(
            low, 8000, 65, 600, frame_period=1000 * _STEP, allowed_range=0.15
        )
        found = pyworld.stonemask(low, rough, self.times, 8000)
        self.voiced = binary_closing(found > 0, np.ones(5)) | (found > 0)
        self.usable = (found > 0).sum() > 100
        if not self.usable:
            return
        self.pitch = np.exp(np.interp(self.times, self.times[found > 0], np.log(found[found > 0])))
        vowels = scipy.signal.sosfilt(
            scipy.signal.butter(2, (350, 2500), "band", fs=8000, output="sos"), low
        )
        power = uniform_filter1d(vowels**2, 200)[
            np.minimum(self.times * 8000, len(low) - 1).astype(int)
        ]
        self.level = gaussian_filter1d(10 * np.log10(np.maximum(power, 1e-7)), 2)
        loud = np.quantile(self.level, 0.9)
        self.nuclei = scipy.signal.find_peaks(
            np.where(self.voiced, self.level, -70), loud - 14, distance=22, prominence=2.5
        )[0]
        self.usable = len(self.nuclei) > 5

    def syllables(self) -> list[tuple[int, int, int]]:
        """The first frame, the loudest frame and the end of each."""
        pairs = zip(self.nuclei[:-1], self.nuclei[1:], strict=True)
        cuts = [0, *(a + int(self.level[a:b].argmin()) for a, b in pairs), len(self.level)]
        return list(zip(cuts[:-1], self.nuclei, cuts[1:], strict=True))


def _timing(rng: Generator, speech: Speech, frames: int) -> tuple[Floats, Integers, Booleans]:
    """For each sung frame: its place in the speech, its note's number, and whether it sounds."""
    unit = log_uniform(rng, 0.15, 0.42) / _STEP
    lengths = (1, 1, 1, 1, 2, 2, 3) if rng.random() < 0.7 else (1, 2, 2, 3, 4, 6)
    syllables = speech.syllables()
    places, notes, sounding, note, left = [], [], [], 0, rng.integers(2, 10)
    while len(places) < frames:
        for first, peak, end in syllables:
            left -= 1
            wanted = unit * rng.choice(lengths if left else (2, 3, 4, 6)) * rng.uniform(0.85, 1.15)
            span = slice(first, end)
            vowel = speech.voiced[span] * np.exp(
                (speech.level[span] - speech.level[peak]).clip(max=0) / 4
            )
            vowel = gaussian_filter1d(vowel, 1.5) + 1e-6
            durations = np.where(speech.level[span] > speech.level[peak] - 30, 1.0, 0.6)
            durations += vowel / vowel.sum() * max(wanted - durations.sum(), 0)
            ends = np.cumsum(durations)
            place = np.interp(np.arange(int(ends[-1])), ends, np.arange(first, end))
            # A long syllable may carry several notes.
            changes = rng.random(len(place)) < (0.008 if len(place) > 70 else 0)
            changes[0] = True
            places.extend(place)
            notes.extend(note + np.cumsum(changes))
            sounding.extend([True] * len(place))
            note = notes[-1]
            if not left:
                rest, left = int(log_uniform(rng, 0.1, 1.6) / _STEP), rng.integers(4, 12)
                places.extend([place[-1]] * rest)
                notes.extend([note] * rest)
                sounding.extend([False] * rest)
    return np.array(places[:frames]), np.array(notes[:frames]), np.array(sounding[:frames])


def _melody(rng: Generator, count: int) -> Integers:
    """Degrees of a scale: mostly steps and repeats, drawn back to the middle."""
    degrees = [int(rng.integers(-2, 3))]
    for step in rng.choice((0, 0, 0, 1, 1, 1, -1, -1, -1, 2, -2, 3, -3, 4), count):
        degrees.append(degrees[-1] + (step if abs(degrees[-1] + step) <= 4 else -step))
    return np.array(degrees)


def _intonation(rng: Generator, targets: Floats, notes: Integers) -> Floats:
    """Semitones as a singer pitches them: glides, overshoot, scoops, falls, vibrato and drift."""
    count = len(targets)
    starts = np.flatnonzero(np.diff(notes, prepend=-1))
    number = np.searchsorted(starts, np.arange(count), "right") - 1
    age = (np.arange(count) - starts[number]) * _STEP
    remaining = (np.append(starts[1:], count)[number] - np.arange(count)) * _STEP
    looseness = 0.2 if rng.random() < 0.12 else rng.uniform(0.5, 1.4)  # some vocals are retuned

    def per_note(size: float, share: float) -> Floats:
        return (rng.exponential(size, len(starts)) * (rng.random(len(starts)) < share))[number]

    ornaments = -per_note(1.3, 0.55) * np.exp(-age / rng.uniform(0.05, 0.14))
    ornaments -= per_note(1.5, 0.3) * np.exp(-remaining / rng.uniform(0.04, 0.15))
    ornaments += rng.normal(0, 0.17, len(starts))[number]
    aim = targets + looseness * ornaments.clip(-5, 1)
    # The larynx follows as a damped resonator (Saitou, Unoki and Akagi, 2005).
    speed, damping = rng.uniform(28, 60) / min(looseness * 2, 1), rng.uniform(0.5, 1)
    follower = scipy.signal.bilinear([speed**2], [1, 2 * damping * speed, speed**2], 1 / _STEP)
    sung = aim[0] + scipy.signal.lfilter(*follower, aim - aim[0])

    phase = 2 * np.pi * _STEP * np.cumsum(rng.uniform(4.6, 6.6) + 0.35 * wander(rng, count, 50))
    depth = log_uniform(rng, 0.1, 1.2) * (rng.random() < 0.7) * (1 + 0.3 * wander(rng, count, 70))
    sung += depth * np.sin(phase) * np.clip((age - rng.uniform(0.05, 0.35)) / 0.25, 0, 1)
    drift = sum(size * wander(rng, count, gap) for size, gap in ((0.13, 60), (0.1, 16), (0.07, 5)))
    return sung + looseness * drift


class Singer:
    """One tune on some speech. Each call of `sing` is another take of it."""

    def __init__(self, rng: Generator, speech: Speech, samples: int) -> None:
        self.rng, self.speech, self.samples = rng, speech, samples
        frames = int(samples / RATE / _STEP) + 3
        self.places, self.notes, self.sounding = _timing(rng, speech, frames)
        self.degrees = _melody(rng, self.notes[-1])[self.notes]
        self.scale = np.array(_SCALES[rng.integers(2)])
        spoken = float(np.median(speech.pitch[speech.voiced]))
        centre = log_uniform(rng, 135, 370) if spoken < 165 else log_uniform(rng, 225, 530)
        self.mode = int(rng.integers(len(self.scale)))
        self.tonic = round(69 + 12 * np.log2(centre / 440)) - self.scale[self.mode]
        self.analysis = None
        if rng.random() < 0.55:
            # Every other frame of the part that is sung is enough, as vowels are stretched.
            used = slice(0, int(self.places.max()) + 3, 2)
            pitch = np.ascontiguousarray((speech.pitch * speech.voiced)[used])
            # D4C divides by zero in bands that a codec has emptied.
            dithered = speech.samples + 5e-4 * rng.standard_normal(len(speech.samples))
            arguments = (dithered, pitch, np.ascontiguousarray(speech.times[used]), RATE)
            envelope = pyworld.cheaptrick(*arguments, fft_size=1024 if spoken > 130 else 2048)
            size = 2 * (envelope.shape[1] - 1)
            self.analysis = np.log(envelope), pyworld.d4c(*arguments, threshold=0.1, fft_size=size)

    def sing(self, degrees_above: int = 0) -> Floats:
        rng, speech = self.rng, self.speech
        frames = np.arange(len(self.places))
        shifted = frames + 3 * wander(rng, len(frames), 60)  # no two takes are timed alike
        places = np.interp(shifted, frames, self.places)
        nearest = np.rint(places).astype(int)
        octave, degree = np.divmod(self.degrees + self.mode + degrees_above, len(self.scale))
        semitones = _intonation(rng, self.tonic + 12.0 * octave + self.scale[degree], self.notes)
        spoken = 12 * np.log2(speech.pitch)
        inflection = gaussian_filter1d(spoken, 1.5) - gaussian_filter1d(spoken, 20)
        semitones += rng.uniform(0, 0.6) * inflection[nearest].clip(-3, 3)
        pitch = 440 * 2 ** ((semitones - 69) / 12)
        voiced = speech.voiced[nearest]

        def per_sample(values: Floats) -> Floats:
            return np.interp(np.arange(self.samples) / (RATE * _STEP), frames, values)

        if self.analysis:
            audio = self._vocode(places, pitch * voiced)
        else:
            audio = _overlap_add(
                speech.samples,
                _pitch_marks(speech),
                per_sample(places) * RATE * _STEP,
                RATE / per_sample(pitch),
                per_sample(voiced) > 0.5,
                log_uniform(rng, 0.93, 1.12),
            )
        # Singers hold their level more than speakers do, and swell and waver within notes.
        power = uniform_filter1d(audio**2, 600)[
            np.minimum(frames * RATE * _STEP, self.samples - 1).astype(int)
        ]
        level = 10 * np.log10(np.maximum(power, 1e-9))
        lift = (np.quantile(level, 0.8) - level).clip(-8, 14) * voiced * rng.uniform(0.3, 0.85)
        gain = gaussian_filter1d(lift, 4) + 2 * wander(rng, len(frames), 90)
        gain += rng.uniform(0.2, 0.9) * wander(rng, len(frames), 9)
        audio *= per_sample(effects.from_db(gain) * gaussian_filter1d(1.0 * self.sounding, 3))
        return self._roughen(audio, per_sample(pitch), per_sample(voiced)).astype(np.float32)

    def _vocode(self, places: Floats, pitch: Floats) -> Floats:
        rng = self.rng
        index = np.minimum(places / 2, len(self.analysis[0]) - 1.001)
        before, blend = index.astype(int), (index % 1)[:, None]
        envelope, noise = (a[before] * (1 - blend) + a[before + 1] * blend for a in self.analysis)
        count, bins = envelope.shape
        # Formants move a little even within a held vowel, and rise with the pitch.
        warp = log_uniform(rng, 0.93, 1.1) * (1 + 0.015 * wander(rng, count, 30))
        warp *= gaussian_filter1d(np.maximum(pitch, 250) / 250, 8) ** 0.1
        source = np.minimum(np.arange(bins) / warp[:, None], bins - 1)
        envelope = np.take_along_axis(envelope, np.rint(source).astype(int), axis=1)
        envelope += 0.35 * np.outer(
            wander(rng, count, 40), np.minimum(np.arange(bins) / bins * 8, 2)
        )
        noise = np.ascontiguousarray(noise ** log_uniform(rng, 1, 2.5))
        audio = pyworld.synthesize(pitch, np.exp(envelope), noise, RATE, 1000 * _STEP)
        return audio[: self.samples]

    def _roughen(self, audio: Floats, pitch: Floats, voiced: Floats) -> Floats:
        """Add breath, and at times the shimmer and subharmonics of a pushed voice."""
        rng, count = self.rng, self.samples
        tremor = log_uniform(rng, 0.02, 0.15) * wander(rng, count, 110)
        if rng.random() < 0.2:
            rasp = (0.15 + 0.2 * wander(rng, count, RATE / 3)).clip(0, 0.6)
            tremor += rasp * (np.sin(np.pi * np.cumsum(pitch) / RATE) + wander(rng, count, 70))
        breath = effects.equalise(audio * rng.standard_normal(count), effects.high_pass(1500, 1))
        return audio * (1 + tremor * voiced) + log_uniform(rng, 0.005, 0.08) * breath


def _pitch_marks(speech: Speech) -> Floats:
    """One sample in each period of the speech, where its energy peaks."""
    count = len(speech.samples)
    periods = RATE / np.interp(np.arange(count) / RATE, speech.times, speech.pitch)
    energy = uniform_filter1d(np.diff(speech.samples, prepend=0) ** 2, 40)
    return _follow_periods(speech.samples, energy, periods)


@njit(cache=True, fastmath=True)
def _follow_periods(samples: Floats, energy: Floats, periods: Floats) -> Floats:
    marks = [600]
    while marks[-1] < len(samples) - 1800:
        last = marks[-1]
        period = int(periods[last])
        half = min(period // 2, 500)
        best, best_score = last + period, -np.inf
        peak = energy[last + half : last + period + half].max() + 1e-12
        for mark in range(last + period * 7 // 8, last + period * 9 // 8 + 1):
            product, power = 0.0, 1e-12
            for offset in range(-half, half, 2):
                a, b = samples[last + offset], samples[mark + offset]
                product += 2 * a * b
                power += a * a + b * b
            score = product / power + 0.5 * energy[mark] / peak
            if score > best_score:
                best, best_score = mark, score
        marks.append(best)
    return np.array(marks)


@njit(cache=True, fastmath=True)
def _overlap_add(
    samples: Floats, marks: Integers, places: Floats, periods: Floats, voiced: Booleans, warp: float
) -> Floats:
    """Lay grains of the speech `periods` apart. `warp` scales the formants."""
    audio = np.zeros(len(places))
    time = 0.0
    while time < len(audio):
        now = int(time)
        index = min(max(np.searchsorted(marks, places[now]), 2), len(marks) - 3)
        spoken = marks[index] - marks[index - 1]
        if voiced[now]:
            # Fading from one grain to the next keeps a stretched vowel from changing in steps.
            blend = min(max((places[now] - marks[index - 1]) / spoken, 0.0), 1.0)
            first, second, step = float(marks[index - 1]), float(marks[index]), periods[now]
            half = min(spoken / warp, 1.6 * step)
        else:
            blend, first, second, step, half = 0.0, places[now], 0.0, 150.0, 150.0
        for sample in range(max(int(time - half) + 1, 0), min(int(time + half) + 1, len(audio))):
            offset = sample - time
            window = 0.5 + 0.5 * np.cos(np.pi * offset / half)
            for centre, weight in ((first, 1 - blend), (second, blend)):
                place = min(
                    max(centre + offset * (warp if voiced[now] else 1.0), 0.0), len(samples) - 2.0
                )
                whole = int(place)
                value = samples[whole] + (place - whole) * (samples[whole + 1] - samples[whole])
                audio[sample] += window * weight * value
        time += step
    return audio
