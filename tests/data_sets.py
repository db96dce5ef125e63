"""Tiny data sets and plug-ins."""

from importlib.resources import files

import numpy as np

from tests.scenes import write
from workbench.document.plug_ins.finding import plug_in_folder

RATE = 8000
EXAMPLE = (files("workbench.resources") / "plug_ins" / "textbook_nmf.py").read_text()
# Splits at a frequency. It fails on an item that is exactly `fails_on` samples long.
BANDS = '''
import numpy as np
import workbench

@workbench.stems_method("low", "high")
def bands(samples, rate, hertz=1000.0, fails_on=0):
    """Two bands."""
    print("chatter")
    assert len(samples) != fails_on, "not this one"
    spectrum = np.fft.rfft(samples, axis=0)
    spectrum[np.fft.rfftfreq(len(samples), 1 / rate) > hertz] = 0
    low = 0.9 * np.fft.irfft(spectrum, len(samples), axis=0) + 0.05 * np.abs(samples)
    return low, samples - low
'''


def install(name, code):
    path = plug_in_folder() / f"{name}.py"
    path.write_text(code)
    return path


def sources(seed, frames=4000, channels=1):
    """Noise that is mostly low, and noise that is mostly high."""
    noise = np.random.default_rng(seed).normal(0, 0.03, (2, frames + 3, channels))
    low = noise[0, :-3] + noise[0, 1:-2] + noise[0, 2:-1] + noise[0, 3:]
    return {"low": low.astype("f4"), "high": np.diff(noise[1], axis=0)[:frames].astype("f4")}


def write_item(folder, parts, rate=RATE):
    folder.mkdir(parents=True, exist_ok=True)
    for name, samples in parts.items():
        write(folder / f"{name}.wav", samples, rate)


def data_set(folder, names="abc", channels=1):
    """The items last 4000, 4001, 4002... samples."""
    for index, name in enumerate(names):
        write_item(folder / name, sources(index, 4000 + index, channels))
    return folder
