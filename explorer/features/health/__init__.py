"""The faults that tokenizers have, and their repairs."""
