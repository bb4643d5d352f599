"""The histogram of the forecasts' `surprise`, filled a batch at a time."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray
from prometheus_client.core import HistogramMetricFamily
from prometheus_client.registry import Collector
from prometheus_client.utils import floatToGoString

BUCKETS_BITS = (0.1, 0.5, 1, 2, 4, 7, 10, 15, np.inf)
_BOUNDS_BITS = np.array(BUCKETS_BITS)[:, None]


class Surprises(Collector):
    def __init__(self, name: str) -> None:
        self._name = name
        self._totals: dict[str, tuple[NDArray[np.int64] | int, float]] = {}

    def observe(self, process: str, bits: NDArray[np.float64]) -> None:
        counts, total = self._totals.get(process, (0, 0.0))
        new = np.count_nonzero(bits <= _BOUNDS_BITS, axis=1)
        self._totals[process] = (counts + new, total + float(bits.sum()))

    def forget(self, process: str) -> None:
        self._totals.pop(process, None)

    def collect(self) -> Iterator[HistogramMetricFamily]:
        family = HistogramMetricFamily(self._name, "How unusual each event was.", labels=["process"])
        for process, (counts, total) in self._totals.copy().items():
            buckets = zip(map(floatToGoString, BUCKETS_BITS), np.ravel(counts).tolist(), strict=True)
            family.add_metric([process], list(buckets), total)
        yield family
