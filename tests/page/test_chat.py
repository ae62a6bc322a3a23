import json

import pytest
from playwright.sync_api import expect

from tests.chat_models import turns


@pytest.fixture
def smollm(page):
    page.get_by_label("Load a tokenizer").fill("HuggingFaceTB/SmolLM2-135M-Instruct")
    page.keyboard.press("Enter")
    page.get_by_role("tab", name="Chat").click()
    expect(page.locator("#turns")).to_contain_text("all zeros")
    return page


def test_the_conversation_follows_the_template_and_the_roles(smollm):
    page, drawn, template = smollm, smollm.locator("#turns"), smollm.locator("#chat-template textarea")
    page.locator("#chat-messages textarea").fill("user: <b>Hi\nassistant: Hello")
    expect(drawn.locator(".learned")).to_have_text(["Hello", "<|im_end|>", "learned"])
    template.fill("a\n{{ messages[0].content ) }}")
    expect(drawn).to_contain_text("line 2")
    plain = "{% for m in messages %}{{ m.content }}<|endoftext|>{% endfor %}"
    template.fill(plain)
    expect(drawn).to_contain_text("would not stop")
    page.get_by_label("Add a token").fill("<t>")
    page.keyboard.press("Enter")
    expect(page.locator("#held")).to_contain_text("49,153")
    expect(template).to_have_value(plain)
    page.get_by_role("button", name="Use this template").click()
    page.get_by_role("button", name="Undo setting the chat template").click()
    page.get_by_role("button", name="Discard it").click()
    expect(template).not_to_have_value(plain)

    page.get_by_label("End (EOS)").fill("<|endoftext|>")
    page.keyboard.press("Enter")
    expect(drawn).to_contain_text("does not end with eos_token")
    page.get_by_role("button", name="Rename a spare token").click()
    page.get_by_label("Spare token").fill("<|im_end|>")
    page.get_by_label("New text").fill("<|done|>")
    page.keyboard.press("Enter")
    expect(drawn).to_contain_text("Generation stops at <|done|> (2)")


def test_a_data_set_is_counted_and_repaired_and_a_row_is_read(smollm, tmp_path):
    page, health = smollm, smollm.locator("#chat-health")
    rows = [turns("Hi", "Hello"), turns("Anyone there?")]
    (tmp_path / "chats.jsonl").write_text("\n".join(json.dumps({"messages": each}) for each in rows))
    page.get_by_role("tab", name="Before training").click()
    page.locator("#chat-files input[type=file]").set_input_files(tmp_path / "chats.jsonl")
    health.get_by_text("Open row 2 of chats.jsonl").click()
    expect(health.get_by_text("␣there")).to_be_visible()
    health.get_by_role("button", name="Repair no-generation-marks").click()
    expect(health).not_to_contain_text("no-generation-marks")
    health.get_by_role("button", name="Repair padding-is-eos").click()
    expect(health).to_contain_text("model-names-other-ids")

    page.get_by_role("tab", name="Read ids").click()
    page.locator("#row-ids textarea").fill("tensor([19556,     2])")
    page.locator("#row-labels textarea").fill("[19556, -100]")
    expect(page.locator("#row")).to_contain_text("is masked at position 1")
