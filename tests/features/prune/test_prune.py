"""The promises of `prune`, as plain transformers sees its export."""

import json
import random
from collections import Counter

import pytest
import tokenizers
from hypothesis import given
from hypothesis import strategies as st
from transformers import AutoTokenizer

import explorer
from explorer import ExplorerError
from explorer.features.prune.selection import Selection
from explorer.formats.definition import Definition
from explorer.tokenizer.special_ids import stop_tokens
from tests.adapting import ENGLISH, STYLES, exported, ids, pieces

AWKWARD = ["", " ", "  two\tspaces\n", "Zebra-quiz 1984!", "字🙂 é", "<T> a<X>b", "ÜBER'S"]


@pytest.fixture(scope="module", params=STYLES)
def old(request, trained):
    tokenizer = trained(request.param).with_token("<T>", lstrip=True).with_token("<X>", special=True)
    return tokenizer, exported(tokenizer)


def random_corpus(seed):
    chance = random.Random(seed)
    words = " ".join(ENGLISH).split()
    lines = [" ".join(chance.choices(words, k=chance.randint(1, 6))) for _ in range(chance.randint(5, 60))]
    return lines + chance.sample(AWKWARD, 3)


def reachable(real):
    model = real.backend_tokenizer.model
    return {token for token in real.get_vocab() if [each.value for each in model.tokenize(token)] == [token]}


def assert_nothing_is_lost(before, after):
    vocabulary = after.get_vocab()
    assert sorted(vocabulary.values()) == list(range(len(after)))
    assert sorted(vocabulary, key=vocabulary.get) == sorted(vocabulary, key=before.get_vocab().get)
    assert after.special_tokens_map == before.special_tokens_map
    assert list(after.added_tokens_decoder.values()) == list(before.added_tokens_decoder.values())
    assert reachable(before) & vocabulary.keys() <= reachable(after)
    for text in ENGLISH[:30] + AWKWARD:
        assert after.decode(after.encode(text)) == before.decode(before.encode(text))


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_with_no_size_the_corpus_keeps_its_pieces(old, seed):
    (tokenizer, before), corpus = old, random_corpus(seed)
    pruned = explorer.prune(tokenizer, iter(corpus))
    after = exported(pruned)
    assert [pieces(after, text) for text in corpus] == [pieces(before, text) for text in corpus]
    assert pruned.report.rows_saved == len(before) - len(after) > 50
    assert pruned.report.same_pieces and type(after) is type(before)
    assert_nothing_is_lost(before, after)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(2))
def test_with_a_size_it_has_that_many_and_reports_the_cost(old, seed):
    (tokenizer, before), size = old, random.Random(seed).randint(360, 500)
    pruned = explorer.prune(tokenizer, ENGLISH[20:], size, held_out=ENGLISH[:20])
    after, report = exported(pruned), pruned.report
    assert len(after) == size
    old_count, new_count = (sum(len(ids(real, text)) for text in ENGLISH[:20]) for real in (before, after))
    assert (report.before.tokens, report.sample.tokens) == (old_count, new_count)
    assert report.cost == pytest.approx(new_count / old_count - 1) and report.cost > 0
    assert report.held_out and not report.same_pieces
    assert_nothing_is_lost(before, after)


@pytest.mark.slow
def test_the_least_useful_go_first(old):
    tokenizer, before = old
    fewest = explorer.prune(tokenizer, ["the"], vocab_size=1)
    assert "always stay" in fewest.notes[0]
    assert_nothing_is_lost(before, exported(fewest))
    rare, common = " harbour", " morning"
    corpus = [common] * 50 + [rare] * 2
    size = explorer.prune(tokenizer, [common]).vocab_size
    after = exported(explorer.prune(tokenizer, corpus, size))
    assert pieces(after, common) == pieces(before, common)
    assert len(pieces(after, rare)) > len(pieces(before, rare))


def test_the_cost_is_estimated_on_documents_that_had_no_say(trained):
    report = explorer.prune(trained("gpt2"), " ".join(ENGLISH[:20]).split()).report
    assert report.is_estimate and report.same_pieces and report.cost > 0
    assert "estimated by a run without it" in str(report)
    assert "not held out" in str(explorer.prune(trained("gpt2"), ["just one"]).report)


def test_the_word_at_the_cut_of_a_long_document_keeps_its_piece(trained, monkeypatch):
    monkeypatch.setattr("explorer.sources.corpora.text.LONGEST_PART", 12)
    before, text = exported(trained("llama2")), "the morning because the library"
    assert pieces(exported(explorer.prune(trained("llama2"), [text])), text) == pieces(before, text)


