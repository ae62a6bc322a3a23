"""The other texts that a fix is tried on. All are model-written."""

import json
from functools import cache, lru_cache
from importlib.resources import files

from explorer.features.compare.probes import build_probes
from explorer.tokenizer.value import Tokenizer

_EVERY_NTH_PROBE = 8
_CODE = (
    "if x:\n    y",
    "def area(width, height):\n    if width <= 0:\n        return None\n\n    return width * height\n",
    "for (int i = 0; i < 10; i++) {\n\ttotal += values[i];\n}",
    "const user = await fetch(`/api/users/${id}`).then((reply) => reply.json());",
    "SELECT name, COUNT(*)\n  FROM orders\n WHERE price >= 19.99\n GROUP BY name ;",
    '{\n  "name": "ferry",\n  "stops": [1, 20, 300]\n}',
    "server:\n  port: 8080\n  hosts:\n    - example.org\n",
    '<ul>\r\n  <li class="item">Bread &amp; salt</li>\r\n</ul>',
    "# Notes\n\n- first point\n- second point\n\n| size |  12 |\n|------|-----|",
    "grep -rn 'TODO' . | sort | uniq -c > ~/todo_list.txt",
)


@cache
def ordinary_texts() -> tuple[str, ...]:
    """Code, English prose, and a sentence in each of some other languages."""
    samples = files("explorer") / "samples"
    prose = [line for line in (samples / "corpus.txt").read_text("utf-8").splitlines() if line]
    languages = json.loads((samples / "parallel.json").read_bytes())["languages"]
    return (*_CODE, *prose[::5], *(sentences[0] for sentences in languages.values()))


@lru_cache(maxsize=4)
def probe_texts(tokenizer: Tokenizer) -> tuple[str, ...]:
    """An even spread of the hunt's probes, and one for each character that those lack. All would slow typing down."""
    probes = build_probes(tokenizer, 0)
    chosen = probes[::_EVERY_NTH_PROBE]
    characters = set("".join(chosen))
    for probe in probes:
        if not characters.issuperset(probe):
            characters.update(probe)
            chosen.append(probe)
    return tuple(chosen)
