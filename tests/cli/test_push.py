import json

import pytest

from explorer.cli import main
from explorer.tokenizer.value import files_of
from tests.features.export.hub_mock import WRITER, hub_in_use


@pytest.mark.slow
def test_push_uses_the_login_and_asks_before_replacing(trained, tmp_path, monkeypatch, capsys):
    command = ["push", str(files_of(trained("bert")).folder()), "me/tok", "--engines", "fast"]
    with hub_in_use(monkeypatch, tmp_path) as hub:
        assert main(command) == 2
        assert "hf auth login" in capsys.readouterr().err
        monkeypatch.setenv("HF_TOKEN", WRITER)
        assert main([*command, "--json"]) == 0
        assert json.loads(capsys.readouterr().out)["private"] is hub.repos["me/tok"].private is True
        assert main(command) == 2
        assert main([*command, "--overwrite"]) == 0
        assert hub.repos["me/tok"].commits == 2
    assert WRITER not in "".join(capsys.readouterr())
