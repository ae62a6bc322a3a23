"""Whether the work at hand is a stranger's. If so, this machine's disk and Hub login are not theirs to use.

That belongs to a request, not to the process. Threads do not inherit it, so start one with `copy_context().run`.
"""

import ipaddress
import os
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

_is_hosted: ContextVar[bool] = ContextVar("is_hosted", default=False)


@contextmanager
def serving(*, hosted: bool) -> Iterator[None]:
    """Runs the block, and the jobs that it starts, for a hosted page's visitor or for the owner."""
    token = _is_hosted.set(hosted)
    try:
        yield
    finally:
        _is_hosted.reset(token)


def is_loopback(host: str) -> bool:
    """Tells whether only this machine can be meant by that name or address.

    >>> [is_loopback(host) for host in ("localhost", "[::1]", "0.0.0.0", "localhost.example.test")]
    [True, True, False, False]
    """
    try:
        return ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def on_space() -> bool:
    return bool(os.environ.get("SPACE_ID"))


def is_hosted() -> bool:
    return _is_hosted.get()


def hub_token() -> bool | None:
    """Returns the `token=` for a Hub read: the user's own login, or none at all on a visitor's behalf."""
    return False if is_hosted() else None
