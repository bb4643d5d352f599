"""The results of `stream-rtm belief` as text."""

from typing import Any

from stream_rtm.plurals import counted

SHOWN, LEAST_SHOWN = 8, 0.001
HEADINGS = {"next": "Next", "eventually": "Still to come", "ending": "Last activity"}
FILTERS = {"filtered": "whole prefix seen", "step_filtered": "last step seen", "unfiltered": "no filter"}


def answer_text(result: dict[str, Any]) -> str:
    lines = [f"Probability of the hypothesis: {result['probability']:.2%}"] if "probability" in result else []
    for name, heading in HEADINGS.items():
        lines += _chances(heading, result[name], "activity", "(no further event)")
    for name, chances in result.get("values", {}).items():
        lines += _chances(name, chances, "value", "(none)")
    matched = f" ({'; '.join(result['matched'])})" if result["matched"] else ""
    return "\n".join([*lines, f"Supporting cases: {result['support']:,}{matched}", *result["notes"]])


def _chances(heading: str, chances: list[dict[str, Any]], key: str, nothing: str) -> list[str]:
    shown = [chance for chance in chances[:SHOWN] if chance["probability"] >= LEAST_SHOWN]
    lines = [f"  {c['probability']:6.1%}  {nothing if c[key] is None else c[key]}" for c in shown]
    return [f"{heading}:", *(lines or ["  nothing likely"])]


def evaluation_text(result: dict[str, Any]) -> str:
    lines = [
        f"Later cases: {counted(result['rows'], 'event')}, {result['answered_share']:.0%} answered.",
        f"Next-activity log loss: {result['log_loss']:.3f} nats, against {result['markov_log_loss']:.3f} "
        "for a first-order Markov chain.",
        "",
        "Mean probability of the true event with its values, in five runs:",
        f"  {'':18}{'events':>9}{'mean':>8}{'by activity':>13}{'activity':>10}{'values':>8}",
    ]
    for name, heading in FILTERS.items():
        rows, *means = result["experiment"][name].values()
        cells = [
            f"{'-' if m is None else f'{m:.1%}':>{w}}" for m, w in zip(means, (8, 13, 10, 8), strict=True)
        ]
        lines.append(f"  {heading:18}{rows:9,}{''.join(cells)}")
    if outcome := result.get("outcome"):
        lines += [
            "",
            f"Will {outcome['event']} come? Brier score {outcome['brier']:.4f}, against "
            f"{outcome['activity_rate_brier']:.4f} for the rate per activity.",
            f"  {'events':>9}{'predicted':>11}{'observed':>10}",
            *(f"  {b['rows']:9,}{b['predicted']:11.1%}{b['observed']:10.1%}" for b in outcome["calibration"]),
        ]
    return "\n".join(lines)
