"""dehum, debleed and dereverb at their defaults, through `workbench.separate`.

    uv run --with pesq --with nara_wpe python -m tests.benchmarks.dialogue [SECTION...]

The sections are hums, hum_free, bleed, reverb, dry, speed and hour. The voices, the music and the
rooms are ones that no training saw.
"""

import logging
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import soundfile
import soxr

from tests import corpus
from tests.benchmarks.report import report, run_sections
from tests.dialogue_scenes import convolved, hum, snr, under
from tests.scenes import decibels, si_sdr
from workbench import separate

logging.disable()  # the methods' notes

RATE = 16000
READERS = "f533", "m2033", "f3080", "m2414", "f3331", "m3005"
# Two more spaces, the basement and the typing room, were used in development.
SPACES = (
    "domestic_living_room", "empty_apartment_bedroom", "maes_howe", "spokane_womans_club",
    "stairway_university_of_york", "falkland_palace_royal_tennis_court",
)  # fmt: skip


def reader(index, seconds=20, rate=RATE):
    return corpus.read(f"speech/{READERS[index % 6]}", rate, mono=True)[: seconds * rate]


def space(index, rate=RATE):
    return corpus.read(f"rooms/spaces/{SPACES[index % 6]}", rate)


def drums(index, seconds=20, rate=RATE):
    name = ("francium", "lithium")[index % 2]
    return corpus.read(f"stems/{name}/drums", rate, mono=True)[: seconds * rate]


def kept(samples, method, rate=RATE, **more):
    return separate(samples.astype(np.float32), rate, method, **more)["restored"]


def spread(values):
    return f"{np.mean(values):.1f} dB, at least {min(values):.1f}"


def hums():
    t = np.arange(20 * RATE) / RATE

    def edited(seed):
        own = hum(20, RATE, seed=seed)
        return np.where(t < 11.3, own, np.roll(own, 117)) * (t > 3.1) * (t < 17.7)

    kinds = {
        "40 harmonics of 50 or 60 Hz": lambda n: hum(20, RATE, (50, 60)[n % 2], seed=n),
        "3% off speed, with 0.1% of wow": lambda n: hum(20, RATE, 48.5, seed=n, wow=0.001),
        "harmonics 6 to 100 only": lambda n: hum(20, RATE, 60, range(6, 101), seed=n),
        "it starts, jumps in phase and stops": edited,
    }
    for name, make in kinds.items():
        voices = enumerate(map(reader, range(6)))
        scores = [snr(v, kept(v + under(v, make(n), 10), "dehum")) for n, v in voices]
        report(f"dehum from 10 dB: {name}", spread(scores), "30; goal 36")


def clips(*patterns):
    for path in (path for pattern in patterns for path in sorted(corpus.CORPUS.glob(pattern))):
        name = path.relative_to(corpus.CORPUS).with_suffix("")
        yield name, corpus.read(name, RATE, mono=True)[: 15 * RATE]


def left_alone(method, what, *patterns):
    changes = {name: decibels(kept(x, method) - x, x) for name, x in clips(*patterns) if x.any()}
    changed = [f"{name} by {level:.0f} dB" for name, level in changes.items() if level > -300]
    same = f"{len(changes) - len(changed)} of {len(changes)}"
    report(f"{method}: {what} unchanged", "; ".join([same, *changed]), "all")


def hum_free():
    left_alone("dehum", "music", "solo/*.flac", "stems/*/*.flac", "songs/bands/*/bass.flac")
    left_alone("dehum", "noises", "noise/*.flac")
    left_alone("dehum", "home recordings of readers", "speech/*.flac")


def bleed():
    t, office = np.arange(20 * RATE) / RATE, corpus.read("rooms/ir/office_left30")[:, 0]

    def score(name, case, target="", rooms=range(6)):
        scores = []
        for n in rooms:
            voice = reader(n)
            sound, *references = case(voice, drums(n), space(n)[:, 0])
            mixed = voice + under(voice, sound, 6)
            scores.append(snr(voice, kept(mixed, "debleed", references=references)))
        report(f"debleed from 6 dB: {name}", spread(scores), target)

    score("a clean reference", lambda v, d, h: (convolved(d, h), d), "25; goal 32")
    score(
        "the voice in the reference at -20 dB",
        lambda v, d, h: (convolved(d, h), d + under(d, convolved(v, office), 20)),
        "17; goal 24",
    )
    music, few = corpus.song("armygeddon").mean(axis=1), range(2)
    music = soxr.resample(music, 44100, RATE)
    ducking = np.interp(t, [3, 3.5, 15, 16], [1, 0.2, 0.2, 1])
    score(
        "ducked music, 3 s early and 100 ppm fast",
        lambda v, d, h: (music[3 * RATE : 23 * RATE] * ducking, soxr.resample(music, 1.0001, 1)),
        rooms=few,
    )
    moved = corpus.read("rooms/ir/office_left45")[:, 0]
    score(
        "a source that fades to one 15° further on",
        lambda v, d, h: (convolved(d, office) * (1 - t / 20) + convolved(d, moved) * t / 20, d),
        rooms=few,
    )
    score(
        "a loudspeaker that distorts",
        lambda v, d, h: (convolved(np.tanh(d / d.std() / 2), office), d),
        rooms=few,
    )
    pairs = [(reader(n), other) for n in range(6) for other in (reader(n + 1), drums(n))]
    pairs += [(drums(0), drums(1)), (music, drums(0))]
    same = sum(np.array_equal(kept(a, "debleed", references=[b]), a) for a, b in pairs)
    report("debleed: unchanged by an unrelated reference", f"{same} of {len(pairs)}", "all")


