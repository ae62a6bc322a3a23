"""Which tokenizer is better for which text."""
