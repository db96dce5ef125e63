from dataclasses import replace

import pytest

from tests.scenes import recording_of, run_on, tones
from workbench.core import WorkbenchError
from workbench.document.edits import change_source
from workbench.document.fitting import default_sources
from workbench.document.label_file import OPEN_TOP
from workbench.document.labels import read_hints, read_labels, write_hints, write_regions
from workbench.methods.hints import Box, Mark, Stroke
from workbench.methods.nmf import NMF

PLAIN = "0.5\t2.25\tFlöte\n3\t64.5\tnot Flöte\n5\t6\t007\n\\\t40\t1250.5\n"


@pytest.fixture
def path(tmp_path):
    return tmp_path / "labels.txt"


def hints_in(path, text, method=None, encoding="utf-8"):
    path.write_bytes(text.encode(encoding))
    sources, hints = read_hints(path, default_sources(method or NMF), 100, method)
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


def test_a_faulty_first_line_is_not_taken_for_a_heading(path):
    with pytest.raises(WorkbenchError, match="line 1"):
        hints_in(path, "O.5\t1\ta\n2\t3\tb")


def test_methods_with_fixed_sources(path):
    repair, denoiser = (replace(NMF, sources=s) for s in (("Kept", "Removed"), ("Target", "Noise")))
    marks = [Mark(1, 1, 2), Mark(1, 2.999, 3.001)]
    assert hints_in(path, "1\t2\tnot good\n3\t3\n", repair) == (["Kept", "Removed"], marks)
    assert hints_in(path, "1\t2\tnoise", denoiser)[1] == [Mark(1, 1, 2)]
    with pytest.raises(WorkbenchError, match="Target or Noise"):
        hints_in(path, "1\t2\tbirds", denoiser)


def test_hints_come_back_and_strokes_become_boxes_along_their_path(path):
    run = change_source(run_on(recording_of(tones().sum(axis=0)), components=2), 0, name="not me")
    hints = Mark(0, 0.5, 1), Mark(1, 1, 2, True), Box(None, 0, 1, 0, OPEN_TOP), Box(1, 1, 2, 50, 99)
    stroke = Stroke(0, ((0.5, 200), (2.5, 3200)), 0.1, 0.2)
    write_hints(path, replace(run, hints=(*hints, stroke)))
    sources, found = read_hints(path, run.sources, 3)
    assert (sources, found[:4]) == (run.sources, hints)

    def covered(time, hz):
        return any(b.start <= time <= b.stop and b.low <= hz <= b.high for b in found[4:])

    assert all(covered(0.5 + step / 10, 200 * 2 ** (step / 5)) for step in range(21))
    assert not covered(1, 1600)


def test_regions_keep_their_text(path):
    write_regions(path, [(0, 1.5, '=1+1, "絆"; 2'), (2, 2, "two\tlines\nhere"), (3, 4, "")])
    assert path.read_text("utf-8").startswith("0.000000\t1.500000\t=1+1")
    assert [label.text for label in read_labels(path)] == ['=1+1, "絆"; 2', "two lines here", ""]
