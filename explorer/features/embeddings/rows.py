"""For each id of one definition, the ids of another that its row starts from."""

from collections.abc import Mapping

from explorer.features.embeddings.spelling import Speller, with_spaces
from explorer.formats.definition import Definition
from explorer.formats.pipeline import affixes, spelling_of, vocabulary

Rows = list[list[int]]


def rows_between(old: Definition, new: Definition, former_names: Mapping[str, str] | None = None) -> Rows:
    """`former_names` are what some of the new tokens were called in `old`."""
    speller, ids = Speller(old.pipeline), vocabulary(new.pipeline)
    # A role's token that took the place of another under a new name does that one's job.
    by_role = {new.roles[role]: token for role, token in old.roles.items() if role in new.roles and token not in ids}
    former = by_role | dict(former_names or {})
    added = {token["content"] for token in new.pipeline["added_tokens"]}
    style = (spelling_of(new.pipeline), *affixes(new.pipeline["model"]))
    is_spelled_alike = style == (spelling_of(old.pipeline), *affixes(old.pipeline["model"]))

    rows: Rows = [[] for _ in range(row_count(new))]
    for token, new_id in ids.items():
        if token in speller.ids and (is_spelled_alike or token in added):
            rows[new_id] = [speller.ids[token]]
        elif former.get(token) in speller.ids:
            rows[new_id] = [speller.ids[former[token]]]
        elif token in added:
            rows[new_id] = speller.of_text(token)
        else:
            rows[new_id] = speller.of_token(with_spaces(token, *style))
    return rows


def row_count(definition: Definition) -> int:
    return max(vocabulary(definition.pipeline).values(), default=-1) + 1


def composed(first: Rows, second: Rows) -> Rows:
    """One map for two steps.

    >>> composed([[5], [6, 7]], [[1], [1, 0]])
    [[6, 7], [6, 7, 5]]
    """
    return [[old for middle in row if middle < len(first) for old in first[middle]] for row in second]
