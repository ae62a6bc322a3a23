"""The Gradio page: a file for each tab, wiring only."""
