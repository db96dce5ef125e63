import csv
from dataclasses import replace

import numpy as np
import pytest
import scipy.stats

from tests.listening.material import QUALITY, panel
from workbench.core.comparing.significance import holm
from workbench.core.errors import WorkbenchError
from workbench.core.steps import finish
from workbench.listening.abx import Abx, chance_of
from workbench.listening.merging import merge
from workbench.listening.ratings import Rating, read_csv, write_csv
from workbench.listening.statistics import analyse

HEADING = (
    "session_test_id,session_uuid,trial_id,rating_stimulus,rating_score,rating_time,rating_comment"
)
PLAIN = f"{HEADING}\nt,u1,kick,reference,100,900,\nt,u1,kick,Grüße,62.5,900,dull\n"


def test_statistics_equal_scipys():
    ratings = panel()
    report = finish(analyse(ratings))
    scores = {
        n: np.reshape([r.score for r in ratings if r.condition == n], (15, 4)) for n in QUALITY
    }
    assert not report.excluded
    for name, table in scores.items():
        ours, theirs = report.conditions[name], scipy.stats.ttest_1samp(table.ravel(), 0)
        assert (ours.mean, ours.median) == pytest.approx((table.mean(), np.median(table)))
        assert (ours.ci_low, ours.ci_high) == pytest.approx(theirs.confidence_interval())
    assert len(report.pairs) == 10
    for pair in report.pairs:
        a, b = scores[pair.a].mean(axis=1), scores[pair.b].mean(axis=1)
        assert pair.p_t == pytest.approx(scipy.stats.ttest_rel(a, b).pvalue, rel=1e-9)
        assert pair.p_wilcoxon == pytest.approx(scipy.stats.wilcoxon(a, b).pvalue, rel=1e-9)
    assert [p.p_t_holm for p in report.pairs] == holm([p.p_t for p in report.pairs])
    assert holm([0.01, 0.04, 0.03, 0.005]) == pytest.approx([0.03, 0.06, 0.06, 0.02])


@pytest.mark.parametrize(
    ("condition", "score", "items", "out"),
    [("reference", 89, 4, True), ("reference", 89, 3, False), ("reference", 90, 20, False),
     ("anchor70", 91, 4, True), ("anchor70", 90, 20, False), ("anchor35", 99, 20, False)],
)  # fmt: skip
def test_screening_takes_more_than_15_percent_of_items(condition, score, items, out):
    spoilt = {("L0", f"item{item}", condition) for item in range(items)}
    ratings = [
        replace(r, score=score) if (r.listener, r.item, r.condition) in spoilt else r
        for r in panel(2, 20)
    ]
    report = finish(analyse(ratings))
    assert report.excluded == ("L0",) * out and report.conditions["good"].n == (20 if out else 40)
    assert ("4 of 20 items" in " ".join(report.exclusions)) == out
    assert not finish(analyse(ratings, screen=False)).excluded


@pytest.mark.parametrize("seed", range(8))
def test_signed_ranks_of_few_listeners_with_ties_and_zeros(seed):
    a, b = np.random.default_rng(seed).integers(50, 56, (2, 3 + seed))
    scores = {"a": a, "b": b}
    ratings = [Rating("", "", str(i), "x", n, s) for n in scores for i, s in enumerate(scores[n])]
    (pair,) = finish(analyse(ratings)).pairs
    assert pair.p_wilcoxon == pytest.approx(scipy.stats.wilcoxon(a, b).pvalue)


def test_one_rating_and_equal_ratings_give_no_nan():
    alone = finish(analyse(panel(1, 1)))
    assert alone.conditions["good"].ci_low is None and not alone.pairs
    equal = finish(analyse([replace(r, score=90) for r in panel(3, 1)]))
    assert {(p.p_t_holm, p.p_wilcoxon_holm) for p in equal.pairs} == {(1, 1)}


def test_abx_has_a_fixed_length_an_exact_p_value_and_a_log(tmp_path):
    for correct, trials in ((12, 16), (0, 5), (5, 5), (61, 100)):
        theirs = scipy.stats.binomtest(correct, trials, alternative="greater").pvalue
        assert chance_of(correct, trials) == pytest.approx(theirs, rel=1e-12)
    test = Abx(("A: one", "B: two"))
    for trial in range(20):
        test.answer(test.x if trial < 12 else 1 - test.x)
    test.save_log(tmp_path / "log.txt")
    assert "12 of 16 correct, p = 0.0384064" in (tmp_path / "log.txt").read_text()


