"""Decides whose ratings count: post-screening by ITU-R BS.1534-3 §4.1.2, and exclusion by hand."""

from collections import defaultdict
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from workbench.core.errors import WorkbenchError
from workbench.listening.abx_scores import AbxScore
from workbench.listening.formats import MID_ANCHOR, REFERENCE
from workbench.listening.ratings import Rating

BY_HAND = "excluded by hand"
_HIGH_SCORE = 90
_TOLERATED_PERCENT = 15  # of a listener's items
_WAIVING_PERCENT = 25  # of an item's listeners
_SHORT_ID = 8  # characters of an id that are shown beside a name


@dataclass(frozen=True)
class Listener:
    id: str
    name: str
    items: int
    reasons: tuple[str, ...]  # why they are left out; empty if they count

    @property
    def title(self) -> str:
        return _title(self.name, self.id)


@dataclass(frozen=True)
class WaivedItem:
    """An item that screening ignores, because many listeners rated its 7 kHz anchor high."""

    test: str
    item: str
    high: int  # listeners who rated the anchor high
    listeners: int

    @property
    def text(self) -> str:
        return (
            f"“{self.item}” does not count for screening: {self.high} of {self.listeners} "
            f"listeners rated its 7 kHz anchor over {_HIGH_SCORE}."
        )


def screen_listeners(
    ratings: Sequence[Rating], by_hand: Collection[str] = ()
) -> tuple[tuple[Listener, ...], tuple[WaivedItem, ...]]:
    """Ratings by the listeners whose ids are in `by_hand` do not count towards waiving an item."""
    waived = _waived_items([rating for rating in ratings if rating.listener not in by_hand])
    ignored = {(each.test, each.item) for each in waived}
    grouped = defaultdict(list)
    for rating in ratings:
        grouped[rating.listener].append(rating)
    listeners = []
    for listener, own in grouped.items():
        reasons = []
        for condition, sign, words in (
            (REFERENCE, -1, f"the hidden reference under {_HIGH_SCORE}"),
            (MID_ANCHOR, 1, f"the 7 kHz anchor over {_HIGH_SCORE}"),
        ):
            # A waived item stays in the total, or waiving it could tip a listener over the limit.
            wrong = [
                sign * (r.score - _HIGH_SCORE) > 0 and (r.test, r.item) not in ignored
                for r in own
                if r.condition == condition
            ]
            if 100 * sum(wrong) > _TOLERATED_PERCENT * len(wrong):
                reasons.append(f"rated {words} on {sum(wrong)} of {len(wrong)} items")
        items = len({(rating.test, rating.item) for rating in own})
        reasons = [BY_HAND] if listener in by_hand else reasons
        listeners.append(Listener(listener, own[0].name, items, tuple(reasons)))
    return tuple(listeners), waived


def listener_title(result: Rating | AbxScore) -> str:
    return _title(result.name, result.listener)


def listener_id(ratings: Sequence[Rating | AbxScore], text: str) -> str:
    """Find the one listener whose id, short id, name or title in a report is `text`."""
    names = {rating.listener: rating.name for rating in ratings}
    if text in names:
        return text
    found = [
        key
        for key, name in names.items()
        if text.strip().casefold()
        in (form.casefold() for form in (key, key[:_SHORT_ID], name or key, _title(name, key)))
    ]
    if len(found) == 1:
        return found[0]
    titles = [_title(names[key], key) for key in found or names]
    listed = ", ".join(titles[:20]) + "…" * (len(titles) > 20)
    if found:
        raise WorkbenchError(f"“{text}” could be any of {listed}. Give the id.")
    raise WorkbenchError(f"No listener is called “{text}”. The listeners are {listed}.")


def _title(name: str, key: str) -> str:
    return f"{name} ({key[:_SHORT_ID]})" if name and name != key else key


def _waived_items(ratings: Sequence[Rating]) -> tuple[WaivedItem, ...]:
    high = defaultdict(list)
    for rating in ratings:
        if rating.condition == MID_ANCHOR:
            high[rating.test, rating.item].append(rating.score > _HIGH_SCORE)
    return tuple(
        WaivedItem(*key, sum(votes), len(votes))
        for key, votes in high.items()
        if 100 * sum(votes) > _WAIVING_PERCENT * len(votes)
    )
