"""Each lesson shows what its text says."""

from dataclasses import replace

import numpy as np
import pytest

from tests.scenes import last_step, result_of, stems_of, whole
from workbench.core.signal import ArraySignal
from workbench.core.steps import finish
from workbench.core.synthesis.dependence import sometimes_dependent
from workbench.display.figure_layout import figures_in
from workbench.document.source import PALETTE
from workbench.lessons.catalogue import lesson_named
from workbench.lessons.hidden_dependence import _MIXING
from workbench.lessons.mixtures import peak_normalised
from workbench.lessons.own_sounds import own_sound
from workbench.lessons.piano_fits import piano
from workbench.lessons.session_templates import open_template


def output(name, key, trials=None, **changes):
    """The result, or a sweep's state once every point has had some `trials`."""
    experiment = replace(lesson_named(name).experiment(key), **changes)
    if trials is None:
        return experiment.result()
    return next(b for b in experiment.outputs() if b and b.results["trials"] == trials)


def results(*page, **changes):
    return output(*page, **changes).results


def curves(*page, **changes):
    return [np.array(each) for each in results(*page, **changes)["curves"].values()]


def test_every_fit_finds_the_notes_but_euclid_misses_the_hammer():
    names = results("piano-notes", "fits")["components"]
    assert all(each[:4] == ["C♯4", "F4", "G♯4", "C5"] for each in names.values())
    assert "hammer" in names["is"]
    assert "hammer" not in names["euclidean"]
    hammer = output("piano-notes", "hammer").sounds[-1]
    energy = np.square(hammer.samples[: 7 * hammer.rate]).reshape(7, 20, -1).sum(axis=(0, 2))
    assert energy[1:4].sum() > 0.8 * energy.sum()  # the chords are struck 0.1 s into each second


def test_the_three_fits_share_their_start():
    template = output("piano-notes", "fits", iteration=0).template
    first, *others = map(result_of, finish(open_template(template)))
    for other in others:  # each has its own order of components, and its own level
        assert np.allclose(np.sort(other.w), np.sort(first.w))
        assert np.allclose(
            np.sort(peak_normalised(other.h), axis=0), np.sort(peak_normalised(first.h), axis=0)
        )


def test_the_scrubber_shows_costs_that_fall():
    early, late = (results("piano-notes", "fits", iteration=n)["costs"] for n in (5, 100))
    assert all(late[fit] < early[fit] for fit in early)


def test_low_notes_need_a_longer_window():
    low, middle = (curves("piano-notes", "window", octave=octave)[0] for octave in (-2, 0))
    assert middle[2] > low[2] + 6  # at 32 ms
    assert low[4] > low[2] + 6  # at 128 ms


def test_only_nmf_gives_notes():
    piano, drums = (results("nmf-pca-ica", "parts", scene=scene) for scene in ("piano", "drums"))
    leads = [s["NMF"] - max(s["PCA"], s["ICA"]) for s in (piano["si_sdr"], drums["si_sdr"])]
    assert leads[0] > 8 > leads[1] + 3
    assert piano["negative_share"]["NMF"] == 0 < piano["negative_share"]["PCA"]


@pytest.mark.parametrize(("scene", "gain"), [("sweeps", 15), ("drums", 2), ("syllables", 8)])
def test_patches_beat_spectra(scene, gain):
    scores = results("sound-objects", "objects", scene=scene)["si_sdr"]
    assert scores["nmd"] > scores["nmf"] + gain


def test_the_published_rule_can_raise_the_cost():
    assert results("sound-objects", "objects", updates="published")["cost_rises"] > 0


def test_the_penalty_is_credited_only_with_its_own_gain():
    without, penalised = results("group-sparsity", "segmentation")["si_sdr"].values()
    assert penalised > without + 10
    for start in ("timbre", "published"):
        unpenalised = results("group-sparsity", "segmentation", penalty=0, start=start)["si_sdr"]
        assert unpenalised["with"] == unpenalised["without"]
        assert start == "published" or unpenalised["with"] == without


