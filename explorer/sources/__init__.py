"""Users' tokenizers and corpora, read in."""
