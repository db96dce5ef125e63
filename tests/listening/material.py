"""Folders of items, and ratings of them."""

import numpy as np

from tests.scenes import RATE, write
from workbench.listening.ratings import Rating

QUALITY = {"reference": 99, "good": 75, "fair": 68, "anchor70": 50, "anchor35": 25}


def sound(seed, seconds=1.0, rate=RATE):
    rng, frames = np.random.default_rng(seed), round(seconds * rate)
    swell = 1.2 + np.sin(np.linspace(0, 9 * seconds, frames))[:, None]
    return (0.03 * swell * rng.standard_normal((frames, 2))).astype("f4")


def items_in(folder, names=("drums", "voice"), rate=RATE, seconds=1.0):
    for seed, name in enumerate(names):
        (folder / name).mkdir(parents=True)
        reference, noise = sound(seed, seconds, rate), sound(seed + 50, seconds, rate)
        write(folder / name / "reference.wav", reference, rate)
        write(
            folder / name / "good.wav",
            np.pad(0.5 * reference + 0.05 * noise, ((37, 0), (0, 0))),
            rate,
        )
        write(folder / name / "fair.wav", (reference + 0.5 * noise)[:-100], rate)
    return folder


def panel(listeners=15, items=4, seed=0):
    rng = np.random.default_rng(seed)
    return [
        Rating("t", "", f"L{who}", f"item{item}", name, float(np.clip(round(score), 0, 100)))
        for who in range(listeners)
        for item in range(items)
        for name, mean in QUALITY.items()
        for score in [rng.normal(mean, 2 if name == "reference" else 10)]
    ]
