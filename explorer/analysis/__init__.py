"""Questions about tokenizers, each answered by running the engines."""
