"""Using a session as a browser does: by the buttons in the HTML that it drew."""

from dataclasses import dataclass, replace

from bs4 import BeautifulSoup

from explorer.core.files import Files
from explorer.panels.bench import bench_html
from explorer.panels.compare import causes_html
from explorer.panels.jobs import job_html
from explorer.panels.shelf import shelf_html
from explorer.session import comparing
from explorer.session.actions import AddToken, Choose, from_json
from explorer.session.form import Form
from explorer.session.perform import perform
from explorer.session.session import Session
from explorer.session.shelf import Item
from explorer.session.state import State
from explorer.tokenizer.value import files_of, with_origin

FORM = Form("the river", engines=("5-fast", "file"))  # these need no install


@dataclass(frozen=True)
class Button:
    name: str
    action: object


def session_on(tokenizer, form=FORM):
    return Session(State.opening(Item.of(tokenizer), form))


def variant(tokenizer, number):
    """Other files, which load all the same."""
    return replace(tokenizer, _files=Files({**files_of(tokenizer), "normalizer.json": b"%d" % number}))


def from_hub(tokenizer, name):
    """As if it had been loaded by that Hub name."""
    return with_origin(tokenizer, name=name, location=name, on_hub=True)


def tokenizers_of(session):
    return {item.tokenizer for item in session.state.shelf.values()}


def buttons(html):
    found = []
    for control in BeautifulSoup(html, "html.parser").select("[data-action]"):
        result, value = control.find_parent(attrs={"data-result": True}), control["data-action"]
        action = Choose(result.get("data-for", ""), result["data-result"], value) if result else from_json(value)
        found.append(Button(control.get("aria-label") or control.text, action))
    return found


def button(html, name):
    return next(each.action for each in buttons(html) if each.name.lstrip("↶↷ ").startswith(name))


def click(session, html, name):
    perform(session, button(html, name))


def bench(session):
    return bench_html(session, session.state) + shelf_html(session.state)


def causes(session):
    return causes_html(comparing.explain(session))


def python_in(html):
    return BeautifulSoup(html, "html.parser").select_one("[data-copy]")["data-copy"]


def finish(session, place):
    """Waits for the job in that place, and returns its panel. Raises if the job did."""
    session.jobs[place].outcome.result(timeout=120)
    return job_html(session.jobs[place], session.state)


def add(session, token):
    perform(session, AddToken(session.state.current.revision, token))
