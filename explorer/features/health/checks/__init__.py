"""The health checks, and what they share."""
