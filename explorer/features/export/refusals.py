"""Why files are neither written nor pushed: they would change a model's input, or not fit the model beside them."""

from collections.abc import Mapping

from explorer.core.errors import ExplorerError
from explorer.core.files import Files
from explorer.core.wording import listed
from explorer.features.embeddings import HOW_TO_FIT, why_unfit
from explorer.features.export.ownership import ExistingFiles
from explorer.features.export.proof.result import Proof
from explorer.probing.gate import effect_of
from explorer.sources.tokenizers.validation import validated
from explorer.tokenizer.value import Origin, Tokenizer, profile_of


def load_beside(files: Mapping[str, bytes], existing: ExistingFiles, name: str) -> Tokenizer:
    """Return the tokenizer that loads from these files once they lie among the existing ones."""
    return Tokenizer(Files({**existing.writable(files), **existing.influential}), Origin(name))


def refuse_harm(source: Tokenizer, files: Mapping[str, bytes], existing: ExistingFiles) -> None:
    """Raise unless the files pass the gate at their destination, and fit any model that is there."""
    written = load_beside(files, existing, source.name)
    if existing.has_model and (evidence := why_unfit(written, _tokenizer_in(existing))):
        raise ExplorerError(
            f"Nothing was changed, because this tokenizer does not fit the model that is there. {evidence} {HOW_TO_FIT}"
        )
    if existing.has_model and existing.names_own_code:
        raise ExplorerError(
            "Nothing was changed, because the model there names a tokenizer class in its own code. That code never "
            "runs here, so these files are not proven to give its ids. Choose another place."
        )
    effect = effect_of(source, written)
    if effect.only_restores:
        return
    reason = "the files would not reproduce this tokenizer"
    advice = "Look for the cause with `check`, and make the repair that it offers."
    if existing.influential and effect_of(source, Tokenizer(Files(files), Origin(source.name))).only_restores:
        reason = f"beside the {listed(existing.influential)} there, {reason}"
        advice = "Choose another place, or edit that first."
    raise ExplorerError(f"Nothing was changed, because {reason}. {effect.cost} {advice}")


def refuse_failed(proof: Proof, *, replaces: bool) -> None:
    """Raise if the files fail their proof. Where they replace others, they must also load wherever the source did."""
    lost = [name for name in proof.engines("fails") if proof.rows[name].source_ran]
    if proof.broken:
        reason = "the files do not give this tokenizer's ids"
    elif proof.rows[proof.reference].stopped:
        reason = "the proof did not finish"
    elif replaces and lost:
        reason = f"the files would no longer load in {listed(lost)}. Choose another name to have them all the same"
    else:
        return
    raise ExplorerError(f"Nothing was changed, because {reason}.\n{proof}")


def _tokenizer_in(existing: ExistingFiles) -> Tokenizer | None:
    """Return None if there is none, or if it is too damaged to say which ids the model knows."""
    if not (found := existing.read_tokenizer()):
        return None
    try:
        files, _ = validated(found)
        tokenizer = Tokenizer(Files(files), Origin("the model's own"))
        profile_of(tokenizer)
    except ExplorerError:
        return None
    return tokenizer
