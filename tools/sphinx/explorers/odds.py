"""Chapter 12: the risks that one odds ratio implies at each risk in the reference group."""

from typing import Any

import numpy as np

import catlib as cl
from catlib.interface.links import LOGIT
from tools.sphinx.explorers import markup
from tools.sphinx.explorers.axes import compute_axis, substitute_nearest

ODDS_RATIOS = [0.1, 0.2, 0.25, 0.5, 0.8, 1, 1.25, 1.5, 2, 3, 4, 5, 7, 10]


def compute_curve(baseline_risks: list[float], odds_ratio: float) -> dict[str, Any]:
    risks = LOGIT.inverse(LOGIT.function(np.array(baseline_risks)) + np.log(odds_ratio))
    return {
        "oddsRatio": odds_ratio,
        "risks": risks.round(6).tolist(),
        "riskRatios": (risks / baseline_risks).round(6).tolist(),
        "riskDifferences": (risks - baseline_risks).round(6).tolist(),
    }


def build_data() -> dict[str, Any]:
    arthritis = cl.load("arthritis")
    arthritis["marked"] = arthritis["improved"] == "Marked"
    fit = cl.logit("marked ~ treatment", arthritis)
    baseline_risks, (baseline_index,) = substitute_nearest(
        np.arange(1, 100) / 100, fit.predict({"treatment": ["Placebo"]}).tolist()
    )
    odds_ratios, (ratio_index,) = substitute_nearest(
        ODDS_RATIOS, [np.exp(fit.params["treatment[Treated]"])]
    )
    return {
        "axes": {
            "risk": compute_axis([0, 100], 0.03),
            "ratio": {"range": [0.07, 14], "ticks": [0.1, 0.2, 0.5, 1, 2, 5, 10], "log": True},
        },
        "colours": cl.PALETTE[:2],
        "baselineRisks": baseline_risks,
        "curves": [compute_curve(baseline_risks, odds_ratio) for odds_ratio in odds_ratios],
        "trialIndices": {"baseline": baseline_index, "oddsRatio": ratio_index},
    }


def render() -> str:
    data = build_data()
    indices = data["trialIndices"]
    return markup.render_explorer(
        "odds",
        title="one odds ratio, many risk ratios",
        instructions="Keep the trial’s odds ratio and move the risk on placebo, to find where the "
        "risk ratio comes closest to it and where the risk difference is largest.",
        controls=markup.render_slider(
            "baseline", "Risk on placebo", len(data["baselineRisks"]), indices["baseline"]
        )
        + markup.render_slider("oddsRatio", "Odds ratio", len(data["curves"]), indices["oddsRatio"])
        + markup.render_presets({"The arthritis trial": indices}),
        plot_count=2,
        readout=markup.render_values(
            {
                "placeboRisk": "risk on placebo",
                "treatedRisk": "risk if treated",
                "riskRatio": "risk ratio",
                "riskDifference": "risk difference (points)",
            }
        )
        + '<p role="status"></p>',
        data=data,
    )
