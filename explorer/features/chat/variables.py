"""The variables that a chat template reads, such as `enable_thinking`."""

from collections.abc import Iterator
from functools import lru_cache
from typing import TYPE_CHECKING, NamedTuple

from explorer.core.inputs import without_generation_marks

if TYPE_CHECKING:
    from jinja2.nodes import Node

# What transformers or Jinja hands to every template.
_GIVEN = {"messages", "tools", "documents", "add_generation_prompt", "loop", "caller", "varargs", "kwargs"}
_GIVEN |= {"raise_exception", "strftime_now", "range", "dict", "namespace", "cycler", "joiner", "lipsum"}


class TemplateVariable(NamedTuple):
    line: int  # where it is first read
    values: list[object]  # those that the template tells apart. It is empty for one that is only written out.


@lru_cache(maxsize=64)
def find_variables(source: str) -> dict[str, TemplateVariable]:
    """Returns each name that the template reads before it sets it. The template is parsed, and not run.

    >>> find_variables("{% set a = 1 %}{{ a }}{{ day }}{% if think and mode == 'long' %}{% endif %}")["mode"]
    TemplateVariable(line=1, values=['long'])
    """
    from jinja2 import Environment, TemplateSyntaxError, nodes

    try:
        tree = Environment(extensions=["jinja2.ext.loopcontrols"]).parse(without_generation_marks(source))
        names = [node for node in _walk(tree) if isinstance(node, nodes.Name)]
    except (TemplateSyntaxError, RecursionError):  # rendering says what is wrong
        return {}
    known = _GIVEN | {macro.name for macro in tree.find_all(nodes.Macro)}
    found = {}
    for name in names:
        if name.ctx == "load" and name.name not in known and not name.name.endswith("_token"):
            found[name.name] = TemplateVariable(name.lineno, list(dict.fromkeys(_list_values(tree, name.name))))
        known.add(name.name)
    return found


def _walk(node: "Node") -> Iterator["Node"]:
    """Yields the nodes in the order in which they run, so `set a = a | default(1)` reads before it sets."""
    yield node
    children = list(node.iter_child_nodes())
    for child in reversed(children) if type(node).__name__ == "Assign" else children:
        yield from _walk(child)


def _list_values(tree: "Node", name: str) -> Iterator[object]:
    """Yields the constants with which the variable is compared or filled in, and both truth values for a switch."""
    from jinja2 import nodes

    def is_it(node: object) -> bool:
        return isinstance(node, nodes.Name) and node.name == name

    uses_as_text = (nodes.Output, nodes.Add, nodes.Concat, nodes.For, nodes.Getattr)
    is_text = any(any(map(is_it, node.iter_child_nodes())) for node in tree.find_all(uses_as_text))
    for node in tree.find_all(nodes.Node):
        constants: list[object] = []
        if isinstance(node, nodes.Compare) and is_it(node.expr):
            constants = [each.value for each in node.find_all(nodes.Const) if each.value not in (None, "")]
        elif isinstance(node, nodes.Assign) and is_it(node.target):
            constants = [each.value for each in node.find_all(nodes.Const) if isinstance(each.value, bool)]
        elif isinstance(node, nodes.Test) and is_it(node.node) and node.name in ("true", "false"):
            constants = [True]
        elif isinstance(node, nodes.If | nodes.CondExpr | nodes.And | nodes.Or | nodes.Not) and not is_text:
            constants = [True for side in ("test", "left", "right", "node") if is_it(getattr(node, side, None))]
        for constant in constants:
            yield from (True, False) if isinstance(constant, bool) else (constant,)
