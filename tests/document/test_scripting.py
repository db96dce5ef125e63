import numpy as np
import pytest
import soundfile

from tests.scenes import RATE, decibels, si_sdr, tones, write
from tests.speech_scenes import voice_and_birds
from workbench import separate
from workbench.cli.main import main
from workbench.core import WorkbenchError


def test_it_gives_the_stems_of_the_command_line(tmp_path):
    parts, mix = tones(), tones().sum(axis=0)
    files = [str(write(tmp_path / n, x)) for n, x in (("mix.wav", mix), ("low.wav", parts[0]))]
    flags = "--example", files[1], "--components", "6", "--out", str(tmp_path)
    assert main(["run", "nmf", files[0], *flags]) == 0
    stems = separate(mix, RATE, examples={"low": parts[0]}, components=np.int64(6))
    assert list(stems) == ["low", "other"]
    for name, stem in stems.items():
        assert np.array_equal(stem, soundfile.read(tmp_path / f"mix/{name}.wav", dtype="f4")[0])


def test_mono_integers_and_a_noise_sample():
    voice, birds, noise = voice_and_birds()
    mix = np.rint((voice + birds) * 8000).astype(np.int16)
    stems = separate(mix, RATE, "denoise", noise=noise)
    assert stems["target"].shape == mix.shape
    assert decibels(stems["target"] + stems["noise"] - mix, mix) < -100
    assert si_sdr(voice, stems["target"]) > si_sdr(voice, mix) + 6


def test_notes_go_to_the_log(caplog):
    assert not separate(tones()[0], RATE, "fill-gaps")["removed"].any()
    assert "Nothing found" in caplog.text


@pytest.mark.parametrize(
    ("samples", "arguments", "words"),
    [
        (np.broadcast_to(np.float64(1), (2, 10**11)), {}, "Transpose"),
        (np.full(999, np.nan), {}, "NaN"),
        (np.ones(999, complex), {}, "signed samples"),
        (np.ones(0), {}, "signed samples"),
        (np.ones(999), {"rate": 44.1}, "rate must be"),
        (np.ones(999), {"component": 3}, "must be one of components, "),
        (np.ones(999), {"noise": np.ones(9)}, "takes no sample of the noise"),
        (np.ones(999), {"method": "ica", "examples": {"a": np.ones(9)}}, "takes no examples"),
        (np.ones(999), {"examples": {"a": np.zeros(9)}}, "is silent"),
    ],
)
def test_mistakes_are_named(samples, arguments, words):
    with pytest.raises(WorkbenchError, match=words):
        separate(samples, **{"rate": RATE} | arguments)
