from dataclasses import replace

import numpy as np

from tests.scenes import recording_of, tones, whole, with_step, write
from workbench.core.steps import finish
from workbench.document.edits.sources import change_source
from workbench.document.io.opening import open_recording
from workbench.document.lineup import SavedLineup
from workbench.document.mixture import mix
from workbench.document.recording import MixturePart
from workbench.document.session.file import open_session, save_session
from workbench.document.state import SessionState
from workbench.listening.entries import input_entry, mix_entry, source_entry, truths_of


def test_every_kind_of_entry_comes_back_though_its_version_and_file_have_gone(tmp_path):
    parts = tones(0.5)
    mixture = finish(mix("mix", [MixturePart(recording_of(part)) for part in parts]))
    version = with_step(mixture, "spectral-pca", components=2)
    first, truth = version.tracks[0].id, truths_of(mixture)[1]
    file = finish(open_recording(write(tmp_path / "other.wav", parts[0])))
    entries = (
        truth,
        replace(source_entry(version, first), picked_for=truth.signal),
        mix_entry(change_source(version, first, gain_db=-6.0), "quiet"),
        input_entry(mixture),
    )
    lineup = SavedLineup(entries, (input_entry(file),), (0.1, 0.4), False, True)
    finish(save_session(SessionState(lineup=lineup), tmp_path / "s.workbench", embed=True))
    (tmp_path / "other.wav").unlink()
    again = finish(open_session(tmp_path / "s.workbench")).state.lineup
    for old, new in zip((*entries, *lineup.truths), (*again.entries, *again.truths), strict=True):
        assert (old.name, old.is_truth) == (new.name, new.is_truth)
        assert np.array_equal(whole(old.signal), whole(new.signal))
    assert [each.picked_for for each in again.entries[1:3]] == [again.entries[0].signal, None]
    assert (again.span, again.align, again.match) == ((0.1, 0.4), False, True)
