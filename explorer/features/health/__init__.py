"""The faults that tokenizers have, and their repairs."""

from explorer.features.health.result import Health
from explorer.features.health.view import ALL, badge, health_html
from explorer.features.health.work import check

__all__ = ["ALL", "Health", "badge", "check", "health_html"]
