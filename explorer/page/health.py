"""The health check with its repairs, for any tab."""

from functools import partial

from explorer.page.controls import panel
from explorer.page.page import Page, Tab
from explorer.session.documents import Documents
from explorer.session.health import findings_html


def health_panel(page: Page, tab: Tab, *, elem_id: str) -> None:
    status = panel()
    page.job_panel("repair")
    findings = panel(elem_id=elem_id)
    page.draw_slowly(
        [tab.refresh], partial(findings_html, chats=Documents()), outputs=[findings], status=status, label="Checking"
    )
