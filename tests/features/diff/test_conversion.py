"""Faults that are planted in a GGUF."""

import pytest

import explorer
from explorer.features.diff import work
from explorer.probing.conversations import CHATML
from explorer.probing.probes import input_probes
from tests.ggufs import write_gguf

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("runtimes")]


@pytest.fixture(scope="module")
def source(trained):
    marked = trained("llama3").with_tokens(["<|im_start|>", "<|im_end|>", "<stop>"], special=True)
    return marked.with_options(chat_template=CHATML, eos_token="<stop>")


@pytest.fixture(autouse=True)
def fewer_probes(monkeypatch):
    monkeypatch.setattr(
        work, "input_probes", lambda tokenizer: [*input_probes(tokenizer)[::12], *input_probes(tokenizer)[-2:]]
    )


def swap_tokens(fields):
    fields["tokens"][300], fields["tokens"][301] = fields["tokens"][301], fields["tokens"][300]


def test_a_sound_one_passes_although_it_cannot_hold_a_flag_or_a_normalizer(source, tmp_path):
    tokenizer = source.with_token("<T>", lstrip=True).with_stage("normalizer", {"type": "NFC"})
    found = explorer.diff(tokenizer, write_gguf(tokenizer, tmp_path / "model.gguf", pre="llama-bpe"))
    assert found.same and found.probes > 500, str(found)


@pytest.mark.parametrize(
    ("planted", "named", "remedy", "shows"),
    [
        ({"change": swap_tokens}, "another text for 2 tokens", None, True),
        ({"change": lambda fields: fields["token_type"].__setitem__(601, 1)}, "is normal for control", None, True),
        ({"change": lambda fields: fields["merges"].pop(0)}, "lacks 1 merge", None, True),
        ({"pre": "falcon"}, "Its preset is `falcon`", "tokenizer.ggml.pre=str:llama-bpe", True),
        ({"add_bos_token": False}, "starts a text with nothing", "add_bos_token=bool:true", True),
        ({"eos_token_id": 1}, "does not stop at `<stop>`", "eos_token_id=int:600", False),
        ({"chat_template": CHATML.replace("assistant", "model")}, "from line 5", "--chat-template-file", True),
    ],
)
def test_each_fault_is_named(source, tmp_path, planted, named, remedy, shows):
    found = explorer.diff(source, write_gguf(source, tmp_path / "model.gguf", **{"pre": "llama-bpe"} | planted))
    [change] = found.changes
    assert named in change and bool(found.examples) == shows
    assert remedy in found.remedy if remedy else found.remedy is None, str(found)


def test_scores_that_were_lost_with_the_model_file(trained, tmp_path):
    found = explorer.diff(
        trained("llama2"), write_gguf(trained("llama2"), tmp_path / "model.gguf", scores=[-1000.0] * 600)
    )
    assert found.examples and "one score" in found.changes[0]


def test_a_gguf_against_itself_is_not_called_a_right_conversion(source, tmp_path):
    wrong = write_gguf(source, tmp_path / "model.gguf", pre="falcon")
    assert str(explorer.diff(wrong, wrong)).startswith("✓ They are the same")


@pytest.mark.parametrize("is_reordered", [False, True])
def test_only_the_order_of_a_bpes_scores_counts(trained, tmp_path, is_reordered):
    def change(fields):
        fields["scores"] = [score * (-2.0 if is_reordered else 2.0) for score in fields["scores"]]

    found = explorer.diff(trained("llama2"), write_gguf(trained("llama2"), tmp_path / "model.gguf", change))
    assert found.same != is_reordered and bool(found.examples) == is_reordered
