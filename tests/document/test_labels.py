from dataclasses import astuple

import pytest

from tests.scenes import changed, last_step, recording_of, tones, with_step
from workbench.core import WorkbenchError
from workbench.document.edits.sources import change_source
from workbench.document.io.label_file import OPEN_TOP
from workbench.document.io.labels import (
    method_sources,
    read_hints,
    read_labels,
    write_hints,
    write_regions,
)
from workbench.methods import method_named
from workbench.methods.factorization.nmf import NMF
from workbench.methods.hints import Box, Mark, Stroke

PLAIN = "0.5\t2.25\tFlöte\n3\t64.5\tnot Flöte\n5\t6\t007\n\\\t40\t1250.5\n"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "labels.txt"


def hints_in(path, text, method=None, encoding="utf-8"):
    path.write_bytes(text.encode(encoding))
    sources, hints = read_hints(path, method_sources(method or NMF), 100, method)
    return [source.name for source in sources], list(hints)


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        (PLAIN, "utf-8"),
        (PLAIN.replace("\n", "\r\n"), "utf-8-sig"),
        (PLAIN.replace("\n", "\r"), "utf-16"),
        (PLAIN.replace(".", ","), "utf-8"),
        (PLAIN.replace(".", ",").replace("\t", ";"), "utf-8"),
        (PLAIN.replace(".", ",").replace("\t", "  "), "utf-8"),
        (PLAIN.replace("\t", ", ").replace("\n", ",,\n"), "utf-8"),
        (PLAIN.replace("\n", "\ta note\n\t\t\n# 1 2 comment\n"), "utf-8"),
        ("My song\nStart\tEnd\tText\n" + PLAIN.strip(), "utf-8"),
        (PLAIN.replace("64.5", "1:04.5").replace("1250", "1,250"), "utf-8"),
        (PLAIN.replace("not Flöte", "NOT  flo\u0308te "), "utf-8"),
        ('"0,5","2,25","Flöte"\n3,"64,5",not Flöte\n5,6,"007"\n"\\",40,"1250,5"', "utf-8"),
    ],
)
def test_files_as_people_save_them(path, text, encoding):
    expected = [Mark(0, 0.5, 2.25), Mark(0, 3, 64.5, True), Box(1, 5, 6, 40, 1250.5)]
    assert hints_in(path, text, encoding=encoding) == (["Flöte", "007"], expected)


def test_open_edges_and_labels_that_run_over(path):
    text = "-1\t200\tnotes\n\\\t-1\t-1\n1\t2\tnotes\n\\\t500\t-1\n"
    assert hints_in(path, text) == (["notes"], [Mark(0, 0, 100), Box(0, 1, 2, 500, OPEN_TOP)])


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("1\tabout 2\ta", "not a label"),
        ("1\tnan\ta", "not a label"),
        ("3\t2\ta", "before its start"),
        ("2\t2\ta", "a point"),
        ("100\t102\ta", "audio ends at 100 s"),
        ("1\t2", "names no source"),
        ("1\t2\tnot", "names no source"),
        ("1\t2\tnot a\n\\\t10\t200", "a box cannot"),
        ("\\\t300\t200", "must rise"),
        ("\\\t-1\t2,000", "two ways"),
        ("1\t2\tFlöte", "UTF-8"),
    ],
)
def test_errors_name_the_line(path, line, words):
    with pytest.raises(WorkbenchError, match=rf"labels\.txt, line 2: .*{words}"):
        hints_in(path, f"0\t1\ta\n{line}\n", encoding="cp1252")


