"""Steps of the pipeline that are written twice, once in Python or C++ and once in Rust."""

import re
import unicodedata
from collections.abc import Iterator
from functools import lru_cache

import regex

from explorer.core.encodings import Encoding, Json
from explorer.core.files import Files
from explorer.core.wording import character_name, listed, quoted
from explorer.features.compare.causes.scene import Scene, Suspicion, surrounding_ids
from explorer.features.compare.causes.trials import (
    NO_SPECIAL_TOKENS,
    leave_out,
    normalize_first,
    normalize_text,
    set_stage,
    substitute,
    undo_stage,
)
from explorer.formats.pipeline import single_template, step_types, steps, template

_RUN_THE_FILE = ("file", "tokenizers-1", "4.57-fast", "4.33-fast", "tiktoken")


def _first_decomposed(text: str) -> str:
    clusters = regex.findall(r"\X", text)
    return next((c for c in clusters if not unicodedata.is_normalized("NFC", c)), "")


def bert_slow_composes_unicode(scene: Scene) -> Iterator[Suspicion]:
    """Slow BERT composes a letter and its combining marks (NFC); the fast normalizer does not."""
    for slow, fast in scene.sides("slow"):
        if scene.spelling == "wordpiece" and (cluster := _first_decomposed(scene.text)):
            yield Suspicion(
                f"{slow.engine} composes {quoted(cluster)} ({', '.join(map(character_name, cluster[:3]))}) "
                f"into its NFC form before WordPiece; {fast.engine} leaves it as it is written.",
                [normalize_text("NFC")],
                [normalize_first("NFC"), normalize_text("NFC")],
            )


def bert_slow_drops_unassigned(scene: Scene) -> Iterator[Suspicion]:
    """Slow BERT deletes characters that are newer than its Python's Unicode tables."""
    for slow, fast in scene.sides("slow"):
        if scene.spelling == "wordpiece" and not scene.text.isascii():
            unknown, version = scene.original.run(slow.engine, "basic.unassigned", text=scene.text)
            if unknown:
                yield Suspicion(
                    f"{slow.engine} deletes {quoted(unknown[0])} (U+{ord(unknown[0]):04X}), because its Python's "
                    f"tables (Unicode {version}) do not list it; {fast.engine} keeps it.",
                    [substitute("deleting those characters", f"[{unknown}]", "")],
                )


def t5_eos_deduplicated(scene: Scene) -> Iterator[Suspicion]:
    """Slow T5 adds no end token to a text that ends with one; the fast template always does."""
    eos = scene.profile.roles.get("eos_token")
    for slow, fast in scene.sides("slow"):
        typed_last = eos and scene.text.rstrip().endswith(eos) and surrounding_ids(slow)[1]
        if eos and typed_last and slow.tokens.count(eos) <= scene.text.count(eos):
            pattern = rf"(?:\s*{re.escape(eos)})+[\s\p{{C}}]*\Z"
            change = substitute(f"leaving the last {quoted(eos)} out of the text", pattern, "")
            yield Suspicion(
                f"The text ends with {quoted(eos)}, so {slow.engine} adds no second one; {fast.engine} always does.",
                [change, NO_SPECIAL_TOKENS],
                [change, NO_SPECIAL_TOKENS],
            )


def stale_post_processor(scene: Scene) -> Iterator[Suspicion]:
    """A fast engine keeps the template in tokenizer.json, though the roles or options ask for another."""
    if surrounding_ids(scene.pair[0]) == surrounding_ids(scene.pair[1]):
        return
    lengths_differ = scene.pair[0].automatic != scene.pair[1].automatic
    if lengths_differ and scene.setting("add_bos_token") and scene.setting("add_eos_token"):
        return  # a new template would remove both of those options' own causes in one step
    stored = [i for _, ids in single_template(scene.stored_stages.get("post_processor")) for i in ids]
    for stale, fresh in (scene.pair, scene.pair[::-1]):
        before, after = surrounding_ids(stale)
        if before + after == stored and not stale.engine.endswith("slow"):
            change = set_stage("a post-processor with the current tokens", "post_processor", _template(scene, fresh))
            yield Suspicion(
                f"{stale.engine} keeps the template stored in tokenizer.json and adds {_added(stale)}; "
                f"{fresh.engine} follows the current settings and adds {_added(fresh)}.",
                [change],
                [change],
            )


