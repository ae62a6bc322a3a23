"""The released keys of what --json prints and the endpoints return. More may be added."""


def assert_keys(found, names):
    assert set(names.split()) - set(found) == set()


def assert_comparison(found):
    assert_keys(found, "text agree encodings failures causes")
    for encoding in found["encodings"].values():
        assert_keys(encoding, "engine implementation versions ids tokens decoded")
    for cause in found["causes"]:
        assert_keys(cause, "kind explanation fix affects confirmed_by minimal_text ruled_out")
        if cause["fix"]:
            assert_keys(cause["fix"], "description cost text snippet")


def assert_hunt(found):
    assert_keys(found, "engines agree probes differing_probes documents affected_documents affected_share")
    assert_keys(found, "failures by_cause examples")
    for example in found["examples"]:
        assert_comparison(example)


def assert_health(found):
    assert_keys(found, "ok checks_run findings")
    for finding in found["findings"]:
        assert_keys(finding, "code severity message evidence fix")
