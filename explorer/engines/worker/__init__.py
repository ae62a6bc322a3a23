"""The worker, which calls the real library. It runs under other Pythons and releases, so it needs no other package."""
