"""SOAP: Adam in the eigenbasis of Shampoo's preconditioner (Vyas et al., 2024).

For a weight matrix with gradient G, L and R average G G' and G' G. Adam's step is taken on
Ql' G Qr, where Ql and Qr hold their eigenvectors, and rotated back. Vectors get plain Adam.
"""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

_MOMENTUM, _MEMORY = 0.95, 0.99
_REFRESH = 20  # steps between updates of the eigenvectors


class Soap(torch.optim.Optimizer):
    def __init__(self, parameters: Iterable[Tensor], lr: float, weight_decay: float) -> None:
        super().__init__(parameters, {"lr": lr, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self) -> None:
        for group in self.param_groups:
            for weight in group["params"]:
                matrix = weight.dim() > 1
                gradient = weight.grad.reshape(len(weight), -1)
                change = _direction(self.state[weight], gradient, matrix)
                weight.mul_(1 - group["lr"] * group["weight_decay"] * matrix)
                weight.sub_(change.view(weight.shape), alpha=group["lr"])


def _direction(state: dict[str, Any], gradient: Tensor, matrix: bool) -> Tensor:
    if not state:
        state.update(count=0, mean=torch.zeros_like(gradient), square=torch.zeros_like(gradient))
        for side, size in zip("lr", gradient.shape, strict=True):
            state[side], state[f"q{side}"] = torch.zeros(size, size), torch.eye(size)
    state["count"] = count = state["count"] + 1
    left, right = state["ql"], state["qr"]
    state["mean"].lerp_(gradient, 1 - _MOMENTUM)
    state["square"].lerp_((left.T @ gradient @ right).square_(), 1 - _MEMORY)
    spread = (state["square"] / (1 - _MEMORY**count)).sqrt_().add_(1e-8)
    direction = left @ (left.T @ state["mean"] @ right / spread) @ right.T / (1 - _MOMENTUM**count)
    if matrix:
        state["l"].addmm_(gradient, gradient.T, beta=_MEMORY, alpha=1 - _MEMORY)
        state["r"].addmm_(gradient.T, gradient, beta=_MEMORY, alpha=1 - _MEMORY)
        if count % _REFRESH == 0 or count < _REFRESH:
            _refresh(state)
    return direction


def _refresh(state: dict[str, Any]) -> None:
    """One step of power iteration, with Adam's squares kept in the eigenvalues' order."""
    for axis, side in enumerate("lr"):
        basis = state[f"q{side}"]
        product = state[side] @ basis
        order = (basis * product).sum(0).argsort(descending=True)
        state["square"] = state["square"].index_select(axis, order)
        product = product / (product.abs().max() + 1e-30) + 1e-6 * basis
        state[f"q{side}"] = torch.linalg.qr(product[:, order]).Q