@pytest.mark.parametrize(
    ("text", "labels"),
    [
        ("2\t2\tclick\n\\\t1000.5\t1000.5", [(2, 2, "click", None)]),
        ("2\t3\thum\n\\\t50\t50", [(2, 3, "hum", None)]),
        ("2.5\tloud click\n\\\t10\t200\n3\n4\t\n", [
            (2.5, 2.5, "loud click", (10, 200)), (3, 3, "", None), (4, 4, "", None),
        ]),
        ("2,5\tA4\n3,5\n7\t2 clicks", [
            (2.5, 2.5, "A4", None), (3.5, 3.5, "", None), (7, 7, "2 clicks", None),
        ]),
        ('1\t2\t"a\tb"', [(1, 2, "a\tb", None)]),
        ("2,5;click", [(2.5, 2.5, "click", None)]),
        ("2.5,click\n3,4\n5,678.5", [
            (2.5, 2.5, "click", None), (3, 4, "", None), (5, 678.5, "", None),
        ]),
        ("1:02.5  a click", [(62.5, 62.5, "a click", None)]),
        ("1\t2\ta\n\\\t10\t20\n\\\t30\t40\n\\later\tforms\n3\t4\tb\n\\\t-1\t-1\n\\\t5\t6", [
            (1, 2, "a", (10, 20)), (3, 4, "b", None),
        ]),
        ("#start\tend\nt0\tt1\n####\n1\t2\ta\n#3\t4\tb\n\\\t10\t20", [(1, 2, "a", None)]),
    ],
)  # fmt: skip
def test_audacitys_own_forms(path, text, labels):
    path.write_text(text)
    assert [astuple(label)[:4] for label in read_labels(path)] == labels


@pytest.mark.parametrize("mark", ["\t", ";", ","])
@pytest.mark.parametrize(
    "cells",
    [
        "#VALUE!|2|a", "#WERT!|#WERT!|a", "#####|#####|a", "#N/A|2.5|a", "#.5|2|a", "1|#REF!|a",
        "1|#REF!", "O.5|1|a", "O.5|l.5|a", "1.5|2.O", "1.5|2.O|a", "1|2..5|a", "May-01|Jun-02|a",
        "|2|a", "1||a",
    ],
)  # fmt: skip
def test_a_garbled_time_is_named_wherever_it_stands(path, cells, mark):
    for line, text in enumerate(["{}\n5|6|b", "0|1|b\n{}"], 1):
        path.write_text(text.format(cells).replace("|", mark))
        with pytest.raises(WorkbenchError, match=f"line {line}: .* is not a label"):
            read_labels(path)


@pytest.mark.parametrize("time", ["", "n/a", "about 0.5", "#VALUE!"])
def test_a_point_with_a_garbled_time_is_no_heading(path, time):
    path.write_text(f"{time}\tclick\n2\tpop")
    with pytest.raises(WorkbenchError, match="line 1"):
        read_labels(path)


@pytest.mark.parametrize("text", ["2,5\n3,7", "2.5\t3 dogs"])
def test_one_time_or_two_is_never_guessed(path, text):
    path.write_text(text)
    with pytest.raises(WorkbenchError, match=r"line 1: .* may be"):
        read_labels(path)


def test_methods_with_fixed_sources(path):
    repair, denoiser = method_named("declick"), method_named("denoise")
    marks = [Mark(1, 1, 2), Mark(1, 2.999, 3.001)]
    assert hints_in(path, "1\t2\tnot good\n3\t3\n", repair) == (["Restored", "Removed"], marks)
    assert hints_in(path, "1\t2\tnoise", denoiser)[1] == [Mark(1, 1, 2)]
    with pytest.raises(WorkbenchError, match="Target or Noise"):
        hints_in(path, "1\t2\tbirds", denoiser)


def test_hints_come_back_and_strokes_become_boxes_along_their_path(path):
    version = with_step(recording_of(tones().sum(axis=0)), components=2)
    a, b = (track.id for track in version.tracks)
    hints = Mark(a, 0.5, 1), Mark(b, 1, 2, True), Box(None, 0, 1, 0, OPEN_TOP), Box(b, 1, 2, 50, 99)
    stroke = Stroke(a, ((0.5, 200), (2.5, 3200)), 0.1, 0.2)
    version = changed(change_source(version, a, name="not me"), hints=(*hints, stroke))
    write_hints(path, version, last_step(version))
    sources, found = read_hints(path, version.tracks, 3)
    assert (sources, found[:4]) == (version.tracks, hints)

    def covered(time, hz):
        return any(b.start <= time <= b.stop and b.low <= hz <= b.high for b in found[4:])

    assert all(covered(0.5 + step / 10, 200 * 2 ** (step / 5)) for step in range(21))
    assert not covered(1, 1600)


def test_regions_keep_their_text(path):
    write_regions(path, [(0, 1.5, '=1+1, "絆"; 2'), (2, 2, "two\tlines\nhere"), (3, 4, "")])
    assert path.read_text("utf-8").startswith("0.000000\t1.500000\t=1+1")
    assert [label.text for label in read_labels(path)] == ['=1+1, "絆"; 2', "two lines here", ""]
