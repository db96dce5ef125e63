"""Noise removal beside noisereduce, sox and ffmpeg.

    uv run --with noisereduce --with pystoi python -m tests.benchmarks.denoising [SECTION...]

Sections: speech, others, peers, rates, steady, unmarked, speed, memory, live, soak. All but the
last two run by default; those need a sound card, so start them under tests/virtual-desktop.
`denoise` is scored with the two models beside this file, which never heard the speaker in question.
No model has heard a recorded noise.
"""

import resource
import subprocess
import sys
import tempfile
import time
from functools import cache, partial
from pathlib import Path
from unittest.mock import patch

import numpy as np
import soundfile
import soxr

from tests import corpus
from tests.benchmarks.live_delay import measure
from tests.benchmarks.report import report
from tests.scenes import decibels, si_sdr
from tests.speech_scenes import denoised, streamed, target_of
from workbench.core.signal import ArraySignal
from workbench.core.steps import finish
from workbench.document.recording import Recording
from workbench.methods.denoising import separators
from workbench.methods.denoising.denoise import DenoiseParameters
from workbench.methods.denoising.noise_sample import frames_in
from workbench.methods.denoising.online_plca import OnlinePlcaParameters

RATE, SNRS = 16000, (-5, 0, 5, 10)
NOISES = sorted(path.stem for path in corpus.CORPUS.glob("noise/*.flac"))
SPEAKERS = ("f3331", "m2414", "f533", "m3005")


def at_snr(speech, noise, snr):
    return np.float32(10 ** ((decibels(speech, noise) - snr) / 20))


@cache
def mixtures():
    """(speaker, speech, mixture, noise sample) for ten noises at four levels, 10 s each."""
    cases = []
    for i, name in enumerate(NOISES):
        sample, noise = corpus.read(f"noise/{name}", mono=True)[: 20 * RATE].reshape(2, -1)
        for j, snr in enumerate(SNRS):
            speaker = SPEAKERS[(i + j) % 4]
            speech = corpus.read(f"speech/{speaker}", mono=True)[: 10 * RATE]
            gain = at_snr(speech, noise, snr)
            cases.append((speaker, speech, speech + gain * noise, gain * sample))
    return cases


def ours(speaker, mixture, sample, rate=RATE, **options):
    pair = "f3331_m2414" if speaker in SPEAKERS[:2] else "f533_m3005"
    with patch.object(separators, "_MODEL", Path(__file__).with_name(f"without_{pair}.npz")):
        return target_of(denoised(mixture, sample, rate, **options)).squeeze()


def noisereduce(_, mixture, sample, **settings):
    from noisereduce import reduce_noise

    return reduce_noise(mixture, RATE, True, sample, **settings)


def _through(commands, *inputs):
    """Run commands on 0.wav, 1.wav... and read out.wav."""
    gain = 0.9 / max(np.abs(x).max() for x in inputs)
    with tempfile.TemporaryDirectory() as folder:
        for index, x in enumerate(inputs):
            soundfile.write(f"{folder}/{index}.wav", np.pad(gain * x, (0, 4096)), RATE, "FLOAT")
        for command in commands(gain):
            subprocess.run(command, cwd=folder, check=True, capture_output=True)
        return soundfile.read(f"{folder}/out.wav")[0] / gain


def sox(_, mixture, sample, amount):
    profile = f"sox 1.wav -n trim 0 {len(sample)}s noiseprof p".split()
    clean = f"sox 0.wav out.wav noisered p {amount}".split()
    return _through(lambda _: (profile, clean), mixture, sample)[: len(mixture)]


def ffmpeg(_, mixture, sample, nr):
    def commands(gain):
        floor = np.clip(20 * np.log10(gain * sample.std()), -80, -20)
        chain = f"asendcmd=0 afftdn sn start,asendcmd=9.9 afftdn sn stop,afftdn=nr={nr}:nf={floor}"
        return [["ffmpeg", "-i", "0.wav", "-af", chain, "-c:a", "pcm_f32le", "out.wav"]]

    return _through(commands, np.r_[sample, mixture])[len(sample) + 400 :][: len(mixture)]


PEERS = {
    "noisereduce": [
        partial(noisereduce, prop_decrease=share, n_std_thresh_stationary=spread)
        for share, spread in ((0.8, 2.5), (0.8, 1.5), (1.0, 0.5))
    ],
    "sox noisered": [partial(sox, amount=amount) for amount in (0.01, 0.1, 0.21)],
    "ffmpeg afftdn": [partial(ffmpeg, nr=nr) for nr in (12, 20, 40)],
}


def scored(method, cases):
    outputs = [method(speaker, mixture, sample) for speaker, _, mixture, sample in cases]
    gains = [si_sdr(c[1], y) - si_sdr(c[1], c[2]) for c, y in zip(cases, outputs, strict=True)]
    return np.array(gains), outputs


def summary(gains, outputs):
    from pystoi import stoi

    heard = np.mean([stoi(c[1], y, RATE) for c, y in zip(mixtures(), outputs, strict=True)])
    return f"{gains.mean():.2f} dB, worst {gains.min():.1f} dB, STOI {heard:.3f}"


def speech():
    gains, outputs = scored(ours, mixtures())
    report("denoise: SI-SDR gain", summary(gains, outputs), "9 dB, none worse, STOI 0.86")
    table = gains.reshape(len(NOISES), -1)
    report(f"at {SNRS} dB", table.mean(axis=0).round(1))
    by_noise = zip(NOISES, table.mean(axis=1), strict=True)
    report("by noise", ", ".join(f"{name} {gain:.1f}" for name, gain in by_noise), "4 dB each")
    clean = [si_sdr(s, ours(speaker, s, sample)) for speaker, s, _, sample in mixtures()]
    report("clean speech", f"{np.mean(clean):.1f} dB, worst {min(clean):.1f} dB", "30 dB")


