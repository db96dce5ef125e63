"""The Debian packages that the model learns from, and the audio files in them."""

import subprocess
import tempfile
import zipfile
import zlib
from pathlib import Path

import numpy as np
import soundfile
import soxr

from workbench.core.arrays import Floats

RATE = 33075  # its STFT has exactly the bins that the network sees

SPEECH = (
    "fillets-ng-data-cs",
    "fillets-ng-data-nl",
    "hedgewars-data",
    "klettres-data",
    "ktuberling-data",
    "tuxpaint-stamps-default",
)
MUSIC = (
    "colobot-common-sounds",
    "drascula-music",
    "extremetuxracer-data",
    "fretsonfire-songs-muldjord",
    "fretsonfire-songs-sectoid",
    "hedgewars-data",
    "hyperrogue-music",
    "neverball-common",
    "nexuiz-music",
    "planetblupi-music-ogg",
    "pushover-data",
    "singularity-music",
    "starfighter-data",
    "supertux-data",
    "supertuxkart-data",
    "warzone2100-music",
    "wesnoth-1.16-music",
    "xmoto-data",
)
SOUNDFONTS = (
    "fluid-soundfont-gm",
    "musescore-general-soundfont-lossless",
    "timgm6mb-soundfont",
    "csound-soundfont",
)
MIDI = ("openttd-openmsx", "planetblupi-music-midi", "simutrans-data")
SAMPLES = (
    "avldrums.lv2-soundfont",
    "hydrogen-data",
    "hydrogen-drumkits",
    "lmms-common",
    "scratch",
    "sonic-pi-samples",
)
ALL = sorted({*SPEECH, *MUSIC, *SOUNDFONTS, *MIDI, *SAMPLES, "mma"})
EVALUATION_SONGS = ("armygeddon", "chaos_god")  # the project's benchmarks use these
_AUDIO = (".ogg", ".opus", ".wav", ".flac", ".mp3", ".aiff")


def download(folder: Path) -> None:
    """Unpack each package that is not yet in `folder` there. Nothing is installed."""
    folder.mkdir(parents=True, exist_ok=True)
    for name in ALL:
        if not (folder / name).exists():
            with tempfile.TemporaryDirectory(dir=folder) as scratch:
                subprocess.run(["apt-get", "download", name], cwd=scratch, check=True)
                (archive,) = Path(scratch).glob("*.deb")
                subprocess.run(["dpkg-deb", "-x", archive, Path(scratch, name)], check=True)
                Path(scratch, name).rename(folder / name)
    for archive in (folder / "nexuiz-music").rglob("*.pk3"):
        with zipfile.ZipFile(archive) as packed:
            packed.extractall(archive.parent)


def files(folder: Path, pattern: str = "*", suffixes: tuple[str, ...] = _AUDIO) -> list[Path]:
    """The matching files under `folder`, without links and without the evaluation songs."""
    return sorted(
        path
        for path in folder.rglob(pattern)
        if path.suffix.lower() in suffixes
        and not path.is_symlink()
        and path.parent.name not in EVALUATION_SONGS
    )


def is_held_out(name: str) -> bool:
    """Whether the piece or speaker of this name is one of the twelfth kept for validation."""
    return zlib.crc32(name.encode()) % 12 == 0


def read(path: Path, start: float = 0, seconds: float | None = None) -> Floats:
    """A file, or a span of it, as `(1 or 2 channels, samples)` at `RATE`."""
    with soundfile.SoundFile(path) as file:
        file.seek(int(start * file.samplerate))
        count = -1 if seconds is None else int(seconds * file.samplerate)
        samples = file.read(count, "float32", always_2d=True)[:, :2]
        return np.ascontiguousarray(soxr.resample(samples, file.samplerate, RATE).T)