def test_group_sparsity_needs_a_good_start_and_turns():
    baseline, random, free, penalised = curves("group-sparsity", "overlap", trials=1)
    assert penalised[0] > 20 > 3 > penalised[-1]
    assert random.mean() < baseline.mean() < free.mean()
    assert penalised[2] < free[2] - 3  # at 66 % of overlap


def test_kolmogorov_smirnov_rejects_too_large_a_penalty():
    statistic, distance = curves("group-sparsity", "penalty", trials=1)
    assert statistic.argmax() == 4
    assert distance[2] < distance[0]


def test_multiplicative_updates_win_the_race():
    assert results("group-sparsity", "race")["caught_up"] < 30


def test_online_plca_needs_a_memory_and_nears_the_offline_method():
    alone, buffered, warm, both = results("online-dictionary", "learning")["gain_db"].values()
    assert alone < min(buffered, warm) < both
    online, offline, itakura_saito = curves("online-dictionary", "compared", trials=1)
    assert online.mean() > max(offline.mean() - 3, itakura_saito.mean() + 5)


def test_ice_succeeds_where_jade_fails():
    jade, published, _, refined, _, known = curves("hidden-dependence", "errors", trials=3)
    assert jade[3] > 0.5 > 0.1 > published[3] > 0.03 > 0.003 > refined[3]  # at p = 0.5
    assert published[0] > 0.5 > 0.003 > known[0]  # at p = 0.2
    assert results("hidden-dependence", "scatter", refined=True)["mse"]["ICE"] < 0.003
    scores = results("hidden-dependence", "unison")["si_sdr"]
    assert scores["ICE"] > 25 > 10 > scores["JADE"]


def test_the_scatter_says_that_its_colours_are_a_guess_and_how_good_a_one():
    shown = output("hidden-dependence", "scatter")
    scatter = next(figures_in(shown.layout))
    sources, _, independent = sometimes_dependent("ridge", 0.5, 1)
    guess = np.isin((sources @ _MIXING.T)[:, 0], scatter.layers[0].x)
    assert scatter.title == f"ICE's guess at each state, {np.mean(guess == independent):.0%} right"


def test_the_clipping_constraint_helps_and_every_repair_gains():
    clipped = results("inpainting", "clipping")["sdr_db"]
    assert clipped["constrained OMP"] > clipped["OMP"] + 1 > clipped["damaged"] + 5
    damaged, *repaired = results("inpainting", "clicks")["sdr_db"].values()
    assert min(repaired) > damaged + 10
    holes = results("inpainting", "holes")["sdr_db"]
    assert holes["prediction"] > holes["OMP"] > 3
    muffled, *extended = results("inpainting", "band")["distance_db"].values()
    assert max(extended) < muffled - 2


def test_the_plate_gives_back_places_signals_and_field():
    located = output("wave-plate", "locate")
    assert "weighted convex" in located.finding and "published" not in located.finding
    misses = located.results["miss_metres"]
    assert misses["pursuit"] == misses["convex"] == 0 < misses["srp_phat"] - 1
    field = results("wave-plate", "field")
    assert field["driven_cells"] == 2
    assert field["snr_db"]["field"] > 18
    assert results("wave-plate", "field", snr=np.inf)["snr_db"]["field"] > 50


def test_the_source_next_door_is_found_while_the_model_is_right():
    misses = results("next-door", "behind")["miss_metres"]
    assert misses["pursuit"] == 0 < misses["srp_phat"] - 1
    speed = results("next-door", "speed")
    assert speed["miss_metres"]["searched"] == 0 < speed["miss_metres"]["assumed"]
    assert speed["speed"] == pytest.approx(speed["true_speed"], abs=1)
    exact, _ = curves("next-door", "shape")
    assert exact[0] >= 95 > 30 > exact[-1]


