"""Whether this process serves strangers. If so, its disk and its Hub login are not theirs to use."""

import ipaddress
import os
from collections.abc import Callable

_open_to_strangers: set[object] = set()  # a notebook may run several servers


def serve_on(host: str) -> Callable[[], None]:
    """Record that a server listens on `host`. Returns what to call once it has stopped."""
    try:
        loopback = ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        loopback = host == "localhost"
    server = object()
    if not loopback:
        _open_to_strangers.add(server)
    return lambda: _open_to_strangers.discard(server)


def on_space() -> bool:
    return bool(os.environ.get("SPACE_ID"))


def is_hosted() -> bool:
    return bool(_open_to_strangers) or on_space()


def hub_token() -> bool | None:
    """The `token=` for a Hub read: the user's own login, or none at all on a visitor's behalf."""
    return False if is_hosted() else None
