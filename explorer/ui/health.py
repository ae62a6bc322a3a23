"""The health check with its repairs, for any tab."""

from collections.abc import Sequence
from typing import Any

from explorer.ui.page import Page, panel
from explorer.views.check import health_html
from explorer.workbench.exports import health_of, repair
from explorer.workbench.visits import Visit


def health_panel(page: Page, triggers: Sequence[Any], *, elem_id: str) -> None:
    """Checks the tokenizer on the bench at each trigger, which must include the tab's `refresh`."""
    status, repairing = panel(), panel()
    findings = panel(elem_id=elem_id)

    def draw(visit: Visit) -> str:
        return health_html(health_of(visit), buttons=True)

    page.task(triggers, draw, outputs=[findings], status=status, label="Checking")
    page.task([findings.click], repair, status=repairing, label="Repairing", action=True)
