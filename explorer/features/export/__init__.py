"""A tokenizer as files that are proven to load: on disk, or on the Hub."""
