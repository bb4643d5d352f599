"""What a peer is asked to do."""

import json
import sys
from typing import NamedTuple


class Task(NamedTuple):
    kafka: str
    topic: str
    out_topic: str
    group: str
    folder: str
    """For the peer's own state."""
    forests: list[str]
    """Files of LightGBM models."""
    forecast_bytes: int

    @classmethod
    def given(cls) -> "Task":
        return cls(*json.loads(sys.argv[1]))
