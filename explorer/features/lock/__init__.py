"""A record of what a model is fed, and the check that it is still fed the same."""

from explorer.features.lock.view import lock_html
from explorer.features.lock.work import lock, verify

__all__ = ["lock", "lock_html", "verify"]
