"""Names as small numbers."""

from __future__ import annotations

from collections.abc import Iterable

import numpy as np
import polars as pl
from numpy.typing import NDArray

OTHER = 0


class Vocabulary(dict[str | None, float]):
    """Gives each new name the next code, up to a limit; names beyond the limit share the code `OTHER`.

    Codes depend on the order of arrival, so nothing but storage may depend on their values.

    >>> Vocabulary(limit=2).encode(pl.Series(["b", "a", None, "b", "c"])).tolist()
    [1.0, 2.0, nan, 1.0, 0.0]
    """

    def __init__(self, names: Iterable[str] = (), *, limit: int) -> None:
        self.names: list[str | None] = [None, *names]
        self.limit = limit
        self.overflows = 0
        super().__init__({name: float(code) for code, name in enumerate(self.names)})
        self[None] = np.nan

    def __missing__(self, name: str) -> float:
        if len(self.names) > self.limit:
            self.overflows += 1
            return OTHER
        self[name] = float(len(self.names))
        self.names.append(name)
        return self[name]

    def encode(self, names: pl.Series) -> NDArray[np.float64]:
        """The code of each name, as attributes hold it, and NaN for null."""
        return np.fromiter(map(self.__getitem__, names.to_list()), np.float64, len(names))
