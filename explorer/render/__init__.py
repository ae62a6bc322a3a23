"""Plain data as HTML, text or a figure. It knows only `core`."""
