"""The manual's recipes print what it says, its signatures are the real ones, and its links find their headings."""

import doctest
import inspect
import re
from pathlib import Path

import pytest

import explorer

pytestmark = pytest.mark.every_probe
ROOT = Path(__file__).resolve().parents[1]
PAGES = {
    path: path.read_text("utf-8")
    for path in [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/**/*.md"))]
}


def session_of(text):
    """The pycon blocks alone, on their own line numbers. A blank line in a block is a line of output."""
    lines = []
    in_block = False
    for line in text.splitlines():
        if line.startswith("```"):
            in_block = line == "```pycon"
            lines.append("")
        elif in_block:
            lines.append(line or "<BLANKLINE>")
        else:
            lines.append("")
    return "\n".join(lines)


def anchors_of(text):
    headings = re.findall(r"^#+ (.+)", text, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def without_types(function):
    parameters = inspect.signature(function).parameters.values()
    bare = [each.replace(annotation=each.empty) for each in parameters if each.name != "self"]
    return str(inspect.Signature(bare)).replace("'", '"')


@pytest.mark.parametrize("page", [page for page in PAGES if "```pycon" in PAGES[page]], ids=lambda page: page.name)
@pytest.mark.slow
def test_the_recipes_print_what_the_page_shows(page, tmp_path, monkeypatch, runtimes):
    monkeypatch.chdir(tmp_path)
    session = doctest.DocTestParser().get_doctest(session_of(PAGES[page]), {}, page.name, str(page), 0)
    report = []
    # A padded table ends its lines with spaces, which editors strip from a page.
    runner = doctest.DocTestRunner(verbose=False, optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE)
    outcome = runner.run(session, out=report.append)
    assert outcome.attempted > 0
    assert outcome.failed == 0, "".join(report)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_find_their_headings(page):
    missing = []
    for name, anchor in re.findall(r"\]\(([\w./-]+\.md)?#([^)]+)\)", PAGES[page]):
        target = (page.parent / name).resolve() if name else page
        if anchor not in anchors_of(PAGES[target]):
            missing.append(f"{name}#{anchor}")
    assert missing == []


def test_the_api_page_has_the_real_signatures():
    functions = {name: getattr(explorer, name) for name in explorer.__all__} | vars(explorer.Tokenizer)
    page = " ".join(PAGES[ROOT / "docs" / "api.md"].split())
    missing = []
    for name, function in functions.items():
        if inspect.isfunction(function) and not name.startswith("_"):
            signature = name + without_types(function)
            if signature not in page:
                missing.append(signature)
    assert missing == []
