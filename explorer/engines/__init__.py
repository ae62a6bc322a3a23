"""Real, pinned library releases, each in a process of its own."""
