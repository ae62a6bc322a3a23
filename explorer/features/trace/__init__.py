"""How a text became its tokens, stage by stage."""
