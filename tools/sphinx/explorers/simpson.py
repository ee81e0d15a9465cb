"""Chapter 14: Berkeley's pooled rates as both genders move to the same mix of departments."""

from typing import Any

import pandas as pd

import catlib as cl
from tools.sphinx.explorers import markup
from tools.sphinx.explorers.axes import compute_axis

GENDERS = ["Male", "Female"]
SHIFT_PERCENTAGES = range(0, 101, 2)


def compute_state(rates: pd.DataFrame, applied: pd.DataFrame, percentage: int) -> dict[str, Any]:
    """Move each gender's weights `percentage` per cent of the way to those of all applicants.

    The totals of `applied` for each department and for each gender do not change.
    """
    common_weights = applied.sum(axis=1) / applied.sum(axis=None)
    fraction = percentage / 100
    weights = ((1 - fraction) * applied / applied.sum()).add(fraction * common_weights, axis=0)
    pooled_rates = (weights * rates).sum()
    return {
        "shift": percentage,
        "weights": weights.T.round(6).to_numpy().tolist(),
        "pooledRates": pooled_rates.tolist(),
        "difference": pooled_rates["Female"] - pooled_rates["Male"],
    }


def build_data() -> dict[str, Any]:
    ucb = cl.load("ucb_admissions")
    fit = cl.logit("admit ~ gender * dept", ucb, freq="count")  # saturated: the observed rates
    cells = ucb.groupby(["dept", "gender"], observed=True, as_index=False)["count"].sum()
    cells = cells.assign(rate=fit.predict(cells)).set_index(["dept", "gender"])
    rates, applied = (cells[column].unstack()[GENDERS] for column in ("rate", "count"))
    return {
        "axes": {
            "rate": {"range": [0, 90], "ticks": [0, 20, 40, 60, 80]},
            "pooledRate": compute_axis([27, 48], 0),
            "shift": compute_axis(SHIFT_PERCENTAGES),
        },
        "colours": cl.PALETTE[:2],
        "departments": list(rates.index),
        "rates": rates.T.to_numpy().tolist(),
        "states": [compute_state(rates, applied, percentage) for percentage in SHIFT_PERCENTAGES],
    }


def render() -> str:
    data = build_data()
    state_count = len(data["states"])
    return markup.render_explorer(
        "simpson",
        title="change who applies where",
        instructions="Shift men and women towards the same mix of departments, and find where the "
        "pooled comparison reverses although no department’s rates have changed.",
        controls=markup.render_slider("shift", "Shift to the same mix", state_count, 0)
        + markup.render_presets(
            {"As observed": {"shift": 0}, "Same mix": {"shift": state_count - 1}}
        ),
        plot_count=2,
        readout=markup.render_values(
            {
                "maleRate": "of men admitted",
                "femaleRate": "of women admitted",
                "difference": "women minus men (points)",
            }
        )
        + '<p role="status"></p><p class="explorer-note">A bar’s width is the percentage of that '
        "gender’s applications, printed below it. Every shifted table is hypothetical: it assumes "
        "that the rates would hold if other people applied.</p>",
        data=data,
    )
