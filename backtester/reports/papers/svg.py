"""Small charts as SVG text, for the Markdown reports."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from html import escape
from typing import Literal

import numpy as np
from numpy.typing import ArrayLike

from backtester.market.arrays import Floats

# Okabe and Ito's colours, which colour-blind readers can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
GREY = "#777777"
_WIDTH, _LEFT, _RIGHT, _TOP, _BOTTOM = 720, 64, 700, 40, 340
_LEGEND_COLUMNS, _LEGEND_ROW = 2, 18


@dataclass(frozen=True)
class Series:
    """Points to draw. One without a name stays out of the legend."""

    name: str
    x: ArrayLike
    y: ArrayLike
    style: Literal["line", "dashed", "dots"] = "line"
    colour: str | None = None  # by default, the next of COLOURS


def cumulative(
    name: str,
    values: ArrayLike,
    style: Literal["line", "dashed"] = "line",
    colour: str | None = None,
) -> Series:
    """The share of the values at or below each one, as steps."""
    ordered = np.sort(np.asarray(values, dtype=float))
    ordered = ordered[np.isfinite(ordered)]
    shares = np.linspace(0, 1, len(ordered) + 1).repeat(2)[1:-1]
    return Series(name, ordered.repeat(2), shares, style, colour)


def chart(title: str, series: Sequence[Series], x_label: str, y_label: str) -> str:
    """A whole SVG file. Points that are not finite are left out."""
    points = [np.column_stack([each.x, each.y]).astype(float) for each in series]
    points = [each[np.isfinite(each).all(axis=1)] for each in points]
    x_ticks, y_ticks = map(_ticks, np.concatenate([*points, np.empty((0, 2))]).T)
    parts = [
        _text(_LEFT, 24, title, 'font-size="15" font-weight="bold"'),
        *_axes(x_ticks, y_ticks, x_label, y_label),
    ]
    named = 0
    for index, (each, (x, y)) in enumerate(zip(series, map(np.transpose, points), strict=True)):
        colour = each.colour or COLOURS[index % len(COLOURS)]
        across = np.asarray(np.interp(x, x_ticks[[0, -1]], (_LEFT, _RIGHT)))
        down = np.asarray(np.interp(y, y_ticks[[0, -1]], (_BOTTOM, _TOP)))
        parts.append(_marks(across, down, each.style, colour))
        if each.name:
            row, column = divmod(named, _LEGEND_COLUMNS)
            left, top = _LEFT + column * 320, _BOTTOM + 62 + row * _LEGEND_ROW
            parts.append(
                _marks(np.array([left, left + 24]), np.full(2, top - 4), each.style, colour)
            )
            parts.append(_text(left + 32, top, each.name))
            named += 1
    height = _BOTTOM + 56 + -(-named // _LEGEND_COLUMNS) * _LEGEND_ROW
    return "\n".join(
        [
            f'<svg xmlns="http://www.w3.org/2000/svg" width="{_WIDTH}" height="{height}" '
            f'viewBox="0 0 {_WIDTH} {height}" font-family="sans-serif" font-size="12" role="img">',
            f"<title>{escape(title)}</title>",
            '<rect width="100%" height="100%" fill="white"/>',
            *parts,
            "</svg>\n",
        ]
    )


def _ticks(values: Floats) -> Floats:
    """Round numbers, evenly spaced, that enclose the values."""
    low, high = (values.min(), values.max()) if len(values) else (0, 1)
    if high - low <= 1e-9 * abs(high):
        low, high = low - (abs(low) or 1) / 2, high + (abs(high) or 1) / 2
    unit = 10 ** np.floor(np.log10((high - low) / 8))
    step = next(unit * size for size in (1, 2, 5, 10) if (high - low) / (unit * size) <= 8)
    return np.asarray(np.arange(np.floor(low / step), np.ceil(high / step - 1e-9) + 1) * step)


def _axes(x_ticks: Floats, y_ticks: Floats, x_label: str, y_label: str) -> Iterator[str]:
    def rule(path: str, tick: float) -> str:
        return f'<path d="{path}" stroke="{GREY if tick == 0 else "#e4e4e4"}"/>'

    for tick, x in zip(x_ticks, np.linspace(_LEFT, _RIGHT, len(x_ticks)), strict=True):
        yield rule(f"M{x:.1f} {_TOP}V{_BOTTOM}", tick)
        yield _text(x, _BOTTOM + 16, f"{tick:g}", 'text-anchor="middle"')
    for tick, y in zip(y_ticks, np.linspace(_BOTTOM, _TOP, len(y_ticks)), strict=True):
        yield rule(f"M{_LEFT} {y:.1f}H{_RIGHT}", tick)
        yield _text(_LEFT - 6, y + 4, f"{tick:g}", 'text-anchor="end"')
    yield _text((_LEFT + _RIGHT) / 2, _BOTTOM + 36, x_label, 'text-anchor="middle"')
    yield _text(-(_TOP + _BOTTOM) / 2, 18, y_label, 'text-anchor="middle" transform="rotate(-90)"')


def _marks(across: Floats, down: Floats, style: str, colour: str) -> str:
    places = [f"{x:.1f},{y:.1f}" for x, y in zip(across, down, strict=True)]
    if style == "dots":
        dots = "".join(f"M{place}h0" for place in places)
        return f'<path d="{dots}" stroke="{colour}" stroke-width="6" stroke-linecap="round"/>'
    dashes = ' stroke-dasharray="5 4"' * (style == "dashed")
    line = " ".join(places)
    return f'<polyline points="{line}" fill="none" stroke="{colour}" stroke-width="2"{dashes}/>'


def _text(x: float, y: float, text: str, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y:.0f}" {attributes}>{escape(text)}</text>'
