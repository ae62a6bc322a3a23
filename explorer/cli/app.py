"""Serve the page."""

import argparse


def configure(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("tokenizer", nargs="?", help="the tokenizer to open on")
    parser.add_argument(
        "--host", help="the address to listen on; if other machines can reach it, visitors count as strangers"
    )
    parser.add_argument("--port", type=int)


def run(arguments: argparse.Namespace) -> int:
    from explorer.page.launch import launch  # Gradio is slow to import

    launch(arguments.tokenizer, host=arguments.host, port=arguments.port)
    return 0
