"""Every rule fires on its own example, and offers a fix there that works."""

import pytest

import explorer
from explorer.features.compare.causes.rules import CAUSES
from tests.examples import assert_fix_works


@pytest.mark.parametrize("rule", list(CAUSES), ids=lambda rule: rule.code)
def test_a_rule_fires_on_its_example(rule, from_example):
    example = rule.example
    result = explorer.compare(from_example(example), example.text, example.engines)
    causes = {cause.kind: cause for cause in result.causes}
    assert rule.code in causes and "unexplained" not in causes, str(result)
    assert (causes[rule.code].fix is not None) == example.has_fix
    if example.has_fix:
        assert_fix_works(causes[rule.code], example.engines)
