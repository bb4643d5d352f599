"""Samples of each process as Prometheus metrics."""

from collections.abc import Iterable, Mapping

from prometheus_client import Metric

PREFIX = "stream_rtm_"

Sample = tuple[str, dict[str, str], float | None]
"""A metric's name, its labels beside `process`, and its value if that is known."""


def families(meanings: Mapping[str, str], samples: Mapping[str, Iterable[Sample]]) -> list[Metric]:
    """A name that ends in `_total` is a counter's, and any other a gauge's."""
    found = {
        name: Metric(
            PREFIX + name.removesuffix("_total"), meaning, "counter" if name.endswith("_total") else "gauge"
        )
        for name, meaning in meanings.items()
    }
    for process, own in samples.items():
        for name, labels, value in own:
            if value is not None:
                found[name].add_sample(PREFIX + name, {"process": process, **labels}, value)
    return list(found.values())
