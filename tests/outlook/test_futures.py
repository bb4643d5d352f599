"""Silent cases against made-up paths and timetables, with times in days."""

import numpy as np
import pytest

from stream_rtm.learning.prospects import PATH, PATHS
from stream_rtm.outlook.batches import NO_TIMETABLE
from stream_rtm.outlook.conditional import Known, Silent, look_ahead
from stream_rtm.outlook.futures import Timetable
from stream_rtm.tracking.records import SAID


def forecast(silence, timetable=NO_TIMETABLE, said=(0, 0, 0, 0, 0, 0), allowed=np.nan, waits=None, tail=2):
    """In a state where a tenth of the cases end, and the others wait 1 to 32 days and then take 2 more."""
    paths, waits = np.zeros((1, 1, PATHS), PATH), np.arange(1, PATHS + 1) if waits is None else waits
    paths["wait_s"], paths["total_s"], paths["tail_s"] = waits, waits + tail, tail
    known = Known(np.array([0.1]), np.full((1, 1), -1, "f4"), np.ones((1, 1), "f4"), paths)
    case = Silent(np.zeros(1, int), np.array([float(silence)]), np.array([said], SAID), np.array([allowed]))
    return look_ahead(known, timetable, case)[0]


def monthly(since):
    """The next batch is in 5 days, with a cut-off of 10."""
    slots, cycles, cutoffs = np.full((PATHS, 1), 5.0), np.full(PATHS, 30.0), np.array([10.0])
    return Timetable(np.ones(PATHS, bool), slots, cycles, cutoffs, float(since))


@pytest.mark.parametrize("silence", [40, 200, 3000])
def test_a_case_that_outwaited_all_others_gets_time_in_proportion_to_its_silence(silence):
    now = forecast(silence)
    assert 0.3 * silence < now["remaining_s"] < silence < now["upper_s"]
    assert now["p_done"] > 0.8


def test_silence_says_nothing_against_a_case_whose_batch_has_not_run():
    now = forecast(90, monthly(since=100))
    assert (now["remaining_s"], now["p_done"]) == pytest.approx((5 + 2, 0.1))
    assert now["lower_s"] < now["remaining_s"] < now["upper_s"]


def test_each_batch_that_passes_a_case_over_makes_it_likelier_to_be_over():
    too_late, once, twice = (forecast(silence, monthly(since=25))["p_done"] for silence in (34, 50, 80))
    assert too_late == pytest.approx(0.1)
    assert too_late < once < twice


def test_a_case_that_misses_the_cut_off_takes_the_batch_after():
    assert [forecast(silence, monthly(since=25))["remaining_s"] for silence in (4, 6)] == [37, 7]


def test_a_case_that_was_forecast_to_be_slow_stays_slower_than_others():
    assert forecast(20, said=(1, 60, 10, 90, 0.1, 0))["remaining_s"] > 1.5 * forecast(20)["remaining_s"]


@pytest.mark.parametrize(("same_day", "said"), [(20, 9e6), (4, 0)])
def test_times_of_zero_do_not_scale_the_paths_without_bound(same_day, said):
    """In seconds: a log of dates, whose cases end on the same day or after 100."""
    waits = np.where(np.arange(PATHS) < same_day, 0, 9e6)
    now = forecast(1e6, said=(1, said, 0, 1e7, 0.1, 0), waits=waits, tail=0)
    assert 1e6 < now["remaining_s"] < 1e8


def test_an_old_chance_of_ending_gives_way_to_what_has_been_learned_since():
    fresh, old = (forecast(s, monthly(since=100), said=(1, 20, 5, 40, 0.6, 0))["p_done"] for s in (0, 50))
    assert fresh == pytest.approx(0.6)
    assert 0.1 < old < 0.4


def test_the_risk_agrees_with_the_median_and_the_interval():
    said = (1, 25, 10, 50, 0.1, 0)
    now = forecast(3, said=said)
    risks = [
        forecast(3, said=said, allowed=now[name])["risk"] for name in ("lower_s", "remaining_s", "upper_s")
    ]
    assert np.array(risks) / (1 - now["p_done"]) == pytest.approx([0.95, 0.5, 0.05])
