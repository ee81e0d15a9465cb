"""Draw the figure of the welcome page and the README: python -m tools.figures.cover"""

from matplotlib.figure import Figure

import catlib as cl
from tools.paths import ROOT

COVER_PATH = ROOT / "chapters" / "figures" / "coding.png"


def draw_cover() -> Figure:
    cl.use_style()
    figure = Figure(figsize=(7.6, 3.4))
    ax = figure.subplots()
    cl.plot_coding(cl.ols("wage ~ occupation", cl.load("wages")), points=False, ax=ax)
    ax.set(xlabel="", ylabel="Mean wage (dollars an hour)", ylim=(4.5, 14.5))
    handle, *_ = ax.get_legend().legend_handles
    ax.legend([handle], [ax.get_legend().get_texts()[0].get_text()], loc="upper center")
    return figure


if __name__ == "__main__":
    draw_cover().savefig(COVER_PATH, dpi=160)
