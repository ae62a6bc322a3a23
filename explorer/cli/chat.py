"""Draw a conversation as the model sees it, with its loss mask and stop token."""

import argparse
from dataclasses import replace

from explorer.cli import output, shared
from explorer.core.inputs import checked_conversation
from explorer.features.chat import Templates, read_chat
from explorer.session.conversation import typed_conversation


def configure(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "To check a whole data set: tokenizer-explorer check TOKENIZER --chats FILE"
    shared.add_tokenizer(parser)
    parser.add_argument(
        "conversation", help="JSON, or lines such as 'user: Hi'; a file that holds either; or - for standard input"
    )
    shared.add_template_arguments(parser)
    parser.add_argument("--strict", action="store_true", help="exit with 1 on a warning too")
    output.add_output(parser)


def run(arguments: argparse.Namespace) -> int:
    given = typed_conversation(shared.typed_or_read(arguments.conversation))
    typed = shared.template_arguments_from(arguments)
    checked = checked_conversation(given.messages, **given.options | typed)
    asked = replace(checked, unlearned=given.unlearned, is_plain=given.is_plain).with_defaults(given.variables)
    result = read_chat(Templates(shared.tokenizer_from(arguments)), asked)
    output.show(arguments, result)
    return 1 if not result.ok or (arguments.strict and result.warnings) else 0
