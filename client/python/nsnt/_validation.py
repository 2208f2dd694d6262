"""Replies of Evaluate, as dictionaries. assessment.proto documents their keys."""

from typing import Any

from ._messages import Message, plain


def details(reply: Message) -> dict[str, Any]:
    """The scores and the assessment side by side, with `against` for the other version."""
    against = plain(reply.against) if reply.HasField("against") else None
    return plain(reply.scores) | plain(reply.assessment) | {"against": against}


def cutoffs(reply: Message) -> dict[str, Any]:
    return {"positive_class": reply.assessment.positive_class} | plain(reply.assessment.cutoff)
