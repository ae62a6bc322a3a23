"""What a visitor's typed name, or a click on the bench, does."""

import json

from explorer.core import hosting
from explorer.core.encodings import FLAGS
from explorer.core.errors import ExplorerError
from explorer.session.visits import Visit
from explorer.sources.tokenizers import load, load_from_hub
from explorer.tokenizer.value import Tokenizer, setup_of, without_edit

_NEXT_VALUE = {None: True, True: False, False: None}  # what a click on a switch does


def load_typed(name: str) -> Tokenizer:
    """A stranger's text is only ever a Hub name, never a path on this machine."""
    return load_from_hub(name) if hosting.is_hosted() else load(name.strip())


def newly_added(visit: Visit) -> str | None:
    """The latest token on the bench that was not there when this was last asked."""
    before, now = visit.memo.get("added", []), list(setup_of(visit.tokenizer).tokens)
    visit.memo["added"] = now
    return next((content for content in reversed(now) if content not in before), None)


def act(visit: Visit, action: str) -> None:
    """Carry out one of the buttons that `page.bench_view` draws."""
    tokenizer = visit.tokenizer
    tokens = setup_of(tokenizer).tokens
    match json.loads(action):
        case ["undo"]:
            visit.undo()
        case ["take", name] if name in visit.shelf:
            visit.put(visit.shelf[name])
        case ["remove", content]:
            visit.put(tokenizer.without_token(content))
        case ["flag", content, "special"] if content in tokens:
            visit.put(tokenizer.with_token(content, not tokens[content].special, **tokens[content].flags))
        case ["flag", content, flag] if content in tokens and flag in FLAGS:
            flags = tokens[content].flags | {flag: _NEXT_VALUE[tokens[content].flags.get(flag)]}
            visit.put(tokenizer.with_token(content, tokens[content].special, **flags))
        case ["option", str(name)]:
            value = setup_of(tokenizer).options.get(name)
            next_value = _NEXT_VALUE[value] if isinstance(value, bool | None) else None
            visit.put(tokenizer.with_options(**{name: next_value}))
        case ["unset", str(section), str(subject)]:
            visit.put(without_edit(tokenizer, (section, subject)))
        case _:
            raise ExplorerError("That button is out of date. Reload the page.")
