"""Tokenizers as plain data, and the files that the libraries read. Nothing here starts an engine."""
