import doctest

import httpx2
import pytest
from playwright.sync_api import expect

import explorer
from explorer.page import launch


def test_the_docstrings_example_runs(monkeypatch):
    """The doctests skip its last lines, since a real launch installs engines. Here that part is left out."""
    monkeypatch.setattr(launch.Opening, "prepare", lambda _: None)
    source = launch.launch.__doc__.replace("# doctest: +SKIP", "")
    example = doctest.DocTestParser().get_doctest(source, {}, "launch", launch.__file__, 0)
    assert doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(example) == (0, 4)


def test_the_result_gives_the_tokenizer_on_the_page(trained, visit):
    server = explorer.launch(trained("gpt2"), host="127.0.0.1", block=False)
    try:
        assert server.tokenizer == trained("gpt2")
        page = visit(server.url)
        page.get_by_label("Add a token").fill("<t>")
        page.get_by_label("Add a token").press("Enter")
        expect(page.locator("#bench .chip")).to_have_text("<t>")
        assert server.tokenizer == trained("gpt2").with_token("<t>")
    finally:
        server.close()


@pytest.mark.parametrize(
    ("variable", "printed"), [("KAGGLE_KERNEL_RUN_TYPE", "explorer.widget(tok)"), ("SPACE_ID", "Running on")]
)
def test_in_a_hosted_notebook(trained, monkeypatch, capsys, variable, printed):
    monkeypatch.setattr(launch.Opening, "prepare", lambda _: None)
    monkeypatch.setenv(variable, "someone/jupyterlab")
    server = explorer.launch(trained("gpt2"), host="127.0.0.1", block=False)
    try:
        assert httpx2.get(server.url).is_success and printed in capsys.readouterr().out
    finally:
        server.close()
