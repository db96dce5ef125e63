import numpy as np
import pytest

from tests.benchmarks import mixtures
from tests.corpus import needs_corpus, read
from tests.scenes import RATE, recording_of, result_of, si_sdr, stems_of, tones, with_step
from workbench.core import WorkbenchError
from workbench.core.signal import ArraySignal
from workbench.methods.factorization.component_labels import describe_components
from workbench.methods.factorization.grouping import CUES, automatic_owners, cues_for, follow_placed
from workbench.methods.pictures import Factors, Pictures

HERTZ = np.arange(513) * 15.625


class Drawn:
    """A result as far as grouping looks at one."""

    def __init__(self, atoms, activations, owners=None, channels=1):
        owners = np.arange(len(activations)) if owners is None else owners
        self.pictures = Pictures(Factors(atoms, HERTZ, activations, 0.02, owners))
        self.components = int(owners.max()) + 1
        self.signal = ArraySignal(np.random.default_rng(0).normal(size=(4000, channels)), RATE)


def note(hz):
    return sum(np.exp(-((HERTZ - n * hz) ** 2) / 300) / n for n in range(1, 7)) + 1e-4


def band(frames=600):
    """Three held notes that take turns, and three drums that do."""
    time = np.arange(frames)
    atoms = [note(hz) for hz in (220, 277, 330)] + [
        np.exp(-HERTZ / hz) / 3 for hz in (500, 900, 3e3)
    ]
    held = [(time // 67 % 3 == k) * 1.0 for k in range(3)]
    struck = [np.exp(-((time - 10 * k) % 30) / 2) for k in range(3)]
    return np.array(atoms).T, np.array(held + struck)


@pytest.mark.parametrize("cue", ["overall", "timbre", "rhythm", "percussive"])
@pytest.mark.parametrize("frames", [600, 200_000])
def test_notes_part_from_drums(cue, frames):
    assert automatic_owners(Drawn(*band(frames)), 2, cue) == (0, 0, 0, 1, 1, 1)


def test_pitch_range():
    atoms = np.array([note(hz) for hz in (100, 1000, 120, 1200)]).T
    owners = automatic_owners(Drawn(atoms, band()[1][:4]), 2, "pitch")
    assert owners[0] == owners[2] != owners[1] == owners[3]


def test_patches_signs_levels_shared_and_dead_atoms_change_nothing():
    w, h = band()
    for result in (
        Drawn(w[..., None] * [1, 0.3, 0.1], h),
        Drawn(-w * 1e-6, -h * 1e-6),
        Drawn(np.tile(w, 2), np.tile(h, (2, 1)), np.tile(range(6), 2)),
        Drawn(np.pad(w, [(0, 0), (0, 2)]), np.pad(h, [(0, 2), (0, 0)])),
    ):
        assert automatic_owners(result, 2)[:6] == (0, 0, 0, 1, 1, 1)


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize(
    ("components", "frames", "sources", "level"),
    [(1, 1, 2, 1), (2, 2, 2, 1), (5, 40, 3, 0), (9, 3, 0, 1), (256, 300, 12, 1)],
)
def test_any_size_gives_every_source_a_component(components, frames, sources, level):
    rng = np.random.default_rng(components)
    w, h = rng.random((513, components)), level * rng.random((components, frames))
    result = Drawn(w, h, channels=3)
    for cue in CUES:
        owners = automatic_owners(result, sources, cue)
        assert set(owners) == set(range(min(sources or components, components)))
    assert all(each.label for each in describe_components(result, h.sum(axis=1)))


@pytest.mark.parametrize("cue", ["overall", "stereo"])
def test_like_sounds_part_by_their_position(cue):
    time = np.arange(4 * RATE) / RATE
    notes = [
        np.sin(2 * np.pi * hz * time) * np.sin(np.pi * (time + k / 4)) ** 8
        for k, hz in enumerate((400, 500, 630, 800))
    ]
    left, right = np.outer(notes[0] + notes[3], [1, 0.4]), np.outer(notes[1] + notes[2], [0.4, 1])
    result = result_of(with_step(recording_of(left + right), components=4))
    stems = mixtures.grouped(result, automatic_owners(result, 2, cue), 2)
    assert max(si_sdr(left, stem) for stem in stems) > 20


@pytest.mark.parametrize("components", [3, 8, 20])
def test_three_tones_get_a_source_each(components):
    version = with_step(recording_of(tones().sum(axis=0)), components=components, sources=3)
    assert mixtures.si_sdrs(tones(), stems_of(version)).min() > 15


def test_mono_has_no_stereo_cue():
    assert list(cues_for(Drawn(*band(), channels=2))) == list(CUES)
    assert "stereo" not in cues_for(Drawn(*band()))
    with pytest.raises(WorkbenchError, match="not 'stereo'"):
        automatic_owners(Drawn(*band()), 2, "stereo")


def test_the_rest_follow_what_is_placed():
    result = Drawn(*band())
    assert follow_placed(result, (7, 0, 0, 0, 0, 4), {0, 5}) == (7, 7, 7, 4, 4, 4)
    assert follow_placed(result, (0, 0, 0, 0, 0, 4), {5}) == (0, 0, 0, 4, 4, 4)
    assert follow_placed(result, (0, 1, 0, 1, 0, 1), ()) == (0, 1, 0, 1, 0, 1)


def test_labels():
    hit, held = band()[1][[3, 0]]
    no_fundamental = note(220) * (HERTZ > 300)
    cases = [
        ("C♯4", note(277), hit),
        ("A3", no_fundamental, held),
        ("tonal", note(262) + note(330) + note(370), held),
        ("low thump", np.exp(-HERTZ / 80), hit),
        ("rumble", np.exp(-HERTZ / 80), held),
        ("percussive", np.exp(-HERTZ / 2000), hit),
        ("bright hit", HERTZ, hit),
        ("hiss", HERTZ, held),
    ]
    labels, atoms, activations = zip(*cases, ("silent", HERTZ, 0 * hit), strict=True)
    result = Drawn(np.array([atom / atom.max() for atom in atoms]).T, np.array(activations))
    assert tuple(each.label for each in describe_components(result, np.ones(9))) == labels


@needs_corpus
def test_recorded_notes_and_drums_are_labelled():
    names = {"notes/guitar_E2": "E2", "notes/piano_Gb4": "F♯4", "drums/colombo/kick": "low thump"}
    for name, label in names.items():
        version = with_step(recording_of(read(name), 44100), components=1)
        assert result_of(version).descriptions[0].label == label


@needs_corpus
def test_loud_drums_stay_whole_under_a_voice():
    song = mixtures.held_out_stereo()["lithium drums+vocals"]
    version = with_step(recording_of(song.sources.sum(axis=0), song.rate))
    assert mixtures.si_sdrs(song.sources, stems_of(version)).mean() > 6


@needs_corpus
def test_recorded_mixtures_are_separated_by_default():
    figures = []
    for mixture in mixtures.table(mixtures.PAIRS).values():
        version = with_step(recording_of(mixture.sources.sum(axis=0), mixture.rate))
        figures.append(mixtures.si_sdrs(mixture.sources, stems_of(version)).mean())
    assert np.mean(figures) > 3.5
