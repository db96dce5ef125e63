"""What an evaluation lacks, and what that does to its means, in sentences."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from workbench.core.scoring.bss_eval import variant
from workbench.evaluation.results import Results
from workbench.evaluation.statistics import compare

_NAMES_SHOWN = 8


def notes_of(results: Results) -> list[str]:
    return [*_absent_sources(results), *_missing(results), *_on_means(results)]


def variants_of(results: Results) -> list[str]:
    return sorted({variant(row.channels) for row in results.rows if row.channels})


def _listed(names: Iterable[str]) -> str:
    unique = list(dict.fromkeys(names))
    more = len(unique) - _NAMES_SHOWN
    return ", ".join(unique[:_NAMES_SHOWN]) + f" and {more} more" * (more > 0)


def _absent_sources(results: Results) -> Iterator[str]:
    present = {(row.item, row.source) for row in results.rows}
    lacking = defaultdict(list)
    for source in results.itemised:
        if items := tuple(item for item in results.items if (item, source) not in present):
            lacking[items].append(source)
    for items, sources in lacking.items():
        yield f"There is no reference of {_listed(sources)} in {_listed(items)}."


def _missing(results: Results) -> Iterator[str]:
    """One sentence for each reason and each set of methods that share it."""
    methods, counts = defaultdict(list), defaultdict[str, set[str]](set)
    for row in results.rows:
        counts[row.item].add(row.source)
        if row.missing:
            methods[row.missing, row.item, row.source].append(row.method)
    sources = defaultdict[tuple[str, tuple[str, ...]], dict[str, list[str]]](dict)
    for (reason, item, source), own in methods.items():
        sources[reason, tuple(own)].setdefault(item, []).append(source)
    for (reason, who), items in sources.items():
        cases = (
            item if len(own) == len(counts[item]) else f"{item} ({', '.join(own)})"
            for item, own in items.items()
        )
        whose = "" if len(who) == len(results.methods) else f" for {_listed(who)}"
        yield f"No score{whose} on {_listed(cases)}. {reason}"


def _on_means(results: Results) -> Iterator[str]:
    left_out, too_few = defaultdict(list), defaultdict(list)
    for source in (*results.itemised, *[None] * (len(results.sources) > 1)):
        comparison = compare(results, "sdr", source)
        title = source or "all sources"
        if comparison.left_out:
            left_out[tuple(dict.fromkeys(item for item, _ in comparison.left_out))].append(title)
        for method, count in comparison.too_few.items():
            too_few[method].append(f"{title} ({count} of {comparison.cases})")
    for items, titles in left_out.items():
        yield (
            f"So that methods are compared on the same items, every method's mean of "
            f"{_listed(titles)} leaves out what any of them lacks on {_listed(items)}."
        )
    for method, titles in too_few.items():
        yield f"{method} has too few scores for a mean of {_listed(titles)}."
    if results.sources and not results.itemised:
        yield f"The sources have {len(results.sources)} names, so they get no means of their own."
    if len(variants_of(results)) > 1:
        yield "Mono items and others have different kinds of SDR, and the means mix the two."
