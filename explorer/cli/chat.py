"""Draw a conversation as the model sees it, with its loss mask and stop token."""

import argparse

from explorer.cli import shared
from explorer.core.typed import parsed_literal
from explorer.features.chat import chat
from explorer.session.conversation import typed_conversation


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "To check a whole data set: tokenizer-explorer check TOKENIZER --chats FILE"
    shared.add_tokenizer(parser)
    parser.add_argument(
        "conversation", help="JSON, or lines such as 'user: Hi'; a file that holds either; or - for standard input"
    )
    parser.add_argument("--tools", metavar="JSON", help="a list of JSON schemas, or a file that holds one")
    parser.add_argument("--generation-prompt", action="store_true", help="as add_generation_prompt=True")
    parser.add_argument("--strict", action="store_true", help="exit with 1 on a warning too")
    shared.add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    given = typed_conversation(shared.typed_or_read(arguments.conversation))
    tools = parsed_literal(shared.typed_or_read(arguments.tools), "--tools") if arguments.tools else given.tools
    result = chat(shared.tokenizer_from(arguments), given.messages, tools, arguments.generation_prompt)
    shared.show(result, arguments)
    return 1 if not result.ok or (arguments.strict and result.warnings) else 0
