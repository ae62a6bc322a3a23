"""The live widget for notebooks: wiring only."""
