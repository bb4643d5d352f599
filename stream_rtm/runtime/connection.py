"""Connecting to Redis, and telling the errors that pass from those that do not. The URL is never shown."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any
from urllib.parse import urlsplit

import redis
from redis import exceptions

from stream_rtm.errors import StreamRtmError
from stream_rtm.runtime.outages import OutageError

TIMEOUT_S = 30
_DENIED = (exceptions.AuthenticationError, exceptions.NoPermissionError)


def connect(url: str) -> Any:
    """A client, which connects on first use."""
    try:
        parts = urlsplit(url)
        if "@" in parts.path + parts.query + parts.fragment:
            raise ValueError("part of a password would be taken for the address")
        client = redis.from_url(url, socket_timeout=TIMEOUT_S, socket_connect_timeout=5)
        client.connection_pool.connection_class(**client.connection_pool.connection_kwargs)
    except (ValueError, TypeError, redis.RedisError):
        raise StreamRtmError(
            "--redis is a URL such as redis://HOST:6379/0 or rediss://:PASSWORD@HOST:6380?ssl_ca_certs=FILE. "
            "Percent-encode any / ? # or @ in the password."
        ) from None
    return client


@contextmanager
def plain_errors() -> Iterator[None]:
    try:
        yield
    except _DENIED as error:
        raise StreamRtmError(f"Redis refuses the user or password in --redis ({error}).") from None
    except exceptions.OutOfMemoryError:
        raise OutageError("Redis is full. Raise its maxmemory.") from None
    except redis.RedisError as error:
        raise OutageError(f"Redis cannot be used ({error}).") from None


@plain_errors()
def check_eviction(client: Any) -> None:
    memory = client.info("memory")
    if memory.get("maxmemory") and (policy := memory["maxmemory_policy"]).startswith("allkeys"):
        raise StreamRtmError(
            f"Redis has maxmemory-policy {policy}, so it may delete part of the state. Set it to noeviction."
        )
