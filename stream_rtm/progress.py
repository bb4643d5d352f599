"""Progress bars on stderr. They are off for library users until `show()` is called."""

import os

from tqdm import tqdm

_shown = False


def show() -> None:
    global _shown
    _shown = True


def bar(task: str | None, total: int | None, unit: str = "events") -> tqdm:
    """A bar that appears once the work has taken a second, and is redrawn rarely where stderr is a file."""
    return tqdm(
        desc=task,
        total=total,
        unit=f" {unit}",
        unit_scale=True,
        delay=1,
        mininterval=0.2 if os.isatty(2) else 5,
        disable=not (_shown and task),
    )
