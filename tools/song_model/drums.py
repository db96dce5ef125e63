"""Drum kits put together from recorded hits, and played as a recording engineer would mix them."""

import re
from collections import defaultdict
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import soxr
from numpy.random import Generator

from tools.song_model import effects, packages
from tools.song_model.effects import bell, from_db, log_uniform
from tools.song_model.instruments import SAMPLES, Sampler
from tools.song_model.packages import RATE
from tools.song_model.scores import Note
from workbench.core.arrays import Floats

Piece = list[Floats]  # mono hits, from soft to hard
Kit = dict[str, list[Piece]]

# Kind: (its names, its General MIDI keys, its level under the kick's in dB). The first match wins.
_KINDS = {
    "percussion": (
        r"djembe|conga|bongo|cajon|tabla|cowbell|agogo|clav|block|head",
        range(60, 69),
        9,
    ),
    "shaker": (r"tambourine|maraca|shaker", (54, 69, 70, 82), 15),
    "kick": (r"kick|bass ?drum|^bd_|drum_bass", (35, 36), 0),
    "stick": (r"stick|rim ?click|rim0|snap", (37,), 9),
    "snare": (r"snare(?! roll)|^sn_", (38, 40), 2),
    "clap": (r"clap", (39,), 6),
    "tom": (r"tom", (41, 43, 45, 47, 48, 50), 3),
    "open": (r"open|hat.* op|swish|hat free", (46,), 12),
    "hat": (r"hat|hh|cymbal_(closed|pedal)", (42, 44), 16),
    "crash": (r"^crash|china|splash|cymbal|n crash", (49, 52, 55, 57), 9),
    "ride": (r"ride", (51, 53, 59), 14),
}
_KIND_OF_KEY = {key: kind for kind, (_, keys, _) in _KINDS.items() for key in keys}
_VALIDATION_KITS = ("ColomboAcousticDrumkit", "Millo_MultiLayered3")
_LONGEST_HIT = 3.0


def _kit(named: list[tuple[str, list[Path]]]) -> Kit:
    kit = defaultdict(list)
    for name, paths in named:
        kind = next((k for k, (words, *_) in _KINDS.items() if re.search(words, name, re.I)), None)
        if kind and paths:
            kit[kind].append([packages.read(path, 0, _LONGEST_HIT)[0] for path in paths])
    return dict(kit)


def load_kits(unpacked: Path, sampler: Sampler, validation: bool) -> list[Kit]:
    """Hydrogen's kits, loose hits, and the kits of the sampler's soundfonts."""
    kits = []
    for path in sorted(unpacked.glob("hydrogen-*/usr/share/hydrogen/data/drumkits/*/drumkit.xml")):
        if (path.parent.name in _VALIDATION_KITS) == validation:
            named = [
                (
                    piece.findtext("{*}name"),
                    [path.parent / f.text for f in piece.iterfind(".//{*}filename") if f.text],
                )
                for piece in ElementTree.parse(path).iterfind(".//{*}instrument")
            ]
            kits.append(_kit([(name, [p for p in paths if p.is_file()]) for name, paths in named]))
    if validation:
        return kits
    for package, pattern in (("sonic-pi-samples", "*"), ("lmms-common", "drums/*")):
        paths = packages.files(unpacked / package, pattern)
        # libsndfile cannot read kick04.
        kits.append(_kit([(p.stem, [p]) for p in paths if not re.search("loop|kick04", p.stem)]))
    acoustic = Sampler(
        packages.files(unpacked / "avldrums.lv2-soundfont/usr/share", "*", (".sf2",))
    )
    sampled = [(acoustic, font, 0, 0) for font in acoustic.fonts]
    sampled += [
        (sampler, font, 128, program) for font in sampler.fonts[:2] for program in (0, 16, 40)
    ]
    for source, *preset in sampled:
        kit = defaultdict(list)
        # The acoustic kits leave General MIDI's layout above key 49.
        for key in (key for key in _KIND_OF_KEY if key < 50 or source is sampler):
            kind = "hat" if key == 48 and source is acoustic else _KIND_OF_KEY[key]
            hits = [[Note(0, 2, key, velocity)] for velocity in (0.35, 0.6, 0.8, 1)]
            kit[kind].append(
                [source.play(*preset, hit, samples=2 * RATE).sum(axis=0) for hit in hits]
            )
        kits.append(dict(kit))
    return kits


