import json

import pytest

from explorer.cli import main
from explorer.tokenizer.value import files_of


@pytest.mark.slow
def test_only_an_error_fails_the_check(trained, capsys):
    files = files_of(trained("gpt2"))
    folder = str(files.folder())
    assert main(["check", folder]) == 0
    assert "checks passed" in capsys.readouterr().out
    assert main(["check", folder, "--option", "pad_token=<|endoftext|>"]) == 0
    assert "warning padding-is-eos" in capsys.readouterr().out
    assert main(["check", folder, "--add", "café", "--json"]) == 1
    [finding] = json.loads(capsys.readouterr().out)["findings"]
    assert (finding["code"], finding["severity"]) == ("added-token-decodes-wrong", "error")
    assert main(["check", f"{folder}/nowhere"]) == 2
