"""The result of `replay` and `demo`, for people."""

from typing import Any

from stream_rtm.plurals import counted
from stream_rtm.spans import Unit


def describe(result: dict[str, Any], unit: Unit) -> str:
    lines = [
        f"Made {counted(result['forecasts'], 'forecast')}"
        + (f", written to {result['out']}." if result["out"] else ".")
    ]
    if result["covered"]:
        covered = counted(result["covered"], "event")
        lines.append(f"Skipped {covered} that the model's history already covered.")
    if result["duplicates"]:
        repeats = counted(result["duplicates"], "event")
        lines.append(f"Dropped {repeats} that repeated an event_id of the same case.")
    if not result["rows"]:
        lines.append(
            "No case both starts after the model's history and has time to finish, so none is scored."
        )
        return "\n".join(lines)
    scored = counted(result["rows"], "scored event")
    line = f"Mean absolute error over {scored}: {unit.amount(result['mae_days'])}"
    if result["median_mae_days"] is not None:
        line += f" (median per activity: {unit.amount(result['median_mae_days'])})"
    return "\n".join([*lines, f"{line}."])
