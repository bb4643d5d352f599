"""One verdict for each attribute of a history."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass
from difflib import get_close_matches
from typing import Literal

from stream_rtm.errors import StreamRtmError
from stream_rtm.events import EventBatch
from stream_rtm.learning.screening.edges import EdgeTest
from stream_rtm.learning.screening.form import objection_to_form
from stream_rtm.learning.screening.neighbours import NeighbourTest
from stream_rtm.learning.screening.outcomes import OutcomeTest
from stream_rtm.learning.screening.ranking import surplus
from stream_rtm.learning.screening.readings import Readings, read_attribute
from stream_rtm.learning.screening.sample import FEWEST, FEWEST_FINISHED, draw_samples
from stream_rtm.plurals import counted

MOST_KEPT = 48


@dataclass(frozen=True, slots=True)
class Verdict:
    """Whether the model may use an attribute, as what, and the evidence in a sentence."""

    name: str
    kind: Literal["number", "category"]
    kept: bool
    reason: str


def screen_attributes(
    history: EventBatch, include: Collection[str] = (), exclude: Collection[str] = ()
) -> list[Verdict]:
    """Judge every attribute, in column order. `include` and `exclude` overrule the evidence.

    The history may hold unfinished cases, and values that were written after its last event. What is
    included by name comes on top of the `MOST_KEPT` attributes that may be kept on the evidence.
    """
    _check_names(history.attributes, include, exclude)
    schema = history.frame.schema
    rulings = {
        name: (False, "It is a date, which would act as a clock and may lie in the future.")
        for name in history.attributes
        if schema[name].is_temporal()
    }
    rulings |= dict.fromkeys(include, (True, "It was included by name."))
    rulings |= dict.fromkeys(exclude, (False, "It was excluded by name."))
    rulings |= _weigh_evidence(history, [name for name in history.attributes if name not in rulings])
    return [
        Verdict(name, "number" if dtype.is_numeric() or dtype.is_temporal() else "category", *rulings[name])
        for name, dtype in schema.items()
        if name in rulings
    ]


def _check_names(attributes: list[str], include: Collection[str], exclude: Collection[str]) -> None:
    for verb, names in (("include", include), ("exclude", exclude)):
        for name in sorted(set(names) - set(attributes)):
            close = get_close_matches(name, attributes, n=1)
            hint = f"Did you mean {close[0]!r}?" if close else f"It has: {', '.join(attributes) or 'none'}."
            raise StreamRtmError(f"Cannot {verb} {name!r}: the log has no such attribute. {hint}")
    if both := sorted(set(include) & set(exclude)):
        raise StreamRtmError(f"The attribute {both[0]!r} is both included and excluded. Choose one.")


def _weigh_evidence(history: EventBatch, names: list[str]) -> dict[str, tuple[bool, str]]:
    samples = draw_samples(history) if names else []
    if not samples:
        reason = f"It cannot be checked for hindsight: fewer than {FEWEST_FINISHED} cases look finished."
        return dict.fromkeys(names, (False, reason))

    widest = samples[0]
    readings = {name: read_attribute(history.frame[name], widest) for name in names}
    objections = {name: objection_to_form(readings[name], widest) for name in names}
    for sample in samples:
        neighbours, outcomes, edges = NeighbourTest(sample), OutcomeTest(sample), EdgeTest(sample)
        for name in (name for name in names if not objections[name]):
            here = readings[name] if sample is widest else read_attribute(history.frame[name], sample)
            if here.cases >= FEWEST:
                objections[name] = (
                    neighbours.objection(here) or outcomes.objection(here) or edges.objection(here)
                )
    objections |= surplus({name: readings[name] for name in names if not objections[name]}, widest, MOST_KEPT)
    return {name: (not reason, reason or _acquittal(readings[name])) for name, reason in objections.items()}


def _acquittal(readings: Readings) -> str:
    return (
        f"It shows no sign of hindsight in {readings.cases:,} finished cases "
        f"with {counted(readings.distinct, 'distinct value')}."
    )