@pytest.mark.parametrize("name", ["FacebookAI/xlm-roberta-base", "google-t5/t5-small", "google-bert/bert-base-cased"])
def test_a_published_tokenizer_keeps_its_class_and_its_slow_version(name, stock):
    pruned = explorer.prune(stock(name), ENGLISH)
    before, after = AutoTokenizer.from_pretrained(name), exported(pruned)
    assert type(after) is type(before) and len(after) < len(before) / 3
    text = f"{ENGLISH[0]} {before.all_special_tokens[-1]}"
    assert after.convert_ids_to_tokens(after.encode(text)) == before.convert_ids_to_tokens(before.encode(text))
    assert pruned.encode(text, "slow").ids == after.encode(text)


@pytest.mark.slow
@pytest.mark.parametrize("shape", ["llama-sentencepiece", "clip"])
def test_other_shapes(shape, shaped):
    before, after = exported(shaped(shape)), exported(explorer.prune(shaped(shape), ENGLISH[:5]))
    assert [pieces(after, text) for text in ENGLISH[:5]] == [pieces(before, text) for text in ENGLISH[:5]]
    assert len(after) < len(before)
    assert_nothing_is_lost(before, after)


@pytest.mark.slow
@given(
    tokens=st.lists(st.text("abc", min_size=2, max_size=5), unique=True, max_size=40),
    corpus=st.lists(st.text("abc", min_size=1, max_size=12), min_size=1, max_size=4),
    ignore_merges=st.booleans(),
    removed=st.integers(0, 30),
)
def test_a_bpe_in_which_several_merges_spell_a_token(tokens, corpus, ignore_merges, removed):
    def library(vocabulary):
        cuts = [(token[:at], token[at:]) for token in tokens if token in vocabulary for at in range(1, len(token))]
        merges = [pair for pair in cuts if set(pair) <= vocabulary]
        numbered = {token: number for number, token in enumerate(sorted(vocabulary))}
        return tokenizers.Tokenizer(tokenizers.models.BPE(numbered, merges, ignore_merges=ignore_merges))

    whole = library({*"abc", *tokens})
    selection = Selection(Definition(json.loads(whole.to_str())))
    counts = Counter(token for text in corpus for token in whole.encode(text).tokens)
    smallest = library(selection.used(counts))
    assert [smallest.encode(text).tokens for text in corpus] == [whole.encode(text).tokens for text in corpus]
    size = max(whole.get_vocab_size() - removed, 3)
    kept = selection.most_useful(counts, size)
    assert len(kept) == size
    smaller = library(kept)
    assert all(smaller.encode(token).tokens == [token] for token in kept if whole.encode(token).tokens == [token])


def test_a_piece_stays_if_its_characters_have_none():
    source = tokenizers.Tokenizer(tokenizers.models.Unigram([("?", 0), ("a", -2), ("aa", -3), ("aß", -4)], unk_id=0))
    assert set(exported(explorer.prune(source, ["a"])).get_vocab()) == {"?", "a", "aß"}


def test_every_copy_of_a_held_out_document_is_left_out_of_the_estimate(trained):
    words = sorted(set(" ".join(ENGLISH[:20]).split()))
    once, repeated = (explorer.prune(trained("gpt2"), words * copies).report for copies in (1, 50))
    assert repeated.cost == once.cost > 0


def test_held_out_text_that_the_corpus_has_does_not_count(trained):
    report = explorer.prune(trained("gpt2"), ENGLISH[:20], held_out=ENGLISH[10:30]).report
    assert report.held_out and report.sample.size == len("".join(ENGLISH[20:30]).encode())
    assert not explorer.prune(trained("gpt2"), ENGLISH[:20], held_out=ENGLISH[:20]).report.held_out


@pytest.mark.slow
@pytest.mark.parametrize("style", ["gpt2", "llama3", "llama2"])
def test_a_text_file_keeps_its_pieces_by_lines_and_whole(style, tmp_path, monkeypatch):
    monkeypatch.setattr("explorer.sources.corpora.text._BLOCK", 300)
    chance = random.Random(0)
    text = "".join(line[:30] + chance.choice(["\n", ".\n\n", ":\n    ", " \n \n\t"]) for line in ENGLISH[:40]) + "\n"
    (tmp_path / "a.txt").write_text(text, "utf-8")
    source = explorer.train([text, *ENGLISH], style=style, vocab_size=900)
    pruned = explorer.prune(source, tmp_path / "a.txt")
    before, after = exported(source), exported(pruned)
    assert len(after) < len(before) and pruned.report.documents == len(list(filter(None, text.split("\n"))))
    for each in (text, *text.split("\n")):
        assert pieces(after, each) == pieces(before, each)
    assert pieces(exported(explorer.prune(source, tmp_path / "a.txt", 1)), "\n\n") == pieces(before, "\n\n")


