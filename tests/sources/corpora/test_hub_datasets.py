"""The real `datasets` client, against a mock on loopback."""

import json

import datasets
import huggingface_hub
import pandas as pd
import pytest

import explorer
from explorer.core import progress
from explorer.core.errors import Cancelled
from explorer.panels.train import preview
from explorer.session.documents import HUB, Documents
from explorer.sources.corpora.hub import rows
from tests.features.export.hub_mock import Repo, hub_in_use

pytestmark = pytest.mark.slow
TEXTS = [f"The ferry left at {hour}." for hour in range(120)]


@pytest.fixture
def hub(monkeypatch, tmp_path):
    with hub_in_use(monkeypatch, tmp_path) as hub:
        monkeypatch.setattr(datasets.config, "HF_ENDPOINT", hub.url)
        monkeypatch.setattr(datasets.config, "HF_DATASETS_CACHE", tmp_path / "datasets")
        monkeypatch.setattr(datasets.config, "HF_UPDATE_DOWNLOAD_COUNTS", False)
        monkeypatch.setattr(datasets.config, "USE_PARQUET_EXPORT", False)  # which asks another host
        huggingface_hub.HfFileSystem.clear_instance_cache()
        table = pd.DataFrame({"title": ["A day at sea"] * len(TEXTS), "body": TEXTS, "tags": [["a"]] * len(TEXTS)})
        older = Repo(False, {"train.jsonl": json.dumps({"text": "An older one."}).encode()})
        files = {"README.md": b"# News", "data/train-00000-of-00001.parquet": table.to_parquet()}
        hub.repos["datasets/me/news"] = Repo(False, files, branches={"v1": older})
        yield hub


def test_the_preview_asks_for_the_column_and_then_shows_it(hub):
    asking, columns = preview(Documents(kind=HUB, dataset="me/news"))
    assert "which column" in asking and columns["body"] == TEXTS[0]
    assert TEXTS[0] in preview(Documents(kind=HUB, dataset="me/news", column=["body"]))[0]


@pytest.mark.slow
def test_a_training_reads_every_row(hub):
    assert (
        explorer.train(rows("me/news"), column="body", vocab_size=280).encode(TEXTS[7]).ids
        == explorer.train(TEXTS, vocab_size=280).encode(TEXTS[7]).ids
    )
    assert list(explorer.corpus(rows("me/news"), column="body")) == TEXTS


def test_an_address_keeps_its_revision(hub):
    assert list(rows("https://huggingface.co/datasets/me/news/tree/v1")) == [{"text": "An older one."}]


@pytest.mark.parametrize(
    ("name", "options", "status", "message"),
    [
        ("me/none", {}, None, "has no repository me/none"),
        ("me/news/tree/v9", {}, None, "no revision 'v9'"),
        ("me/news", {"split": "test"}, None, "Available splits.*train"),
        ("me/news", {}, 403, r"refused access to me/news \(403\)"),
        ("me/news", {}, 402, "paid plan"),
    ],
)
def test_a_refusal_says_what_happened(hub, name, options, status, message):
    if status:
        hub.outages["/"] = status
    with pytest.raises(explorer.ExplorerError, match=message):
        list(rows(name, **options))


@pytest.mark.parametrize("route", ["/api/datasets/", "GET /datasets/me/news/resolve/"])
def test_a_cancel_ends_a_training_on_a_stalled_hub(hub, route):
    with hub.stalled_at(route) as stall:
        with progress.interrupted_by(stall.reached), pytest.raises(Cancelled):
            explorer.train(rows("me/news"), column="body", vocab_size=280)
        assert stall.dropped.wait(30)
