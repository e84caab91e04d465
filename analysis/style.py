"""One look for every picture: a 16:9 slide."""

import textwrap
import warnings
from pathlib import Path

import matplotlib
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure

# Okabe and Ito's colours stay apart for colour-blind readers; the markers help in grey.
COLOURS = ["#D55E00", "#E69F00", "#0072B2", "#009E73", "#CC79A7", "#56B4E9", "#000000", "#999999"]
MARKERS = ["o", "s", "D", "^", "v", "P", "h"]
MUTED = "#555555"
CHINESE_FONTS = {"Noto Sans CJK SC", "Noto Sans CJK JP", "WenQuanYi Micro Hei", "WenQuanYi Zen Hei"}

matplotlib.rcParams.update({
    "font.family": ["DejaVu Sans", *sorted(CHINESE_FONTS & {font.name for font in font_manager.fontManager.ttflist})],
    "font.size": 14,
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#E5E5E5",
    "svg.fonttype": "none",
    "svg.hashsalt": "fabricsim",
})


def colour(index: int) -> str:
    return COLOURS[index % len(COLOURS)]


def marker(index: int) -> str:
    return MARKERS[index % len(MARKERS)]


def new_slide(title: str, subtitle: str, footer: str) -> tuple[Figure, Axes]:
    heading = textwrap.wrap(title, 75, max_lines=2, placeholder=" …") or [""]
    figure = Figure(figsize=(12.8, 7.2), dpi=125)
    top = 0.965 - 0.052 * len(heading)
    figure.set_layout_engine("constrained", rect=(0.015, 0.085, 0.97, top - 0.14))
    figure.text(0.02, 0.965, "\n".join(heading), fontsize=20, fontweight="bold", va="top")
    figure.text(0.02, top, textwrap.shorten(subtitle, 120, placeholder=" …"), color=MUTED, va="top")
    figure.text(0.02, 0.02, textwrap.fill(footer, 160), fontsize=10.5, color=MUTED, va="bottom")
    return figure, figure.add_subplot()


def save(figure: Figure, folder: Path, name: str) -> list[Path]:
    png, svg = folder / f"{name}.png", folder / f"{name}.svg"
    with warnings.catch_warnings():
        # Without a Chinese font matplotlib complains of every character; the SVG shows them all the same.
        warnings.filterwarnings("ignore", message="Glyph .* missing")
        figure.savefig(png)
        figure.savefig(svg, metadata={"Date": None})
    return [png, svg]
