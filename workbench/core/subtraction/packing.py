"""Storing a list of dataclasses, whose fields are integers and arrays, as named arrays."""

import dataclasses
from collections.abc import Mapping, Sequence
from itertools import count, takewhile
from typing import Any, TypeVar

import numpy as np

from workbench.core.arrays import Array

T = TypeVar("T")


def packed(pieces: Sequence[Any]) -> dict[str, Array]:
    return {
        f"{name}_{index}": np.atleast_1d(value)
        for index, piece in enumerate(pieces)
        for name, value in vars(piece).items()
    }


def unpacked(kind: type[T], arrays: Mapping[str, Array]) -> list[T]:
    fields = dataclasses.fields(kind)  # type: ignore[arg-type]

    def piece(index: int) -> T:
        values = ((field, arrays[f"{field.name}_{index}"]) for field in fields)
        return kind(*(int(value.item()) if f.type is int else value for f, value in values))

    return [piece(n) for n in takewhile(lambda n: f"{fields[0].name}_{n}" in arrays, count())]
