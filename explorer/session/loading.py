"""Getting another tokenizer onto the bench: by name, from uploads, by a link or as an example."""

from dataclasses import dataclass, replace
from pathlib import Path

from explorer.core import hosting
from explorer.core.errors import MissingCompanion
from explorer.core.files import check_uploads
from explorer.engines.table import CURRENT
from explorer.features.health import check
from explorer.session.demos import DEMOS
from explorer.session.documents import Documents
from explorer.session.engines import engines_needing_consent, limit_to_offer
from explorer.session.exports import start_zip
from explorer.session.links import open_link
from explorer.session.session import Result, Session, Stale
from explorer.session.shelf import Item
from explorer.session.state import StateChange, make_edit
from explorer.sources.tokenizers import from_ranks_again, load, load_from_hub
from explorer.sources.tokenizers.ranks import typed_special_tokens
from explorer.tokenizer.value import Tokenizer


@dataclass(frozen=True)
class PendingUpload:
    """One of vocab.json and merges.txt, which waits for the other."""

    uploads: list[str]
    missing: str


@dataclass(frozen=True)
class PendingInstall:
    """A link's engines, of which the missing ones are installed only with the person's consent."""

    engines: tuple[str, ...]
    missing: list[str]


def load_typed(name: str) -> Tokenizer:
    """Returns the tokenizer of that name. A stranger's text is only ever a Hub name, and never a path."""
    return load_from_hub(name) if hosting.is_hosted() else load(name.strip())


def start_loading(session: Session, name: str) -> None:
    session.restart("load", "Loading", lambda: session.put(Item.of(load_typed(name), source=name)))


def start_loading_uploads(session: Session, uploads: list[str]) -> None:
    """Starts loading the files. vocab.json and merges.txt may come one after the other."""
    waiting = session.results.get("load")

    def read() -> Result | None:
        try:
            tokenizer = _load_uploads(uploads, waiting.value.uploads if waiting else [])
        except MissingCompanion as error:
            return session.keep("load", PendingUpload(uploads, error.missing), None)
        session.put(Item.of(tokenizer))
        return None

    session.restart("load", "Loading", read)


def start_reading_ranks(session: Session, shown: str, pattern: str, special_tokens: str) -> None:
    tokenizer, tokens = session.require_shown(shown).current.tokenizer, typed_special_tokens(special_tokens.split())
    session.restart("load", "Loading", lambda: session.put(Item.of(from_ranks_again(tokenizer, pattern, tokens))))


def _load_uploads(uploads: list[str], earlier: list[str]) -> Tokenizer:
    try:
        return load(check_uploads(uploads))
    except MissingCompanion:
        if not earlier or Path(uploads[0]).suffix == Path(earlier[0]).suffix:
            raise
    return load(check_uploads([*earlier, *uploads]))


def start_opening_link(session: Session, link: str) -> None:
    def show() -> Result | None:
        tokenizer, form = open_link(link)
        item, waiting = Item.of(tokenizer), engines_needing_consent(form.engines)
        at_once = tuple(name for name in form.engines if name not in waiting) or (CURRENT.name,)
        session.put(item, replace(form, engines=at_once), {"tab": "Compare"})
        if not waiting:
            return None
        return session.keep("example", PendingInstall(form.engines, waiting), session.require_shown(item.revision))

    session.restart("example", "Opening the link", show)


def start_demo(session: Session, title: str) -> None:
    demo = next((demo for demo in DEMOS if demo.title == title), None)
    if demo is None:
        raise Stale

    def show() -> Result:
        item = Item.of(demo.make_tokenizer())
        repair = _make_repairs(item, demo.repairs) if demo.repairs else None
        session.put(item, demo.form and limit_to_offer(demo.form), {"tab": demo.tab, **demo.choices})
        if repair and repair.current:
            session.change(item.revision, repair)
            item = repair.current
        if demo.tab == "Export":
            start_zip(session, item.revision, Documents.chosen(session.state).own)
        return session.keep("example", demo, session.require_shown(item.revision))

    session.restart("example", "Opening the example", show)


def _make_repairs(item: Item, codes: tuple[str, ...]) -> StateChange:
    """Returns the step that makes those repairs. The sample that stands in for a Hub tokenizer needs only some."""
    health = check(item.tokenizer)
    needed = [finding.code for finding in health.findings if finding.fix and finding.code in codes]
    return make_edit(item, health.repaired(needed), "the repairs")
