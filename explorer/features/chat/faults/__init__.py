"""What can be wrong with one conversation. Each rule reports the first place where its fault shows."""

from dataclasses import replace

from explorer.features.chat.catalogue import CHAT_FAULTS, Ids
from explorer.features.chat.faults import content, learning, tokens  # noqa: F401 - each registers its rules
from explorer.features.chat.result import Chat
from explorer.probing.findings import Finding, mildest, sort_findings

_RULES = list(CHAT_FAULTS)


def find_chat_faults(chat: Chat, ids: Ids, in_a_data_set: bool) -> list[Finding]:
    """Returns what every rule finds, the gravest first."""
    return sort_findings(
        replace(found, code=rule.code, severity=mildest(found.severity, rule.severity))
        for rule in _RULES
        if (rule.in_data_sets or not in_a_data_set) and (found := rule.function(chat, ids))
    )
