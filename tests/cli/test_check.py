import json

from explorer.cli import main
from explorer.tokenizer.value import files_of


def test_only_an_error_fails_the_check(trained, capsys):
    files = files_of(trained("gpt2"))
    folder = str(files.folder())
    assert main(["check", folder]) == 0
    assert "checks passed" in capsys.readouterr().out
    assert main(["check", folder, "--add", "he"]) == 0
    assert "warning added-token-cuts-words" in capsys.readouterr().out
    assert main(["check", folder, "--add", "café", "--json"]) == 1
    [finding] = json.loads(capsys.readouterr().out)["findings"]
    assert (finding["code"], finding["severity"]) == ("added-token-decodes-wrong", "error")
    assert main(["check", f"{folder}/nowhere"]) == 2
