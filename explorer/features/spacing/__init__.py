"""What a token's flags do to the spaces round it."""
