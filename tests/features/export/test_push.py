import logging
import pickle
import traceback

import pytest

import explorer
from explorer import ExplorerError
from explorer.core import hosting
from explorer.features.export.pushing import TokenizerExists
from tests.features.export.hub_mock import READER, WRITER, Repo, hub_in_use


@pytest.fixture
def hub(monkeypatch, tmp_path):
    with hub_in_use(monkeypatch, tmp_path) as running:
        yield running


@pytest.fixture
def push(hub, trained):
    return lambda repo="me/tok", **options: explorer.push(
        trained("gpt2"), repo, **{"token": WRITER, "engines": []} | options
    )


@pytest.mark.slow
def test_one_private_commit_holds_the_exported_files_and_nothing_else(hub, trained, tmp_path, monkeypatch):
    tokenizer = trained("t5").with_token("<NEW>", normalized=False)
    monkeypatch.chdir(tmp_path)
    (tmp_path / ".env").write_text("SECRET=1")
    pushed = explorer.push(tokenizer, "me/tok", token=WRITER, engines=["fast"])
    exported = explorer.export(tokenizer, tmp_path / "out", engines=[])

    repo = hub.repos["me/tok"]
    assert (repo.private, repo.commits, pushed.url) == (True, 1, f"{hub.url}/me/tok")
    assert repo.files.keys() == exported.files.keys() >= {"spiece.model", "README.md"}
    card = repo.files.pop("README.md").decode()
    assert "from_pretrained('me/tok')" in card and "| 5-fast | ✓ identical" in card
    assert all(data == (exported.path / name).read_bytes() for name, data in repo.files.items())
    assert "(private)" in str(pushed) and f'href="{pushed.url}"' in pushed._repr_html_()


def test_a_bare_name_goes_under_the_users_own(hub, push):
    assert push("tok", private=False).repo == "me/tok"
    assert not hub.repos["me/tok"].private
    assert push("tok", private=False, overwrite=True).repo == "me/tok"


def test_an_existing_tokenizer_is_replaced_only_with_a_yes(hub, push):
    before = {"tokenizer.json": b"old", "chat_template.jinja": b"old"}
    repo = hub.repos["me/tok"] = Repo(files=dict(before))
    with pytest.raises(ExplorerError, match="already has a tokenizer"):
        push()
    assert repo.files == before
    push(overwrite=True)
    assert repo.commits == 1 and b"old" not in repo.files.values()


def test_the_refusal_to_replace_survives_pickling(hub, push):
    hub.repos["me/tok"] = Repo(files={"vocab.json": b"old", "tokenizer.json": b"old"})
    with pytest.raises(TokenizerExists) as raised:
        push()
    copy = pickle.loads(pickle.dumps(raised.value))
    assert (type(copy), str(copy)) == (TokenizerExists, str(raised.value))
    assert (copy.repo, copy.files) == ("me/tok", ["tokenizer.json", "vocab.json"])


@pytest.mark.slow
def test_the_config_of_the_source_model_is_not_pushed(hub, trained, tmp_path):
    folder = explorer.export(trained("gpt2"), tmp_path / "model", engines=[]).path
    (folder / "config.json").write_text('{"model_type": "gpt2"}')
    explorer.push(folder, "me/tok", token=WRITER, engines=[])
    assert "tokenizer.json" in hub.repos["me/tok"].files and "config.json" not in hub.repos["me/tok"].files


@pytest.mark.slow
def test_a_models_own_files_and_card_stay(hub, push):
    model = {"README.md": b"my model", "config.json": b"{}", "model.safetensors": b"weights"}
    repo = hub.repos["me/tok"] = Repo(files=dict(model))
    push()
    push(overwrite=True)
    assert model.items() <= repo.files.items() and "TOKENIZER.md" in repo.files


def test_a_public_repository_needs_to_be_asked_for(hub, push):
    repo = hub.repos["me/tok"] = Repo(private=False)
    with pytest.raises(ExplorerError, match="is public"):
        push()
    assert not repo.files
    assert not push(private=False).private


def test_a_change_made_meanwhile_is_not_overwritten(hub, push):
    repo = hub.repos["me/tok"] = Repo()
    hub.before_commit = lambda: repo.files.update({"tokenizer.json": b"theirs"})
    with pytest.raises(ExplorerError, match="Someone changed"):
        push()
    assert repo.files == {"tokenizer.json": b"theirs"}


@pytest.mark.parametrize("name", ["", "a b", "a/b/c", "me/..", "me/" + "x" * 97, WRITER])
def test_a_bad_name_is_refused_before_any_request(hub, push, name):
    with pytest.raises(ExplorerError, match="name") as raised:
        push(name)
    assert not hub.requests and WRITER not in str(raised.value)


@pytest.mark.parametrize(
    ("repo", "token", "outage", "message"),
    [
        ("me/tok", "hf_revoked0123456789", {}, "refused the token"),
        ("me/tok", READER, {}, "no right to write"),
        ("me/there", READER, {}, "no right to write"),
        ("others/tok", WRITER, {}, "no right to write"),
        ("me/tok", WRITER, {"/create": 503}, "out of order"),
        ("me/tok", WRITER, {"/validate-yaml": 502}, "out of order"),
        ("me/tok", WRITER, {"/commit/": 500}, "out of order"),
        ("me/tok", WRITER, {"/create": 429}, "limiting your requests"),
        ("me/tok", "hf_broken\nline", {}, "unusual characters"),
    ],
)
def test_each_failure_has_its_message_and_shows_no_token(hub, push, caplog, repo, token, outage, message):
    hub.repos["me/there"], hub.outages = Repo(), outage
    with caplog.at_level(logging.DEBUG), pytest.raises(ExplorerError, match=message) as raised:
        push(repo, token=token)
    assert token not in "".join(traceback.format_exception(raised.value)) + caplog.text
    assert not any(held.files for held in hub.repos.values())


