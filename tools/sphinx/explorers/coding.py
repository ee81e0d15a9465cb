"""Chapter 6: the same group means under each coding and reference level."""

from typing import Any

import pandas as pd

import catlib as cl
from tools.sphinx.explorers import markup
from tools.sphinx.explorers.axes import compute_axis

# Helmert and successive coding are omitted, because the regions are unordered.
CODINGS = {
    "treatment": (cl.Treatment, "reference", "No coefficient: this is the reference level."),
    "effects": (cl.Effects, "omit", "No coefficient: its effect is minus the sum of the others."),
    "weighted": (
        cl.WeightedEffects,
        "omit",
        "No coefficient: its effect makes the row-weighted effects sum to zero.",
    ),
}
CODING_LABELS = {
    "treatment": "Treatment",
    "effects": "Effects",
    "weighted": "Weighted effects",
    "means": "Cell means",
}


def serialize_fit(
    fit: cl.LeastSquaresFit, levels: list[str], code: str, absent_message: str
) -> dict[str, Any]:
    """Serialize `fit` with a row for the intercept and each level, even a level with no term."""
    sentences = cl.explain(fit).sentences
    return {
        "code": code,
        "rows": [
            {
                "name": name,
                "estimate": fit.params.get(name),
                "meaning": sentences.get(name, absent_message),
            }
            for name in ["Intercept", *(f"region[{level}]" for level in levels)]
        ],
        "means": list(fit.predict(pd.DataFrame({"region": levels}))),
    }


def build_data() -> dict[str, Any]:
    chile = cl.load("chile").dropna(subset=["statusquo"])
    levels = list(chile["region"].cat.categories)
    cell_means = serialize_fit(
        cl.ols("statusquo ~ 0 + region", chile),
        levels,
        code='cl.ols("statusquo ~ 0 + region", chile)',
        absent_message="No intercept: the arrows start from zero.",
    )
    fits = {"means": dict.fromkeys(levels, cell_means)}
    for key, (coding_class, argument, absent_message) in CODINGS.items():
        fits[key] = {}
        for level in levels:
            fit = cl.ols("statusquo ~ region", chile, coding={"region": coding_class(level)})
            coding_code = f'cl.{coding_class.__name__}({argument}="{level}")'
            code = f'cl.ols("statusquo ~ region", chile, coding={{"region": {coding_code}}})'
            fits[key][level] = serialize_fit(fit, levels, code, absent_message)
    groups = chile.groupby("region", observed=True)["statusquo"]
    return {
        "levels": levels,
        "colours": cl.PALETTE[: len(levels)],
        "points": [support.round(2).tolist() for _, support in groups],
        # The margin reserves space for the labels of the maximum and minimum means.
        "axes": {
            "means": compute_axis(cell_means["means"], 0.16),
            "points": compute_axis(chile["statusquo"]),
        },
        "fits": fits,
    }


def render() -> str:
    data = build_data()
    return markup.render_explorer(
        "coding",
        title="the same means under every coding",
        instructions="Change the coding. The intercept (dashed) and the other coefficients "
        "(arrows) move; the fitted means (bars) stay put. Weighted effects start from the mean of "
        "all respondents, which is zero on this scale.",
        controls=markup.render_radio_group("scheme", "Coding", CODING_LABELS)
        + markup.render_radio_group(
            "level", "Reference level", {level: level for level in data["levels"]}
        )
        + '<label><input type="checkbox" autocomplete="off"> Show the respondents</label>',
        plot_count=1,
        readout=markup.render_table(["Coefficient", "Estimate", "Meaning"])
        + '<p class="explorer-code"></p><p class="visually-hidden" role="status"></p>',
        data=data,
    )
