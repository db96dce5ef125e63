"""Least-squares fits by delayed copies of several signals, with the block Schur algorithm.

The Gram matrix T of K signals at n delays is block Toeplitz. The Schur algorithm (Kailath and Sayed
1995) gives its Cholesky factor L one block column at a time, in O(K³n²) operations and O(K²n)
memory, where factorizing T whole takes O(K³n³) and O(K²n²). Its hyperbolic rotations are applied in
mixed form, which is as stable as Cholesky's method (Chandrasekaran and Sayed 1996).
"""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import numpy as np
import scipy.linalg

from workbench.core.arrays import Floats
from workbench.core.steps import Steps
from workbench.core.threads import serial_blas

_ROUNDING = 2e-15  # the share of a signal's energy that rounding to float32 can add
# Pure tones and delayed copies make T singular. These ridges, as shares of a signal's energy, are
# added to its diagonal in turn until it is positive definite.
_RIDGES = (0, 1e-14, 1e-12, 1e-10, 1e-8, 1e-6)
_MOST_FOR_CHOLESKY = 2  # for up to this many signals, LAPACK on the whole of T is quicker


@dataclass(frozen=True, eq=False)
class Projection:
    """The projection of each target on the delayed signals. D holds their inner products."""

    coordinates: Floats  # L⁻¹D, in an orthonormal basis: (targets, delays * signals)
    filters: Floats | None  # T⁻¹D: (targets, signals, delays)


def project_on_delays(
    correlations: Floats, targets: Floats, with_filters: bool = False
) -> Steps[Projection]:
    """Project each target on the span of the signals' delayed copies.

    `correlations[i, j, t]` is the inner product of signal i, delayed by t, with signal j.
    `targets[i, e, t]` is the same with target e.
    """
    axes, energies = _independent_axes(correlations[:, :, 0])
    count, delays = len(energies), correlations.shape[2]
    correlations = np.einsum("ijt,jk->ikt", correlations, axes, optimize=True)
    column, products = (
        np.tensordot(each, axes, (0, 0)).reshape(-1, delays * count)
        for each in (correlations, targets)
    )
    for ridge in _RIDGES:
        column[:, :count] = np.diag(energies + ridge)
        with suppress(np.linalg.LinAlgError):
            if count <= _MOST_FOR_CHOLESKY:
                coordinates, filters = _cholesky(column, products)
            else:
                coordinates, filters = yield from _schur(column, products, with_filters)
            yield 1
            filters = axes @ filters.reshape(-1, delays, count).transpose(0, 2, 1)
            return Projection(coordinates, filters if with_filters else None)
    raise np.linalg.LinAlgError("these are not the correlations of any signals")


def _independent_axes(gram: Floats) -> tuple[Floats, Floats]:
    """Uncorrelated mixes (signals, mixes) that span the signals, and the energy of each.

    A panned mono signal gives one mix, not two. All signals are first brought to unit energy, so
    that a faint one is fitted as precisely as a loud one.
    """
    scales = np.where(gram.diagonal() > 0, gram.diagonal(), 1) ** -0.5
    normalised = gram * np.outer(scales, scales)
    np.fill_diagonal(normalised, 1)
    energies, axes = np.linalg.eigh(normalised)
    kept = energies > _ROUNDING * energies[-1]
    return scales[:, None] * axes[:, kept], energies[kept]


def _cholesky(column: Floats, products: Floats) -> tuple[Floats, Floats]:
    """L⁻¹D and T⁻¹D, from the first block column of T and from D. All four are transposed."""
    count, size = column.shape
    upper = np.zeros((size, size))
    for done in range(0, size, count):
        upper[done : done + count, done:] = column[:, : size - done]
    with serial_blas():
        factor = scipy.linalg.cholesky(upper.T, lower=True, overwrite_a=True, check_finite=False)
        solve = partial(scipy.linalg.solve_triangular, factor, lower=True, check_finite=False)
        coordinates = solve(products.T)
        return coordinates.T, solve(coordinates, trans="T").T


def _schur(column: Floats, products: Floats, with_filters: bool) -> Steps[tuple[Floats, Floats]]:
    """Like `_cholesky`. The filters double the time, so they are zero unless `with_filters`."""
    count, size = column.shape
    rest, coordinates, filters = (products.copy(), np.empty_like(products), np.zeros_like(products))
    with serial_blas():
        whitening = np.linalg.inv(np.linalg.cholesky(column[:, :count]))
        # The normalised backward and forward prediction errors: first their products with the
        # delays that are still to come, then their filters over the delays so far.
        backward = forward = whitening @ column
        backward_taps = forward_taps = whitening
        zeros = np.zeros((count, count))
        for done in range(0, size, count):
            pivot = backward[:, :count].T
            step = np.linalg.solve(pivot, rest[:, done : done + count].T).T
            coordinates[:, done : done + count] = step
            if with_filters:
                filters[:, : done + count] += step @ backward_taps
            if done + count == size:
                break
            rest[:, done + count :] -= np.dot(step, backward[:, count:])
            rotation = _Rotation(np.linalg.solve(pivot, forward[:, count : 2 * count].T))
            backward, forward = rotation.applied(backward[:, :-count], forward[:, count:])
            if with_filters:
                backward_taps, forward_taps = rotation.applied(
                    np.hstack([zeros, backward_taps]), np.hstack([forward_taps, zeros])
                )
            if done // count % 16 == 0:
                yield done / size
    return coordinates, filters


class _Rotation:
    """The hyperbolic rotation that removes the correlation `reflection` from two sets of rows."""

    def __init__(self, reflection: Floats) -> None:
        self._left, values, self._right = np.linalg.svd(reflection)
        if not values[0] < 1:
            raise np.linalg.LinAlgError("the matrix is not positive definite")
        self._sines = values[:, None]
        self._cosines = np.sqrt((1 - self._sines) * (1 + self._sines))

    def applied(self, backward: Floats, forward: Floats) -> tuple[Floats, Floats]:
        backward, forward = self._left.T @ backward, self._right @ forward
        backward -= self._sines * forward
        backward /= self._cosines
        forward *= self._cosines
        forward -= self._sines * backward
        return backward, forward
