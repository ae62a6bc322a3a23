"""Each fault is planted with the library alone, in tokenizers of three families' shapes and in SmolLM2 itself."""

import json

import pytest
from tokenizers import AddedToken
from transformers import AutoTokenizer, GenerationConfig

import explorer
from explorer.features.health.checks.catalogue import CHECKS
from tests.chat_models import FAMILIES, TOOLS, WITH_A_CALL, in_transformers, saved, turns

OF_CHATS = {rule.code for rule in CHECKS if rule.needs_template or rule.needs_chats}
OF_CHATS |= {"model-names-other-ids", "half-renamed-token"}
OF_CHATS -= {"earlier-turn-changes"}  # a sound template of Qwen3's shape has it
EXCHANGES = turns("Is it far?", "Not very.", "By boat?", "Yes.")


@pytest.fixture(params=["smollm", "qwen", "phi", "SmolLM2 itself"])
def model(request, trained, stock):
    """Its family, and what makes it in transformers."""
    if request.param in FAMILIES:
        family = FAMILIES[request.param]
        return family, lambda **flags: in_transformers(family, trained, **flags)
    name, family = "HuggingFaceTB/SmolLM2-135M-Instruct", FAMILIES["smollm"]
    stock(name)

    def make(**flags):
        tokenizer = AutoTokenizer.from_pretrained(name, chat_template=family.template, pad_token="<empty_output>")
        tokenizer.add_tokens([AddedToken(family.end, special=True, normalized=False, **flags)])
        return tokenizer

    return family, make


def found(folder, **options):
    return {each.code: each for each in explorer.check(folder, **options).findings if each.code in OF_CHATS}


def reloaded(tokenizer, folder):
    return AutoTokenizer.from_pretrained(explorer.export(tokenizer, folder, engines=[]).path)


def learned(tokenizer, messages=EXCHANGES, **options):
    encoded = tokenizer.apply_chat_template(messages, return_dict=True, return_assistant_tokens_mask=True, **options)
    return [each for each, on in zip(encoded["input_ids"], encoded["assistant_masks"], strict=True) if on]


def test_a_sound_model_has_no_finding(model, tmp_path):
    tokenizer = model[1]()
    ids = {"eos_token_id": [0, tokenizer.eos_token_id], "pad_token_id": tokenizer.pad_token_id}
    assert not found(saved(tokenizer, tmp_path, generation_config=ids, config=ids))


def test_a_turn_that_ends_with_another_token(model, tmp_path):
    family, make = model
    tokenizer = make()
    end_id = tokenizer.eos_token_id
    tokenizer.add_special_tokens({"eos_token": "<|other|>"})
    folder = saved(tokenizer, tmp_path / "model", generation_config={"eos_token_id": tokenizer.eos_token_id})
    findings = found(folder)
    assert set(findings) == {"turn-never-stops", "model-names-other-ids"}
    assert findings["turn-never-stops"].severity == "error" and family.end in findings["turn-never-stops"].evidence
    assert "would not stop" in str(explorer.chat(folder, EXCHANGES))
    assert reloaded(findings["turn-never-stops"].fix.tokenizer, tmp_path / "out").eos_token_id == end_id


def test_a_turn_that_ends_with_no_token(model, tmp_path):
    tokenizer = model[1]()
    tokenizer.chat_template = "{% for m in messages %}{{ m.role }}: {{ m.content }}\n{% endfor %}"
    tokenizer.chat_template += "{% if add_generation_prompt %}assistant:{% endif %}"
    folder = saved(tokenizer, tmp_path / "model")
    assert "turn-never-stops" in found(folder)
    repaired = reloaded(explorer.check(folder).repaired(["turn-never-stops", "no-generation-marks"]), tmp_path / "out")
    assert learned(repaired).count(tokenizer.eos_token_id) == 2


@pytest.mark.parametrize(
    ("file", "key"), [("config", "eos_token_id"), ("config", "bos_token_id"), ("generation_config", "pad_token_id")]
)
def test_a_model_file_names_another_id_and_the_lines_mend_it(model, tmp_path, file, key):
    tokenizer = model[1]()
    sound = {"eos_token_id": tokenizer.eos_token_id, key: getattr(tokenizer, key), "kept": "é"}
    folder = saved(tokenizer, tmp_path, **{file: sound | {key: 300}})
    before = (folder / f"{file}.json").read_bytes()
    [finding] = found(folder).values()
    assert finding.code == "model-names-other-ids" and f"{file}.json" in finding.evidence and key in finding.evidence
    assert (finding.severity == "error") == (key == "eos_token_id")
    assert (folder / f"{file}.json").read_bytes() == before
    exec(finding.snippet, {})
    assert json.loads((folder / f"{file}.json").read_text("utf-8")) == sound
    if file == "generation_config":
        assert getattr(GenerationConfig.from_pretrained(folder), key) == getattr(tokenizer, key)