def _tune(rng: Generator, piece: Piece, kind: str) -> Piece:
    """The piece at another pitch, damping and tone, each hit of equal energy."""
    speed = 2 ** (rng.normal(0, 2) / 12)
    curve = effects.random_curve(rng, 3)
    if kind == "kick":
        curve += rng.uniform(0, 8) * (bell(65, 0.6) - bell(350, 0.8)) + rng.uniform(0, 10) * bell(
            3500, 1
        )
    else:
        curve += effects.high_pass(
            log_uniform(rng, 40, 130) * (1 if kind in ("snare", "tom") else 2.5)
        )
    damping = log_uniform(rng, 0.08, 3) if kind in ("kick", "snare", "tom") else 5
    hits = []
    for hit in piece[:: max(len(piece) // 4, 1)]:
        hit = effects.equalise(soxr.resample(hit, speed, 1, "LQ"), curve)
        hit = hit * np.exp(-np.arange(len(hit), dtype=np.float32) / (damping * RATE))
        hit[-300:] *= np.linspace(1, 0, len(hit[-300:]))
        hits.append(hit / (np.linalg.norm(hit[: RATE // 5]) + 1e-9))
    return hits


def play_drums(rng: Generator, kits: list[Kit], notes: list[Note]) -> Floats:
    """Stereo audio of the notes on a kit whose pieces mostly come from one of `kits`."""
    audio = np.zeros((2, SAMPLES), np.float32)
    # Kits with several hits of each piece are the acoustic ones, which songs use most.
    weights = np.array([1 + 2 * (len(kit.get("snare", [[]])[0]) > 1) for kit in kits])
    home = kits[rng.choice(len(kits), p=weights / weights.sum())]
    width, cymbals_db = rng.uniform(0.2, 0.9), rng.normal(2, 4)
    closings = [note.start for note in notes if _KIND_OF_KEY.get(note.key) == "hat"]
    for key in sorted({note.key for note in notes}):
        kind = _KIND_OF_KEY.get(key, "percussion")
        pieces = home.get(kind) if rng.random() < 0.7 else None
        pieces = pieces or [piece for kit in kits for piece in kit.get(kind, [])]
        if not pieces:
            continue
        hits = _tune(rng, pieces[rng.integers(len(pieces))], kind)
        track = np.zeros(SAMPLES, np.float32)
        for note in (note for note in notes if note.key == key):
            hit = hits[
                int(np.clip((note.velocity + rng.normal(0, 0.12)) * len(hits), 0, len(hits) - 1))
            ]
            rest = track[int(note.start * RATE) :]
            closed = (
                min((t for t in closings if t > note.start + 0.03), default=99)
                if kind == "open"
                else 99
            )
            count = min(len(hit), len(rest), int((closed - note.start + 0.02) * RATE))
            rest[:count] += hit[:count] * np.float32(
                note.velocity**1.6 * from_db(rng.normal(0, 0.8))
            )
        level = rng.normal(-_KINDS[kind][2], 3) + cymbals_db * (
            kind in ("hat", "open", "crash", "ride")
        )
        position = rng.normal(0, 0.04) if kind in ("kick", "snare") else rng.uniform(-width, width)
        audio += effects.pan(track * np.float32(from_db(level)), position)
    if rng.random() < 0.8:
        audio = effects.add_room(rng, audio, log_uniform(rng, 0.2, 1), rng.uniform(-20, -4))
    if rng.random() < 0.6:
        audio = effects.compress(rng, audio, rng.uniform(3, 15))
    return effects.saturate(audio, log_uniform(rng, 0.1, 0.6)) if rng.random() < 0.4 else audio
