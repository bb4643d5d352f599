"""Whether a silent case is over. A stream never says, so it is judged by how others went on after as long."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

STALL = 0.01
"""The chance allowed that a whole queue stalls past the longest usual wait; it fades with the silence."""
MIN_MATURE = 200
TELLING_ACTIVITIES = 3
EM_ROUNDS = 12
LEAST_START = 0.02
STRAYS = 0.03
TRICKLE = 0.25
"""Slow exits at less than this part of their usual rate overtake nobody, however many they come to."""
SAME_BATCH = 0.02
"""Cases that leave within this part of the usual wait leave together."""
PRIOR_ROWS = 5
MOST_UNSEEN = 2
"""At most this many times as many of the older cases will go on as have been seen to."""
MOST_WEIGHT = 4
"""No wait stands for more cases than this, or one case coming back late would reopen all the silent ones."""


@dataclass(frozen=True)
class Ending:
    """How cases go on from one activity."""

    p_done: float
    """The chance that no event follows."""
    waits_s: NDArray[np.float64]
    survival: NDArray[np.float64]
    """Among cases that go on, the part still waiting at the outset and after each of `waits_s`."""

    def still_waiting(self, silence_s: NDArray[np.float64]) -> NDArray[np.float64]:
        """The chance of so long a silence in a case that goes on."""
        if not len(self.waits_s):
            return np.zeros(len(silence_s))
        usual_s = self.waits_s[min(int(np.searchsorted(-self.survival[1:], -STALL)), len(self.waits_s) - 1)]
        stalled = STALL * (usual_s / np.maximum(silence_s, max(usual_s, 1e-6))) ** 2
        return np.maximum(self.survival[np.searchsorted(self.waits_s, silence_s)], stalled)

    def done_after(self, silence_s: NDArray[np.float64]) -> NDArray[np.float64]:
        """The chance that a case is over, given its silence."""
        return _done(self.p_done, self.still_waiting(silence_s))

    def done_by_kind(
        self, age_s: NDArray, exposure_s: NDArray, went_on: NDArray, kinds: Iterable[NDArray]
    ) -> NDArray[np.float64]:
        """The chance that each event of `fit_ending` was its case's last, where some kinds end more often.

        `kinds` label the events, ever more finely. Each kind's chance comes from the older events, drawn
        towards the coarser kind's. A younger event's may be higher, as when cases begin to end in a new way.
        Only events that later ones have overtaken can show that: the others may be in a stalled queue.
        """
        waiting, place = self.still_waiting(exposure_s), np.arange(len(exposure_s))
        is_mature, p_done = place < _mature(len(place)), np.full(len(place), self.p_done)
        for labels in kinds:
            _, first, kind = np.unique(labels, return_index=True, return_inverse=True)
            p_done = _chances(p_done[first], kind[is_mature], went_on[is_mature], waiting[is_mature])[kind]
        tells = ~is_mature & (place <= _overtaken_until(age_s, exposure_s, went_on))
        lately = _chances(p_done[first], kind[tells], went_on[tells], waiting[tells])[kind]
        evidence = np.bincount(kind[tells], minlength=len(first))[kind]
        has_risen = ~is_mature & (2 * (lately - p_done) * np.sqrt(evidence) > 1)  # by a standard error
        return _done(np.where(has_risen, lately, p_done), waiting) * ~went_on


def _overtaken_until(age_s: NDArray, exposure_s: NDArray, went_on: NDArray) -> float:
    """Where the slower half of the waits stops. Quick exits and strays go on while a batch is overdue.

    That must not rest on one batch: what it leaves behind, the next may well take.
    """
    if not went_on.any():
        return -1
    usual_s = np.median(exposure_s[went_on])
    is_slow = went_on & (exposure_s >= usual_s)
    end = np.argmax(np.cumsum(is_slow - TRICKLE * is_slow.mean()))
    slow = np.flatnonzero(is_slow[: end + 1])
    left_ago_s = age_s[slow] - exposure_s[slow]
    others = slow[np.abs(left_ago_s - left_ago_s[int((1 - STRAYS) * (len(slow) - 1))]) > SAME_BATCH * usual_s]
    return min(np.quantile(slow, 1 - STRAYS), np.quantile(others, 1 - STRAYS)) if len(others) else -1


def _chances(prior: NDArray, kind: NDArray, went_on: NDArray, waiting: NDArray) -> NDArray[np.float64]:
    """Each kind's chance of ending, by expectation-maximisation, which is slow to leave a start near 0."""
    sizes = np.bincount(kind, minlength=len(prior)) + PRIOR_ROWS
    least = 1 - MOST_UNSEEN * (np.bincount(kind, went_on, len(prior)) + PRIOR_ROWS * (1 - prior)) / sizes
    chance, kind, waiting = np.maximum(prior, LEAST_START), kind[~went_on], waiting[~went_on]
    for _ in range(EM_ROUNDS):
        done = np.bincount(kind, _done(chance[kind], waiting), len(prior))
        chance = np.maximum((done + PRIOR_ROWS * prior) / sizes, least)
    return chance


