from transformers.models.auto.configuration_auto import CONFIG_MAPPING_NAMES

from explorer.core.files import temporary_folder


def test_no_folder_is_named_like_a_model_type():
    """Up to 5.0, transformers would choose a tokenizer's class by that."""
    names = {part for _ in range(500) for part in temporary_folder(temporary_folder).parts[-2:]}
    assert len(names) > 500 and not [kind for kind in CONFIG_MAPPING_NAMES if kind in " ".join(names)]
