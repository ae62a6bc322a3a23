"""What can be asked of each library. SentencePiece and tiktoken do less than a whole tokenizer."""

import regex

from explorer.core.errors import ExplorerError, LoadFailed, NotApplicable
from explorer.core.files import Files
from explorer.core.wording import counted
from explorer.engines.engine import Engine, Releases
from explorer.engines.protocol import Preset, Profile
from explorer.formats.definition import GENERIC_CLASSES
from explorer.formats.folder import ranks_files
from explorer.formats.pipeline import vocabulary
from explorer.tokenizer.value import Tokenizer, files_of

_NO_SUCH_CLASS = regex.compile(r"Tokenizer class (\w+) does not exist|module '?transformers'? has no attribute '?(\w+)")


def release_of(engine: Engine) -> str:
    release = f"{engine.library} {engine.version}"
    return f"{release} ({engine.flavour})" if engine.flavour else release


def missing_class(engine: Engine, error: ExplorerError) -> str | None:
    """Returns the model's class that an older release lacks.

    Every release has a generic one, so that is the files' fault.
    """
    match = _NO_SUCH_CLASS.search(str(error))
    if not (match and isinstance(error, LoadFailed) and engine in Releases("transformers", "<5")):
        return None
    name = match[1] or match[2]
    return None if name.startswith(GENERIC_CLASSES) else name


def class_to_name(engine: Engine, written: Tokenizer) -> str:
    """Returns the slow class that our engine finds by a key of our own, which AutoTokenizer does not read."""
    if engine.flavour != "slow":
        return ""
    return files_of(written).json("tokenizer_config.json").get("explorer_slow_class", "")


def preset_remark(preset: Preset, *, has_same_ids: bool) -> str:
    name = preset.name
    if not preset.is_exact and preset.tried == 1:
        return f"The preset `{name}` does not split text as this tokenizer does."
    if not preset.is_exact:
        return f"None of the {preset.tried} presets that were tried gives the same ids. The closest is `{name}`."
    found = f"The preset `{name}` gives the same ids."
    if not has_same_ids:
        found = f"No preset gives the same ids on every probe, but `{name}` splits text as this tokenizer does."
    return (
        f"{found} If convert_hf_to_gguf.py does not recognize the pre-tokenizer, have its `get_vocab_base_pre` "
        f'return `"{name}"` for the chkhsh that it prints. '
        f"For a GGUF that exists, pass `--override-kv tokenizer.ggml.pre=str:{name}`."
    )


def supported_texts(engine: Engine, written: Tokenizer, profile: Profile, texts: list[str]) -> tuple[list[str], str]:
    """Returns the texts to try, and a remark on any others. It raises if the export has no file for the engine."""
    if engine.library == "sentencepiece":
        _require_model(files_of(written))
        unsupported = profile.added
        limit = "SentencePiece matches no added or control tokens in text"
    elif engine.library == "tiktoken":
        _require_ranks(files_of(written))
        unsupported = [t for t in profile.added if t["lstrip"] or t["rstrip"] or t["single_word"]]
        limit = "tiktoken has no lstrip, rstrip or single_word"
    else:
        return texts, ""
    if not unsupported:
        return texts, ""
    tokens = regex.compile(r"\L<tokens>", tokens=[token["content"] for token in unsupported])
    kept = [text for text in texts if not tokens.search(text)]
    left_out = len(texts) - len(kept)
    return kept, f"{limit}, so {counted(left_out, 'probe')} with such a token did not run." if left_out else ""


def _require_ranks(files: Files) -> None:
    if "ranks.tiktoken" not in files:
        ranks_files(files.json("tokenizer.json"))  # says why, if none can be written
        raise NotApplicable("The folder has no ranks.tiktoken.")


def _require_model(files: Files) -> None:
    name = next((name for name in files if name.endswith(".model")), None)
    if name is None:
        raise NotApplicable("SentencePiece runs only BPE and Unigram models that mark spaces with ▁.")
    pipeline = files.json("tokenizer.json")
    if not pipeline or _ids_are_shifted(files[name], vocabulary(pipeline)):
        raise NotApplicable(f"The class gives the pieces of {name} other ids than SentencePiece does.")


def _ids_are_shifted(model: bytes, ids: dict[str, int]) -> bool:
    """Tells whether every ordinary piece's id is off by the same amount, as XLM-RoBERTa's are by one."""
    from explorer.formats.sentencepiece_model import model_pieces  # protobuf is slow to import

    shifts = set()
    for position, piece in enumerate(model_pieces(model)):
        if piece in ids and not piece.startswith("<"):
            shifts.add(ids[piece] - position)
    return len(shifts) == 1 and shifts != {0}