def kinds_of(has_had: NDArray[np.bool_], state: NDArray, went_on: NDArray[np.bool_]) -> Iterator[NDArray]:
    """Ever finer labels for one activity's events: by the most telling earlier activities, then by state."""
    kind, mature = np.zeros(len(state), np.int64), _mature(len(state))
    for _ in range(TELLING_ACTIVITIES):
        sizes = np.bincount(kind[:mature])[kind[:mature]]
        unexplained = went_on[:mature] - np.bincount(kind[:mature], went_on[:mature])[kind[:mature]] / sizes
        flags = has_had[:mature] - has_had[:mature].mean(axis=0)
        telling = np.einsum("i,ij->j", unexplained, flags) ** 2 / (np.square(flags).sum(axis=0) + PRIOR_ROWS)
        kind = 2 * kind + has_had[:, np.argmax(telling)]
        yield kind
    yield state * 2**TELLING_ACTIVITIES + kind


def _done(p_done: NDArray | float, waiting: NDArray) -> NDArray[np.float64]:
    return p_done / (p_done + (1 - p_done) * waiting)


def _mature(rows: int) -> int:
    return min(max(rows // 2, MIN_MATURE), rows)


def fit_ending(exposure_s: NDArray[np.float64], went_on: NDArray[np.bool_]) -> Ending:
    """Learn from one activity's events, oldest first: the wait of each that was followed, else its silence.

    The Kaplan-Meier curve of the waits levels off at the part of cases that end here. That level is read
    from the older events alone, so that a recent hold-up does not pass for a wave of endings.
    """
    count = _mature(len(exposure_s))
    level = _kaplan_meier(exposure_s[:count], went_on[:count])[2]
    level = max(level, 1 - MOST_UNSEEN * went_on[:count].sum() / max(count, 1))
    waits_s, survival, last = _kaplan_meier(exposure_s, went_on)
    return Ending((level * count + 0.1) / (count + 0.2), waits_s, (survival - last) / max(1 - last, 1e-12))


def _kaplan_meier(exposure_s: NDArray, went_on: NDArray) -> tuple[NDArray, NDArray, float]:
    """The waits, the curve before and after each, and its level.

    A curve that fell in the later half of the time observed is taken to fall half as steeply once more.
    """
    order = np.lexsort((~went_on, exposure_s))
    waits_s, at_risk = exposure_s[order][went_on[order]], np.arange(len(order), 0, -1)[went_on[order]]
    falls = np.minimum(-np.diff(np.cumprod(1 - 1 / at_risk), prepend=1.0), MOST_WEIGHT / max(len(order), 1))
    survival = np.append(1.0, 1 - np.cumsum(falls)).clip(0)
    halfway = survival[np.searchsorted(waits_s, exposure_s.max(initial=0) / 2, side="right")]
    return waits_s, survival, survival[-1] * np.sqrt(survival[-1] / max(halfway, 1e-12))
