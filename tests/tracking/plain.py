"""Each feature by its plain definition, worked out afresh from the earlier events. Times are seconds."""

import math
from collections import Counter, namedtuple
from datetime import timedelta
from functools import reduce
from itertools import groupby, pairwise, zip_longest
from statistics import fmean, pstdev
from zoneinfo import ZoneInfo

from tests.making import DAY_S, MONDAY

NAN = math.nan
WEEK_S = 7 * DAY_S
ORIGIN_S = int(MONDAY.timestamp())
Event = namedtuple("Event", "case activity time attributes")
Passage = namedtuple("Passage", "source target arrived left")


def mean(values):
    values = list(values)
    return fmean(values) if values else NAN


def gaps(moments):
    between = [b - a for a, b in pairwise(sorted(moments))]
    return fmean(between), pstdev(between)


def smoothed(latest_first):
    weighted = [(0.7**age, value) for age, value in enumerate(latest_first) if value is not None]
    return sum(w * value for w, value in weighted) / sum(w for w, _ in weighted) if weighted else NAN


class Plain:
    def __init__(self, rows, layout, zone):
        self.layout, self.zone, self.step_s = layout, ZoneInfo(zone), layout.step_us // 10**6
        self.events = [Event(case, activity, ORIGIN_S + time, given) for case, activity, time, given in rows]
        self.prefixes, latest = [], {}
        for event in self.events:
            prefix = latest.get(event.case, [])
            if prefix and self.silence(prefix[-1], event.time) > self.rule(prefix[-1]).memory_s:
                prefix = []
            latest[event.case] = [*prefix, event]
            self.prefixes.append(latest[event.case])
        pairs = [prefix[-2:] for prefix in self.prefixes if len(prefix) > 1]
        self.passages = [Passage(a.activity, b.activity, a.time, b.time) for a, b in pairs]

    def rule(self, event):
        return self.layout.silences.get(event.activity, self.layout.default_silence)

    def silence(self, event, now):
        """Silence is measured at the start of each step."""
        return max(now // self.step_s * self.step_s - event.time, 0)

    def within(self, steps, time, now):
        return time < now and now // self.step_s - time // self.step_s < steps

    def window_s(self, now):
        start = max(now // self.step_s - 31, self.events[0].time // self.step_s) * self.step_s
        return max(now - start, self.step_s)

    def case_features(self, row):
        prefix = self.prefixes[row]
        event, before = prefix[-1], prefix[-2] if len(prefix) > 1 else None
        local = (MONDAY + timedelta(seconds=event.time - ORIGIN_S)).astimezone(self.zone)
        hour = local.hour + local.minute / 60
        times = {name: [e.time for e in prefix if e.activity == name] for name in self.layout.counted}
        given = [
            [e.attributes[a.name] for e in prefix if e.attributes[a.name]] for a in self.layout.attributes
        ]
        return {
            "seq": len(prefix),
            "activity": event.activity,
            "previous": before.activity if before else None,
            "elapsed_s": event.time - prefix[0].time,
            "since_last_s": event.time - before.time if before else NAN,
            "hour": hour,
            "week_hour": 24 * local.weekday() + hour,
            "month_day": local.day,
            "year_day": local.timetuple().tm_yday,
            "counts": [len(moments) for moments in times.values()],
            "ages_s": [event.time - moments[-1] if moments else NAN for moments in times.values()],
            "attributes": [values[-1] if values else None for values in given],
        }

    def shares(self, activity, now):
        exits = [p for p in self.passages if p.source == activity and p.left < now]
        ever, window = (
            Counter(p.target for p in exits),
            Counter(p.target for p in exits if self.within(32, p.left, now)),
        )
        return {to: (window[to] + 2 * ever[to] / len(exits)) / (window.total() + 2) for to in ever}

    def waiting(self, activity, now):
        latest = {e.case: e for e in self.events if e.time < now}.values()
        return [
            e.time
            for e in latest
            if e.activity == activity
            and self.silence(e, now) <= min(self.rule(e).patience_s, self.rule(e).memory_s)
        ]

    def queue_features(self, activity, now):
        leaving = [p for p in self.passages if p.source == activity and self.within(32, p.left, now)]
        return {
            "length": len(self.waiting(activity, now)),
            "drain_s": len(self.waiting(activity, now)) * self.window_s(now) / len(leaving)
            if leaving
            else NAN,
            "recent_wait_s": mean(p.left - p.arrived for p in leaving if self.within(2, p.left, now)),
        }

    def segment_features(self, activity, to, now):
        share = self.shares(activity, now)[to]
        leaving = [p for p in self.passages if p.source == activity and p.left < now]
        exits = [p for p in leaving if p.target == to]
        arrivals = [e.time for e in self.events if e.activity == activity and e.time < now]
        waiting = self.waiting(activity, now)
        return {
            "to": to,
            "share": share,
            "last_wait_s": mean(p.left - p.arrived for p in exits if p.left == exits[-1].left),
            "mean_wait_s": mean(p.left - p.arrived for p in exits if self.within(32, p.left, now)),
            "recent_wait_s": mean(p.left - p.arrived for p in exits if self.within(2, p.left, now)),
            "since_last_exit_s": now - exits[-1].left,
            "starting": share * sum(self.within(2, time, now) for time in arrivals),
            "ending": sum(self.within(2, p.left, now) for p in exits),
            "pending": share * sum(self.within(2, time, now) for time in waiting),
            "queue": share * len(waiting),
            "queue_age_s": mean(now - time for time in waiting),
            "drain_s": self.queue_features(activity, now)["drain_s"],
            "case_interarrival_s": now - arrivals[-1],
        } | self.batch_features(arrivals, leaving, exits, now)

    def runs(self, items, time_of, tolerance_of, now):
        """The runs that are over, each with its tolerance, and whether it was far denser than usual."""
        times, found, run = [time_of(item) for item in items], [], []
        for time, group in [*((time, list(tied)) for time, tied in groupby(items, time_of)), (now, [])]:
            if run and self.is_over([time_of(item) for item in run], tolerance := tolerance_of(run), time):
                first, last = time_of(run[0]), time_of(run[-1])
                usual = sum(self.within(32, t, first) for t in times) / self.window_s(first)
                length = last - first + max(tolerance, self.layout.resolution_us / 10**6)
                found.append((run, tolerance, len(run) >= max(3, 5 * usual * length)))
                run = []
            run = run + group
        return found

    @staticmethod
    def is_over(times, tolerance, now):
        return now > times[-1] and (now - times[-1] > tolerance or 0.02 * (times[-1] - times[0]) > tolerance)

    def end_batches(self, exits, now):
        """The batches at end, the latest first, their share of the exits, and the run that is not over."""
        runs = self.runs(
            exits, lambda p: p.left, lambda run: 0.02 * mean(p.left - p.arrived for p in run), now
        )
        batches, sizes = [], []
        for run, tolerance, is_dense in runs:
            arrived, tenth = sorted(p.arrived for p in run), (len(run) - 1) // 10
            is_gathered = arrived[-1 - tenth] - arrived[tenth] > 2 * max(
                run[-1].left - run[0].left, tolerance
            )
            are_stragglers = (
                batches
                and run[0].left - batches[0][0].left < 32 * self.step_s
                and len(run) < 0.05 * len(batches[0])
            )
            is_batch = is_dense and is_gathered and not are_stragglers
            batches = [run] * is_batch + batches
            sizes.append((len(run), is_batch))
        while sum(is_batch for _, is_batch in sizes) > 16 or (len(batches) > 16 and not sizes[0][1]):
            sizes.pop(0)
        share = sum(map(len, batches[:16])) / sum(size for size, _ in sizes) if batches else 0
        return batches, share, exits[sum(len(run) for run, _, _ in runs) :]

    def batch_features(self, arrivals, leaving, exits, now):
        def tolerance_of(run):
            waits = [p.left - p.arrived for p in leaving if self.within(32, p.left, run[-1])]
            return 0.02 * mean(waits) if waits else 0

        at_end, batch_share, under_way = self.end_batches(exits, now)
        at_start = [run[:2] for run in self.runs(arrivals, lambda t: t, tolerance_of, now) if run[2]][:-17:-1]
        for arrived, tolerance in at_start if batch_share < 0.3 else ():
            left = [
                p
                for p in leaving
                if arrived[0] <= p.arrived <= arrived[-1] and self.is_over(arrived, tolerance, p.left)
            ]
            if 2 * len(left) >= len(arrived):
                together = left[-1].left - left[0].left <= arrived[-1] - arrived[0] + tolerance
                sizes = [len(run) for run, _ in at_start]
                return described(2 if together else 1, batch_share, now - arrived[0], arrived, left, sizes)
        if not at_end:
            return {"batch_type": 0, "batch_share": 0}
        last, sizes = at_end[0], [len(batch) for batch in at_end[:16]]
        moments = [batch[0].left for batch in at_end[:16]]
        ran = under_way[0].left if len(under_way) >= max(3, len(last) / 4) else moments[0]
        return described(3, batch_share, now - moments[0], [p.arrived for p in last], last, sizes) | {
            "next_batch_in_s": next_batch_in(at_end, ran, now, False),
            "batch_wait_s": next_batch_in(at_end, ran, now, True),
        }


def described(kind, batch_share, since_s, arrived, left, sizes):
    waits = [p.left - p.arrived for p in left]
    return {
        "batch_type": kind,
        "batch_share": batch_share,
        "since_last_batch_s": since_s,
        "batch_size": len(arrived),
        "batch_size_percentile": mean(size <= len(arrived) for size in sizes),
        "batch_min_wait_s": min(waits),
        "batch_max_wait_s": max(waits),
        **dict(zip(("ibct_mean_s", "ibct_std_s"), gaps(p.left for p in left), strict=True)),
        **dict(zip(("ibia_mean_s", "ibia_std_s"), gaps(arrived), strict=True)),
    }


def cutoff(batch):
    arrived = sorted(p.arrived for p in batch)
    late, middle = arrived[-1 - (len(arrived) - 1) // 10], arrived[len(arrived) // 2]
    return max(batch[0].left - min(arrived[-1], late + (late - middle) / 4), 0)


def weeks_between(later, earlier):
    """None unless the two are at the same time of the week."""
    weeks, rest = divmod(later - earlier + DAY_S / 2, WEEK_S)
    return weeks if rest < DAY_S else None


def ran_or_not(slot, batches, cutoff_s):
    """For the last five weeks that can tell: the slot's batch, or None if cases waited through it."""
    found = []
    for batch, before in zip_longest(batches, batches[1:]):
        moment, early = batch[0].left, sorted(p.arrived for p in batch)[(len(batch) - 1) // 10]
        since = max(early + cutoff_s, before[0].left + DAY_S / 2 if before else -math.inf)
        found += [moment] * (weeks_between(slot, moment) is not None)
        found += [None for week in range(-99, 99) if since < slot + week * WEEK_S <= moment - DAY_S / 2]
    return found[:5]


def weekly_slots(batches):
    """Each slot's latest batch and its cut-off."""
    moments, slots, still_runs, has_repeated = [batch[0].left for batch in batches], {}, False, False

    def is_at_a_slot(moment):
        return any(weeks_between(slot, moment) is not None for slot in slots)

    for moment in moments:
        alike = [batch for batch in batches if weeks_between(moment, batch[0].left) is not None][:5]
        weeks, least = [weeks_between(moment, batch[0].left) for batch in alike], min(map(cutoff, alike))
        ran = ran_or_not(moment, batches, least)
        is_slot = len(alike) <= weeks[-1] + 1 and len(ran) - ran.count(None) >= max(2, len(ran) // 2 + 1)
        if is_slot and len(slots) < 7 and not is_at_a_slot(moment):
            slots[moment] = least
            still_runs |= any(a in moments[:2] and b is not None for a, b in pairwise(ran))
            has_repeated |= any(b == a + 1 for a, b in pairwise([0, *weeks]))
    recent = [moment for moment in moments if moments[0] - moment < 5 * WEEK_S - DAY_S / 2]
    return slots if still_runs and has_repeated and fmean(map(is_at_a_slot, recent)) >= 0.75 else {}


def spread(intervals):
    squares = [(interval / smoothed(intervals) - 1) ** 2 for interval in intervals]
    doubt = min(0.6**2, 100 * fmean(squares)) if len(intervals) >= 3 else 0.6**2
    return math.sqrt(fmean([*squares, doubt]))


def next_batch_in(batches, ran, now, is_arriving):
    moments, cutoffs = [batch[0].left for batch in batches[:16]], [is_arriving * cutoff(b) for b in batches]
    if len(moments) < 2:
        return NAN
    if slots := weekly_slots(batches[:16]):
        earliest = {slot: max(now + is_arriving * slots[slot], moments[0] + DAY_S / 2) for slot in slots}
        return min(t for s in slots for week in range(99) if (t := s + week * WEEK_S) >= earliest[s]) - now
    intervals, since = [a - b for a, b in pairwise(moments)], now - ran
    cycle, longer = smoothed(intervals), smoothed([i if i > since else None for i in intervals])
    not_before_s = reduce(lambda kept, own: 0.7 * kept + 0.3 * own, reversed(cutoffs))
    not_before_s = min(cutoffs[:5]) if spread(intervals) <= 0.05 else not_before_s
    due = (
        min(max(since - cycle, spread(intervals) * cycle), cycle / 4)
        if math.isnan(longer)
        else longer - since
    )
    while due < not_before_s:
        due += smoothed(intervals)
    return due
