"""What the page keeps and does for a visitor. None of it knows about Gradio."""