TEMPLATES = {
    "default": "{% if messages[0].role != 'system' %}system\nYou are helpful.<end>{% endif %}"
    "{% for m in messages %}{{ m.role }}\n{{ m.content }}<end>{% endfor %}"
    "{% if add_generation_prompt %}{{ 'assistant\\n' + ('Quietly' if quiet else '') }}{% endif %}",
    "tool_use": "Available: {{ tools | tojson }}{% for m in messages %}{{ m.role | capitalize }}: {{ m.content }}"
    "{% for call in m.tool_calls or [] %}{{ call.function | tojson }}{% endfor %}<end>{% endfor %}",
    "dated": "Today is {{ strftime_now('%d %B %Y') }}.",
}
TOOL = {"type": "function", "function": {"name": "x", "description": "Y.", "parameters": {"type": "object"}}}
TOOL["function"]["parameters"]["properties"] = {"z": {"type": "string"}}
ASKED = [{"role": "user", "content": "8"}, {"role": "assistant", "content": "7"}]
CALLED = [
    ASKED[0],
    {"role": "assistant", "content": "", "tool_calls": [{"function": {"name": "x", "arguments": {"z": "y"}}}]},
    {"role": "tool", "content": "7"},
]
CALLS = [
    (ASKED, {"add_generation_prompt": True, "quiet": True}),
    ([{"role": "developer", "content": "8"}, *ASKED], {}),
    (CALLED, {"tools": [TOOL]}),
    (ASKED, {"chat_template": "dated"}),
]


@pytest.mark.slow
@pytest.mark.parametrize("size", [None, 1])
def test_the_chat_templates_keep_their_pieces(size, trained):
    def prompts(real):
        return [real.apply_chat_template(messages, tokenize=False, **options) for messages, options in CALLS]

    texts = [*prompts(exported(trained("llama3").with_options(chat_template=TEMPLATES))), "February December"]
    source = explorer.train([*" ".join(texts).split("<end>"), *ENGLISH[:9]], style="llama3", special_tokens=["<end>"])
    source = source.with_options(chat_template=TEMPLATES)
    before, after = exported(source), exported(explorer.prune(source, ["the ferry"], size))
    assert len(after) < len(before) and "user" in pieces(after, prompts(after)[0])
    for text in [*prompts(before), "Today is 01 December 2030."]:
        assert pieces(after, text) == pieces(before, text)


@pytest.mark.slow
@pytest.mark.parametrize("size", [None, 1])
@pytest.mark.parametrize("file", ["generation_config.json", "config.json"])
def test_it_still_knows_its_stop_tokens(tmp_path, file, size):
    template = "{% for m in messages %}{{ m.content }}<end>{% endfor %}"
    trained = explorer.train(["unused words\nstop"]).with_token("<end>", special=True)
    source = explorer.export(trained.with_options(chat_template=template), tmp_path, engines=[]).path
    stops = {"eos_token_id": AutoTokenizer.from_pretrained(source).convert_tokens_to_ids(["stop", "<end>"])}
    (source / file).write_text(json.dumps({"text_config": stops} if file == "config.json" else stops))
    pruned = explorer.prune(source, ["now"], size)
    real = exported(pruned)
    assert stop_tokens(pruned).ids == real.convert_tokens_to_ids(["stop", "<end>"]) != stops["eos_token_id"]
    assert None not in explorer.chat(pruned, ASKED).stops
    assert {each.code for each in explorer.check(pruned).findings} <= {
        each.code for each in explorer.check(source).findings
    }


@pytest.mark.slow
def test_refusals(trained):
    with pytest.raises(ExplorerError, match="whole number"):
        explorer.prune(trained("gpt2"), ENGLISH, vocab_size=0.5)
    with pytest.raises(ExplorerError, match="empty"):
        explorer.prune(trained("gpt2"), [])
    with pytest.raises(ExplorerError, match="WordLevel"):
        explorer.prune(tokenizers.Tokenizer(tokenizers.models.WordLevel({"?": 0}, unk_token="?")), ENGLISH)