def test_the_minimum_leaves_the_truth_when_the_atoms_are_too_alike():
    easy, hard = (results("l1-landscape", "landscape", p=0.5, coherence=mu) for mu in (0.3, 0.7))
    assert easy["minima"].tolist() == [list(easy["truth"])]
    assert not hard["local_minimum"]
    assert not hard["global_minimum"]


def test_the_phases_meet_at_one_minus_p():
    rates = results("phase-diagram", "diagram", draws=10)
    assert rates["below"].min() > 95 > 3 > rates["above"].max()


def test_the_dictionary_is_recovered_as_the_theory_says():
    watched = results("dictionary-recovery", "watch")
    assert watched["found"] == 1
    assert watched["error"] < 0.006 < watched["l1_error"]
    oracle, blind = curves("dictionary-recovery", "signals")
    assert oracle[2] / oracle[4] == pytest.approx(10**0.5, rel=0.2)
    assert blind[4] < 1.5 * oracle[4]
    _, finished = curves("dictionary-recovery", "noise")
    assert finished[3] / finished[1] == pytest.approx(10, rel=0.1)
    _, finished = curves("dictionary-recovery", "outliers")
    assert finished[2] < 0.005 < 0.1 < finished[-1]


def test_learned_atoms_code_one_instrument_more_sparsely():
    coded = results("dictionary-recovery", "atoms")["snr_db"]
    assert coded["learned"][4] > coded["DCT"][4] + 2
    assert results("dictionary-recovery", "filling")["snr_db"]["learned"] > 3


def test_atoms_are_learned_from_any_rate_and_from_channels_that_cancel():
    tone = np.sin(np.arange(50_000) * 0.05)[:, None] * [1e-4, -1e-4]
    own = finish(own_sound(ArraySignal(tone, 44100), "tone"))
    coded = results("dictionary-recovery", "atoms", recording=own)["snr_db"]
    assert coded["learned"][8] > 25


def test_each_programme_recovers_its_own_kind():
    rates = [each[3] for each in curves("synthesis-analysis", "kinds", trials=10)]  # at m = 24
    assert rates[0] >= 90 > 10 >= rates[1]
    assert rates[3] > rates[2] + 20


@pytest.mark.parametrize("iteration", [0, 20, 300])
def test_separate_gets_the_very_fits_on_show(iteration):
    shown = output("piano-notes", "fits", iteration=iteration)
    versions = finish(open_template(shown.template))
    figures = list(figures_in(shown.layout))
    for version, w, h, cost in zip(
        versions, figures[::3], figures[1::3], figures[2::3], strict=True
    ):
        result, lanes = result_of(version), h.layers[0]
        assert np.allclose(peak_normalised(result.h ** (1 / result.power)), lanes.values)
        assert np.allclose(
            peak_normalised(piano().on_frequency_axis(result.w).T ** (1 / result.power)),
            w.layers[0].values,
        )
        assert np.allclose(result.costs / result.costs[0], cost.layers[0].y[: iteration + 1])
        sources = [version.source(owner) for owner in last_step(version).owners]
        assert [s.name for s in sources] == ["Rest" if "spare" in n else n for n in lanes.names]
        assert [s.colour for s in sources[:4]] == [PALETTE[c] for c in lanes.colours[:4]]
        assert np.allclose(stems_of(version).sum(axis=0), whole(version.recording), atol=1e-5)
    assert [(s.name, s.colour) for s in versions[2].tracks[4:5]] == [("hammer", PALETTE[6])]


def test_a_lone_partial_is_no_hammer_and_the_lost_note_is_named():
    shown = output("piano-notes", "fits", components=4, seed=17)
    assert not {"hammer", "G♯4"} & set(shown.results["components"]["is"])
    assert shown.finding.endswith("from no fit. Itakura-Saito loses G♯4.")


def test_the_sentence_tells_the_iteration_on_show_from_the_finished_fits():
    early, late = (output("piano-notes", "fits", iteration=n).finding for n in (3, 300))
    assert late.startswith("After all 300 iterations, the hammer")
    assert early == f"This is iteration 3. {late}"