def test_a_marker_that_is_not_one_token(model, tmp_path):
    family, make = model
    tokenizer = make()
    tokenizer.chat_template = family.template.replace("<|im_start|>", "<|go|>").replace("'<|' +", "'<|go|><|' +")
    [finding] = found(saved(tokenizer, tmp_path / "model")).values()
    assert finding.code == "marker-not-one-token" and "<|go|>" in finding.message
    assert reloaded(finding.fix.tokenizer, tmp_path / "out").tokenize("<|go|>") == ["<|go|>"]


def test_a_flag_that_eats_the_newline(model, tmp_path):
    family, make = model
    [finding] = found(saved(make(rstrip=True), tmp_path / "model")).values()
    assert finding.code == "marker-eats-newline" and family.end in finding.message
    repaired = reloaded(finding.fix.tokenizer, tmp_path / "out")
    assert repaired.apply_chat_template(EXCHANGES) == make().apply_chat_template(EXCHANGES)


def test_marks_are_added_where_they_were(model, tmp_path):
    family, make = model
    marked, tokenizer = make(), make()
    tokenizer.chat_template = family.unmarked
    [finding] = found(saved(tokenizer, tmp_path / "model")).values()
    assert finding.code == "no-generation-marks" and not learned(tokenizer)
    repaired = reloaded(finding.fix.tokenizer, tmp_path / "out")
    for messages, tools in [(EXCHANGES, None), (turns(" a\n", "\n\nb "), None), (WITH_A_CALL, TOOLS)]:
        texts = {each.apply_chat_template(messages, tools, tokenize=False) for each in (repaired, marked)}
        assert len(texts) == 1
        assert learned(repaired, messages, tools=tools) == learned(marked, messages, tools=tools)


@pytest.mark.slow
def test_no_marks_are_offered_that_would_change_the_text(trained):
    template = "{{ messages | map(attribute='content') | join(eos_token) }}{{ eos_token }}"
    assert found(trained("gpt2").with_options(chat_template=template))["no-generation-marks"].fix is None


def test_marks_that_leave_out_the_end_token(model, tmp_path):
    family, make = model
    tokenizer = make()
    before, mark, after = family.template.partition("{%- endgeneration %}")
    tokenizer.chat_template = "''".join(before.rsplit(f"'{family.end}'", 1)) + mark + "{{- eos_token }}" + after
    assert tokenizer.eos_token_id not in learned(tokenizer)
    [finding] = found(saved(tokenizer, tmp_path / "model")).values()
    assert finding.code == "stop-token-not-learned"
    assert learned(reloaded(finding.fix.tokenizer, tmp_path / "out")) == learned(make())


@pytest.mark.slow
@pytest.mark.parametrize("condition", ["m.role == 'user'", "m.role == 'gpt'", "true"])
def test_marks_round_the_wrong_turns(trained, tmp_path, condition):
    sound, tokenizer = (in_transformers(FAMILIES["smollm"], trained) for _ in range(2))
    tokenizer.chat_template = tokenizer.chat_template.replace("m.role == 'assistant'", condition)
    [finding] = found(saved(tokenizer, tmp_path / "model")).values()
    assert finding.code == "marks-misplaced"
    assert learned(reloaded(finding.fix.tokenizer, tmp_path / "out")) == learned(sound)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["never prompted", "always prompted"])
def test_marks_for_a_template_that_ignores_the_generation_prompt(trained, tmp_path, name):
    marked = in_transformers(FAMILIES[name], trained)
    unmarked = explorer.load(saved(marked, tmp_path / "model"), chat_template=FAMILIES[name].unmarked)
    assert learned(reloaded(found(unmarked)["no-generation-marks"].fix.tokenizer, tmp_path / "out")) == learned(marked)


@pytest.mark.slow
def test_a_stop_token_for_the_last_turn_alone_is_no_fault(trained, tmp_path):
    tokenizer = in_transformers(FAMILIES["smollm"], trained)
    ending = "m.content + (eos_token if loop.last else '<|im_end|>')"
    tokenizer.chat_template = tokenizer.chat_template.replace("m.content + '<|im_end|>'", ending, 1)
    tokenizer.eos_token = "<|reserved_0|>"
    folder = saved(tokenizer, tmp_path, generation_config={"eos_token_id": tokenizer.eos_token_id})
    assert not found(folder, chats=[EXCHANGES, EXCHANGES[:3]])


@pytest.mark.slow
def test_another_end_token_leaves_the_rendered_text_alone(trained, tmp_path):
    tokenizer = in_transformers(FAMILIES["phi"], trained)
    tokenizer.eos_token, tokenizer.chat_template = "</s>", tokenizer.chat_template.replace("'</s>'", "eos_token")
    repaired = reloaded(found(saved(tokenizer, tmp_path / "model"))["turn-never-stops"].fix.tokenizer, tmp_path / "out")
    assert repaired.eos_token == "<|end|>"
    assert repaired.apply_chat_template(EXCHANGES) == tokenizer.apply_chat_template(EXCHANGES)


def test_a_doubled_start_token(model, tmp_path):
    family, make = model
    tokenizer = make()
    tokenizer.chat_template = "{{ bos_token * 2 }}" + family.template
    assert set(found(saved(tokenizer, tmp_path))) == {"double-bos"}


