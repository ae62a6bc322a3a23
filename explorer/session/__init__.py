"""One person's state, the actions on it, their jobs and its store. It makes no HTML: `panels` draws it."""
