"""Gradio's server, with the page's theme and script."""

from pathlib import Path

import gradio as gr

from explorer.core import limits
from explorer.page.controls import script
from explorer.session.views import SCRIPT, STYLESHEET

_THEME = gr.themes.Default(
    primary_hue="sky", font=["system-ui", "sans-serif"], font_mono=["ui-monospace", "monospace"]
).set(
    button_primary_background_fill="#0b63a8",
    button_primary_background_fill_dark="#0b63a8",
    button_primary_background_fill_hover="#094f86",
    layout_gap="10px",
)
_UNREACHABLE = (
    "This notebook runs on a machine whose ports your browser cannot reach. Use explorer.widget(tok), which needs "
    "no port, or launch(share=True), which makes a public link."
)


def serve(blocks: gr.Blocks, host: str, port: int | None, *, share: bool, block: bool) -> str:
    """Returns the page's address."""
    is_unreachable = not share and gr.utils.is_hosted_notebook() and not gr.utils.colab_check()
    if is_unreachable:
        print(_UNREACHABLE)
    _, url, public_url = blocks.queue(max_size=200).launch(
        server_name=host,
        server_port=port,
        share=share,
        inline=False if is_unreachable else None,
        prevent_thread_lock=not block,
        height=900,
        max_threads=120,
        max_file_size=limits.UPLOAD.value,
        theme=_THEME,
        css=STYLESHEET,
        css_paths=Path(__file__).parent / "page.css",
        head=f"<script>{SCRIPT}\n{script('page.js')}</script>",
        footer_links=["api", "settings"],
        run_history=False,
        ssr_mode=False,
        enable_monitoring=False,
        show_error=True,  # or an endpoint answers a request with too few arguments with no message
    )
    return public_url or url
