import json
import threading
from dataclasses import replace
from urllib.parse import unquote

import pytest

import explorer
from explorer.core import hosting, limits, progress
from explorer.core.errors import Cancelled
from explorer.core.files import Files
from explorer.session.edits import act, load_typed
from explorer.session.jobs import Job
from explorer.session.links import link_to, open_link
from explorer.session.visits import Visit, Visits
from explorer.sources.tokenizers import hub
from explorer.tokenizer.value import edits_of, files_of


def variant(tokenizer, number):
    return replace(tokenizer, _files=Files({**files_of(tokenizer), "normalizer.json": b"%d" % number}))


def test_a_flag_steps_through_its_values_and_undo_walks_back(trained):
    visit = Visit(trained("bart").with_token("<t>"))
    seen = []
    for action in [["flag", "<t>", "lstrip"]] * 3 + [["undo"]] * 2:
        act(visit, json.dumps(action))
        seen.append(edits_of(visit.tokenizer)[0].lstrip)
    assert seen == [True, False, None, False, True]


def test_an_edit_that_does_not_load_leaves_the_bench_alone(trained):
    visit = Visit(trained("bart"))
    with pytest.raises(explorer.ExplorerError):
        visit.put(trained("bart").with_stage("decoder", {"type": "Nonsense"}))
    assert visit.tokenizer == trained("bart")


def test_the_shelf_drops_what_was_unused_for_longest(trained):
    first, *others = (variant(trained("gpt2"), number) for number in range(limits.SHELF.value + 1))
    visit = Visit(first)
    for tokenizer in (*others[:-1], first, others[-1]):
        visit.put(tokenizer)
    assert set(visit.shelf.values()) == {first, *others[1:]}


def test_visits_are_apart_and_bounded(trained, monkeypatch):
    base = trained("gpt2")
    monkeypatch.setattr(limits, "VISITS", replace(limits.VISITS, value=files_of(base).size * 5 // 2))
    visits = Visits(lambda: base)
    visits["a" * 24].put(variant(base, 1))
    assert visits["b" * 24].tokenizer == base
    visits["b" * 24].put(variant(base, 2))
    assert visits["b" * 24].tokenizer == variant(base, 2)
    assert visits["a" * 24].tokenizer == base


def test_a_stranger_cannot_name_a_path(trained, monkeypatch):
    folder = str(files_of(trained("gpt2")).folder())
    assert load_typed(folder) == trained("gpt2")
    monkeypatch.setenv("SPACE_ID", "someone/explorer")
    with pytest.raises(explorer.ExplorerError, match="not a Hub name"):
        load_typed(folder)


@pytest.mark.parametrize(
    ("host", "hosted"), [("127.0.0.1", False), ("[::1]", False), ("localhost", False), ("0.0.0.0", True), ("box", True)]
)
def test_which_addresses_count_as_hosted(host, hosted):
    stopped = hosting.serve_on(host)
    hosting.serve_on("127.0.0.1")  # a second server changes nothing for the first
    while_serving = hosting.is_hosted()
    stopped()
    assert (while_serving, hosting.is_hosted()) == (hosted, False)


def test_trainings_take_turns_and_a_waiting_one_can_be_cancelled():
    started, release = threading.Event(), threading.Event()
    first = Job(lambda: started.set() or release.wait(), "first", heavy=True)
    started.wait()
    second = Job(lambda: "ran", "second", heavy=True)
    second.cancel()
    with pytest.raises(Cancelled):
        second.outcome.result()
    assert "Waiting" in second.step.label
    release.set()
    assert first.outcome.result()


def test_a_hosted_task_is_capped(monkeypatch):
    def endless():
        with progress.phase("Working") as advance:
            while True:
                advance(1)

    monkeypatch.setenv("SPACE_ID", "someone/explorer")
    monkeypatch.setattr(limits, "HOSTED_JOB_TIME", replace(limits.HOSTED_JOB_TIME, value=0))
    with pytest.raises(explorer.ExplorerError, match="hosted task time limit"):
        Job(endless, "Working").outcome.result()


def test_a_link_holds_the_whole_comparison(stock, trained):
    tokenizer = stock("openai-community/gpt2").with_options(add_prefix_space=True).with_token("%#\r", rstrip=True)
    tokenizer = tokenizer.with_stage("normalizer", {"type": "NFC"}).with_decoding(clean_up_tokenization_spaces=True)
    link = link_to(explorer.compare(tokenizer, "a & 🤗\0", ["file"], add_special_tokens=False))
    assert open_link(link) == (tokenizer, "a & 🤗\0", ["file"], False)
    with pytest.raises(explorer.ExplorerError, match="cut short"):
        open_link(link[:-9])
    assert link_to(explorer.compare(trained("gpt2"), "a", ["file"])) is None


def test_a_link_holds_the_revision_and_the_subfolder(trained, monkeypatch):
    on_hub = {(None, None): files_of(trained("gpt2")), ("v2", "text"): files_of(trained("bart"))}
    monkeypatch.setattr(hub, "download", lambda repo, revision, subfolder, token: dict(on_hub[revision, subfolder]))
    link = link_to(explorer.compare(explorer.load("someone/model", revision="v2", subfolder="text"), "a", ["file"]))
    content = json.loads(unquote(link.removeprefix("#v1=")))
    assert (content["tokenizer"], content["revision"], content["subfolder"]) == ("someone/model", "v2", "text")
    assert open_link(link) == (trained("bart"), "a", ["file"], True)
    plain = link_to(explorer.compare("someone/model", "a", ["file"]))
    assert open_link(plain) == (trained("gpt2"), "a", ["file"], True)


def test_a_version_1_link_opens(stock):
    link = (
        '#v1={"tokenizer":"openai-community/gpt2","added":[{"content":"<t>","special":false,"lstrip":true}],'
        '"text":"a%20<t>","engines":["slow"],"add_special_tokens":true}'
    )
    assert open_link(link) == (stock("openai-community/gpt2").with_token("<t>", lstrip=True), "a <t>", ["slow"], True)
