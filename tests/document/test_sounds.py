from dataclasses import replace

import numpy as np
import pytest

from tests.scenes import PITCHES, last_step, recording_of, tones, with_step
from workbench.audio.folders import data_folder
from workbench.core import WorkbenchError
from workbench.document.io import sounds
from workbench.document.io.sounds import delete_sound, load_sound, save_sound, sound_names
from workbench.methods.pictures import Factors, Pictures

LOW = 1  # the id of the loudest source, which holds the lowest tone


@pytest.fixture
def step():
    return last_step(with_step(recording_of(tones(1).sum(axis=0)), components=3, sources=3))


def test_sounds_are_kept_under_any_name(step):
    names = ["..", "a/b", "a_b", "Ø 絆"]
    for name in ("A_B", *names):
        save_sound(name, step, LOW)
    assert sound_names() == names
    sound = load_sound("ø  絆", 7)
    assert (sound.source, sound.name, sound.atoms.shape[1]) == (7, "Ø 絆", 1)
    assert sound.atoms.argmax() * sound.bin_hz == pytest.approx(PITCHES[0], abs=sound.bin_hz)
    delete_sound("a/b")
    with pytest.raises(WorkbenchError, match=r"no learned sound 'a/b'.*a_b"):
        load_sound("a/b", 0)


def test_a_patch_keeps_the_spectra_of_its_stages(step):
    atoms = np.zeros((9, 3, 8), np.float32)
    atoms[6, :, :1] = atoms[2, :, 1:] = 1
    factors = Factors(atoms, np.arange(9) * 100.0, np.ones((3, 20)), 0.01, np.arange(3))
    step.result.pictures = Pictures(factors)
    save_sound("sweep", step, LOW)
    sound = load_sound("sweep", 0)
    assert (set(sound.atoms.argmax(axis=0)), sound.bin_hz) == ({2, 6}, 100)


def test_what_cannot_be_saved(step):
    signed = last_step(with_step(step.fit.basis.input, "spectral-pca", components=3))
    for name, refused, words in [
        (" ", step, "needs a name"),
        ("empty", replace(step, owners=(3, 3, 3)), "no sound to save"),
        ("signed", signed, "no spectra"),
    ]:
        with pytest.raises(WorkbenchError, match=words):
            save_sound(name, refused, LOW)
    assert sound_names() == []


def test_newer_and_damaged_files(step, monkeypatch):
    with monkeypatch.context() as future:
        future.setattr(sounds, "VERSION", 2)
        save_sound("kick", step, LOW)
    with pytest.raises(WorkbenchError, match="newer version"):
        load_sound("kick", 0)
    (path,) = data_folder("sounds").iterdir()
    path.write_bytes(path.read_bytes()[:300])
    assert sound_names() == []
    with pytest.raises(WorkbenchError, match="damaged"):
        load_sound("kick", 0)
