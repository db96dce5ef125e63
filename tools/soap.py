"""SOAP (Vyas et al., ICLR 2025): Adam in the eigenbasis of each weight matrix's gradients.

For a gradient G, running means of G Gᵀ and Gᵀ G give bases L and R, Adam works on Lᵀ G R, and its
step is turned back. A network this small spends little on the bases, and needs far fewer steps.
"""

from collections.abc import Iterable

import torch
from torch import Tensor

_BASIS_STEPS = 20  # between updates of the bases


def _rotate(matrix: Tensor, bases: list[Tensor | None], back: bool = False) -> Tensor:
    left, right = bases
    if left is not None:
        matrix = (left if back else left.T) @ matrix
    return matrix if right is None else matrix @ (right.T if back else right)


class Soap(torch.optim.Optimizer):
    """Sides of a matrix from `long_side` on are not rotated, which would take too long."""

    def __init__(self, parameters: Iterable[Tensor], weight_decay: float, long_side: int) -> None:
        self._long_side = long_side
        super().__init__(parameters, {"lr": 0.0, "betas": (0.95, 0.99), "decay": weight_decay})

    @torch.no_grad()
    def step(self) -> None:
        for group in self.param_groups:
            first, second = group["betas"]
            for weights in group["params"]:
                gradient, state = weights.grad.reshape(len(weights), -1), self.state[weights]
                if not state:
                    rotated = [weights.ndim > 1 and n < self._long_side for n in gradient.shape]
                    sides = list(zip(gradient.shape, rotated, strict=True))
                    state["step"] = 0
                    state["mean"], state["square"] = torch.zeros(2, *gradient.shape).unbind()
                    state["products"] = [torch.zeros(n, n) if turn else None for n, turn in sides]
                    state["bases"] = [torch.eye(n) if turn else None for n, turn in sides]
                state["step"] += 1
                count, bases = state["step"], state["bases"]
                state["mean"].lerp_(gradient, 1 - first)
                state["square"].lerp_(_rotate(gradient, bases).square(), 1 - second)
                scale = (state["square"] / (1 - second**count)).sqrt() + 1e-10
                change = _rotate(_rotate(state["mean"], bases) / scale, bases, back=True)
                if weights.ndim > 1:
                    weights.mul_(1 - group["lr"] * group["decay"])
                weights.sub_(change.reshape(weights.shape), alpha=group["lr"] / (1 - first**count))
                self._follow_bases(state, gradient, 1 - second)

    @staticmethod
    def _follow_bases(state: dict, gradient: Tensor, rate: float) -> None:
        """Update the products, and now and then the bases by one step of QR iteration."""
        for side, product in enumerate(state["products"]):
            if product is None:
                continue
            product.lerp_(gradient.T @ gradient if side else gradient @ gradient.T, rate)
            if state["step"] % _BASIS_STEPS == 0 or state["step"] < _BASIS_STEPS:
                basis = state["bases"][side]
                mapped = product @ basis / (product.trace() + 1e-30) + 1e-7 * basis
                order = (basis * mapped).sum(dim=0).argsort(descending=True)
                state["square"] = state["square"].index_select(side, order)
                state["bases"][side] = torch.linalg.qr(mapped[:, order]).Q