def nara(samples):
    """With the frames and delay of `dereverb`, and 40 taps."""
    from nara_wpe.utils import istft, stft
    from nara_wpe.wpe import wpe

    spectra = wpe(stft(samples[None], 512, 128).transpose(2, 0, 1), 40, 6, 3)
    return istft(spectra.transpose(1, 2, 0), 512, 128)[0, : len(samples)]


def reverb():
    from pesq import pesq

    rows = {"nara_wpe, one channel": [], "dereverb, one channel": [], "dereverb, two": []}
    for n, responses in enumerate([*map(space, range(6)), corpus.read("rooms/ir/office_left30")]):
        voice = reader(n, 15)
        wet = np.stack([convolved(voice, each) for each in responses.T], axis=1)
        early = convolved(voice, responses[: np.abs(responses[:, 0]).argmax() + RATE // 20, 0])
        outputs = (
            wet[:, 0],
            nara(wet[:, 0]),
            kept(wet[:, 0], "dereverb"),
            kept(wet, "dereverb")[:, 0],
        )
        scores = np.array([(si_sdr(early, x), pesq(RATE, early, x, "wb")) for x in outputs])
        for row, gains in zip(rows.values(), scores[1:] - scores[0], strict=True):
            row.append(gains)
    for name, gains in rows.items():
        decibel, quality = np.mean(gains, axis=0)
        each = " ".join(f"{gain:.2f}" for _, gain in gains)
        report(f"{name}: gain in SI-SDR; in PESQ", f"{decibel:.1f} dB; {quality:.2f} ({each})")


def dry():
    left_alone("dereverb", "readers", "speech/*.flac")
    left_alone("dereverb", "noises", "noise/*.flac")
    left_alone("dereverb", "music", "solo/*.flac", "stems/*/[bdgos]*.flac")
    for name in ("noise/ocean", "stems/lithium/synth", "solo/a60_piano_schubert"):
        losses = []
        for n in (1, 2):
            wet = convolved(reader(n, 12), space(n)[:, 0])
            other = under(wet, np.resize(corpus.read(name, RATE, mono=True), len(wet)), 10)
            losses.append(-20 * np.log10(kept(wet + other, "dereverb") @ other / (other @ other)))
        report(
            f"dereverb: {name}, 10 dB under a reverberant voice, loses", f"{np.mean(losses):.1f} dB"
        )


def damaged(seconds, channels, rate=48000):
    """A voice with all three faults, and the reference for its bleed."""
    length, responses = seconds * rate, space(1, rate).T[:channels]
    voice = np.resize(np.concatenate([reader(n, 30, rate) for n in range(2)]), length)
    music = soxr.resample(corpus.music(seconds), 44100, rate)[:length, :channels]
    buzz = under(voice, hum(seconds, rate), 15)
    tracks = [
        convolved(voice + under(voice, own, 10), response / np.linalg.norm(response)) + buzz
        for own, response in zip(music.T, responses, strict=True)
    ]
    return np.stack(tracks, axis=1), music


def speed():
    for channels in (1, 2):
        samples, music = damaged(120, channels)
        for method in ("dehum", "debleed", "dereverb"):
            for length in (3 * 48000, None):  # the first loads the code
                more = {"references": [music[:length]]} if method == "debleed" else {}
                began = np.array([time.perf_counter(), time.process_time()])
                changes = (kept(samples[:length], method, 48000, **more) != samples[:length]).any()
            wall, cpu = 120 / ([time.perf_counter(), time.process_time()] - began)
            pace = f"{wall:.0f}x; {cpu:.0f}x in CPU time" + " (nothing found)" * (not changes)
            report(f"{method}, {channels} at 48 kHz: real time", pace, "40x; goal 100x")


def hour():
    """WORKBENCH_MINUTES makes it shorter."""
    minutes = int(os.environ.get("WORKBENCH_MINUTES", 60))
    with tempfile.TemporaryDirectory() as name:
        paths = Path(name, "talk.wav"), Path(name, "music.wav")
        for path, minute in zip(paths, damaged(60, 1), strict=True):
            with soundfile.SoundFile(path, "w", 48000, 1, "PCM_16") as file:
                for _ in range(minutes):
                    file.write(minute / np.abs(minute).max() / 2)
        for job in (["dehum"], ["debleed", "--reference", paths[1]], ["dereverb"]):
            command = [
                "-m",
                "workbench",
                "run",
                *job,
                paths[0],
                "--out",
                f"{name}/out",
                "--overwrite",
            ]
            process = subprocess.Popen([sys.executable, *command], stdout=subprocess.DEVNULL)
            _, status, usage = os.wait4(process.pid, 0)
            assert status == 0
            pace = 60 * minutes / (usage.ru_utime + usage.ru_stime)
            what = f"{job[0]}, {minutes} min of mono, file to stems and session: pace; memory"
            report(what, f"{pace:.0f}x; {usage.ru_maxrss / 1e6:.2f} GB", "40x; 1.5 GB")


if __name__ == "__main__":
    run_sections(hums, hum_free, bleed, reverb, dry, speed, hour)
