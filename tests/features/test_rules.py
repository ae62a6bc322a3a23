"""Every rule fires on its own example, and offers a fix there that works."""

from functools import cache

import pytest

import explorer
from explorer.core.inputs import Input
from explorer.core.rules import Example
from explorer.engines.table import find_engine
from explorer.features.compare.causes.catalogue import CAUSES, CauseRule
from explorer.features.health.checks.catalogue import CHECKS, CheckRule
from explorer.features.ids.faults import ROW_FAULTS, RowRule
from explorer.probing.gate import effect_of
from tests.examples import assert_fix_works


def findings_of(tokenizer, **options):
    return {finding.code: finding for finding in explorer.check(tokenizer, **options).findings}


findings_of_the_base = cache(findings_of)


DEFAULT_REPAIRS = {
    *("added-id-collision", "added-token-decodes-wrong", "fails-in-4", "fails-in-5", "files-disagree"),
    *("ids-change-in-5", "no-decoder", "rebuilt-pipeline", "role-outside-vocabulary", "round-trip"),
    *("stale-end-token", "stale-post-processor", "type-ids-change-in-5", "unknown-raises"),
}


def assert_cause_is_named(rule, from_example):
    example = rule.example
    given = Input(example.text, **example.call)
    result = explorer.compare(from_example(example), given.argument, example.engines, **given.options)
    causes = {cause.kind: cause for cause in result.causes}
    assert rule.code in causes and "unexplained" not in causes, str(result)
    assert (causes[rule.code].fix is not None) == example.has_fix
    if example.has_fix:
        assert_fix_works(causes[rule.code], example.engines)


def assert_fault_is_found(rule, from_example):
    example = rule.example
    if rule.compares_releases:
        from_example(Example(example.tokenizer)).encode("a", "4.57-fast")  # installs it
    assert rule.code not in findings_of_the_base(from_example(Example(example.tokenizer)))
    findings = findings_of(from_example(example), **example.call)
    assert rule.code in findings
    repair = findings[rule.code].fix
    assert (repair is not None) == example.has_fix
    if example.has_fix:
        assert rule.code not in findings_of(repair.tokenizer, **example.call)
        assert repair.optional == (rule.code not in DEFAULT_REPAIRS), repair.description
        if repair.optional and rule.code != "decoding-changes-in-5":
            assert (cost := effect_of(from_example(example), repair.tokenizer).cost) and cost in repair.description


def assert_row_is_counted(rule, from_example):
    assert findings_of(from_example(rule.example), **rule.example.call)[rule.code].count == 1


ASSERTIONS = {CauseRule: assert_cause_is_named, CheckRule: assert_fault_is_found, RowRule: assert_row_is_counted}


@pytest.mark.parametrize("rule", [*CAUSES, *CHECKS, *ROW_FAULTS], ids=lambda rule: f"{type(rule).__name__}-{rule.code}")
def test_a_rule_fires_on_its_example(rule, from_example, request):
    assert rule.summary
    if any(find_engine(name).program for name in rule.example.engines):
        request.getfixturevalue("runtimes")
    ASSERTIONS[type(rule)](rule, from_example)
