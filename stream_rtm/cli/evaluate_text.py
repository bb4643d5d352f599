"""The result of `stream-rtm evaluate` as tables of text."""

from typing import Any

from stream_rtm.cli.printing import Rows, in_sections

_MOST_GROUPS = 12
_BASELINES = {"median": "frozen median", "kaplan_meier": "refitted Kaplan-Meier median"}
_INPUTS = {
    "no_inter_case": "no inter-case features",
    "predicted_segments": "predicted segments",
    "true_segments_oracle": "true segments (oracle)",
}


def as_text(result: dict[str, Any]) -> str:
    by_activity = result["by_activity"]
    sections = {
        "Mean absolute error in days, with 95% bootstrap intervals over cases": _errors(result),
        "90% interval, for cases that go on": _intervals(result["interval"]),
        "Chance that an event is its case's last": _endings(result["p_done"]),
        "Error by prefix length" + _cut(result["by_prefix"]): _groups(result["by_prefix"], "k"),
        "Error by activity" + _cut(by_activity): _groups(by_activity, "activity"),
        "Windows (UTC)": _windows(result),
    }
    if "inputs" in result:
        sections["Error by input; the oracle knows each case's next activity"] = _inputs(result["inputs"])
    if "grid" in result:
        sections["Error of the reference models by input"] = _grid(result["grid"]["models"])
    part = " within the training part" if result["validation"] else ""
    headline = (
        f"{result['protocol']} protocol{part}: {result['mae_days']:,.2f} days of error "
        f"over {result['rows']:,} events of {result['cases']:,} cases"
    )
    return in_sections(headline, sections)


def _estimate(value: dict[str, float], sign: str = "") -> str:
    return f"{value['days']:{sign},.2f} ({value['low']:{sign},.2f} to {value['high']:{sign},.2f})"


def _beside(name: str, other: dict[str, Any]) -> tuple[str, ...]:
    return name, _estimate(other["mae"]), _estimate(other["difference"], "+")


def _errors(result: dict[str, Any]) -> Rows:
    return [
        ("forecast", "error", "difference from stream-rtm"),
        ("stream-rtm", _estimate(result["mae"]), ""),
        *(_beside(_BASELINES[name], other) for name, other in result["baselines"].items()),
    ]


def _intervals(interval: dict[str, Any]) -> Rows:
    named = {"stream-rtm": interval}
    if constant := interval["constant"]:
        named[f"constant radius of {constant['radius_days']:,.2f} days"] = constant
    return [
        ("interval", "coverage", "width in days", "interval score"),
        *(
            (name, f"{i['coverage']:.1%}", f"{i['width_days']:,.2f}", f"{i['score_days']:,.2f}")
            for name, i in named.items()
        ),
    ]


def _endings(p_done: dict[str, Any]) -> Rows:
    return [
        ("Brier score", f"{p_done['brier']:.4f}", ""),
        ("of the rate per activity", f"{p_done['rate_brier']:.4f}", ""),
        *(
            (
                f"p_done near {part['p_done']:.0%}",
                f"{part['observed']:.0%} were last",
                f"{part['rows']:,} events",
            )
            for part in p_done["calibration"]
        ),
    ]


def _cut(groups: list[Any]) -> str:
    return f" ({_MOST_GROUPS} of {len(groups)}; --json has all)" if len(groups) > _MOST_GROUPS else ""


def _groups(groups: list[dict[str, Any]], key: str) -> Rows:
    errors = ["mae_days", *(f"{name}_days" for name in _BASELINES)]
    return [
        (key, "events", "stream-rtm", "median", "Kaplan-Meier"),
        *(
            (str(group[key]), f"{group['rows']:,}", *(f"{group[name]:,.2f}" for name in errors))
            for group in groups[:_MOST_GROUPS]
        ),
    ]


def _windows(result: dict[str, Any]) -> Rows:
    rows: Rows = [("part", "cases", "events", "first event", "last case start", "last event")]
    for name, window in result["windows"].items():
        dates = (window[moment][:10] for moment in ("first", "last_start", "last"))
        rows.append((name, f"{window['cases']:,}", f"{window['events']:,}", *dates))
    for reason, cases in result["left_out"].items():
        rows.append((f"left out: {reason.replace('_', ' ')}", f"{cases:,}", "", "", "", ""))
    return rows


def _inputs(inputs: dict[str, Any]) -> Rows:
    return [
        ("input", "error", "difference from predicted segments"),
        *(_beside(_INPUTS[name], other) for name, other in inputs.items()),
    ]


def _grid(models: list[dict[str, Any]]) -> Rows:
    choices = ("bucketing", "encoding", "learner")
    rows: Rows = [(*choices, *_INPUTS.values())]
    for model in models:
        errors = (f"{model[name]['mae']['days']:,.2f}" for name in _INPUTS)
        rows.append((*(model[choice] for choice in choices), *errors))
    return rows
