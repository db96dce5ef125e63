"""What hints gain on songs at their own levels, in plain SDR, and the worst that they lose."""

import numpy as np
import soundfile

from tests.benchmarks import hinted
from tests.benchmarks.mixtures import Mixture, grouped
from tests.benchmarks.report import report
from tests.corpus import CORPUS, read
from workbench.core.song import STEMS
from workbench.core.steps import finish
from workbench.methods.hints import Mark
from workbench.methods.method import Job, Previous
from workbench.methods.song.song import SONG

RATE = 44100
_QUIETEST_DB = -15  # a stem that lies further under its mix is no target
# Two recordings, the first one's level in dB, and their pans, or None for mono.
_PAIRS = (
    ("solo/a08_violin", "stems/chaos_god/backing", -4, (0.3, 0)),
    ("solo/a66_wind_ensemble_stravinsky", "stems/lithium/synth", -3, (-0.3, 0)),
    ("stems/francium/vocals", "stems/armygeddon/backing", -4, None),
    ("stems/lithium/vocals", "stems/chaos_god/guitar", -4, None),
    ("stems/francium/drums", "stems/francium/vocals", 0, None),
    ("stems/lithium/drums", "stems/lithium/vocals", 0, None),
    ("speech/m2414", "stems/francium/synth", -2, None),
    ("solo/a16_clarinet", "solo/a25_harp", 0, None),
    ("solo/a18_bassoon", "solo/a58_guitar_sarasate", 0, (-0.3, 0.3)),
    ("solo/a08_violin", "solo/a60_piano_schubert", 0, None),
    ("speech/f3080", "speech/m2033", 0, (-0.3, 0.3)),
    ("drums/loops/compus", "solo/a42_accordion", 0, None),
)


def targets(folder):
    """Each stem of each song in the folder against the rest, for up to 12 s."""
    mixtures = {}
    for song in sorted((CORPUS / folder).iterdir()):
        stems = {
            path.stem: soundfile.read(path, 12 * RATE, dtype="float32", always_2d=True)[0]
            for path in sorted(song.iterdir())
        }
        mix = sum(stems.values())
        for name, stem in stems.items():
            is_loud = np.square(stem).sum() > 10 ** (_QUIETEST_DB / 10) * np.square(mix).sum()
            if is_loud and name not in ("accompaniment", "backing"):
                mixtures[f"{song.name} {name}"] = Mixture(np.array([stem, mix - stem]), RATE)
    return mixtures


def pairs():
    mixtures = {}
    for *files, level, pans in _PAIRS:
        sources = []
        for file, decibels, pan in zip(files, (level, 0), pans or (0, 0), strict=True):
            samples = read(file, RATE, mono=not pans)
            samples = np.resize(samples, (12 * RATE, samples.size // len(samples)))
            if pans and samples.shape[1] == 1:
                angle = np.pi / 4 * (1 + pan)
                samples = samples * [np.cos(angle), np.sin(angle)]
            sources.append(samples * 0.05 * 10 ** (decibels / 20) / samples.std())
        mixtures["+".join(files)] = Mixture(np.array(sources, np.float32), RATE)
    return mixtures


def development():
    """The mixtures on which the constants were tuned."""
    return {
        "training songs": targets("training/songs"),
        "stems": targets("stems"),
        "pairs": pairs(),
    }


def held_out():
    return {"vocals": targets("songs/vocals"), "bands": targets("songs/bands")}


def _marked(mixture, silent):
    """In a fifth of the time the target is muted or sounds alone, and that is marked."""
    sources, fifth = mixture.sources.copy(), mixture.sources.shape[1] // 5
    levels = np.square(sources[0, : 5 * fifth]).reshape(5, -1).sum(axis=1)
    start = int(np.argsort(levels)[-2]) * fifth  # the target's second loudest
    sources[0 if silent else 1, start : start + fifth] = 0
    return Mixture(sources, RATE), [Mark(0, start / RATE, (start + fifth) / RATE, silent)]


HINTS = {
    "ten boxes": lambda mixture: hinted.ten_boxes(mixture)[:2],
    "a silent mark": lambda mixture: _marked(mixture, True),
    "a solo mark": lambda mixture: _marked(mixture, False),
    "a solo take": lambda mixture: hinted.solo_takes(mixture, unknown=1)[:2],
    "takes of both": lambda mixture: hinted.solo_takes(mixture)[:2],
}


def _sdr(mixture, stems):
    errors = np.square(mixture.sources - stems, dtype=float).sum(axis=(1, 2))
    return np.mean(10 * np.log10(np.square(mixture.sources, dtype=float).sum(axis=(1, 2)) / errors))


def factorization_gain(mixture, hints, method="nmf"):
    """The blind SDR, with its stems in their better order, and what a fit with the hints adds."""
    blind = hinted.stems(mixture, hinted.solved(mixture, (), method), ())
    before = max(_sdr(mixture, blind), _sdr(mixture, blind[::-1]))
    after = _sdr(mixture, hinted.stems(mixture, hinted.solved(mixture, hints, method), hints))
    return before, after - before


def song_gain(mixture, hints, target):
    """The same for `song`, whose other three stems are one source."""
    owners = tuple(int(stem != target) for stem in STEMS)
    result = finish(SONG.solve(Job(mixture.signal, SONG.parameters()))).result
    before = _sdr(mixture, grouped(result, owners, 2))
    job = Job(mixture.signal, SONG.parameters(), {}, tuple(hints), Previous(result, owners))
    return before, _sdr(mixture, hinted.stems(mixture, finish(SONG.solve(job)), hints)) - before


def report_gains(sets, method, kinds=HINTS):
    for kind in kinds:
        for set_name, mixtures in sets.items():
            scores = {}
            for name, mixture in mixtures.items():
                given, target = HINTS[kind](mixture), name.split()[-1]
                if not given[0].sources.any(axis=(1, 2)).all():
                    continue
                if method != "song":
                    scores[name] = factorization_gain(*given, method)
                elif target in STEMS:
                    scores[name] = song_gain(*given, target)
            if scores:
                before, gains = np.array(list(scores.values())).T
                report(
                    f"{method}, {kind}, {set_name}",
                    f"{before.mean():.1f} {gains.mean():+.2f} dB; {(gains < -0.5).sum()} of "
                    f"{len(gains)} lose 0.5; worst {gains.min():+.1f}, {[*scores][gains.argmin()]}",
                )
