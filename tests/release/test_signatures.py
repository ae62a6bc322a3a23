"""Every call that the release accepts is still accepted, and means the same."""

import inspect
from operator import attrgetter

import pytest

import explorer

READING = "column=None, encoding='utf-8', document=None"
LEARNING = f"min_frequency=1, max_token_length=None, max_memory=None, held_out=None, {READING}"
PROVING = "engines=None, corpus=None, column=None"
FLAGS = "lstrip=None, rstrip=None, single_word=None, normalized=None"
SIZES = "(1000, 2000, 4000, 8000, 16000, 32000)"

FUNCTIONS = {
    "load": "source, *, revision=None, subfolder=None, token=None, **options",
    "compare": "tokenizer, text, engines=None, add_special_tokens=True",
    "hunt": "tokenizer, engines=None, corpus=None, seed=0, *, column=None, encoding='utf-8'",
    "spacing": "tokenizer, token, text=None, engines=None, *, special=None",
    "train": f"corpus, *, style=None, like=None, vocab_size=None, special_tokens=None, {LEARNING}",
    "extend": f"tokenizer, corpus, *, new_tokens=1000, {LEARNING}",
    "sweep": f"corpus, *, style=None, like=None, sizes={SIZES}, special_tokens=None, {LEARNING}",
    "trace": "tokenizer, text, *, pair=None, engine=None, add_special_tokens=None, add_generation_prompt=False",
    "vocabulary": f"tokenizer, corpus=None, *, {READING}",
    "side_by_side": "tokenizers, text",
    "measure": f"tokenizers, corpora=None, *, reference=None, {READING}",
    "check": "tokenizer",
    "export": f"tokenizer, path, *, overwrite=False, {PROVING}",
    "push": f"tokenizer, repo, *, private=True, overwrite=False, token=None, {PROVING}",
    "launch": "tokenizer=None, *, host=None, port=None, share=False, block=True",
}
METHODS = {
    "tok.encode": "text, engine='fast', add_special_tokens=True",
    "tok.with_token": f"token, special=False, *, {FLAGS}",
    "tok.without_token": "token",
    "tok.with_options": "**options",
    "tok.with_stage": "name, stage",
    "traced.why": "word=None",
    "vocab.search": "text='', *, id=None, kind=None, script=None, min_length=None, max_length=None, order=None",
    "vocab.partial": "",
    "vocab.unreachable": "",
    "vocab.unused": "",
    "vocab.compare": "other",
    "measured.plot": "kind='compression', *, corpus=None, limit=512",
    "measured.to_csv": "path",
    "curve.plot": "",
    "curve.tokenizer": "size",
    "health.repaired": "codes=None",
}


def breaks(function, released):
    """The names of the parameters through which a released call would fail, or mean something else."""
    then = inspect.signature(eval(f"lambda {released}: None")).parameters
    now = inspect.signature(function).parameters
    broken = []
    for position, old in enumerate(then.values()):
        new = now.get(old.name)
        if old.kind is old.VAR_KEYWORD:
            kept = any(each.kind is old.VAR_KEYWORD for each in now.values())
        elif new is None or old.default not in (old.empty, new.default):
            kept = False
        elif old.kind is old.KEYWORD_ONLY:
            kept = new.kind in (old.KEYWORD_ONLY, old.POSITIONAL_OR_KEYWORD)
        else:
            kept = new.kind is old.POSITIONAL_OR_KEYWORD and list(now).index(old.name) == position
        if not kept:
            broken.append(old.name)
    required = [p for p in now.values() if p.default is p.empty and p.kind not in (p.VAR_KEYWORD, p.VAR_POSITIONAL)]
    return broken + [new.name for new in required if new.name not in then]


@pytest.fixture(scope="module")
def results(tok, lines):
    class Results:
        traced = explorer.trace(tok, "a")
        vocab = explorer.vocabulary(tok)
        measured = explorer.measure([tok], {"en": lines})
        curve = explorer.sweep(lines, sizes=[300])
        health = explorer.check(tok)

    Results.tok = tok
    return Results


def test_the_names_are_exported():
    assert {*FUNCTIONS, "Tokenizer", "ExplorerError"} <= set(explorer.__all__) & set(dir(explorer))


@pytest.mark.parametrize("name", FUNCTIONS)
def test_function(name):
    assert breaks(getattr(explorer, name), FUNCTIONS[name]) == []
    assert inspect.getdoc(getattr(explorer, name))


@pytest.mark.parametrize("name", METHODS)
def test_method(name, results):
    assert breaks(attrgetter(name)(results), METHODS[name]) == []


@pytest.mark.parametrize(
    ("later", "broken"),
    [
        (lambda a, b=1, new=0, *, c=2, newer=0: None, []),
        (lambda a, new=0, b=1, *, c=2: None, ["b"]),
        (lambda a, *, b=1, c=2: None, ["b"]),
        (lambda a, b=1, *, c=3: None, ["c"]),
        (lambda renamed, b=1, *, c=2: None, ["a", "renamed"]),
        (lambda a, b=1, *, c=2, new: None, ["new"]),
    ],
)
def test_an_addition_passes_and_a_change_does_not(later, broken):
    assert breaks(later, "a, b=1, *, c=2") == broken
