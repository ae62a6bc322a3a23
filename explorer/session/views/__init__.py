"""What the page and the widget both draw around the features' own views, with the script and styles for it."""

from pathlib import Path

from explorer.render.chips import STYLESHEET as _CHIPS

SCRIPT = (Path(__file__).parent / "panel.js").read_text("utf-8")
STYLESHEET = _CHIPS + (Path(__file__).parent / "panel.css").read_text("utf-8")
