"""The result of `replay` and `demo`, for people."""

from typing import Any


def describe(result: dict[str, Any]) -> str:
    lines = [
        f"Made {result['forecasts']:,} forecasts"
        + (f", written to {result['out']}." if result["out"] else ".")
    ]
    if result["covered"]:
        lines.append(f"Skipped {result['covered']:,} events that the model's history already covered.")
    if result["duplicates"]:
        lines.append(f"Dropped {result['duplicates']:,} events that repeated an event_id of their case.")
    if not result["rows"]:
        lines.append(
            "No case both starts after the model's history and has time to finish, so none is scored."
        )
        return "\n".join(lines)
    line = f"Mean absolute error over {result['rows']:,} scored events: {result['mae_days']:,.2f} days"
    if result["median_mae_days"] is not None:
        line += f" (median per activity: {result['median_mae_days']:,.2f} days)"
    return "\n".join([*lines, f"{line}."])
