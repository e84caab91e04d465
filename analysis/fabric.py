"""Draws a topology tier by tier, folding the long tiers."""

import json
from collections import Counter
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from analysis import palette, style, text

MOST_SHOWN = 16
Position = tuple[float, float]


def fold(nodes: list[str]) -> list[str | None]:
    """None stands for the nodes left out."""
    if len(nodes) <= MOST_SHOWN:
        return list(nodes)
    return [*nodes[:MOST_SHOWN // 2], None, *nodes[2 - MOST_SHOWN // 2:]]


def draw_tier(axes: Axes, level: int, name: str, nodes: list[str]) -> dict[str, Position]:
    shown = fold(nodes)
    positions = {}
    for index, node in enumerate(shown):
        x = (index + 0.5) / len(shown)
        if node is None:
            axes.text(x, level, f"… {len(nodes) - len(shown) + 1:,}\nmore …", ha="center", va="center", fontsize=9,
                      color=palette.MUTED, bbox={"facecolor": "white", "edgecolor": "none"})
            continue
        positions[node] = (x, float(level))
        axes.text(x, level, node.replace(".", "\n"), ha="center", va="center", fontsize=8 if len(shown) > 8 else 12,
                  bbox={"boxstyle": "round", "facecolor": "#D6E8F5" if level else "#F2F2F2", "edgecolor": "#777777"})
    axes.text(-0.01, level, f"{len(nodes):,} ×\n{name}", ha="right", va="center", fontsize=12, fontweight="bold")
    return positions


def route(start: Position, end: Position) -> list[Position]:
    """A cable within a tier arches over the nodes between its ends."""
    rise = 0.2 + 0.8 * abs(end[0] - start[0]) if start[1] == end[1] else 0
    shares = [step / 16 for step in range(17)]
    return [(start[0] + share * (end[0] - start[0]), start[1] + share * (end[1] - start[1] + rise * 2 * (1 - share)))
            for share in shares]


def draw_fabric(folder: Path) -> list[Path]:
    layout = json.loads((folder / "topology.json").read_text(encoding="utf-8"))
    cables = Counter(tuple(cable) for cable in layout["cables"])
    folded = any(len(tier["nodes"]) > MOST_SHOWN for tier in layout["tiers"])
    figure, axes = style.new_slide(
        layout["title"], f"{sum(cables.values()):,} cables",
        "A thicker line is a bundle of parallel cables." + " Only cables between the nodes shown are drawn." * folded)
    positions: dict[str, Position] = {}
    for level, tier in enumerate(layout["tiers"]):
        positions |= draw_tier(axes, level, tier["name"], tier["nodes"])

    for index, rate in enumerate(dict.fromkeys(rate for _, _, rate in cables)):
        shown = {(a, b): count for (a, b, own), count in cables.items()
                 if own == rate and a in positions and b in positions}
        if not shown:
            continue
        axes.add_collection(LineCollection(
            [route(positions[a], positions[b]) for a, b in shown], color=palette.in_turn(index), alpha=0.6,
            linewidths=[min(count, 4) * 0.8 for count in shown.values()], label=text.spaced(rate)))
    axes.set_xlim(0, 1)
    axes.set_ylim(-0.2, len(layout["tiers"]) - 0.4)
    axes.axis("off")
    axes.legend(loc="upper right", ncols=4, frameon=False, fontsize=12)
    return style.save(figure, folder, "topology")
