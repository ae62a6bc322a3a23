import explorer
from tests.release import real


def test_a_healthy_tokenizer(folder):
    health = explorer.check(tokenizer=folder)
    assert (health.ok, list(health.findings)) == (True, [])
    assert {"code", "severity", "message", "evidence", "fix"} <= set(health.to_frame())


def test_an_error_and_its_repair(no_decoder, written):
    health = explorer.check(no_decoder)
    finding = health.findings[0]
    assert (health.ok, finding.code, finding.severity) == (False, "no-decoder", "error")
    assert "decoder" in finding.message and "Ġ" in finding.evidence and "decoder" in finding.fix.description
    assert list(health.to_frame()["code"]) == [each.code for each in health.findings]
    for repaired in (finding.fix.tokenizer, health.repaired()):
        reloaded = real.plain(written(repaired))
        assert reloaded.decode(reloaded.encode("in the end").ids) == "in the end"


def test_an_optional_repair_is_made_only_by_name(trained, written):
    end = "<|endoftext|>"  # this style has no other token to pad with, so the repair adds one
    health = explorer.check(trained("gpt2").with_options(pad_token=end))
    assert health.ok
    assert [(finding.code, finding.severity) for finding in health.findings] == [("padding-is-eos", "warning")]
    assert real.auto(written(health.repaired())).pad_token == end
    for repaired in (health.repaired("padding-is-eos"), health.repaired(codes=["padding-is-eos"])):
        assert real.auto(written(repaired)).pad_token_id == 600
