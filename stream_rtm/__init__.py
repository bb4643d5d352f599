"""Remaining-time forecasts for running cases, event by event.

The names below are imported on first use, so that the command line starts quickly.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from stream_rtm.api import belief_graph, belief_network, train
    from stream_rtm.belief.answers import Belief
    from stream_rtm.engine import Engine
    from stream_rtm.errors import StreamRtmError
    from stream_rtm.events import EventBatch
    from stream_rtm.forecasts import Forecasts
    from stream_rtm.learning.model import Model, load
    from stream_rtm.logs.read import read_log

__all__ = [
    "Belief",
    "Engine",
    "EventBatch",
    "Forecasts",
    "Model",
    "StreamRtmError",
    "belief_graph",
    "belief_network",
    "load",
    "read_log",
    "train",
]
_MODULES = {
    "api": ("belief_graph", "belief_network", "train"),
    "belief.answers": ("Belief",),
    "engine": ("Engine",),
    "errors": ("StreamRtmError",),
    "events": ("EventBatch",),
    "forecasts": ("Forecasts",),
    "learning.model": ("Model", "load"),
    "logs.read": ("read_log",),
}


def __getattr__(name: str) -> Any:
    for module, names in _MODULES.items():
        if name in names:
            return getattr(import_module(f"{__name__}.{module}"), name)
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
