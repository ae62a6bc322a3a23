import re
from html import unescape

import pytest
from hypothesis import given
from hypothesis import strategies as st

import explorer
from explorer.core.chips import Chip, columns, marked_chips
from explorer.core.display import visible
from explorer.core.encodings import Encoding
from explorer.render.encodings import MOST_COLUMNS, Look, encodings_text, rows_html

pytestmark = pytest.mark.usefixtures("fake_client")


def encoding(text, tokens, spelling="plain", **more):
    ids = [int.from_bytes(token.encode()) for token in tokens]
    return Encoding(text, ids, tokens, text, "e", {}, spelling=spelling, **more)


@pytest.mark.parametrize(
    ("text", "tokens", "spelling", "drawn"),
    [
        ("a <t> b", ["a", "<t>", "b"], "bytes", "a [-␣] <t> [-␣] b"),
        ("<s>a", ["Ġ", "<s>", "a"], "bytes", "[+␣] <s> a"),
        ("a\n b ", ["▁a", "▁b"], "metaspace", "[+␣]a [-↵] ␣b [-␣]"),
        ("An  ode to", ["an", "od", "##e", "to"], "wordpiece", "an [-␣] od ##e to"),
        (" é", ["Ġ", "Ã", "©"], "bytes", "␣ é×2"),
        ("é", ["<0xC3>", "<0xA9>"], "metaspace", "é×2"),
    ],
)
def test_lost_and_invented_spaces_and_split_characters(text, tokens, spelling, drawn):
    assert encodings_text({"e": encoding(text, tokens, spelling)}) == f"e  {drawn}"


@pytest.mark.parametrize(
    ("text", "drawn"),
    [
        (" \t\r\n\xa0", "␣⇥␍↵⍽"),
        ("a\u200d\0", "a⟨200D⟩⟨0000⟩"),
        ("\u202eab", "⟨202E⟩ab"),
        ("👩‍💻", "👩‍💻"),
        ("\u0301", "◌\u0301"),
        ("␣", "⟨2423⟩"),
    ],
)
def test_every_character_is_drawn(text, drawn):
    assert visible(text) == drawn


GAPS = st.text(" \n", max_size=3)


@given(st.lists(st.tuples(GAPS, GAPS, st.text("abc", min_size=1, max_size=3)), max_size=8))
def test_the_marks_lead_back_to_the_text(words):
    text = "".join(typed + word for typed, _, word in words)
    chips = marked_chips(encoding(text, [kept + word for _, kept, word in words]))
    assert "".join(c for chip in chips for at, c in enumerate(chip.text) if at not in chip.invented) == text


@given(st.lists(st.text("abc", max_size=12), min_size=1, max_size=4))
def test_columns_keep_every_row_whole_and_mark_only_what_is_shared(rows):
    found = columns([[Chip((), letter, "swallowed") for letter in row] for row in rows])
    assert ["".join(chip.text for column in found for chip in column.cells[n]) for n in range(len(rows))] == rows
    assert all(cell == column.cells[0] for column in found if column.same for cell in column.cells)
    assert all(column.same for column in found) == (len(set(rows)) == 1)


@pytest.mark.slow
def test_a_long_text_shows_its_differences_and_counts_the_rest():
    words = [f" w{n}" for n in range(20_000)]
    changed = [*words[:15_000], " ", "w15000", *words[15_001:]]
    html = rows_html({"a": encoding("".join(words), words), "b": encoding("".join(words), changed)}, Look())
    assert html.count('class="differs"') == 2
    assert html.count("<code") < 2 * MOST_COLUMNS
    assert "tokens not drawn, all alike" in html


@pytest.mark.slow
def test_users_text_stays_text(trained):
    hostile = '<img src=x onerror="1">`${1+1}`'
    tokenizer = trained("gpt2").with_token(hostile)
    results = [
        tokenizer,
        tokenizer.encode(hostile),
        explorer.compare(tokenizer, f"a {hostile} b", ["4.33-slow", "fast"]),
        explorer.spacing(tokenizer, hostile, engines=["fast"]),
        explorer.hunt(tokenizer, ["4.33-slow", "fast"]),
    ]
    for result in results:
        html = result._repr_html_()
        assert "<img" not in html
        assert visible(hostile) in unescape(re.sub(r"<[^>]+>", "", str(html)))


@pytest.mark.slow
def test_real_spaces_between_unknown_words_are_not_called_invented(stock):
    chips = marked_chips(stock("google-t5/t5-small").encode("مرحبا بالعالم שלום <b>", add_special_tokens=False))
    assert [at for at, chip in enumerate(chips) if chip.invented or not chip.tokens] == [0]
