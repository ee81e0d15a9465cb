"""Chapter 7: the short and long models, refitted as the confounder shifts."""

from typing import Any

import numpy as np
import pandas as pd

import catlib as cl
from tools.sphinx.explorers import markup
from tools.sphinx.explorers.axes import compute_axis

# Parameters of the simulation that generated cancer_tracts.
TRUE_SLOPE, ORIGINAL_SHIFT = 0.5, -3.0
SHIFTS = np.arange(-3, 3.25, 0.25).tolist()  # below -3, some tracts would have negative UV


def compute_line_endpoints(fit: cl.LeastSquaresFit, rows: pd.DataFrame) -> list[float]:
    """Return the fitted line over the UV range of `rows`, as x1, y1, x2, y2."""
    endpoints = rows.loc[[rows["uv"].idxmin(), rows["uv"].idxmax()]]
    return np.column_stack([endpoints["uv"], fit.predict(endpoints)]).ravel().tolist()


def describe_bias(shift: float, short_slope: float, long_slope: float) -> str:
    difference = f"{abs(short_slope - long_slope):.3f}"
    if shift == 0:
        return (
            "Both kinds of tract get the same UV, "
            f"so the slopes differ by chance alone: {difference}."
        )
    return (
        f"Tracts with a facility get {'less' if shift < 0 else 'more'} UV, so leaving the facility "
        f"out {'lowers' if short_slope < long_slope else 'raises'} the slope by {difference}"
        f"{' and reverses its sign' if short_slope * long_slope < 0 else ''}."
    )


def compute_shift_state(tracts: pd.DataFrame, shift: float) -> dict[str, Any]:
    """Fit both models to `tracts` regenerated with `shift` and the same error terms."""
    uv_offset = shift - ORIGINAL_SHIFT
    cancer_offset = TRUE_SLOPE * uv_offset
    shifted_tracts = tracts.assign(
        uv=tracts["uv"] + uv_offset * tracts["tri"],
        cancer=tracts["cancer"] + cancer_offset * tracts["tri"],
    )
    bias = cl.omitted_variable_bias("cancer ~ uv + tri", shifted_tracts, focus="uv", omit="tri")
    long_fit = cl.ols("cancer ~ uv + tri", shifted_tracts)
    return {
        "shift": shift,
        "move": [uv_offset, cancer_offset],
        "short": bias.short,
        "long": bias.long,
        **bias.parts.loc["tri", ["effect", "imbalance"]].to_dict(),
        "verdict": describe_bias(shift, bias.short, bias.long),
        "shortLine": compute_line_endpoints(cl.ols("cancer ~ uv", shifted_tracts), shifted_tracts),
        "longLines": [
            compute_line_endpoints(long_fit, rows) for _, rows in shifted_tracts.groupby("tri")
        ],
    }


def build_data() -> dict[str, Any]:
    tracts = cl.load("cancer_tracts")
    groups = [rows[["uv", "cancer"]] for _, rows in tracts.groupby("tri")]
    states = [compute_shift_state(tracts, shift) for shift in SHIFTS]
    # The axis ranges cover every state, so that they are fixed as the shift changes.
    all_points = pd.concat([groups[0], *(groups[1] + state["move"] for state in states)])
    return {
        "truth": TRUE_SLOPE,
        "axes": {
            "uv": compute_axis(all_points["uv"]),
            "cancer": compute_axis(all_points["cancer"]),
            "shift": compute_axis(SHIFTS),
            "slope": compute_axis([state["short"] for state in states], 0.1),
        },
        "colours": cl.PALETTE[:2],
        "points": [rows.round(2).to_numpy().tolist() for rows in groups],
        "states": states,
    }


def render() -> str:
    terms = [
        ("", "short", "short slope"),
        ("=", "long", "long slope"),
        ("+", "effect", "effect of a facility"),
        ("×", "imbalance", "auxiliary coefficient"),
    ]
    identity = "".join(
        (f"<span>{operator}</span>" if operator else "") + markup.render_value(key, label)
        for operator, key, label in terms
    )
    return markup.render_explorer(
        "omitted",
        title="move the confounder",
        instructions="The shift is how much more UV the simulated tracts with a facility get. "
        f"The true slope is always {TRUE_SLOPE:g}. Find where the two models agree.",
        controls=markup.render_slider(
            "shift", "Shift in UV", len(SHIFTS), SHIFTS.index(ORIGINAL_SHIFT)
        ),
        plot_count=2,
        readout=f'<div class="explorer-values explorer-identity">{identity}</div>'
        '<p role="status"></p>',
        data=build_data(),
    )
