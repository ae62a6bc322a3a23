"""Getting another tokenizer onto the bench: by name, from uploads, by a link or as an example."""

from dataclasses import replace
from pathlib import Path

from markupsafe import Markup

from explorer.core import hosting
from explorer.core.errors import MissingCompanion
from explorer.core.files import uploaded
from explorer.core.wording import listed
from explorer.engines.table import CURRENT
from explorer.features.health.work import check
from explorer.render.markup import action, banner, prose, view
from explorer.session.demos import DEMOS
from explorer.session.documents import Documents
from explorer.session.engines import need_consent, within_offer
from explorer.session.exports import start_zip
from explorer.session.history import Change
from explorer.session.links import open_link
from explorer.session.session import Session, Stale
from explorer.session.shelf import Item
from explorer.session.state import editing
from explorer.session.views.parts import drawn, until_changed
from explorer.sources.tokenizers import from_ranks_again, load, load_from_hub
from explorer.sources.tokenizers.ranks import typed_special_tokens
from explorer.tokenizer.value import Tokenizer


def load_typed(name: str) -> Tokenizer:
    """A stranger's text is only ever a Hub name, never a path on this machine."""
    return load_from_hub(name) if hosting.is_hosted() else load(name.strip())


def start_loading(session: Session, name: str) -> None:
    session.restart("load", "Loading", lambda: session.put(Item.of(load_typed(name), source=name)))


def start_loading_uploads(session: Session, uploads: list[str]) -> None:
    """vocab.json and merges.txt may come one after the other."""
    waiting = session.results.get("load")

    def read() -> Markup | None:
        try:
            tokenizer = _from_uploads(uploads, waiting.value if waiting else [])
        except MissingCompanion as error:
            session.keep("load", uploads, None)
            return view(banner("neutral", f"That file is kept. Now upload the {error.missing} that goes with it."))
        session.put(Item.of(tokenizer))
        return None

    session.restart("load", "Loading", read)


def start_reading_ranks(session: Session, shown: str, pattern: str, special_tokens: str) -> None:
    tokenizer, tokens = session.showing(shown).current.tokenizer, typed_special_tokens(special_tokens.split())
    session.restart("load", "Loading", lambda: session.put(Item.of(from_ranks_again(tokenizer, pattern, tokens))))


def _from_uploads(uploads: list[str], earlier: list[str]) -> Tokenizer:
    try:
        return load(uploaded(uploads))
    except MissingCompanion:
        if not earlier or Path(uploads[0]).suffix == Path(earlier[0]).suffix:
            raise
    return load(uploaded([*earlier, *uploads]))


def start_opening_link(session: Session, link: str) -> None:
    def show() -> Markup | None:
        tokenizer, form = open_link(link)
        item, waiting = Item.of(tokenizer), need_consent(form.engines)
        at_once = tuple(name for name in form.engines if name not in waiting) or (CURRENT.name,)
        session.put(item, replace(form, engines=at_once), {"tab": "Compare"})
        if not waiting:
            return None
        question = f"This link also compares {listed(waiting)}, which would have to be installed on this machine. "
        asking = view(banner("warning", question, action("Install and compare", "install", primary=True)))
        return until_changed(item.revision, drawn(session.keep("example", form, item), asking))

    session.restart("example", "Opening the link", show)


def start_example(session: Session, title: str) -> None:
    demo = next((demo for demo in DEMOS if demo.title == title), None)
    if demo is None:
        raise Stale

    def show() -> Markup:
        item = Item.of(demo.make_tokenizer())
        repair = _repairs(item, demo.repairs) if demo.repairs else None
        session.put(item, demo.form and within_offer(demo.form), {"tab": demo.tab, **demo.choices})
        if repair and repair.current:
            session.change(item.revision, repair)
            item = repair.current
        if demo.tab == "Export":
            start_zip(session, item.revision, Documents())
        return until_changed(item.revision, view(banner("neutral", prose(demo.explanation))))

    session.restart("example", "Opening the example", show)


def _repairs(item: Item, codes: tuple[str, ...]) -> Change:
    """Return the step that makes those repairs. The sample that stands in for a Hub tokenizer needs only some."""
    health = check(item.tokenizer)
    needed = [finding.code for finding in health.findings if finding.fix and finding.code in codes]
    return editing(item, health.repaired(needed), "the repairs")