def _added(encoding: Encoding) -> str:
    return listed(f"{quoted(p.raw)} ({p.id})" for p in encoding.pieces if p.automatic) or "nothing"


def _template(scene: Scene, model: Encoding) -> Json | None:
    """One that adds what `model` added: transformers 5's own if that does, as it knows about pairs."""
    automatic = [piece for piece in model.pieces if piece.automatic]
    built = scene.profile.stages["post_processor"]
    if [i for _, ids in single_template(built) for i in ids] == [piece.id for piece in automatic]:
        return built
    names = [piece.raw for piece in automatic]
    before, after = names[: model.automatic[0]], names[model.automatic[0] :]
    ids = {piece.raw: piece.id for piece in automatic}
    return template([*before, "$A", *after], [*before, "$A", *after, "$B", *after], ids)


def metaspace_keeps_dangling_space(scene: Scene) -> Iterator[Suspicion]:
    """Without a WhitespaceSplit step, whitespace that no word follows becomes a lone `▁`."""
    dropper, keeper = sorted(scene.pair, key=lambda encoding: encoding.tokens.count("▁"))
    if scene.spelling != "metaspace" or keeper.engine.endswith("slow") or keeper.engine == "sentencepiece":
        return
    stops = "".join(f"|{re.escape(token['content'])}" for token in scene.tokens)
    dangling = rf"[\s\p{{C}}▁]+(?=\Z{stops})"
    splits = scene.stored_stages if keeper.engine in _RUN_THE_FILE else scene.profile.stages
    unsplit = "WhitespaceSplit" not in step_types(splits.get("pre_tokenizer"))
    if keeper.tokens.count("▁") > dropper.tokens.count("▁") and (found := regex.search(dangling, scene.text)):
        # A tokenizer that keeps all whitespace by design loses it in the other engine for another reason.
        if not unsplit or step_types(splits.get("normalizer"))[:1] == ["Prepend"]:
            return
        place = "at the end" if found.end() == len(scene.text) else "before an added token"
        change = substitute("stripping whitespace that no word follows", dangling, "")
        split_first = {
            "type": "Sequence",
            "pretokenizers": [{"type": "WhitespaceSplit"}, *steps(splits["pre_tokenizer"])],
        }
        yield Suspicion(
            f"The pipeline of {keeper.engine} has no WhitespaceSplit step, so the {quoted(found[0])} {place} "
            f"becomes a lone `▁`. {dropper.engine} drops it.",
            [change],
            [set_stage("a WhitespaceSplit step in the fast pipeline", "pre_tokenizer", split_first), change],
        )


def whitespace_split_takes_more(scene: Scene) -> Iterator[Suspicion]:
    """WhitespaceSplit drops every Unicode space, even one that SentencePiece keeps as text."""
    rare = regex.findall(r"[^\S \n\t\r]", scene.text)
    if scene.spelling == "metaspace" and rare:
        for original, port in scene.sides("slow", "sentencepiece"):
            change = substitute("plain spaces in their place", r"[^\S \n\t\r]", " ")
            yield Suspicion(
                f"{port.engine} takes {quoted(rare[0])} for whitespace and drops it; "
                f"to {original.engine} it is a character like any other.",
                [change],
                [change],
            )


def precompiled_normalizer_graphemes(scene: Scene) -> Iterator[Suspicion]:
    """The Rust port of SentencePiece's normalizer maps a whole grapheme by its start, and loses the rest."""
    stages = (scene.profile.stages["normalizer"], scene.stored_stages.get("normalizer"))
    cluster = next((c for c in regex.findall(r"\X", scene.text) if len(c) > 1 and not c.isascii()), "")
    if not (cluster and any("Precompiled" in step_types(stage) for stage in stages)):
        return
    for original, port in scene.sides("slow", "sentencepiece"):
        cluster = _first_decomposed(scene.text) or cluster
        yield Suspicion(
            f"{port.engine} runs a Rust port of SentencePiece's normalizer, which mishandles a letter written "
            f"as several code points, such as {quoted(cluster)} ({len(cluster)} of them). {original.engine} "
            "composes it in full.",
            [
                normalize_text("NFC"),
                normalize_text("NFKC"),
                substitute("dropping the marks", r"[\p{M}\u200c\u200d]", ""),
            ],
            [normalize_first("NFC"), normalize_first("NFKC"), normalize_text("NFKC")],
        )


