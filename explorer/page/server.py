"""The web server, with the page's theme and script.

Gradio's own `launch` gives up if the server takes five seconds to start, or if a proxy keeps it from calling itself.
So its app is mounted, and uvicorn runs it.
"""

import os
import secrets
import socket
import threading

import gradio as gr
import uvicorn
from gradio.networking import setup_tunnel
from IPython.display import HTML, IFrame, display
from starlette.applications import Starlette

from explorer.core import limits
from explorer.core.errors import ExplorerError
from explorer.page.access import guard, new_secret
from explorer.page.controls import read_script
from explorer.panels import SCRIPT, STYLESHEET

_THEME = gr.themes.Default(
    primary_hue="sky", font=["system-ui", "sans-serif"], font_mono=["ui-monospace", "monospace"]
).set(
    button_primary_background_fill="#0b63a8",
    button_primary_background_fill_dark="#0b63a8",
    button_primary_background_fill_hover="#094f86",
    checkbox_border_color="#8a8a94",
    checkbox_border_color_dark="#8a8a94",
    layout_gap="8px",
    block_padding="6px 10px",
)
_UNREACHABLE = (
    "This notebook runs on a machine whose ports your browser cannot reach. "
    "Use explorer.widget(tok), which needs no port."
)
# A page in a frame takes the frame's colour scheme for the system's. These are JupyterLab and VS Code.
_IN_THE_DARK = (
    '<style>:is([data-jp-theme-light="false"], .vscode-dark) .explorer-page { color-scheme: dark }'
    ':is([data-jp-theme-light="true"], .vscode-light) .explorer-page { color-scheme: light }</style>'
)
_HEIGHT = 900
_PORTS_TO_TRY = 100


class WebServer:
    """A server that runs from the moment that it is made, on a thread of its own."""

    def __init__(self, blocks: gr.Blocks, host: str, port: int | None, *, hosted: bool) -> None:
        self._blocks, self._host, self._hosted, self._secret = blocks, host, hosted, new_secret()
        app = guard(_mount(blocks, hosted=hosted), self._secret, hosted=hosted)
        listener = _listen(host.strip("[]"), port)
        self._port = listener.getsockname()[1]
        config = uvicorn.Config(app, log_level="warning", lifespan="on", ws="none", timeout_graceful_shutdown=3)
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(target=self._server.run, args=([listener],), daemon=True)
        self._thread.start()
        while not self._server.started:
            self._thread.join(0.01)
            if not self._thread.is_alive():
                listener.close()
                raise ExplorerError("The page's server stopped as it started. The log above has the reason.")

    @property
    def url(self) -> str:
        name = {"0.0.0.0": "localhost", "::": "localhost"}.get(self._host.strip("[]"), self._host.strip("[]"))
        return f"http://{f'[{name}]' if ':' in name else name}:{self._port}/"

    def announce(self, *, share: bool) -> str:
        """Prints the page's addresses, shows it if this is a notebook, and returns the address to use."""
        print(f"* Running on local URL:  {self.url.rstrip('/')}", flush=True)
        path = "/" if self._hosted else f"/{self._secret}/"
        if not self._hosted:
            print(f"* Through a notebook's proxy, end the address with this secret: {path}", flush=True)
        public_url = self._share() if share else None
        if not public_url and gr.utils.colab_check():
            from google.colab import output  # type: ignore[import-not-found,import-untyped,unused-ignore]

            output.serve_kernel_port_as_iframe(self._port, path=path, height=_HEIGHT)
        elif not public_url and gr.utils.is_hosted_notebook():
            print(_UNREACHABLE)
        elif gr.utils.ipython_check():
            extras = ['allow="clipboard-write"', 'class="explorer-page"']
            display(HTML(_IN_THE_DARK + IFrame(public_url or self.url, "100%", _HEIGHT, extras=extras)._repr_html_()))
        return public_url or self.url

    def wait(self) -> None:
        while self._thread.is_alive():
            self._thread.join(0.2)  # on Windows, Ctrl-C does not end a wait that has no limit

    def close(self) -> None:
        self._blocks.close(verbose=False)  # which ends its queue and its open streams
        self._server.should_exit = True
        self._thread.join(5)

    def _share(self) -> str | None:
        try:
            url = setup_tunnel(self._host, self._port, secrets.token_urlsafe(32), None, None)
        except Exception as error:  # Gradio raises many kinds
            print(f"* No public link could be made. {error}", flush=True)
            return None
        url = url.replace("http://", "https://")
        print(f"* Running on public URL: {url}", flush=True)
        return url


def _mount(blocks: gr.Blocks, *, hosted: bool) -> Starlette:
    blocks.max_threads = 120
    return gr.mount_gradio_app(
        Starlette(),
        blocks.queue(max_size=200),
        "/",
        root_path=os.environ.get("GRADIO_ROOT_PATH", "") if hosted else "",  # the owner's also holds the secret
        max_file_size=limits.UPLOAD.value,
        theme=_THEME,
        css=STYLESHEET,
        head=f"<style>{read_script('page.css')}</style><script>{SCRIPT}\n{read_script('page.js')}</script>",
        footer_links=["api"],
        run_history=False,
        ssr_mode=False,
        enable_monitoring=False,
        show_error=True,  # or an endpoint answers a request with too few arguments with no message
    )


def _listen(host: str, port: int | None) -> socket.socket:
    """Returns a socket on that port, or else on the first free one from Gradio's usual port on."""
    first = int(os.environ.get("GRADIO_SERVER_PORT", "7860"))
    for each in range(first, first + _PORTS_TO_TRY) if port is None else [int(port)]:
        try:
            listener = socket.create_server((host, each), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
        except (OSError, OverflowError, TypeError):
            continue
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each keystroke's answer waits 40 ms
        return listener
    raise ExplorerError(f"Could not listen on {host}, port {port or 'any'}. Choose another port.")
