"""Save a figure as SVG, and recolour it for a dark page."""

import colorsys
import io
import re

import matplotlib.pyplot as plt
from matplotlib.colors import to_hex, to_rgb
from matplotlib.figure import Figure

from catlib import PALETTE

# The lightness that white and black get. The first is that of the figure's card in the style sheet.
DARK_BACKGROUND, DARK_FOREGROUND = 0.11, 0.92
# The palette keeps its colours, which the prose names. Its darkest needs more contrast.
DARK_PALETTE = {colour.lower(): colour for colour in PALETTE[:-1]} | {"#0072b2": "#2b93dd"}


def render_svg(figure: Figure, *, for_slide: bool = False) -> str:
    """On a slide, text stays text, so that the browser tests can measure it."""
    for artist in figure.findobj(lambda artist: artist.get_rasterized()):
        artist.set_rasterized(False)  # a colour bar, which must be recoloured with its cells
    stream = io.StringIO()
    options = {"svg.hashsalt": "book", "svg.fonttype": "none" if for_slide else "path"}
    with plt.rc_context(options):
        figure.savefig(
            stream,
            format="svg",
            bbox_inches=None if for_slide else "tight",
            metadata=dict.fromkeys(["Creator", "Date", "Format", "Type"]),
        )
    svg = stream.getvalue()
    svg = re.sub(r"<!--.*?-->", "", svg[svg.index("<svg") :], flags=re.S)
    # Two decimals of a point are finer than any screen. Text and scale factors keep theirs.
    svg = re.sub(r' (?:d|x|y)="[^"]*"', lambda match: re.sub(r"(\.\d\d)\d+", r"\1", match[0]), svg)
    return re.sub(r"\s*\n\s*", " ", svg)


def invert_lightness(colour: str) -> str:
    if colour in DARK_PALETTE:
        return DARK_PALETTE[colour]
    hue, lightness, saturation = colorsys.rgb_to_hls(*to_rgb(colour))
    inverted = DARK_FOREGROUND + lightness * (DARK_BACKGROUND - DARK_FOREGROUND)
    return to_hex(colorsys.hls_to_rgb(hue, inverted, saturation))


def convert_to_dark(svg: str) -> str:
    svg = svg.replace("<svg ", '<svg style="fill: #000000" ', 1)  # matplotlib omits a black fill
    # Translucent points and bands need more opacity to stand out from a dark background.
    svg = re.sub(r"(?<=opacity: )0\.\d+", lambda match: f"{float(match[0]) ** 0.75:.2f}", svg)
    pattern = r"(?:(?<=fill: )|(?<=stroke: ))#[0-9a-f]{6}"
    return re.sub(pattern, lambda match: invert_lightness(match[0]), svg)