def test_a_push_can_be_repeated_after_an_outage(hub, push):
    hub.outages = {"/commit/": 500}
    with pytest.raises(ExplorerError):
        push()
    hub.outages = {}
    push()
    assert hub.repos["me/tok"].commits == 1


def test_an_unreachable_hub_is_named(hub, push):
    hub.shutdown()
    hub.server_close()
    with pytest.raises(ExplorerError, match="unreachable"):
        push()


def test_the_token_is_kept_nowhere(hub, push, tmp_path):
    pushed = push()
    shown = [str(pushed), pushed._repr_html_(), str(pushed.to_dict()), *(path for path, _ in hub.requests)]
    assert not any(WRITER in text for text in shown)
    assert not any(WRITER.encode() in data for data in hub.repos["me/tok"].files.values())
    assert not (tmp_path / "login").exists()
    with pytest.raises(ExplorerError, match="hf auth login"):
        push("me/other", token=None)


def test_the_users_login_serves_at_home_and_never_for_a_visitor(hub, push, monkeypatch):
    monkeypatch.setenv("HF_TOKEN", WRITER)
    push(token=None)
    hub.requests.clear()
    monkeypatch.setattr(hosting, "is_hosted", lambda: True)
    for nothing in (None, "", " "):
        with pytest.raises(ExplorerError, match="Sign in"):
            push("me/other", token=nothing)
    assert not hub.requests


@pytest.mark.slow
def test_our_card_is_replaced_until_someone_edits_it(hub, push, trained):
    push()
    repo = hub.repos["me/tok"]
    explorer.push(trained("bert"), "me/tok", token=WRITER, engines=[], overwrite=True)
    assert b"WordPiece" in repo.files["README.md"] and "TOKENIZER.md" not in repo.files
    edited = repo.files["README.md"] = repo.files["README.md"].replace(b"## How it", b"Cite us.\n\n## How it")
    assert any("README.md" in note for note in push(overwrite=True).notes)
    assert repo.files["README.md"] == edited and b"byte-level BPE" in repo.files["TOKENIZER.md"]


def test_the_question_lists_every_file_that_would_be_lost(hub, push, trained):
    explorer.push(trained("bert"), "me/tok", token=WRITER, engines=[])
    before = dict(hub.repos["me/tok"].files)
    with pytest.raises(TokenizerExists, match=r"removes vocab\.txt") as raised:
        push()
    push(overwrite=True)
    lost = [name for name, data in before.items() if hub.repos["me/tok"].files.get(name) != data]
    assert raised.value.files == sorted(lost) and "README.md" in lost


def test_a_processors_chat_template_stays(hub, push):
    model = {"chat_template.jinja": b"{{ image }}", "chat_template.json": b"{}", "preprocessor_config.json": b"{}"}
    repo = hub.repos["me/tok"] = Repo(files=model | {"tokenizer.json": b"old"})
    assert any("processor's chat template" in note for note in push(overwrite=True).notes)
    assert model.items() <= repo.files.items()


@pytest.mark.parametrize("exists", [True, False])
def test_a_push_to_a_branch_leaves_main_alone(hub, push, exists):
    repo = hub.repos["me/tok"] = Repo(files={"notes.txt": b"mine"})
    if exists:
        repo.branches["experiment"] = Repo(files=dict(repo.files))
    pushed = push("https://huggingface.co/me/tok/tree/experiment")
    assert (repo.files, repo.commits) == ({"notes.txt": b"mine"}, 0)
    assert {"tokenizer.json", "notes.txt"} <= repo.branches["experiment"].files.keys()
    assert pushed.url.endswith("/me/tok/tree/experiment") and "revision='experiment'" in pushed.snippet
    assert any("Created the branch" in note for note in pushed.notes) != exists


def test_a_file_in_the_address_is_refused(hub, push):
    with pytest.raises(ExplorerError, match="names the file 'text'"):
        push("me/tok/blob/main/text")
    assert not hub.requests


def test_a_private_repository_is_said_to_stay_private(hub, push):
    hub.repos["me/tok"] = Repo()
    pushed = push(private=False)
    assert pushed.private and any("stays private" in note for note in pushed.notes)


@pytest.mark.parametrize(("status", "message"), [(401, "refused the token"), (402, "Your plan")])
def test_a_token_that_may_not_create_can_still_write(hub, push, status, message):
    hub.outages = {"/create": status}
    with pytest.raises(ExplorerError, match=message):
        push()
    hub.repos["me/tok"] = Repo()
    push()
    assert hub.repos["me/tok"].commits == 1


def test_a_failed_push_names_the_repository_that_it_left(hub, push):
    hub.outages = {"/preupload/": 400}
    with pytest.raises(ExplorerError, match="me/tok was created, and is left empty"):
        push()
