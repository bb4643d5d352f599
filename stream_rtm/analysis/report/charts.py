"""The report's charts, as SVG in data addresses. They hold no text from the log: the page supplies that."""

from base64 import b64encode
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from io import BytesIO
from typing import Any
from zoneinfo import ZoneInfo

import matplotlib.style
import numpy as np
import polars as pl
from matplotlib import dates, ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.typing import ArrayLike, NDArray

from stream_rtm.spans import Unit

COLOURS = {
    "fell": "#d1453b",
    "rose": "#2769c4",
    "other": "#c3c9d2",
    "model": "#0b7a6b",
    "median": "#8a93a0",
    "kaplan_meier": "#c98a1b",
    "batch": "#5a4bb0",
}
WIDE, HALF = 10.4, 5.0
_STYLE: Any = {
    "font.size": 9,
    "svg.hashsalt": "stream-rtm",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.edgecolor": "#aab1bc",
    "axes.labelcolor": "#566070",
    "xtick.color": "#566070",
    "ytick.color": "#566070",
    "axes.axisbelow": True,
    "grid.color": "#e9ecf0",
}


@contextmanager
def _axes(width: float, height: float) -> Iterator[Axes]:
    with matplotlib.style.context(["default", _STYLE]):
        yield Figure((width, height), layout="constrained").subplots()


def _address(axes: Axes) -> str:
    svg = BytesIO()
    axes.figure.savefig(svg, format="svg", metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]))  # type: ignore[union-attr]
    return "data:image/svg+xml;base64," + b64encode(svg.getvalue()).decode()


def _days(time_us: ArrayLike) -> NDArray[np.float64]:
    return dates.date2num(np.asarray(time_us, np.int64).view("datetime64[us]"))


def _time_axis(axes: Axes, period_us: tuple[int, int], zone: ZoneInfo) -> None:
    locator = dates.AutoDateLocator(zone)
    axes.set_xlim(*_days(period_us))
    axes.xaxis.set_major_locator(locator)
    axes.xaxis.set_major_formatter(dates.ConciseDateFormatter(locator, zone))


def spectrum(lines: pl.DataFrame, period_us: tuple[int, int], zone: ZoneInfo) -> str:
    """A line for each passage, from its arrival at the top to its exit at the bottom, coloured by `drae`."""
    drae = pl.col("drae")
    judged = {"rose": lines.filter(drae < 0), "fell": lines.filter(drae >= 0)}
    rarer_on_top = sorted(judged.items(), key=lambda item: -len(item[1]))
    with _axes(WIDE, 2.7) as axes:
        for kind, part in (("other", lines.filter(drae.is_null())), *rarer_on_top):
            ends = _days(part.select("arrived_us", "left_us").to_numpy(order="c"))
            x = np.column_stack([ends, np.full(len(ends), np.nan)]).ravel()
            axes.plot(x, np.tile([1, 0, np.nan], len(ends)), color=COLOURS[kind], linewidth=0.45, alpha=0.8)
        axes.set(ylim=(0, 1), yticks=[])
        axes.spines["left"].set_visible(False)
        axes.spines["top"].set_visible(True)
        _time_axis(axes, period_us, zone)
        return _address(axes)


def batch_sizes(batches: pl.DataFrame, period_us: tuple[int, int], zone: ZoneInfo) -> str:
    with _axes(WIDE, 1.5) as axes:
        x = np.repeat(_days(batches["time_us"]), 3)
        y = np.outer(batches["size"], [0, 1, np.nan]).ravel()
        axes.plot(
            x, y, color=COLOURS["batch"], linewidth=np.clip(150 / len(batches), 0.5, 3), solid_capstyle="butt"
        )
        axes.set(ylim=(0, None), ylabel="cases")
        axes.yaxis.set_major_locator(ticker.MaxNLocator(3, integer=True))
        axes.yaxis.set_major_formatter("{x:,.0f}")
        axes.grid(axis="y")
        _time_axis(axes, period_us, zone)
        return _address(axes)


def error_by_prefix(groups: list[Mapping[str, Any]], unit: Unit) -> str:
    with _axes(HALF, 3) as axes:
        for kind, key in (
            ("median", "median_days"),
            ("kaplan_meier", "kaplan_meier_days"),
            ("model", "mae_days"),
        ):
            x, y = [group["k"] for group in groups], [unit.of(group[key]) for group in groups]
            axes.plot(x, y, "o-", color=COLOURS[kind], markersize=3, linewidth=2 if kind == "model" else 1.2)
        axes.set(ylim=(0, None), xlabel="events so far", ylabel=f"mean absolute error, {unit.plural}")
        axes.xaxis.set_major_locator(ticker.MaxNLocator(integer=True, min_n_ticks=1))
        axes.grid(axis="y")
        return _address(axes)


def calibration(bins: list[Mapping[str, Any]]) -> str:
    said, observed, rows = (np.array([part[key] for part in bins]) for key in ("p_done", "observed", "rows"))
    with _axes(HALF, 3) as axes:
        axes.plot([0, 1], [0, 1], color=COLOURS["other"], linewidth=1, zorder=0)
        axes.scatter(said, observed, 10 + 190 * rows / rows.max(), color=COLOURS["model"], clip_on=False)
        axes.set(xlabel="forecast chance of being the last event", ylabel="were the last")
        for axis in (axes.xaxis, axes.yaxis):
            axis.set_major_formatter(ticker.PercentFormatter(1))
        axes.grid()
        return _address(axes)
