"""What the page and the widget draw for a session, around the features' own views, with its script and styles."""

from pathlib import Path

from explorer.render.chips import STYLESHEET as _CHIPS

SCRIPT = (Path(__file__).parent / "panel.js").read_text("utf-8")
STYLESHEET = _CHIPS + (Path(__file__).parent / "panel.css").read_text("utf-8")
