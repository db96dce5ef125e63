import json
import subprocess
import sys
from dataclasses import replace

import numpy as np
import pyloudnorm
import pytest

from tests.listening.material import QUALITY, items_in, panel, sound
from tests.scenes import write
from workbench.cli.main import main
from workbench.core.steps import finish
from workbench.listening.archive import open_test
from workbench.listening.ratings import write_csv
from workbench.listening.results_file import results_folder, start_results


def test_from_folders_to_a_report(tmp_path, capsys):
    path = tmp_path / "new" / "t.listening"
    build = ["test", "build", str(items_in(tmp_path / "items")), "--out", str(path)]
    assert main(build) == 0
    notes = capsys.readouterr().err
    assert "--verbose lists each" in notes and "+6.0 dB" not in notes
    assert main([*build, "--overwrite", "--verbose"]) == 0
    assert "voice, good: +6.0 dB, moved 37 samples earlier" in capsys.readouterr().err
    assert main(build) == 2 and "--overwrite" in capsys.readouterr().err
    assert main([*build, "--overwrite", "--without", "anchor35"]) == 0
    test = finish(open_test(path))
    folder, sittings = results_folder(test), []
    for bias in (0, -2, -7, -30):
        sittings.append(start_results(test, "=Ann", folder))
        for sheet in sittings[-1].sheets:
            sheet.scores, sheet.done = [QUALITY[name] + bias for name in sheet.order], True
        sittings[-1].save()
    table = str(tmp_path / "all.csv")
    assert main(["test", "report", str(folder), "--csv", table]) == 0
    assert "3 of 4 listeners count" in capsys.readouterr().out
    for results in ([str(folder)], [table], [table, str(sittings[0].path)]):
        assert main(["test", "report", *results, "--json"]) == 0
        report = json.loads(capsys.readouterr().out)
        assert report["excluded"] == [sittings[3].listener]
        assert list(report["conditions"]) == ["reference", "good", "fair", "anchor70"]
        good = report["conditions"]["good"]
        assert (good["n"], good["mean"], good["median"]) == (6, 72, 73)
        assert np.mean([good["ci_low"], good["ci_high"]]) == pytest.approx(72)
    for wrong in (path, tmp_path / "absent.csv", tmp_path / "items"):
        assert main(["test", "report", str(wrong)]) == 2
    assert main(["test", "report", table, "--csv", table, "--overwrite"]) == 2


def build(folder, *options):
    return main(["test", "build", str(folder), "--out", str(folder.parent / "t"), *options])


def test_an_item_named_reference_and_a_test_without_an_extension(tmp_path):
    assert build(items_in(tmp_path / "items", ["drums", "reference"])) == 0
    items = finish(open_test(tmp_path / "t")).items
    assert [item.name for item in items] == ["drums", "reference"]
    assert {item.stimuli[:3] for item in items} == {("reference", "fair", "good")}


def test_a_span_past_the_end_blames_no_condition(tmp_path, capsys):
    folder = items_in(tmp_path / "items", ["a"])
    assert build(folder, "--span", "5", "40") == 2
    assert "a: The excerpt starts at 5 s, but the audio ends at 1 s" in capsys.readouterr().err
    assert build(folder, "--span", "0.5", "40") == 0
    assert "a: The item ends at 1 s" in capsys.readouterr().err


def test_a_condition_that_is_left_out_cuts_no_other(tmp_path):
    folder = items_in(tmp_path / "items", ["a"])
    (folder / "a/broken.wav").write_text("no audio")
    assert build(folder, "--without", "reference") == build(folder, "--without", "nobody") == 2
    assert build(folder, "--without", "fair", "broken") == 0
    assert finish(open_test(tmp_path / "t")).items[0].frames == len(sound(0))


def test_an_inaudible_item_is_raised_or_else_named(tmp_path, capsys):
    folder, clicking = items_in(tmp_path / "items", "abc"), sound(2) / 10_000
    write(folder / "a/reference.wav", 4 * sound(0))
    write(folder / "b/reference.wav", sound(1) / 500)
    clicking[8000] = 0.9
    write(folder / "c/good.wav", clicking)
    assert build(folder) == 0
    said = capsys.readouterr().err
    assert "b: nearly inaudible at −7" in said and "a: nearly" not in said
    played = finish(open_test(tmp_path / "t")).audio(1)[0]
    samples = played.read(0, played.frames).astype(float)
    assert pyloudnorm.Meter(played.rate).integrated_loudness(samples) == pytest.approx(-23, abs=0.5)
    assert "c: plays at" in said and "no peak clips in “good”" in said


def test_a_bad_results_file_costs_no_other_listener(tmp_path, capsys):
    write_csv(tmp_path / "a.csv", panel(3))
    (tmp_path / "b.ratings").write_text('{\n "format": "separ')
    files = [str(tmp_path / name) for name in ("a.csv", "b.ratings")]
    assert main(["test", "report", *files, "--json"]) == 1
    out, err = capsys.readouterr()
    assert json.loads(out)["conditions"]["good"]["n"] == 12
    assert "b.ratings" in err and "b.ratings" in json.loads(out)["notes"][0]


def test_the_report_says_who_is_left_out_and_which_items_screen_nobody(tmp_path, capsys):
    high = {("item1", "anchor70")}
    ratings = [replace(r, score=95) if (r.item, r.condition) in high else r for r in panel(5)]
    write_csv(path := tmp_path / "a.csv", ratings)
    command = ["test", "report", str(path), "--exclude", "l1", "--exclude", "L3"]
    assert main(command) == 0
    assert capsys.readouterr().out.splitlines()[:4] == [
        "3 of 5 listeners count.",
        "L1 is excluded by hand.",
        "L3 is excluded by hand.",
        "“item1” does not count for screening: 3 of 3 listeners rated its 7 kHz anchor over 90.",
    ]
    assert main([*command, "--json"]) == 0
    report = json.loads(capsys.readouterr().out)
    assert report["excluded"] == ["L1", "L3"] and report["waived_items"][0]["item"] == "item1"
    assert main([*command, "nobody"]) == 2 and "No listener" in capsys.readouterr().err


def test_the_commands_load_no_slow_library(tmp_path):
    items_in(tmp_path / "items", ["a"])
    write_csv(tmp_path / "a.csv", panel())
    script = """if True:
        import sys
        from workbench.cli.main import main
        same = "score --reference items/a/fair.wav --estimate items/a/fair.wav"
        for command in ("test build items --out t", "test report a.csv", same):
            assert main(command.split()) == 0
        assert not {"numba", "scipy.stats", "scipy.signal", "scipy.optimize"} & set(sys.modules)
    """
    subprocess.run([sys.executable, "-c", script], cwd=tmp_path, check=True)


@pytest.mark.skipif(sys.platform == "win32", reason="it has no such limit to lower")
def test_a_large_test_builds_where_few_files_may_be_open(tmp_path):
    for index in range(40):
        (item := tmp_path / "items" / str(index)).mkdir(parents=True)
        for name in ("reference", "a"):
            write(item / f"{name}.wav", np.sin(0.1 * np.arange(8000)) / len(name))
    command = 'ulimit -S -n 40; "$0" -m workbench test build items --out t.listening'
    ended = subprocess.run(["sh", "-c", command, sys.executable], cwd=tmp_path, capture_output=True)
    assert ended.returncode == 0, ended.stderr
