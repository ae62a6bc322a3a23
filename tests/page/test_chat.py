import json
import re

import pytest
from playwright.sync_api import expect

import explorer
from explorer.probing.conversations import CHATML
from tests.chat_models import turns
from tests.page.browsing import add_token, enter, expect_on_bench, give_file, open_fold, open_tab, press, type_text


@pytest.fixture(scope="module")
def chat_model(trained, tmp_path_factory):
    """A folder whose tokenizer pads with its end token, and whose template has no generation marks."""
    marked = trained("gpt2").with_tokens(["<|im_start|>", "<|im_end|>"], special=True)
    tokenizer = marked.with_options(chat_template=CHATML, eos_token="<|im_end|>", pad_token="<|im_end|>")
    return explorer.export(tokenizer, tmp_path_factory.mktemp("model") / "chatty", engines=[]).path


@pytest.fixture
def page(page, chat_model):
    enter(page, "Load a tokenizer", str(chat_model))
    expect_on_bench(page, "chatty")
    open_tab(page, "Chat")
    page.get_by_label("Show ids").uncheck()
    open_fold(page, "Edit the chat template")
    expect(page.locator("#chat-template textarea")).to_have_value(CHATML)
    return page


def test_a_variable_that_the_template_reads_is_offered(page):
    page.locator("#chat-template textarea").fill("{% if shout %}LOUD{% endif %}" + CHATML)
    page.locator("#turns").get_by_role("button", name=re.compile("true", re.IGNORECASE)).click()
    expect(page.locator("#chat-variables textarea")).to_have_value(re.compile("shout"))
    expect(page.locator("#turns .chip").first).to_have_text("L")


def test_the_conversation_follows_the_template_and_the_roles(page):
    drawn, template = page.locator("#turns"), page.locator("#chat-template textarea")
    type_text(page, "user: <b>Hi\nassistant: a")
    expect(drawn.locator(".learned")).to_have_text(["a", "<|im_end|>", "learned"])
    template.fill("a\n{{ messages[0].content ) }}")
    expect(drawn.get_by_role("alert")).to_contain_text("line 2")
    plain = "{% for m in messages %}{{ m.content }}<|endoftext|>{% endfor %}"
    template.fill(plain)
    expect(drawn.locator(".chip", has_text="<|endoftext|>")).to_have_count(2)
    add_token(page, "<t>")
    expect(drawn.locator("[data-for]").first).to_have_css("opacity", "1")
    expect(template).to_have_value(plain)
    press(page, "Use this template")
    expect(page.get_by_role("button", name="Discard it")).to_have_count(0)
    press(page, "Undo setting the chat template")
    press(page, "Discard it")
    expect(template).to_have_value(CHATML)

    open_fold(page, "Give a token a role")
    expect(page.locator("#roles [data-for]")).to_have_css("opacity", "1")
    enter(page, "End (EOS)", "<|endoftext|>")
    expect(page.locator("#held")).to_contain_text("eos_token='<|endoftext|>'")
    expect(drawn.locator("[data-for]").first).to_have_css("opacity", "1")
    page.get_by_label("Spare token").fill("<|im_end|>")
    expect(page.get_by_label("Spare token")).to_have_value("<|im_end|>")
    enter(page, "New text", "<|done|>")
    expect(drawn.locator(".learned .chip").nth(1)).to_have_text("<|done|>")


def test_a_data_set_is_counted_and_repaired_and_a_row_is_read(page, trained, tmp_path):
    health = page.locator("#health")
    rows = [turns("Hi", "Hello"), turns("Is the river there?")]
    (tmp_path / "chats.jsonl").write_text("\n".join(json.dumps({"messages": each}) for each in rows))
    give_file(page, tmp_path / "chats.jsonl")
    page.locator("#badge button").click()
    expect(health).to_contain_text("line 2 of chats.jsonl")
    health.locator("[data-fold=no-generation-marks] > summary").click()
    press(health, "epair no-generation-marks")
    expect(page.locator("#held")).to_contain_text("Undo the repair")
    expect(health.locator("[data-for]")).to_have_css("opacity", "1")
    expect(health).not_to_contain_text("no-generation-marks")

    open_tab(page, "Chat")
    [the] = trained("gpt2").encode(" the").ids
    type_text(page, f"tensor([{the},     601])")
    page.get_by_label("Labels, if any").fill(f"[{the}, -100]")
    expect(page.locator("#turns .masked .chip").first).to_contain_text("<|im_start|>")


def test_a_typed_template_and_a_typed_role_end_with_their_tokenizer(page):
    template = page.locator("#chat-template textarea")
    template.fill("a draft")
    expect(page.get_by_role("button", name="Discard it")).to_be_visible()
    enter(page, "Load a tokenizer", "tiny/gpt2")
    expect(template).to_have_value("")

    open_fold(page, "Give a token a role")
    expect(page.get_by_label("Padding")).to_have_value("")
    enter(page, "Padding", "<|pad|>")
    press(page, "Undo setting pad_token")
    expect(page.get_by_label("Padding")).to_have_value("")
    press(page, "Undo the switch")
    expect(template).to_have_value("a draft")
