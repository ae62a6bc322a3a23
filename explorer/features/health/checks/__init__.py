"""The health checks, and what they share."""

from explorer.features.health.checks import rules  # noqa: F401 - so that CHECKS is complete wherever it is imported
