"""The look-up of cases behaves as two dicts would, however often it grows and its rows are used again."""

import numpy as np

from stream_rtm.tracking.case_names import keys_of
from stream_rtm.tracking.state import State


def test_ids_and_rows_agree_with_a_dict_as_cases_come_and_go(model):
    random, state, known, stored = np.random.default_rng(0), State(model.manifest.layout), {}, {}
    for turn in range(60):
        ids = [str(n) if n else "" for n in random.integers(0, 20 * turn + 1, random.integers(0, 300))]
        for name, row in zip(
            ids, state.rows_of(list(map(str.encode, ids)), keys_of(ids)).tolist(), strict=True
        ):
            assert known.setdefault(name, row) == row
        gone = [name for name in known if random.random() < 0.3]
        if gone:
            state.forget(np.sort([known.pop(name) for name in gone]), np.zeros(0, np.int64))
        stored |= state.changes().case_ids
        assert (dict(state.case_rows), len(state.case_rows)) == (known, len(set(known.values())))
        assert dict(state.case_ids) == {row: name for row, name in stored.items() if name is not None}
        assert not any(name in state.case_rows for name in [*gone, "\ud800"])