def test_text_never_becomes_a_formula_and_comes_back_unchanged(tmp_path):
    texts = ["=1+1", "+x", "-6 dB", "@a", "'=b", "'plain", 'a,"b";\nc', "Ø 絆"]
    ratings = [Rating(text, text, text, text, text, 50, "7", text) for text in texts]
    write_csv(tmp_path / "r.csv", ratings)
    with (tmp_path / "r.csv").open(encoding="utf-8-sig", newline="") as file:
        assert not any(cell[0] in "=+-@" for row in csv.reader(file) for cell in row)
    assert read_csv(tmp_path / "r.csv") == (ratings, [])


@pytest.mark.parametrize(
    "data",
    [
        PLAIN.replace(",", ";").replace("62.5", "62,5").replace("\n", "\r\n").encode("utf-8-sig"),
        PLAIN.replace(",", "\t").encode("utf-16"),
        ("Results,,\n\n" + PLAIN.replace("\n", ",,\n,,,\n") + ",,,,81.25\n").encode(),
        ("sep=;\r" + PLAIN.replace(",", ";").replace("\n", "\r")).encode(),
        PLAIN.replace(HEADING, HEADING.upper().replace("_", " ")).replace(",", ", ").encode(),
        PLAIN.replace("id,s", "id,age,s").replace("t,u1", "t,31,u1").encode(),
        PLAIN.replace("session_uuid", "email").encode(),
    ],
)
def test_csv_as_spreadsheets_save_it(tmp_path, data):
    (tmp_path / "r.csv").write_bytes(data)
    assert read_csv(tmp_path / "r.csv")[0] == [
        Rating("t", "", "u1", "kick", "reference", 100, "900"),
        Rating("t", "", "u1", "kick", "Grüße", 62.5, "900", "dull"),
    ]


@pytest.mark.parametrize(
    ("data", "words"),
    [
        (PLAIN.replace("62.5", "625").encode(), "line 3: the score '625'"),
        (PLAIN.replace("62.5", "62,5").encode(), "line 3: it has more cells"),
        (PLAIN.replace("900,\n", '900,"oops\n').encode(), "never closed"),
        (PLAIN.replace("u1", "", 1).encode(), "line 2: session_uuid is missing"),
        (b"a,b\n1,2\n", "webMUSHRA's columns"),
    ],
)
def test_unclear_csv_is_refused_by_line(tmp_path, data, words):
    (tmp_path / "r.csv").write_bytes(data)
    with pytest.raises(WorkbenchError, match=words):
        read_csv(tmp_path / "r.csv")


def test_another_encoding_or_spelling_keeps_the_scores_and_is_named(tmp_path):
    (tmp_path / "r.csv").write_bytes(PLAIN.replace("kick", "Kick.", 1).encode("cp1252"))
    merged = finish(merge([tmp_path / "r.csv"]))
    assert [rating.score for rating in merged.ratings] == [100, 62.5]
    assert "from line 3" in merged.notes[0] and "“Kick.” and “kick”" in merged.notes[1]


def test_listeners_who_differ_in_one_letter_of_another_encoding_stay_two(tmp_path):
    rows = "name,trial_id,rating_stimulus,rating_score\nMüller,a,x,20\nMöller,a,x,80\n"
    (tmp_path / "r.csv").write_bytes(rows.encode("cp1252"))
    assert len({rating.listener for rating in finish(merge([tmp_path / "r.csv"])).ratings}) == 2


def test_the_same_results_count_once_and_a_bad_file_spoils_no_other(tmp_path):
    a, b, bad = tmp_path / "a.csv", tmp_path / "b.csv", tmp_path / "c.ratings"
    write_csv(a, panel(2))
    write_csv(b, panel(3))
    bad.write_text('{"format": "separation-workbench ratings", "version": 9}')
    merged = finish(merge([a, bad, b, a]))
    assert list(merged.ratings) == panel(3)
    assert len(merged.notes) == 2 and all("40 ratings were already in" in n for n in merged.notes)
    assert "newer version" in merged.refused[bad]


def test_too_many_conditions_to_pair_are_refused():
    with pytest.raises(WorkbenchError, match="5000 conditions"):
        finish(analyse([Rating("t", "", "Ann", "a", str(i), 50) for i in range(5000)]))
