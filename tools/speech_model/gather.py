"""Fetch the Debian packages, decode their recordings and weed out noisy speech."""

import re
import subprocess
import zipfile
from collections.abc import Iterator
from pathlib import Path

import av
import numpy as np
import scipy.signal
import soundfile
import soxr
from scipy.ndimage import uniform_filter

from tools.speech_model import library, synthetic
from tools.speech_model.library import Clip
from tools.speech_model.sources import FOLDER, SOURCES, Source, split_of
from workbench.core.arrays import Floats

_SUFFIXES = {".ogg", ".wav", ".flac", ".opus", ".g722"}
_NOISY, _CLEAN = 28, 48  # dB over its pauses: speech below is dropped, and between is gated


def gather(audio: Path, work: Path) -> None:
    """Fill `work`/clips. Sources that are already there are skipped."""
    folder = work / "clips"
    folder.mkdir(parents=True, exist_ok=True)
    for number, source in enumerate(SOURCES):
        path = folder / f"{number:02}-{source.role}"
        if not path.with_suffix(".json").exists():
            root = audio if source.package == FOLDER else _unpacked(source.package, work)
            library.write(path, source.role, source.weight, _clips(source, root))
    synthetic.add_to(folder)


def _unpacked(package: str, work: Path) -> Path:
    root = work / "packages" / package
    if not (root / "usr").exists():
        root.mkdir(parents=True, exist_ok=True)
        subprocess.run(["apt-get", "download", package], cwd=root, check=True)
        (deb,) = root.glob("*.deb")
        subprocess.run(["dpkg", "-x", deb, root], check=True)
        deb.unlink()
        for path in list(root.rglob("public.zip")):  # 0 A.D. keeps its sounds in an archive
            with zipfile.ZipFile(path) as archive:
                sounds = [name for name in archive.namelist() if name.startswith("audio/")]
                archive.extractall(path.parent, sounds)
            path.unlink()
    return root


def _clips(source: Source, root: Path) -> Iterator[Clip]:
    kept = dropped = 0.0
    for path in sorted(root.rglob("*")):
        relative = path.relative_to(root).as_posix()
        match = re.search(source.pattern, relative)
        if path.suffix not in _SUFFIXES or path.is_symlink() or not match:
            continue
        x, rate = _decoded(path, seconds=30 if source.role == "music" else 300)
        if len(x) < 0.1 * rate or np.ptp(x) < 1e-4:
            continue
        name = "-".join(match.groups()) or relative
        seconds = len(x) / rate
        if source.role in ("speech", "singing"):
            x = _voice(x, rate, weed=source.role == "speech")
        if len(x):
            kept += len(x) / rate
            yield Clip(name, split_of(source, name), rate, x - x.mean())
        else:
            dropped += seconds
    print(f"{source.role} {source.package}: {kept / 60:.1f} min, {dropped / 60:.1f} too noisy")


def _decoded(path: Path, seconds: int) -> tuple[Floats, int]:
    """The first channel, at 48 kHz or less."""
    if path.suffix == ".g722":
        with av.open(str(path), format="g722") as file:
            blocks = [frame.to_ndarray()[0] for frame in file.decode(audio=0)]
        return np.concatenate([np.zeros(0), *blocks]).astype(np.float32) / 32768, 16000
    try:
        with soundfile.SoundFile(path) as file:
            rate = file.samplerate
            x = file.read(seconds * rate, "float32", always_2d=True)[:, 0]
    except soundfile.LibsndfileError:
        print(f"cannot read {path.name}")
        return np.zeros(0, np.float32), 16000
    return (soxr.resample(x, rate, 48000), 48000) if rate > 48000 else (x, rate)


def _voice(x: Floats, rate: int, weed: bool) -> Floats:
    """A voice without long silences; with `weed`, nothing if it is noisy."""
    low_cut = scipy.signal.butter(3, 45, "highpass", fs=rate, output="sos")
    audible = scipy.signal.sosfiltfilt(low_cut, x).astype(np.float32)
    x, rumble = audible, x - x.mean() - audible
    size = 256 * max(round(rate / 8000), 1)
    spectra = scipy.signal.stft(x, nperseg=size)[2]
    power = np.abs(spectra) ** 2
    levels = power.sum(axis=0)
    loud = np.percentile(levels, 90)
    # Zeros that an editor put in say nothing of the noise under the voice.
    live = 1 + np.flatnonzero(levels[1:-2] > 1e-8 * loud)
    if len(live) < 6:
        return x[:0]
    if weed:
        quietest = live[np.argsort(levels[live])[: max(len(live) // 12, 3)]]
        noise = power[:, quietest].mean(axis=1, keepdims=True)
        headroom = 10 * np.log10(loud / noise.sum())
        if headroom < _NOISY:
            return x[:0]
        if headroom < _CLEAN:
            gain = 1 - 1.5 * uniform_filter(noise, 3) / (uniform_filter(power, 3) + 1e-20)
            x = scipy.signal.istft(spectra * gain.clip(0.2, 1), nperseg=size)[1][: len(x)]
    # Breath on the microphone is part of real voices, and a model that never met it removes it.
    x = x + rumble * min(0.15 * x.std() / rumble.std(), 1)
    near_sound = np.convolve(levels > 1e-3 * levels.max(), np.ones(31))[15:-15] > 0
    return x[near_sound.repeat(size // 2)[: len(x)]]
