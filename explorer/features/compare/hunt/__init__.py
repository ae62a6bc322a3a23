"""The search for texts on which engines differ."""
