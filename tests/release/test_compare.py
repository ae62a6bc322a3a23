import explorer
from tests.release import real


def test_agreement_of_slow_and_fast_by_default(tok, folder):
    result = explorer.compare(tok, "a b")
    assert (result.text, result.agree, result.failures, result.causes) == ("a b", True, {}, [])
    expected = real.auto(folder).encode("a b")
    assert {name: each.ids for name, each in result.encodings.items()} == {"slow": expected, "fast": expected}


def test_arguments_by_position_and_by_keyword(folder):
    expected = real.plain(folder).encode("a b", add_special_tokens=False)
    for result in (
        explorer.compare(folder, "a b", ["file", "fast"], False),
        explorer.compare(tokenizer=folder, text="a b", engines=["file", "fast"], add_special_tokens=False),
    ):
        frame = result.to_frame()
        assert {"engine", "ids", "tokens", "decoded", "ran"} <= set(frame)
        assert list(frame["engine"]) == list(result.encodings) == ["file", "fast"]
        assert (list(frame["ids"]), list(frame["tokens"])) == ([expected.ids] * 2, [expected.tokens] * 2)


def test_a_cause_and_its_fix(tok, folder):
    result = explorer.compare(tok.with_token("<T>"), "a <T> in", ["4.33-slow", "fast"])
    stripped = real.with_added(folder, "<T>", lstrip=True, rstrip=True).encode("a <T> in")
    assert not result.agree
    assert result.encodings["4.33-slow"].ids == stripped
    assert result.encodings["fast"].ids == real.with_added(folder, "<T>").encode("a <T> in")
    cause = result.causes[0]
    assert cause.kind == "old-slow-always-strips" and "<T>" in cause.explanation
    fix = cause.fix
    assert "strip" in fix.description and "5-fast" in fix.cost
    assert (fix.text, fix.add_special_tokens) == ("a <T> in", True)
    assert fix.tokenizer.encode(fix.text).ids == stripped


def test_the_snippet_of_a_fix_runs_in_plain_transformers(folder):
    edited = explorer.load(folder).with_token("<T>")
    names = {}
    exec(explorer.compare(edited, "a <T> in", ["4.33-slow", "fast"]).causes[0].fix.snippet, names)
    expected = real.with_added(folder, "<T>", lstrip=True, rstrip=True)
    assert names["ids"] == expected.encode("a <T> in")


def test_a_fix_may_change_add_special_tokens(tok):
    cause = explorer.compare(tok, "a b", ["tiktoken", "fast"]).causes[0]
    assert (cause.kind, cause.fix.add_special_tokens) == ("library-adds-no-special-tokens", False)


def test_equal_ids_that_decode_differently(tok):
    result = explorer.compare(tok.with_token("<T>"), "a<T>b", ["slow", "fast"])
    assert result.agree
    assert [cause.kind for cause in result.causes] == ["decode-slow-pads-added-token"]


def test_what_remains_is_unexplained(trained):
    # U+2E43 is punctuation to Python and not to `tokenizers`. If the catalogue learns that, take another text.
    (cause,) = explorer.compare(trained("bert"), "the long a\u2e43b here", ["slow", "fast"]).causes
    assert (cause.kind, cause.fix) == ("unexplained", None)
    assert "\u2e43" in cause.minimal_text and len(cause.minimal_text) == 2
    assert all(isinstance(kind, str) for kind in cause.ruled_out)


def test_an_engine_that_cannot_run_says_why(tok):
    result = explorer.compare(tok, "a b", ["sentencepiece", "fast"])
    assert (result.agree, list(result.encodings), list(result.failures)) == (False, ["fast"], ["sentencepiece"])
    assert isinstance(result.failures["sentencepiece"], explorer.ExplorerError)
    assert str(result.failures["sentencepiece"])
