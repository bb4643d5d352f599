"""Paths as arguments and options."""

import os
from pathlib import Path
from tempfile import TemporaryFile
from typing import Any

import click


class LocalPath(click.Path):
    """A `Path` with `~` expanded, which a shell does not do in `--out=~/x` or in a quoted variable."""

    def __init__(self, **demands: Any) -> None:
        super().__init__(path_type=Path, **demands)

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        return super().convert(os.path.expanduser(value), param, ctx)  # noqa: PTH111 - `~nobody` stays a name


class Destination(LocalPath):
    """A path to write. A folder that cannot take it is refused now, and not after the training."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        path = super().convert(value, param, ctx)
        try:
            real = path.resolve()
            folder = next(filter(Path.exists, real.parents), real)
            TemporaryFile(dir=folder).close()
        except (OSError, RuntimeError) as error:  # the second is a loop of links
            self.fail(f"{path} cannot be written: {getattr(error, 'strerror', error)}.", param, ctx)
        return path
