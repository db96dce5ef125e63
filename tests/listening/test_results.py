import csv
from collections import defaultdict
from dataclasses import replace
from itertools import groupby

import numpy as np
import pytest
import scipy.stats

from tests.listening.material import QUALITY, panel
from workbench.core.comparing.significance import holm
from workbench.core.errors import WorkbenchError
from workbench.core.steps import finish
from workbench.listening.abx import Abx, binomial_p
from workbench.listening.merging import merge
from workbench.listening.ratings import Rating, read_csv, write_csv
from workbench.listening.screening import listener_id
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
    ratings = spoilt(panel(4, 20), condition, score, [(0, item) for item in range(items)])
    report = finish(analyse(ratings))
    assert report.excluded == ("L0",) * out and report.conditions["good"].n == (60 if out else 80)
    assert ("4 of 20 items" in " ".join(report.exclusions)) == out
    assert not finish(analyse(ratings, screen=False)).excluded


def spoilt(ratings, condition, score, cases):
    """`cases` are the numbers of a listener and an item."""
    keys = {(f"L{who}", f"item{item}", condition) for who, item in cases}
    return [
        replace(r, score=score) if (r.listener, r.item, r.condition) in keys else r for r in ratings
    ]


@pytest.mark.parametrize(("high", "excluded"), [(5, 5), (6, 0), (20, 0)])
def test_an_anchor_that_over_a_quarter_rate_high_screens_nobody_out(high, excluded):
    ratings = spoilt(panel(20, 6), "anchor70", 95, [(who, 2) for who in range(high)])
    report = finish(analyse(ratings))
    assert len(report.excluded) == excluded
    assert report.conditions["anchor70"].n == 6 * (20 - excluded)
    assert [(w.item, w.high) for w in report.waived_items] == [("item2", high)] * (not excluded)


def test_a_waived_item_neither_adds_a_slip_nor_makes_another_weigh_more():
    ratings = spoilt(panel(8, 7), "anchor70", 95, [(who, 0) for who in range(8)])
    ratings = spoilt(ratings, "reference", 80, [(0, 0), (0, 1), (1, 1), (1, 2)])
    assert finish(analyse(ratings)).remarks == [
        "L1 is screened out: rated the hidden reference under 90 on 2 of 7 items.",
        "“item0” does not count for screening: 8 of 8 listeners rated its 7 kHz anchor over 90.",
    ]


def test_listeners_excluded_by_hand_count_for_nothing():
    ratings = spoilt(panel(6, 4), "anchor70", 95, [(0, 0), (1, 0)])
    assert not finish(analyse(ratings)).excluded
    assert finish(analyse(ratings, exclude=["L0"])).excluded == ("L0", "L1")
    report = finish(analyse(ratings, screen=False, exclude=["L0"]))
    assert report.remarks == ["L0 is excluded by hand."] and report.conditions["good"].n == 20


def test_a_listener_is_found_by_id_or_name_but_never_guessed():
    people = {"0123abcd-1": "Ann", "4567abcd-2": "Bo", "89abcdef-3": "Bo"}
    ratings = [Rating("t", name, key, "a", "x", 50) for key, name in people.items()]
    for text in ("ann", "0123abcd", "0123abcd-1", "Ann (0123abcd)"):
        assert listener_id(ratings, text) == "0123abcd-1"
    with pytest.raises(WorkbenchError, match=r"any of Bo \(4567abcd\), Bo \(89abcdef\)"):
        listener_id(ratings, "Bo")
    with pytest.raises(WorkbenchError, match="No listener is called “An”"):
        listener_id(ratings, "An")


def released_csv(path, ratings, questions=(), answers=(), shuffled=True):
    """As webMUSHRA's write.php appends it: no session_uuid, and trials in any order."""
    rng, rows = np.random.default_rng(0), []
    for _, own in groupby(ratings, lambda r: r.listener):
        rank = rng.permutation(10) * shuffled
        rows += sorted(own, key=lambda r: rank[int(r.item[4:])])
    heading = HEADING.replace("session_uuid,", "".join(f"{each}," for each in questions))
    lines = [",".join(["t", *answers, r.item, r.condition, f"{r.score:g}", "9", ""]) for r in rows]
    path.write_text("\n".join([heading, *lines, ""]))
    return path


def sheets_of(ratings):
    sheets = defaultdict(list)
    for r in ratings:
        sheets[r.listener].append((r.item, r.condition, r.score))
    return sorted(map(sorted, sheets.values()))


@pytest.mark.parametrize(
    ("questions", "answers"),
    [((), ()), (("age", "gender"), ("30", "male")), (("email", "age"), ("", "")),
     (("name",), ("Ann",)), (("email", "age"), ("a@b.c", "30"))],
)  # fmt: skip
def test_released_webmushra_keeps_like_listeners_apart_in_and_across_files(
    tmp_path, questions, answers
):
    ratings = panel(6, 3)
    ratings += [replace(r, listener="twin") for r in ratings[-15:]]  # who gave the same scores
    first, second, grown = (
        released_csv(tmp_path / f"{index}.csv", part, questions, answers)
        for index, part in enumerate([ratings[:30], ratings[45:], ratings[:45]])
    )
    merged = finish(merge([first, second, grown, second]))
    assert sheets_of(merged.ratings) == sheets_of(ratings)
    assert not any("contradict" in note for note in merged.notes)
    write_csv(tmp_path / "export.csv", merged.ratings)
    assert finish(merge([tmp_path / "export.csv", first, second])).ratings == merged.ratings


def test_one_address_in_two_files_of_other_items_is_one_listener(tmp_path):
    ratings = panel(1, 4)
    halves = {"a.csv": ratings[:10], "b.csv": ratings[10:]}
    files = [released_csv(tmp_path / n, half, ["email"], ["a@b.c"]) for n, half in halves.items()]
    assert {r.listener for r in finish(merge(files)).ratings} == {"a@b.c"}


def test_an_empty_score_a_slip_or_a_column_of_row_numbers_splits_no_listener(tmp_path):
    ratings, path = panel(3, 2), tmp_path / "r.csv"
    heading, *rows = released_csv(path, ratings, shuffled=False).read_text().splitlines()
    rows[0] = "t,item0,reference,,9,"
    rows[3] = "T." + rows[3][1:]
    path.write_text("\n".join([f"row,{heading}", *(f"{i},{row}" for i, row in enumerate(rows))]))
    assert sheets_of(read_csv(path)[0]) == sheets_of(ratings[1:])


def test_sorted_rows_of_anonymous_listeners_are_refused(tmp_path):
    path = released_csv(tmp_path / "r.csv", sorted(panel(5, 3), key=lambda r: r.item))
    with pytest.raises(WorkbenchError, match="do not come listener by listener"):
        read_csv(path)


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
        assert binomial_p(correct, trials) == pytest.approx(theirs, rel=1e-12)
    test = Abx(("A: one", "B: two"))
    for trial in range(20):
        test.answer(trial % 2, (trial + (trial >= 12)) % 2)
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
