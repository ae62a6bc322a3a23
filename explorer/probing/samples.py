"""The texts, pairs and conversations that a fault is weighed on and a change is tried on. All are model-written."""

import json
from functools import cache, lru_cache
from importlib.resources import files

from explorer.core.errors import ExplorerError, WorkerDied
from explorer.core.inputs import Input
from explorer.engines.protocol import Profile, RenderChats
from explorer.formats.pipeline import separates_pairs
from explorer.probing.conversations import VARIED
from explorer.probing.probes import build_probes, structured_probes
from explorer.tokenizer.value import Tokenizer, client, profile_of

ORDINARY, PROBE, PAIR, CONVERSATION = "ordinary text", "probe", "pair", "conversation"
_EVERY_NTH_PROBE = 8
_MOST_CHANGED_TOKENS = 100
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
_CONTINUATIONS = (" and then it rained.", "The answer is ")  # as an evaluation cuts a prompt from its answer
_INFORMAL = "thanks!! see you at 5 🙂"


def ordinary_inputs(tokenizer: Tokenizer, add_special_tokens: bool = True) -> dict[str, list[Input]]:
    """Returns what this tokenizer's model is usually fed: texts, and conversations or pairs if it is made for those."""
    texts = ordinary_texts()
    groups = {ORDINARY: [Input(text, add_special_tokens=add_special_tokens) for text in texts]}
    if conversations := [given for given in rendered_conversations(tokenizer) if given]:
        groups[f"sample {CONVERSATION}"] = conversations
    if separates_pairs(profile_of(tokenizer).stages["post_processor"]):
        groups[f"ordinary {PAIR}"] = [Input("Who left?", pair=text) for text in texts[len(_CODE) :: 4]]
    return groups


@lru_cache(maxsize=4)
def texts_and_pairs(tokenizer: Tokenizer, add_special_tokens: bool) -> dict[str, list[Input]]:
    """Return the inputs by group. Some of the pairs are truncated."""
    return {
        ORDINARY: [Input(text, add_special_tokens=add_special_tokens) for text in ordinary_texts()],
        PROBE: [Input(text, add_special_tokens=add_special_tokens) for text in probe_texts(tokenizer)],
        PAIR: [given for given in structured_probes(tokenizer) if given.pair is not None],
    }


def around_changed_tokens(old: Profile, new: Profile) -> list[Input]:
    """Return probes with each added token that came, went or got other flags, since no other sample need hold it."""
    olds, news = ({token["content"]: token for token in profile.added} for profile in (old, new))
    changed = [token for token in olds | news if olds.get(token) != news.get(token)][:_MOST_CHANGED_TOKENS]
    return [Input(text) for token in changed for text in (token, f"a{token}b", f"a {token} b", f"a\n{token}\nb")]


@lru_cache(maxsize=8)
def rendered_conversations(tokenizer: Tokenizer) -> list[Input | None]:
    """Return what the chat template writes for each, which any engine can encode. None stands for a refusal."""
    try:
        chats = client(tokenizer).ask(RenderChats(list(VARIED))).chats
    except WorkerDied:
        raise
    except ExplorerError:  # it has no template
        chats = []
    written = [None if chat.error else Input(chat.text, add_special_tokens=False) for chat in chats]
    return written or [None] * len(VARIED)


@cache
def ordinary_texts() -> tuple[str, ...]:
    """Returns code, English prose, and a sentence in each of some other languages."""
    samples = files("explorer") / "samples"
    prose = [line for line in (samples / "corpus.txt").read_text("utf-8").splitlines() if line]
    languages = json.loads((samples / "parallel.json").read_bytes())["languages"]
    return (*_CODE, *prose[::5], *_CONTINUATIONS, _INFORMAL, *(sentences[0] for sentences in languages.values()))


def probe_texts(tokenizer: Tokenizer) -> tuple[str, ...]:
    """Returns an even spread of the probes, and one for each character that those lack. All would slow typing down."""
    probes = build_probes(tokenizer, 0)
    chosen = probes[::_EVERY_NTH_PROBE]
    characters = set("".join(chosen))
    for probe in probes:
        if not characters.issuperset(probe):
            characters.update(probe)
            chosen.append(probe)
    return tuple(chosen)
