"""TRL ships each template as published and with generation marks, which makes an outside answer for a loss mask."""

import pytest

import explorer
from explorer.features.chat import with_generation_marks
from explorer.features.ids import tally_batches
from explorer.sources.batches import open_feed
from tests.chat_models import turns
from tests.pytorch.templates import PAIRS, SHIPPED, save_with_markers

pytestmark = pytest.mark.usefixtures("fake_client")
CITY = {"type": "object", "properties": {"city": {"type": "string", "description": "Where."}}, "required": ["city"]}
TOOLS = [{"type": "function", "function": {"name": "tide", "description": "The tide.", "parameters": CITY}}]


def call(number, text=""):
    function = {"name": "tide", "arguments": {"city": f"A{number}"}}
    calling = {
        "role": "assistant",
        "content": text,
        "tool_calls": [{"id": f"call0000{number}", "type": "function", "function": function}],
    }
    return [calling, {"role": "tool", "name": "tide", "tool_call_id": f"call0000{number}", "content": "T#"}]


CHATS = [
    (turns("Q#", "A1"), None),
    ([{"role": "system", "content": "S#"}, *turns("Q#", "A1", "Q#", "A2")], None),
    ([*turns("Q#"), *call(1)[:1]], TOOLS),
    ([*turns("Q#"), *call(1), *turns("", "A2", "Q#", "A3")[1:]], TOOLS),
    ([*turns("Q#"), *call(1, "A4"), *call(2), *turns("", "A3")[1:]], TOOLS),
]


def decode_where(tok, ids, mask):
    return tok.decode([each for each, is_on in zip(ids, mask, strict=True) if is_on])


def render_marked(tok, name):
    for messages, tools in CHATS:
        try:
            marked = SHIPPED[f"{name}_training"]
            yield (
                messages,
                tools,
                tok.apply_chat_template(messages, tools, chat_template=marked, return_assistant_tokens_mask=True),
            )
        except Exception:  # it takes no tools, or no system turn
            continue


@pytest.mark.parametrize("name", PAIRS)
def test_the_mask_has_each_answer_and_nothing_of_other_turns(trained, tmp_path, name):
    tok = save_with_markers(trained("gpt2"), tmp_path, SHIPPED[name], SHIPPED[f"{name}_training"])
    stock, rows = explorer.load(tmp_path), []
    for messages, tools, theirs in render_marked(tok, name):
        rows.append(dict(theirs))
        try:
            seen = explorer.chat(stock, messages, tools)
        except explorer.ExplorerError:
            continue
        if seen.ids == theirs["input_ids"]:
            ours, expected = (decode_where(tok, seen.ids, mask) for mask in (seen.mask, theirs["assistant_masks"]))
            assert "#" not in ours and ours.count("tide") == expected.count("tide")
            assert all(answer in ours for answer in ("A1", "A2", "A3", "A4") if answer in expected)
            assert all(theirs["assistant_masks"][at] == seen.mask[at] for at in seen.stops if at is not None)
    found = {each.code for each in tally_batches(stock, open_feed(rows), None).findings} if rows else set()
    assert "learns-other-roles" not in found


def test_marks_can_be_added_to_most(trained, tmp_path):
    unmarked = [name for name in PAIRS if "endgeneration" not in SHIPPED[name]][::4]
    for name in unmarked:
        save_with_markers(trained("gpt2"), tmp_path / name, SHIPPED[name])
    marked = [name for name in unmarked if with_generation_marks(explorer.load(tmp_path / name))]
    assert len(marked) >= 0.8 * len(unmarked)
