import doctest

from explorer.page import launch


def test_the_docstrings_example_runs(monkeypatch):
    """The doctests skip its last lines, since a real launch installs engines. Here that part is left out."""
    monkeypatch.setattr(launch.Opening, "prepare", lambda _: None)
    source = launch.launch.__doc__.replace("# doctest: +SKIP", "")
    example = doctest.DocTestParser().get_doctest(source, {}, "launch", launch.__file__, 0)
    assert doctest.DocTestRunner(optionflags=doctest.ELLIPSIS).run(example) == (0, 4)
