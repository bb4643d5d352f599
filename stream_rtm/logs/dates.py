"""Dates as people write them, respelled as ISO 8601. The whole column decides the order of day and month."""

from __future__ import annotations

from typing import NamedTuple

import polars as pl

from stream_rtm.errors import StreamRtmError
from stream_rtm.logs.options import DATE_ORDERS

_MONTHS = (
    *("JANUARY", "FEBRUARY", "MARCH", "APRIL", "MAY", "JUNE"),
    *("JULY", "AUGUST", "SEPTEMBER", "OCTOBER", "NOVEMBER", "DECEMBER"),
)
_MONTH_NUMBERS = {name[:length]: n for n, name in enumerate(_MONTHS, 1) for length in (3, 4, 9)}
_DATE = (
    r"^(?:(?:MON|TUE|WED|THU|FRI|SAT|SUN)[A-Z]*,? )?"
    r"(?<a>[0-9]{1,4}|[A-Z]{3,9})(?:ST|ND|RD|TH)?[./ -] ?(?<b>[0-9]{1,2}|[A-Z]{3,9})(?:ST|ND|RD|TH)?"
    r"[./, -] ?(?<c>[0-9]{1,4})"
)
_TIME = (
    r"(?:(?:,? |T| AT )(?<hour>[0-9]{1,2})(?:[:.](?<minute>[0-9]{2})(?:[:.](?<second>[0-9]{2})"
    r"(?:[.,:](?<fraction>[0-9]+))?)?)? ?(?:(?<half>[AP])\.?M\.?)?"
    r" ?(?<utc>Z|UTC|GMT)?(?:(?<offset>[+-][0-9]{2}(?::?[0-9]{2})?)(?:\[.*\])?)?)?$"
)
_NEEDS_NO_RESPELLING = (
    r"^[0-9]*\.?[0-9]*$|^[0-9]{4}-[0-9]{2}-[0-9]{2}"
    r"([T ][0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]+)?(Z|[+-][0-9]{2}(:?[0-9]{2})?)?)?$"
)
_WITNESS_AMONG = 20  # among this many dates, a single day past the 12th may well be a slip


class UndecidedOrderError(StreamRtmError):
    """The dates do not show whether the day or the month comes first. `rows` has an example of each kind."""

    def __init__(self, cause: str, rows: list[int]) -> None:
        super().__init__(cause)
        self.rows = rows


class Respelled(NamedTuple):
    text: pl.Series
    order: str | None = None
    """The order of day, month and year, if it matters."""
    sole_witness: int | None = None
    """The row that decided the order, if no other row supports it."""


def respell(text: pl.Series, order: str | None) -> Respelled:
    """The column with its dates in ISO 8601. What is no date stays as it is."""
    rows = (~text.str.contains(_NEEDS_NO_RESPELLING)).arg_true()
    if rows.is_empty():
        return Respelled(text)
    spelled = text.gather(rows).str.to_uppercase().str.replace_all(r"\s+", " ")
    parts = spelled.str.extract_groups(_DATE + _TIME).struct.unnest()
    dates = parts.select("a", "b", "c")
    distinct = dates.unique().with_columns(_day(each).alias(each) for each in DATE_ORDERS)
    days = dates.join(distinct, on=dates.columns, how="left", maintain_order="left").drop(dates.columns)
    day, witness = days.select(pl.coalesce(pl.all())).to_series(), None
    if all(column.equals(day) for column in days):
        order = None
    elif order is None:
        order, witness = _decide(days, rows, day.is_not_null())
    day = days[order] if order else day
    respelled = day.cast(pl.String) + parts.select(_time()).to_series()
    return Respelled(text.clone().scatter(rows, respelled.fill_null(text.gather(rows))), order, witness)


def _day(order: str) -> pl.Expr:
    """The date under `order`, unless a year of four digits or a month's name settles the order itself."""
    a, b = pl.col("a"), pl.col("b")
    year_first, month_first = a.str.contains("^[0-9]{3}"), a.str.contains("^[A-Z]")
    fixed_day_first = b.str.contains("^[A-Z]") & (pl.lit(order != "ymd") | (pl.col("c").str.len_bytes() == 4))
    return (
        pl.when(year_first)
        .then(_date("ymd"))
        .when(month_first)
        .then(_date("mdy"))
        .when(fixed_day_first)
        .then(_date("dmy"))
        .otherwise(_date(order))
    )


def _date(order: str) -> pl.Expr:
    year, month, day = (pl.col("abc"[order.index(part)]) for part in "ymd")
    number = year.cast(pl.Int32, strict=False)
    century = pl.when(number < 69).then(2000).otherwise(1900)
    full_year = (
        pl.when(year.str.len_bytes() == 4).then(number).when(year.str.len_bytes() == 2).then(number + century)
    )
    month = month.replace(list(_MONTH_NUMBERS), [str(n) for n in _MONTH_NUMBERS.values()])
    iso = pl.concat_str(
        full_year.cast(pl.String).str.zfill(4), month.str.zfill(2), day.str.zfill(2), separator="-"
    )
    return pl.when(day.str.len_bytes() <= 2).then(iso.str.to_date("%Y-%m-%d", strict=False))


def _time() -> pl.Expr:
    hour, half = pl.col("hour").cast(pl.Int32), pl.col("half")
    of_day = (
        pl.when(half.is_null() & pl.col("minute").is_not_null())
        .then(hour)
        .when(half.is_not_null() & (hour <= 12))
        .then(hour % 12 + 12 * (half == "P").cast(pl.Int32))
        .when(hour.is_null())
        .then(0)
    )
    return pl.format(
        "T{}:{}:{}{}{}",
        of_day.cast(pl.String).str.zfill(2),
        pl.col("minute").fill_null("00"),
        pl.col("second").fill_null("00"),
        ("." + pl.col("fraction")).fill_null(""),
        pl.coalesce("offset", pl.when(pl.col("utc").is_not_null()).then(pl.lit("Z")), pl.lit("")),
    )


def _decide(days: pl.DataFrame, rows: pl.Series, readable: pl.Series) -> tuple[str, int | None]:
    """The one order under which every date is valid, and the row that proves it if only one does."""
    ruling_out = {order: rows.filter(readable & days[order].is_null()) for order in DATE_ORDERS}
    fitting = [order for order in DATE_ORDERS if ruling_out[order].is_empty()]
    if not fitting:
        examples = sorted({ruling_out["dmy"][0], ruling_out["mdy"][0]})
        raise UndecidedOrderError("mixes dates of different orders", examples)
    for other in fitting[1:]:
        if len(differing := rows.filter(days[other] != days[fitting[0]])):
            orders = " or the ".join(DATE_ORDERS[order] for order in fitting)
            raise UndecidedOrderError(f"could have the {orders}", [differing[0]])
    witnesses = ruling_out["mdy" if fitting[0] == "dmy" else "dmy"]
    return fitting[0], witnesses[0] if len(witnesses) == 1 and len(rows) >= _WITNESS_AMONG else None
