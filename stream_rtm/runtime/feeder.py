"""Feeding a log to Kafka as JSON events."""

from collections.abc import Iterable

import polars as pl

from stream_rtm.events import EventBatch
from stream_rtm.runtime.kafka import Cluster
from stream_rtm.runtime.outlet import Outlet

MOST_AT_ONCE = 50_000


def feed(chunks: Iterable[EventBatch], bootstrap: str, topic: str) -> int:
    """Send each chunk as it comes, keyed by case, and return how many events Kafka acknowledged.

    A missing topic is made with one partition. TLS and SASL are set by `STREAM_RTM_KAFKA_*` variables.
    """
    cluster, sent = Cluster(bootstrap), 0
    cluster.topic(topic)
    outlet = Outlet(cluster)
    for chunk in chunks:
        for events in chunk.chunks(MOST_AT_ONCE):
            outlet.send(topic, as_json(events), events.frame["case"].to_list())
            outlet.flush()
            sent += len(events)
    return sent


def as_json(events: EventBatch) -> list[str]:
    """Each event's message: its timestamp has the offset that it was written with, and nulls are left out.

    Polars' encoder cannot omit nulls, which can triple a message, so the members are encoded one by one.
    """
    offset_s = pl.col("utc_offset_s")
    offsets = {seconds: _offset_text(seconds) for seconds in events.frame["utc_offset_s"].unique()}
    local = pl.col("timestamp").dt.replace_time_zone(None) + pl.duration(seconds=offset_s)
    written = local.dt.to_string("%Y-%m-%dT%H:%M:%S%.f") + offset_s.replace_strict(offsets)
    members = [_members(pl.struct("event_id", "case", "activity", written.alias("timestamp")))]
    members += [
        pl.when(pl.col(name).is_not_null()).then(_members(pl.struct(name))) for name in events.attributes
    ]
    text = "{" + pl.concat_str(members, separator=",", ignore_nulls=True) + "}"
    return events.frame.select(text).to_series().to_list()


def _members(struct: pl.Expr) -> pl.Expr:
    return struct.struct.json_encode().str.strip_prefix("{").str.strip_suffix("}")


def _offset_text(offset_s: int) -> str:
    minutes, seconds = divmod(abs(offset_s), 60)
    text = f"{'-' if offset_s < 0 else '+'}{minutes // 60:02}:{minutes % 60:02}"
    return f"{text}:{seconds:02}" if seconds else text
