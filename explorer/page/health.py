"""The health check with its repairs, for any tab."""

from collections.abc import Sequence
from typing import Any

from explorer.features.health.view import health_html
from explorer.page.bench_view import python_html
from explorer.page.page import Page, panel
from explorer.render.markup import join
from explorer.session.exports import health_of, repair
from explorer.session.visits import Visit


def health_panel(page: Page, triggers: Sequence[Any], *, elem_id: str) -> None:
    """Checks the current tokenizer at each trigger, which must include the tab's `refresh`."""
    status, repairing = panel(), panel()
    findings = panel(elem_id=elem_id)

    def draw(visit: Visit) -> str:
        health = health_of(visit)
        return join([health_html(health, buttons=True), python_html(health.snippet)])

    page.task(triggers, draw, outputs=[findings], status=status, label="Checking")
    page.task([findings.click], repair, status=repairing, label="Repairing", action=True)