def others():
    def supervised(speaker, mixture, sample):
        example = corpus.read(f"speech/{speaker}", mono=True)[15 * RATE : 30 * RATE]
        return ours(speaker, mixture, sample, method="plca", example=example)

    for name, method, target in (
        ("online PLCA", partial(ours, method="online-plca"), "5.3 dB, within 0.5 of offline"),
        ("offline", partial(ours, method="plca"), ""),
        ("supervised", supervised, ""),
        ("online IS-NMF", partial(ours, method="online-plca", model="is"), ""),
    ):
        report(name, summary(*scored(method, mixtures())), target)


def peers():
    for name, settings in PEERS.items():
        best = max((scored(each, mixtures()) for each in settings), key=lambda s: s[0].mean())
        report(f"{name}, best of {len(settings)}", summary(*best))


def rates():
    raised = ((who, *(soxr.resample(x, RATE, 48000) for x in rest)) for who, *rest in mixtures())
    gains, _ = scored(partial(ours, rate=48000), list(raised))
    report("denoise at 48 kHz", f"{gains.mean():.2f} dB", "within 0.5 dB of 16 kHz")
    rng, rate = np.random.default_rng(0), 44100
    white = rng.standard_normal((20 * rate, 2), np.float32)
    spectrum = np.fft.rfft(white, axis=0)
    pink = np.fft.irfft(spectrum / np.sqrt(np.arange(len(spectrum)) + 400)[:, None], axis=0)
    noises = {"white": white, "pink": pink}
    noises |= {n: corpus.read(f"noise/{n}", rate).repeat(2, axis=1) for n in ("birds", "keyboard")}

    def air(x):
        return np.abs(np.fft.rfft(x, axis=0)[round(8000 * len(x) / rate) :])

    for song in ("francium", "lithium", "falcon69"):
        voice, figures = corpus.read(f"stems/{song}/vocals")[: 10 * rate], []
        for name, noise in noises.items():
            sample, noise = noise[: 10 * rate], noise[10 * rate :][: len(voice)]
            mixture = voice + at_snr(voice, noise, 10) * noise
            kept = ours("", mixture, sample, rate)
            gain = si_sdr(voice, kept) - si_sdr(voice, mixture)
            figures.append(f"{name} {decibels(air(kept), air(voice)):+.1f} ({gain:.1f})")
        report(f"{song}: dB above 8 kHz (and SI-SDR gain)", ", ".join(figures), "within 1 dB")


def steady():
    rng, t = np.random.default_rng(0), np.arange(20 * RATE) / RATE
    hiss = rng.standard_normal(len(t))
    hum = sum(np.sin(2 * np.pi * (50 * k * t + rng.random())) / k for k in range(1, 21))
    for name, noise in (("hiss", hiss), ("hum", hum + 0.01 * hiss)):
        sample, noise = noise.astype(np.float32).reshape(2, -1)
        cases = []
        for speaker, voice, _, _ in mixtures()[:4]:
            for gain in (at_snr(voice, noise, snr) for snr in (0, 10, 20)):
                cases.append((speaker, voice, voice + gain * noise, gain * sample))
        best = {n: max(scored(s, cases)[0].mean() for s in each) for n, each in PEERS.items()}
        theirs = ", ".join(f"{n} {gain:.1f}" for n, gain in best.items())
        report(name, f"{scored(ours, cases)[0].mean():.1f} dB; {theirs}", "2 dB ahead")


def unmarked():
    gains, outputs = scored(lambda speaker, mixture, _: ours(speaker, mixture, None), mixtures())
    report("denoise, with no noise given", summary(gains, outputs))


def _stereo_48k():
    _, _, mixture, sample = mixtures()[1]
    return (soxr.resample(np.c_[x, np.roll(x, 9)], RATE, 48000) for x in (mixture, sample))


def speed():
    def load(job):
        times = []
        for _ in range(3):
            began = time.process_time()
            job()
            times.append(time.process_time() - began)
        return f"{10 * min(times):.1f} %"

    mixture, sample = _stereo_48k()
    for model, settings in (
        ("denoise", DenoiseParameters()),
        ("online PLCA", OnlinePlcaParameters()),
        ("online IS-NMF", OnlinePlcaParameters("is")),
    ):
        bands = separators.bands_for(settings, 48000)
        frames = finish(frames_in(ArraySignal(sample, 48000), [(0, 10)], bands))
        noise = finish(separators.learn_noise(settings, frames))
        separator = finish(separators.make_separator(settings, bands, noise))
        live = load(partial(streamed, separator, mixture, bands.stft.hop))
        report(f"{model}: share of a core, 48 kHz stereo, hop by hop", live, "3 % for denoise")
    whole = load(lambda: target_of(denoised(mixture, sample, 48000)))
    report("denoise: learning the noise, separating 10 s and rendering", whole)


def memory():
    mixture, sample = _stereo_48k()
    hour = Recording("hour", 48000, 2, 360 * len(mixture))
    for _ in range(360):
        hour.append(mixture)
    hour.complete()
    began = time.process_time()
    denoised(hour, sample, 48000)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    report("an hour of 48 kHz stereo", f"{time.process_time() - began:.0f} s, {peak:.2f} GB", "1.5")


def live():
    for buffer in ("Short buffer", "Normal buffer"):
        measure(20, buffer)


def soak():
    measure(600, "Normal buffer")


SECTIONS = (memory, speech, others, peers, rates, steady, unmarked, speed)

if __name__ == "__main__":
    for section in [globals()[name] for name in sys.argv[1:]] or SECTIONS:
        section()
