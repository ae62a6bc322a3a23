import pytest

import explorer
from tests.release import real

TEXT = "The harbour is unpredictable."


def test_a_text(tok, folder):
    traced, expected = explorer.trace(tok, TEXT), real.auto(folder)
    assert traced.ids == expected.encode(TEXT)
    assert (traced.tokens, traced.decoded) == (expected.convert_ids_to_tokens(traced.ids), expected.decode(traced.ids))
    assert (traced.words, traced.warnings) == (["The", " harbour", " is", " unpredictable", "."], [])


@pytest.mark.parametrize("style", ["bart", "bert", "t5"])
def test_why_names_the_pieces(style, trained, written):
    traced = explorer.trace(trained(style), "The harbour is unpredictable")
    pieces = real.auto(written(trained(style))).tokenize(" unpredictable")
    why = str(traced.why("unpredictable"))
    assert len(pieces) > 1 and all(piece.lstrip("Ġ▁#") in why for piece in pieces)
    assert str(traced.why()) == str(traced.why(word=3)) == why


def test_a_pair(tok, folder):
    assert explorer.trace(tok, "Why?", pair="So.").ids == real.auto(folder).encode("Why?", "So.")


def test_an_engine_and_no_special_tokens(tok, folder):
    edited = tok.with_options(add_prefix_space=True)  # which `file` does not read
    traced = explorer.trace(tokenizer=edited, text=TEXT, engine="file", add_special_tokens=False)
    assert traced.ids == real.plain(folder).encode(TEXT, add_special_tokens=False).ids


@pytest.mark.parametrize("prompt", [False, True])
def test_a_conversation(prompt, tok, folder):
    template = "{{ bos_token }}{{ messages[0].content }}{% if add_generation_prompt %} Answer:{% endif %}"
    chat = [{"role": "user", "content": "Hi"}]
    expected = real.auto(folder, chat_template=template).apply_chat_template(chat, add_generation_prompt=prompt)
    traced = explorer.trace(tok.with_options(chat_template=template), chat, add_generation_prompt=prompt)
    assert traced.ids == expected["input_ids"]


def test_a_doubled_start_token_is_a_warning(tok):
    (warning,) = explorer.trace(tok, "<s>a").warnings
    assert "<s>" in warning
