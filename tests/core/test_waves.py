from dataclasses import replace

import numpy as np
import pytest

from workbench import core
from workbench.core.errors import WorkbenchError
from workbench.core.waves import scenes
from workbench.core.waves.inversion import cosparse_steps, peaks, recover_signals
from workbench.core.waves.plate import COURANT, DAMPING, Plate
from workbench.core.waves.srp_phat import srp_phat

ROOM = scenes.odd_room()


def small_plate(seed):
    return Plate(np.random.default_rng(seed).random((7, 9)) > 0.2)


@pytest.mark.parametrize("seed", range(3))
def test_the_simulator_follows_the_equation_written_as_a_matrix(seed):
    plate, rng = small_plate(seed), np.random.default_rng(seed)
    cells = np.argwhere(plate.free)
    adjacent = np.abs(cells[:, None] - cells).sum(axis=2) == 1
    laplacian = adjacent - np.diag(adjacent.sum(axis=1))
    drive = rng.standard_normal((30, *plate.shape)) * plate.free
    p = [np.zeros(len(cells))] * 2
    for z in drive[:, plate.free]:
        pushed = 2 * p[-1] - (1 - DAMPING) * p[-2] + COURANT**2 * laplacian @ p[-1] + z
        p.append(pushed / (1 + DAMPING))
    field = plate.field(None, drive)
    assert np.allclose(field[:, plate.free], p[2:], atol=2e-3)
    assert not field[:, ~plate.free].any()
    assert np.allclose(plate.analysis(field), drive, atol=1e-3)


def test_a_source_and_a_microphone_can_change_places():
    there, back = (ROOM.responses(a, 300, [b]) for a, b in [((5, 5), (70, 60)), ((70, 60), (5, 5))])
    assert there.any()
    assert np.allclose(there, back, atol=1e-5)


@pytest.mark.parametrize("seed", range(6))
def test_two_sources_are_found_and_counted_in_noise(seed):
    scene = scenes.random_scene(ROOM, 2, 6, seed)
    y = scene.recording(scenes.noises(2, 512, seed), 20, seed)
    for count, gain in ((2, 1e-9), (None, 1)):
        assert set(core.locate(gain * y, ROOM, scene.microphones, count).cells) == set(
            scene.sources
        )


def test_a_wrong_sound_speed_is_searched_for():
    scene = scenes.random_scene(ROOM, 2, 6, 0)
    y = replace(scene, plate=Plate(ROOM.free, COURANT / 1.05)).recording(scenes.noises(2, 512))
    found = [core.locate(y, ROOM, scene.microphones, 2, search_speed=on).cells for on in (0, 1)]
    assert set(found[0]) != set(scene.sources) == set(found[1])


def test_the_emitted_signals_come_back():
    scene, signals = scenes.random_scene(ROOM, 2, 6, 1), scenes.noises(2, 512)
    found = recover_signals(ROOM, scene.microphones, scene.recording(signals), scene.sources, 1e-6)
    assert np.abs(found - signals)[:400].max() < 0.02


def test_the_convex_solver_finds_a_source_in_a_small_room():
    plate = Plate(ROOM.free[35:65, 10:40])
    scene = scenes.random_scene(plate, 1, 4, 0)
    y = scene.recording(scenes.noises(1, 200))
    *_, strengths = cosparse_steps(plate, scene.microphones, y, 1e-6)
    assert peaks(strengths, 1) == scene.sources


def test_srp_phat_works_where_there_are_no_echoes():
    wide = Plate(np.ones((330, 330), bool))  # no echo returns within the record
    microphones = [(140, 140), (140, 190), (190, 140), (190, 190), (165, 135), (135, 170)]
    y = wide.record([(170, 158)], scenes.noises(1, 256), microphones)
    assert np.hypot(*np.subtract(peaks(srp_phat(wide, microphones, y), 1)[0], (170, 158))) <= 1.5


@pytest.mark.parametrize(
    ("y", "microphones", "sources", "words"),
    [
        (np.ones((512, 0)), [], 1, "two or more microphones"),
        (np.ones((2, 512)), [(1, 1), (5, 5)], 1, r"must be \(steps, microphones\)"),
        (np.zeros((512, 2)), [(1, 1), (5, 5)], 1, "silence"),
        (np.ones((512, 2)), [(1, 1), (5, 5)], 2, "sources must be"),
        (np.ones((512, 2)), [(1, 1), (5, 99)], 1, "outside the plate"),
    ],
)
def test_bad_input_is_refused(y, microphones, sources, words):
    with pytest.raises(WorkbenchError, match=words):
        core.locate(y, ROOM, microphones, sources)
