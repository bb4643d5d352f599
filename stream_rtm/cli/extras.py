"""The optional parts of an install, which `pyproject.toml` lists as extras."""

import shlex
import sys
from importlib.util import find_spec

from stream_rtm.errors import StreamRtmError


def require_extra(extra: str, purpose: str) -> None:
    """Refuse to go on without the extra's packages.

    The command names the packages and this interpreter, so it works wherever stream-rtm itself came from.
    """
    from importlib import metadata

    from packaging.requirements import Requirement

    listed = map(Requirement, metadata.requires("stream-rtm") or ())
    wanted = [one for one in listed if one.marker and one.marker.evaluate({"extra": extra})]
    if all(next(iter(metadata.distributions(name=one.name)), None) for one in wanted):
        return
    python = sys.executable
    installer = (
        [python, "-m", "pip", "install"] if find_spec("pip") else ["uv", "pip", "install", "-p", python]
    )
    command = shlex.join([*installer, *(f"{one.name}{one.specifier}" for one in wanted)])
    raise StreamRtmError(f"{purpose} needs the extra [{extra}]. Install it with:\n{command}")
