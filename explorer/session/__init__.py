"""One person's state, the actions on it, their jobs and its store. The page and the widget both stand on this."""