def test_a_data_set_is_counted_fault_by_fault(model, tmp_path):
    family, make = model
    tokenizer = make()
    sound = turns("Is it far?", "Not very.")
    longest = len(tokenizer.apply_chat_template(WITH_A_CALL, TOOLS)["input_ids"]) + 60
    rows = [
        *[{"messages": sound}] * 4,
        *[{"messages": turns(f"What is {family.end}?", "A marker.")}] * 3,
        *[{"messages": turns("Anyone?")}] * 2,
        {"messages": turns("far " * longest, "Yes.")},
        {"messages": turns("Go on.", "Far " * longest)},
        {"messages": [sound[0], sound[1] | {"reasoning_content": "Ten miles."}, *sound]},
        {"messages": WITH_A_CALL, "tools": TOOLS},
    ]
    expected = {"control-token-in-content": 3, "nothing-to-learn": 2, "answer-truncated": 2, "content-dropped": 1}
    if family is not FAMILIES["qwen"]:
        expected["tools-dropped"] = 1
    if family is FAMILIES["phi"]:  # which drops the tool's result too
        expected["content-dropped"] = 2

    findings = found(saved(tokenizer, tmp_path), chats=iter(rows), max_length=longest)
    assert explorer.check(tokenizer, rows, longest).tally.wholly_truncated == 1
    findings.pop("prompt-and-completion-differ", None)  # it has a test of its own
    assert {code: finding.count for code, finding in findings.items()} == expected
    spelled = findings["control-token-in-content"]
    assert spelled.where == "row 5"
    assert spelled.example.ids == tokenizer.apply_chat_template(rows[4]["messages"])["input_ids"]


def test_conversations_that_the_template_refuses_are_counted_and_the_rest_are_read(trained, tmp_path):
    tokenizer = in_transformers(FAMILIES["smollm"], trained)
    refusal = "{% if messages[0].role == 'system' %}{{ raise_exception('No system') }}{% endif %}"
    tokenizer.chat_template = refusal + tokenizer.chat_template
    chats = [EXCHANGES, [{"role": "system", "content": "Hush."}, *EXCHANGES], turns("Anyone?")]
    findings = found(saved(tokenizer, tmp_path), chats=chats)
    assert {code: each.where for code, each in findings.items()} == {
        "chat-template-fails": "row 2",
        "nothing-to-learn": "row 3",
    }
    assert "No system" in findings["chat-template-fails"].evidence


def test_a_length_needs_conversations(trained):
    with pytest.raises(explorer.ExplorerError, match="chats="):
        explorer.check(trained("gpt2"), max_length=8)


@pytest.mark.slow
def test_a_small_change_keeps_the_reasoning_and_names_its_line(trained, tmp_path):
    folder = saved(in_transformers(FAMILIES["r1"], trained), tmp_path / "model")
    messages = turns("Is it far?", "<think>Ten miles.</think>Not very.")
    repair = found(folder, chats=[messages])["content-dropped"].fix
    [line] = [at for at, each in enumerate(FAMILIES["r1"].template.split("\n"), 1) if ".split(" in each]
    assert f"line {line} " in repair.description and repair.optional
    assert "Ten miles." in reloaded(repair.tokenizer, tmp_path / "out").apply_chat_template(messages, tokenize=False)


@pytest.mark.slow
def test_variables_reach_the_template_and_a_rows_own_win(trained, tmp_path):
    tokenizer = in_transformers(FAMILIES["r1"], trained)
    tokenizer.chat_template = tokenizer.chat_template.replace(
        "'<|bot|><think>\\n'", "'<|bot|>' if quick else '<|bot|><think>'"
    )
    folder, row = saved(tokenizer, tmp_path), {"messages": EXCHANGES}
    assert "`quick=True`" in found(folder, chats=[row])["prompt-and-completion-differ"].fix.description
    rows = [row, row | {"chat_template_kwargs": {"quick": False}}]
    assert found(folder, chats=rows, variables={"quick": True})["prompt-and-completion-differ"].where == "row 2"
    expected = tokenizer.apply_chat_template(EXCHANGES[:1], add_generation_prompt=True, quick=True)["input_ids"]
    options = {"add_generation_prompt": True, "variables": {"quick": True}}
    assert explorer.chat(folder, EXCHANGES[:1], **options).ids == expected
    assert explorer.compare(folder, EXCHANGES[:1], ["fast"], **options).encodings["fast"].ids == expected


@pytest.mark.slow
def test_a_pair_counts_once_and_a_bad_row_does_not_end_the_check(trained, tmp_path):
    folder = saved(in_transformers(FAMILIES["smollm"], trained), tmp_path)
    pair = {"prompt": EXCHANGES[:3], "chosen": turns("", "Far " * 90)[1:], "rejected": turns("", "Near " * 90)[1:]}
    health = explorer.check(folder, [pair, {"messages": turns("a" * 1_000_001, "b")}, pair], 90)
    counts = {each.code: (each.count, each.where) for each in health.findings if each.count}
    assert counts == {"answer-truncated": (2, "row 1"), "unreadable-row": (1, "row 2")}
    assert "batches=" in str(health)
