"""A picture of a transition system, from the top down."""

import logging
import warnings
from io import BytesIO
from itertools import pairwise
from textwrap import fill
from typing import Any

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import FancyArrowPatch, FancyBboxPatch
from matplotlib.path import Path

from stream_rtm.belief.graph import Graph, Node
from stream_rtm.belief.layers import Point, lay_out

logger = logging.getLogger(__name__)

COLUMN_INCHES, LAYER_INCHES = 2.2, 1.15
HALF_WIDTH, HALF_HEIGHT = 0.43, 0.21
LEAST_SHARE = 0.03
"""An arc is drawn if it has this part of the cases of the node at either end."""
MAIN, DETOUR, LINE = "#d9efe9", "#fbeed3", "#566070"
_STYLE: Any = {"text.parse_math": False, "svg.fonttype": "none", "svg.hashsalt": "stream-rtm", "font.size": 8}


def draw(graph: Graph, most_nodes: int, file_format: str) -> bytes:
    """The commonest nodes with their cases, and on each arc the part of its source's cases that took it."""
    shown = sorted(sorted(range(len(graph.nodes)), key=lambda node: -graph.nodes[node].cases)[:most_nodes])
    cases = {node: graph.nodes[node].cases for node in shown}
    arcs = [
        arc
        for arc in graph.arcs
        if arc.source in cases
        and arc.target in cases
        and arc.cases >= LEAST_SHARE * min(cases[arc.source], cases[arc.target])
    ]
    layout = lay_out(shown, arcs)
    xs, ys = zip(*layout.nodes.values(), *(p for path in layout.arcs.values() for p in path), strict=True)
    left, right, picture = min(xs) - 0.6, max(xs) + 0.6, BytesIO()
    with matplotlib.rc_context(_STYLE), warnings.catch_warnings(record=True) as caught:
        warnings.filterwarnings("always", "Glyph .* missing")
        figure = Figure(((right - left) * COLUMN_INCHES, (max(ys) + 1) * LAYER_INCHES))
        axes = figure.add_axes((0, 0, 1, 1), xlim=(left, right), ylim=(max(ys) + 0.5, -0.5))
        axes.set_axis_off()
        for node, place in layout.nodes.items():
            _draw_node(axes, graph.nodes[node], place)
        for arc, path in layout.arcs.items():
            _draw_arc(axes, path, arc.cases / cases[arc.source], arc.cases / max(cases.values()))
        figure.savefig(picture, format=file_format)
    if file_format != "svg" and any("Glyph" in str(warning.message) for warning in caught):
        logger.warning("The font lacks some characters of the activities' names. An .svg shows them all.")
    return picture.getvalue()


def _draw_node(axes: Axes, node: Node, place: Point) -> None:
    corner, colour = (place[0] - HALF_WIDTH, place[1] - HALF_HEIGHT), DETOUR if node.detour else MAIN
    shape = "round,pad=0,rounding_size=0.03"
    axes.add_patch(FancyBboxPatch(corner, 2 * HALF_WIDTH, 2 * HALF_HEIGHT, shape, fc=colour, ec=LINE))
    label = node.label if len(node.label) <= 50 else f"{node.label[:40]}…{node.label[-9:]}"
    label = fill("".join(c if c.isprintable() else " " for c in label), 28)
    axes.text(*place, f"{label}\n{node.cases:,}", ha="center", va="center")


def _draw_arc(axes: Axes, path: list[Point], share: float, weight: float) -> None:
    """It leaves and enters each node on the side that it leans to, and its share is written as it leaves."""
    xs = [x for x, _ in path]
    xs[0], xs[-1] = (
        x + max(-0.36, min(0.36, 0.6 * (to - x))) for x, to in ((xs[0], xs[1]), (xs[-1], xs[-2]))
    )
    points = []
    for depth, (upper, lower) in enumerate(pairwise(xs), path[0][1]):
        start, middle, end = depth + HALF_HEIGHT, depth + 0.5, depth + 1 - HALF_HEIGHT
        points += [(upper, start), (upper, middle), (lower, middle), (lower, end)]
    codes = [Path.LINETO, *[Path.CURVE4] * 3] * (len(xs) - 1)
    curve = Path([*points[:-1], (xs[-1], end - 0.09), points[-1]], [Path.MOVETO, *codes[1:], Path.LINETO])
    axes.add_patch(
        FancyArrowPatch(path=curve, arrowstyle="-|>", mutation_scale=8, lw=0.5 + 2 * weight, color=LINE)
    )
    text, backing = f"{share:.0%}" if share >= 0.01 else "<1%", {"fc": "white", "ec": "none", "pad": 0.5}
    axes.text((xs[0] + xs[1]) / 2, path[0][1] + 0.5, text, ha="center", va="center", size=7, bbox=backing)
