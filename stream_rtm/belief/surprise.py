"""How unusual each tracked event is: minus the binary logarithm of its activity's chance of coming next.

It depends on what the case had done and carried before the event, and on nothing in the event's own values.
"""

import math
from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stream_rtm.belief.network import Network
from stream_rtm.belief.state import FIRST_COUNT, FIRST_NAME, MOST_REPEATS, NOTHING, THIRD_LAST
from stream_rtm.belief.variables import BINS
from stream_rtm.compiled import compiled
from stream_rtm.tracking.tracked import Names, Tracked, Translator

UNKNOWN = -1
"""In a state, a value that no table has a row for."""


class Translation(NamedTuple):
    """From one tracker's codes and columns to the network's."""

    activities: NDArray[np.int16]
    count_columns: NDArray[np.int64]
    sources: NDArray[np.int64]
    """For each column of the state, the tracker's column of that count or attribute, or `UNKNOWN`."""
    values: NDArray[np.int16]
    """For each attribute, the code of each of the tracker's; -1 throughout for a number."""
    edges: NDArray[np.float32]

    @classmethod
    def of(cls, network: Network, names: Names) -> "Translation":
        counted = {name: k for k, name in enumerate(names.layout.counted)}
        tracked = {attribute.name: k for k, attribute in enumerate(names.layout.attributes)}
        sources = [UNKNOWN] * FIRST_COUNT + [counted.get(name, UNKNOWN) for name in network.counted]
        sources += [tracked.get(variable.name, UNKNOWN) for variable in network.attributes]
        values = np.full(
            (len(network.attributes), max(map(len, names.values.values()), default=1)), -1, np.int16
        )
        edges = np.full((len(network.attributes), 2 * BINS), np.inf, np.float32)
        for j, variable in enumerate(network.attributes):
            if variable.edges is None:
                known = names.values.get(variable.name, [])
                values[j, : len(known)] = list(map(variable.code, known))
            else:
                edges[j, : len(variable.edges)] = variable.edges
        activities = np.array(list(map(network.activity.code, names.activities)), np.int16)
        return cls(activities, network.count_columns, np.array(sources), values, edges)


class Surprise:
    """Scores blocks from any tracker. All that it keeps is the latest translation."""

    def __init__(self, network: Network) -> None:
        self._network = network
        self._translation = Translator(partial(Translation.of, network))

    def bits(self, seen: Tracked, names: Names) -> NDArray[np.float64]:
        network, translation = self._network, self._translation(names)
        states = np.repeat(network.start(), len(seen), axis=0)
        _read_states(translation, seen.recent, seen.counts, seen.earlier_attributes, states)
        return np.log2(1 / network.routes.chance(states, translation.activities[seen.recent[:, 0]]))


@compiled
def _read_states(
    to: Translation, recent: NDArray, counts: NDArray, attributes: NDArray, states: NDArray
) -> None:
    first_value = states.shape[1] - len(to.values)
    for i in range(len(states)):
        for column in range(THIRD_LAST + 1):
            code = recent[i, column + 1]
            states[i, column] = NOTHING if code < 0 else to.activities[code]
        own_column = to.count_columns[to.activities[recent[i, 0]]]
        for column in range(FIRST_COUNT, first_value):
            source = to.sources[column]
            count = UNKNOWN if source == UNKNOWN else int(counts[i, source]) - (column == own_column)
            states[i, column] = min(count, MOST_REPEATS)
        for j in range(len(to.values)):
            source, code = to.sources[first_value + j], 0
            if source == UNKNOWN:
                code = UNKNOWN
            elif math.isnan(attributes[i, source]):
                code = NOTHING
            elif to.values[j, 0] >= 0:
                code = to.values[j, int(attributes[i, source])]
            else:
                while attributes[i, source] >= to.edges[j, code]:
                    code += 1
                code += FIRST_NAME
            states[i, first_value + j] = code
