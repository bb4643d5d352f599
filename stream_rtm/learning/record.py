"""How past forecasts are turning out.

A forecast f made a time c ago, whose truth is y, has a known error |min(f, c) - min(y, c)| even while its
case is open. Judging by finished cases alone would flatter short forecasts.
"""

import numpy as np
from numpy.typing import NDArray

from stream_rtm.learning.labels import Labels
from stream_rtm.learning.lulls import Lulls


def known_errors(labels: Labels, lulls: Lulls, rows: NDArray[np.int64], forecasts_s: NDArray) -> NDArray:
    """Several forecasts for each of the rows, all as they would be with no lull."""
    basics = labels.lesson.seen.basics.take(rows)
    truth_s = lulls.shrink(basics, labels.remaining_s[rows])[:, None]
    known_s = np.inf if labels.lesson.finished else lulls.shrink(basics, labels.age_s[rows])[:, None]
    return np.abs(np.minimum(forecasts_s, known_s) - np.minimum(truth_s, known_s))
