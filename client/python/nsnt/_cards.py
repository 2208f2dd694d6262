"""The card file, as a frame."""

import io
from pathlib import Path

import pandas as pd

from ._connection import File
from ._errors import InputError

_TEXTS = ["kind", "rule", "column", "level", "class"]


def to_frame(content: bytes) -> pd.DataFrame:
    frame = pd.read_csv(
        io.BytesIO(content),
        dtype=dict.fromkeys(_TEXTS, str) | {"points": float},
        keep_default_na=False,
        na_values=[""],
        float_precision="round_trip",
    )
    return frame.fillna(dict.fromkeys(_TEXTS, "")).assign(hold=False)


def to_bytes(card: pd.DataFrame | bytes | File) -> bytes:
    if isinstance(card, pd.DataFrame):
        return str(card.to_csv(index=False)).encode()
    content = card if isinstance(card, bytes) else Path(card).read_bytes()
    if not content:
        raise InputError("the card is empty")
    return content