@lru_cache(maxsize=2)
def _scores(files: Files) -> dict[str, float]:
    vocab = files.json("tokenizer.json").get("model", {}).get("vocab")
    return dict(vocab) if isinstance(vocab, list) else {}


def _words(encoding: Encoding) -> list[tuple[str, ...]]:
    words: list[list[str]] = [[]]
    for piece in encoding.pieces:
        if piece.kind != "plain" or piece.raw.startswith("▁"):
            words.append([])
        if piece.kind == "plain":
            words[-1].append(piece.raw)
    return [tuple(word) for word in words]


def unigram_score_tie(scene: Scene) -> Iterator[Suspicion]:
    """Two ways to split a word have the same total score, and rounding decides between them."""
    if scene.profile.model != "Unigram":
        return
    scores = _scores(scene.original.files)
    first, second = (set(_words(encoding)) for encoding in scene.pair)
    theirs = {"".join(word): word for word in sorted(second - first)}
    tied = [
        (word, other)
        for word in sorted(first - second) or sorted(first)
        if (other := theirs.get("".join(word)))
        and (sorted(word) == sorted(other) or (scores and abs(_total(word, scores) - _total(other, scores)) < 1e-4))
    ]
    if tied:
        splits = ["`" + " ".join(quoted(piece)[1:-1] for piece in word[:12]) + "`" for word in tied[0]]
        yield Suspicion(
            f"{splits[0]} and {splits[1]} have the same total score. {scene.pair[0].engine} and "
            f"{scene.pair[1].engine} round the sum differently, and so break the tie differently.",
            [
                leave_out(*("".join(word).lstrip("▁") for word, _ in tied)),
                substitute("shortening the repeats", r"(.{1,3}?)\1+", r"\1"),
            ],
        )


def _total(word: tuple[str, ...], scores: dict[str, float]) -> float:
    return sum(scores.get(piece, 0) for piece in word)


def slow_has_no_stages(scene: Scene) -> Iterator[Suspicion]:
    """A stage that is replaced after loading reaches fast engines only."""
    for slow, fast in scene.sides("slow"):
        for name in scene.original.stages.keys() & scene.trial.tokenizer.stages.keys():
            yield Suspicion(
                f"The {name.replace('_', '-')} was replaced after loading, which only {fast.engine} acts on: "
                f"{slow.engine} has its steps written in Python.",
                [undo_stage(name)],
                [undo_stage(name)],
            )


def _stage_dropped(scene: Scene, name: str) -> Iterator[Suspicion]:
    stored, built = scene.stored_stages.get(name), scene.original.unedited.profile.stages[name]
    if not scene.stored_stages or stored == built:
        return
    lost = [step["type"] for step in steps(stored) if step not in steps(built)]
    effect = f"drops the file's {listed(lost)} step" if lost else "adds a step that the file does not have"
    for reader, rebuilder in scene.sides(*_RUN_THE_FILE):
        stage = name.replace("_", "-")
        keeps = "transformers 5 then does what the file says, as when the model was trained."
        # No remedy: the engines would agree, but on ids that the model was not trained with.
        as_the_class = set_stage(f"the class's {stage} in every engine", name, scene.profile.stages[name])
        yield Suspicion(
            f"{reader.engine} runs the {stage} in tokenizer.json. {rebuilder.engine} uses the one built into "
            f"{rebuilder.implementation}, which {effect}, and that changes {_first_difference(*scene.pair)}.",
            [as_the_class],
            [set_stage(f"putting the file's {stage} back after loading", name, stored, keeps)],
        )


def _first_difference(first: Encoding, second: Encoding) -> str:
    at = next((at for at, (a, b) in enumerate(zip(first.ids, second.ids, strict=False)) if a != b), -2)
    return quoted(b"".join(piece.data for piece in first.pieces[at:][:3]).decode(errors="ignore"))


def file_pre_tokenizer_dropped(scene: Scene) -> Iterator[Suspicion]:
    """Slow classes and transformers 5 use their own pre-tokenizer, not the one in tokenizer.json."""
    return _stage_dropped(scene, "pre_tokenizer")


def file_normalizer_dropped(scene: Scene) -> Iterator[Suspicion]:
    """Slow classes and transformers 5 use their own normalizer, not the one in tokenizer.json."""
    return _stage_dropped(scene, "normalizer")
