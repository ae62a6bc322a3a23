"""Whether this process serves strangers. If so, its disk and its Hub login are not theirs to use."""

import ipaddress
import os

_listening_beyond_loopback = False


def serve_on(host: str) -> None:
    global _listening_beyond_loopback
    try:
        loopback = ipaddress.ip_address(host.strip("[]")).is_loopback
    except ValueError:
        loopback = host == "localhost"
    _listening_beyond_loopback = not loopback


def on_space() -> bool:
    return bool(os.environ.get("SPACE_ID"))


def is_hosted() -> bool:
    return _listening_beyond_loopback or on_space()


def hub_token() -> bool | None:
    """The `token=` for a Hub read: the user's own login, or none at all on a visitor's behalf."""
    return False if is_hosted() else None
