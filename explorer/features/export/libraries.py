"""What may fairly be asked of SentencePiece and tiktoken, which do less than a whole tokenizer."""

import regex

from explorer.core.errors import NotApplicable
from explorer.core.wording import counted
from explorer.engines.engine import Engine
from explorer.engines.protocol import Profile
from explorer.formats.folder import ranks_files
from explorer.formats.pipeline import vocabulary
from explorer.tokenizer.value import Tokenizer, files_of


def fair_texts(engine: Engine, written: Tokenizer, profile: Profile, texts: list[str]) -> tuple[list[str], str]:
    """The texts to try, and a remark on any others. Raises NotApplicable if the export has no file for it."""
    if engine.library == "sentencepiece":
        _require_model(written)
        beyond_it, limit = profile.added, "SentencePiece matches no added or control tokens in text"
    elif engine.library == "tiktoken":
        _require_ranks(written)
        beyond_it = [t for t in profile.added if t["lstrip"] or t["rstrip"] or t["single_word"]]
        limit = "tiktoken has no lstrip, rstrip or single_word"
    else:
        return texts, ""
    tokens = regex.compile(r"\L<tokens>", tokens=[token["content"] for token in beyond_it] or ["\0\0"])
    fair = [text for text in texts if not tokens.search(text)]
    left_out = len(texts) - len(fair)
    return (fair, f"{limit}, so {counted(left_out, 'probe')} with such a token did not run." if left_out else "")


def _require_ranks(written: Tokenizer) -> None:
    if "ranks.tiktoken" not in files_of(written):
        ranks_files(files_of(written).json("tokenizer.json"))  # says why, if none can be written
        raise NotApplicable("The folder has no ranks.tiktoken.")


def _require_model(written: Tokenizer) -> None:
    name = next((name for name in files_of(written) if name.endswith(".model")), None)
    if name is None:
        raise NotApplicable("SentencePiece runs only BPE and Unigram models that mark spaces with ▁.")
    from explorer.formats.sentencepiece_model import model_pieces  # protobuf is slow to import

    pipeline = files_of(written).json("tokenizer.json")
    ids = vocabulary(pipeline) if pipeline else {}
    shifts = {ids[p] - at for at, p in enumerate(model_pieces(files_of(written)[name])) if p in ids and p[:1] != "<"}
    if not pipeline or (len(shifts) == 1 and shifts != {0}):
        raise NotApplicable(f"The class gives the pieces of {name} other ids than SentencePiece does.")
