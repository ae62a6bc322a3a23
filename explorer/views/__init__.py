"""Plain data in; escaped HTML, text or a figure out. The page, notebooks and terminal share these."""
