"""Chapter 10: the separate-slopes model, refitted with income centred at each value."""

from typing import Any

import numpy as np
import pandas as pd

import catlib as cl
from tools.sphinx.explorers import markup
from tools.sphinx.explorers.axes import compute_axis, substitute_nearest

MAX_CENTER = 16  # thousands of dollars; both other lines have crossed the reference line by then


def compute_state(jobs: pd.DataFrame, center: float) -> dict[str, Any]:
    fit = cl.ols("prestige ~ centred * type", jobs.assign(centred=jobs["income"] - center))
    levels = list(jobs["type"].cat.categories)
    table = fit.conf_int().assign(estimate=fit.params, pvalue=fit.pvalues)
    return {
        "center": center,
        "coefficients": table.round(6).to_dict("index"),
        "means": fit.predict({"centred": [0] * len(levels), "type": levels}).tolist(),
    }


def build_data() -> dict[str, Any]:
    jobs = cl.load("prestige").dropna(subset="type")
    jobs["income"] = jobs["income"] / 1000
    fit = cl.ols("prestige ~ income * type", jobs)
    centers, (mean_index,) = substitute_nearest(
        np.arange(0, MAX_CENTER + 0.25, 0.25), [jobs["income"].mean()]
    )
    states = [compute_state(jobs, center) for center in centers]

    def compute_line(level: str, incomes: list[float]) -> list[list[float]]:
        predictions = fit.predict({"income": incomes, "type": [level, level]})
        return np.column_stack([incomes, predictions]).tolist()

    groups = [
        {
            "level": level,
            "points": rows[["income", "prestige"]].round(3).to_numpy().tolist(),
            "line": compute_line(level, [rows["income"].min(), rows["income"].max()]),
            "extrapolation": compute_line(level, [0, MAX_CENTER]),
        }
        for level, rows in jobs.groupby("type", observed=True)
    ]
    limits = [
        state["coefficients"][name][limit]
        for state in states
        for name in ("type[wc]", "type[prof]")
        for limit in ("lower", "upper")
    ]
    return {
        "axes": {
            "income": compute_axis([0, jobs["income"].max()]),
            "prestige": compute_axis([0, jobs["prestige"].max()], 0.02),
            "center": compute_axis(centers),
            "difference": compute_axis(limits),
        },
        "colours": cl.PALETTE[: len(groups)],
        "groups": groups,
        "meanIndex": mean_index,
        "states": states,
    }


def render() -> str:
    data = build_data()
    presets = {"Not centred": {"center": 0}, "Mean income": {"center": data["meanIndex"]}}
    return markup.render_explorer(
        "centering",
        title="move the zero of income",
        instructions="Subtract a value from income, so that its zero moves, and find where the "
        "“main effect” of white collar (<code>wc</code>) changes sign although no line has moved.",
        controls=markup.render_slider("center", "Income centred at", len(data["states"]), 0)
        + markup.render_presets(presets),
        plot_count=2,
        readout='<p role="status"></p>'
        + markup.render_table(["Coefficient", "Estimate", "95% interval", "p-value"])
        + '<p class="explorer-note">The lines are dotted beyond the incomes that a type has. '
        "The bands are 95% confidence intervals.</p>",
        data=data,
    )
