import pytest
from packaging.version import Version

import explorer
from explorer.core.inputs import Input
from explorer.engines.releases import releases
from explorer.engines.table import find_engine, release_engine
from explorer.features.compare.causes.catalogue import CAUSES

BOUNDARIES = sorted((name, rule.code) for rule in CAUSES for name in rule.changed_in)


@pytest.mark.slow
@pytest.mark.parametrize(("name", "code"), BOUNDARIES)
def test_a_cause_is_named_between_the_release_that_changed_it_and_the_one_before(from_example, name, code):
    example, engine = CAUSES.by_code[code].example, find_engine(name)
    before = release_engine(max(each for each in releases() if each < Version(engine.version)), engine.flavour)
    given = Input(example.text, **example.call)
    result = explorer.compare(from_example(example), given.argument, [before.name, name], **given.options)
    kinds = [cause.kind for cause in result.causes]
    assert code in kinds and "unexplained" not in kinds, str(result)
