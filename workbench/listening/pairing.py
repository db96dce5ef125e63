"""Pairing stems with references by their names."""

from collections.abc import Collection

from workbench.document.source_names import name_key


def pair_by_name(
    references: Collection[str], stems: Collection[str], silent: Collection[str] = ()
) -> tuple[dict[str, list[str]], list[str]]:
    """The stems to sum for each reference that has a stem of its name, and the spare stems.

    If just one other reference is left, it gets all the spare stems. A `silent` reference takes
    only the stem of its name.
    """
    by_key = {_key(stem): stem for stem in stems}
    pairs = {name: [by_key.pop(_key(name))] for name in references if _key(name) in by_key}
    spare = [stem for stem in stems if [stem] not in pairs.values()]
    left = [name for name in references if name not in pairs and name not in silent]
    if pairs and spare and len(left) == 1:
        return pairs | {left[0]: spare}, []
    return pairs, spare


def _key(name: str) -> str:
    return name_key(name.replace("-", " ").replace("_", " "))
