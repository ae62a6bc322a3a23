"""Whether a difference in type ids reaches the model. transformers 4 also returns them to models that read none."""

from collections.abc import Collection

from explorer.core.aspects import TYPE_IDS
from explorer.core.encodings import Encoding
from explorer.formats.definition import GENERIC_CLASSES, MODEL_CONFIG, text_model_config
from explorer.formats.pipeline import separates_pairs
from explorer.tokenizer.value import Tokenizer, files_of, profile_of, setup_of

_WITHOUT_TYPE_VOCAB_SIZE = ("cpm", "flaubert", "funnel", "tapas", "xlm", "xlnet")  # and yet they read type ids


def model_reads_type_ids(tokenizer: Tokenizer) -> bool | None:
    """Tells what the config of the model beside the tokenizer says, and returns None if there is none."""
    config = text_model_config(files_of(tokenizer).json(MODEL_CONFIG))
    if isinstance(size := config.get("type_vocab_size"), int):
        return size > 1
    return config["model_type"] in _WITHOUT_TYPE_VOCAB_SIZE if "model_type" in config else None


def model_gets_other_type_ids(tokenizer: Tokenizer, encodings: Collection[Encoding]) -> bool:
    """Tells whether the type ids differ for a model that reads them, by its config or else its tokenizer."""
    if not TYPE_IDS.differs(encodings):
        return False
    if (is_read := model_reads_type_ids(tokenizer)) is not None:
        return is_read
    files, profile = files_of(tokenizer), profile_of(tokenizer)
    settings = files.json("tokenizer_config.json") | setup_of(tokenizer).options
    # DistilBERT has BERT's tokenizer.json, and a class that leaves the type ids out on purpose.
    is_chosen = profile.class_name not in GENERIC_CLASSES or "model_input_names" in settings
    if is_chosen and not TYPE_IDS.differs(each for each in encodings if "transformers" in each.versions):
        return False
    return separates_pairs(profile.stages["post_processor"])
