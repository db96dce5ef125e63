"""The formulas that the lessons show are evaluated as written, against the solvers that run."""

from dataclasses import replace

import numpy as np
import pytest

from workbench.core.factorization.nmf import NmfSolver
from workbench.core.steps import finish
from workbench.display.formulas import FormulaRow, Fraction, Scripted, Symbol, parse
from workbench.lessons import NAMES
from workbench.lessons.catalogue import lesson_named
from workbench.lessons.duets import config_for

V = np.random.default_rng(0).uniform(0.5, 1.5, (257, 30)).astype(np.float32)
V /= V.mean()
OPERATORS = {"+": np.add, "−": np.subtract, "⊙": np.multiply, "/": np.divide}


def value(node, names):
    """Letters side by side are a matrix product, and a lone 1 in one is a matrix of ones."""
    match node:
        case Symbol(text):
            return float(text) if text.isdigit() else names[text]
        case Fraction(top, bottom):
            return value(top, names) / value(bottom, names)
        case Scripted(base, None, Symbol("T")):
            return value(base, names).T
        case Scripted(base, None, power):
            return value(base, names) ** value(power, names)
    for sign, operator in OPERATORS.items():
        for index, item in enumerate(node.items):
            if isinstance(item, Symbol) and item.text == sign:
                sides = node.items[:index], node.items[index + 1 :]
                return operator(*(value(FormulaRow(side), names) for side in sides))
    factors = [value(item, names) for item in node.items]
    if len(factors) == 1:
        return factors[0]
    return np.linalg.multi_dot([np.ones_like(V) if np.ndim(x) == 0 else x for x in factors])


def shown(name, key, **controls):
    lesson = lesson_named(name)
    return lesson.formulas_for(key, replace(lesson.experiment(key), **controls))


def assert_same_step(formulas, solver, more=lambda w, h: {}):
    steps = solver.steps()
    next(steps)
    start = solver.state.factorization()
    names, rules = {"V": V, "W": start.w, "H": start.h, **more(start.w, start.h)}, []
    for formula in formulas:
        if formula.tex.startswith(("H ←", "W ←")):
            rules.append(formula.tex[0])
            names["L"] = names["W"] @ names["H"]
            if "P" in names:
                names["r"] = (names["P"] * names["H"]).sum(axis=1)
            names[rules[-1]] = value(FormulaRow(parse(formula.tex).items[2:]), names)
    next(steps)
    fit = solver.state.factorization()
    assert rules == ["H", "W"]
    assert np.allclose(fit.w @ fit.h, names["W"] @ names["H"], rtol=2e-3)
    assert not np.allclose(fit.w @ fit.h, start.w @ start.h, rtol=2e-2)


@pytest.mark.parametrize(("fit", "beta"), [("euclidean", 2), ("kl", 1), ("is", 0)])
def test_the_updates_of_nmf(fit, beta):
    for formulas in (shown("piano-notes", "mask", fit=fit), shown("piano-notes", "fits")):
        solver = NmfSolver(V, 4, fit, 5, 0, start="random", accelerated=False)
        assert_same_step(formulas, solver, lambda *_: {"β": beta, "γ": 1 if beta else 0.5})


@pytest.mark.parametrize(("start", "gamma"), [("published", 0.5), ("timbre", 1)])
def test_the_updates_under_group_sparsity(start, gamma):
    def penalty(w, h):
        powers = h.reshape(2, 5, -1).sum(axis=1).repeat(5, axis=0)
        return {"γ": gamma, "P": 100 / (0.01 * len(V) + powers)}

    solver = finish(replace(config_for(start, 100), iterations=3).solver(V))
    assert_same_step(shown("group-sparsity", "segmentation", start=start), solver, penalty)


@pytest.mark.parametrize("name", NAMES)
def test_every_page_has_a_cost_and_what_is_done_about_it(name):
    lesson = lesson_named(name)
    assert all(
        parse(each.tex).items and set(each.pages) <= set(lesson.pages) for each in lesson.formulas
    )
    for key in lesson.pages:
        roles = {each.role.lower() for each in shown(name, key)}
        assert len(roles) > 1 and any("cost" in role for role in roles), key
