"""Compiling the per-event loops with Numba, with a disk cache that cannot go stale.

Numba checks only the file that holds a function, yet it bakes in the functions and constants that it uses
from other files. So the cache is named for the contents of every file of the package folder that the
function is in, and compiled functions use nothing from another folder but their arguments, units and
`journal.py`.
"""

import inspect
import logging
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar

import numba
import platformdirs
import xxhash
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}
"""Division by zero gives NaN or infinity. Nothing may allocate, which spares all reference counting."""


@cache
def _cache_folder(package: Path) -> str:
    sources = [*sorted(package.glob("*.py")), Path(__file__).with_name("journal.py")]
    digest = xxhash.xxh3_64_hexdigest(b"".join(path.read_bytes() for path in sources))
    folder = platformdirs.user_cache_path("stream-rtm") / "compiled" / digest
    if not folder.exists():
        _announce()
    return str(folder)


@cache
def _announce() -> None:
    logging.getLogger(__name__).info("The event loops are compiled on first use, which takes about 30 s.")


def compiled(function: Function) -> Function:
    """Compile a function that Python calls."""
    config: Any = numba.config
    usual, config.CACHE_DIR = config.CACHE_DIR, _cache_folder(Path(inspect.getfile(function)).parent)
    try:
        return numba.njit(cache=True, nogil=True, **_OPTIONS)(function)
    finally:
        config.CACHE_DIR = usual


def inner(function: Function) -> Function:
    """Make a function available to compiled ones. It needs no wrapper, and so compiles sooner."""
    return register_jitable(**_OPTIONS)(function)


def inlined(function: Function) -> Function:
    """Like `inner`, for a tiny function in a hot loop: passing its arrays would cost more than its work."""
    return register_jitable(forceinline=True, **_OPTIONS)(function)
