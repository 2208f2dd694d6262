"""Replies of Evaluate, as dictionaries. assessment.proto documents their keys."""

from typing import Any

from ._errors import RefusedError
from ._messages import Message, plain


def check_understood(reply: Message) -> None:
    """An older server skips the fields that it does not know."""
    if not reply.HasField("assessment"):
        raise RefusedError("the server is of an earlier release, which gives only plain scores")


def details(reply: Message) -> dict[str, Any]:
    """The scores and the assessment side by side, with `against` for the other version."""
    check_understood(reply)
    against = plain(reply.against) if reply.HasField("against") else None
    return plain(reply.scores) | plain(reply.assessment) | {"against": against}


def cutoffs(reply: Message) -> dict[str, Any]:
    return {"positive_class": reply.assessment.positive_class} | plain(reply.assessment.cutoff)
