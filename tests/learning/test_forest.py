"""The compiled scorer gives what LightGBM gives, and trees that do not help are not kept."""

import pickle

import lightgbm
import numpy as np
import pytest

from stream_rtm.learning.boosting import Recipe, grow
from stream_rtm.learning.forest import Forest
from stream_rtm.learning.inputs import MISSING


def grown(seed, depth, held_out_sign=1):
    rng = np.random.default_rng(seed)
    inputs = (rng.normal(size=(4001, 7)) * [1, 1, 1e7, 1, 1e-4, 1, 1]).astype(np.float32)
    inputs[:, 3] = inputs[:, 3].round()
    target = 3 * (inputs[:, 1] * inputs[:, 3] + (inputs[:, 2] > 0)) + rng.normal(size=4001)
    inputs[rng.random(inputs.shape) < 0.1] = MISSING
    start, weight, is_held_out = np.zeros(4001), np.ones(4001), np.arange(4001) % 5 == 0
    target[is_held_out] *= held_out_sign
    return inputs, grow(
        Recipe("l1", 25, depth, 0.3, 4001), inputs, [1, 2, 3, 4, 6], target, start, weight, is_held_out
    )


@pytest.mark.parametrize("depth", [1, 3, 6])
def test_scores_equal_lightgbms(depth):
    inputs, forest = grown(depth, depth)
    expected = lightgbm.Booster(model_str=forest.text).predict(inputs[:, forest.columns], num_threads=1)
    assert forest.score(inputs) == pytest.approx(expected, abs=1e-4)
    assert np.array_equal(forest.score(inputs[70:71]), forest.score(inputs)[70:71])


def test_chosen_rows_score_as_a_copy_of_them_would():
    inputs, forest = grown(1, 5)
    rows = np.random.default_rng(0).integers(len(inputs), size=700)
    assert np.array_equal(forest.score(inputs, rows), forest.score(inputs[rows]))
    assert len(forest.score(inputs, rows[:0])) == 0


def boosted(leaves, least_gain=0):
    inputs = np.random.default_rng(0).normal(size=(3000, 4)).astype(np.float32)
    parameters = {"num_leaves": leaves, "min_gain_to_split": least_gain, "verbose": -1, "num_threads": 1}
    booster = lightgbm.train(parameters, lightgbm.Dataset(inputs, np.exp(inputs.sum(axis=1))), 30)
    return inputs, booster, Forest(booster.model_to_string(), [0, 1, 2, 3])


@pytest.mark.parametrize(("leaves", "least_gain"), [(2, 0), (32, 0), (32, 5000), (32, 1e12)])
def test_trees_of_any_shape_from_one_leaf_to_the_most(leaves, least_gain):
    inputs, booster, forest = boosted(leaves, least_gain)
    assert forest.score(inputs) == pytest.approx(booster.predict(inputs, num_threads=1), rel=1e-4, abs=1e-4)


def test_a_tree_with_too_many_leaves_is_refused():
    inputs, _, forest = boosted(33)
    with pytest.raises(ValueError, match="33 leaves"):
        forest.score(inputs)


def test_trees_that_fail_on_the_held_out_cases_are_dropped():
    inputs, forest = grown(0, 6, held_out_sign=-1)
    assert not forest.text
    assert not forest.score(inputs).any()


def test_a_forest_from_another_process_scores_the_same():
    inputs, _, forest = boosted(8)
    assert np.array_equal(pickle.loads(pickle.dumps(forest)).score(inputs), forest.score(inputs))
