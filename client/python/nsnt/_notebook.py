"""Lines, bars and cards as HTML without scripts. `_element` escapes every text."""

import math
from collections.abc import Iterable, Sequence
from html import escape
from itertools import islice

_MOST_ROWS = 5
_HALF_WIDTH_PIXELS = 120


def _element(tag: str, text: object, style: str = "") -> str:
    return f'<{tag} style="{style}">{escape(str(text))}</{tag}>'


def line(text: str, style: str = "") -> str:
    return _element("div", text, f"margin:.3em 0;white-space:pre-wrap;{style}")


def _bar(name: str, value: float, largest: float, multiplies: bool) -> str:
    figure = f"×{math.exp(value):.3g}" if multiplies else f"{value:+.3g}"
    width = _HALF_WIDTH_PIXELS * abs(value) / largest
    start, colour = (0, "#d55e00") if value > 0 else (-width, "#0072b2")
    bar = f"margin-left:{_HALF_WIDTH_PIXELS + start:.0f}px;width:{width:.0f}px;height:1em"
    return (
        f"<tr>{_element('td', name, 'text-align:left')}"
        f'<td style="width:{2 * _HALF_WIDTH_PIXELS}px">'
        f"{_element('div', '', f'{bar};background:{colour}')}</td>"
        f"{_element('td', figure, 'text-align:right')}</tr>"
    )


def chart(bars: Sequence[tuple[str, float]], multiplies: bool) -> str:
    largest = max((abs(value) for _, value in bars), default=0) or 1
    return f"<table>{''.join(_bar(*bar, largest, multiplies) for bar in bars)}</table>"


def draw(contents: Iterable[str], rows: int) -> str:
    """A card for each of the first few of `contents`, which are HTML and `rows` in number."""
    frame = "border-left:3px solid #999;margin:.8em 0;padding-left:.8em"
    cards = [f'<div style="{frame}">{html}</div>' for html in islice(contents, _MOST_ROWS)]
    if rows > _MOST_ROWS:
        cards.append(line(f"These are the first {_MOST_ROWS} of {rows} rows."))
    # The classes keep a notebook from typesetting the text between two dollar signs.
    return f'<div class="tex2jax_ignore mathjax_ignore">{"".join(cards)}</div>'
