"""Statistics by group."""

import numpy as np
import pytest

from stream_rtm.learning import groups


@pytest.mark.parametrize("count", [3, 300, 66_000])
def test_each_group_gets_its_own_rows(count):
    group = np.random.default_rng(0).permutation(2 * count) // 2
    assert (group[np.array(groups.split(group, count))] == np.arange(count)[:, None]).all()
