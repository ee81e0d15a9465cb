"""Chapter 21: the latent variable of the proportional-odds model, at each linear predictor."""

from typing import Any

import numpy as np

import catlib as cl
from catlib.interface.links import LOGIT
from tools.sphinx.explorers import markup
from tools.sphinx.explorers.axes import compute_axis, substitute_nearest


def build_data() -> dict[str, Any]:
    housing = cl.load("housing")
    # The chapter's `satisfaction ~ influence`, with numeric dummies, which can take any value.
    housing["medium"] = (housing["influence"] == "Medium").astype(float)
    housing["high"] = (housing["influence"] == "High").astype(float)
    fit = cl.ordinal("satisfaction ~ medium + high", housing, freq="count")
    etas, indices = substitute_nearest(np.linspace(-2.5, 3, 111), [0, *fit.params])
    probabilities = fit.predict(
        {"medium": np.zeros(len(etas)), "high": np.divide(etas, fit.params["high"])}
    )
    errors = np.linspace(-9, 9, 181)  # covers the latent axis at every eta
    return {
        "axes": {
            "latent": compute_axis([-5, 6], 0),
            "density": {"range": [0, 0.29], "ticks": [0, 0.1, 0.2]},
            "eta": compute_axis(etas),
            "probability": compute_axis([0, 1], 0),
        },
        "colours": cl.PALETTE[:3],
        "levels": list(probabilities.columns),
        "cutpoints": fit.cutpoints.tolist(),
        "density": np.column_stack([errors, LOGIT.inverse_derivative(errors)]).round(5).tolist(),
        "influenceIndices": dict(zip(housing["influence"].cat.categories, indices, strict=True)),
        "states": [
            {"eta": eta, "probabilities": row}
            for eta, row in zip(etas, probabilities.round(6).to_numpy().tolist(), strict=True)
        ],
    }


def render() -> str:
    data = build_data()
    indices = data["influenceIndices"]
    return markup.render_explorer(
        "cutpoints",
        title="slide the curve past the cut points",
        instructions="Choose a level of influence, then slide the curve further each way to find "
        "where the answer Medium is most likely.",
        controls=markup.render_slider(
            "eta", "Linear predictor η", len(data["states"]), indices["Low"]
        )
        + markup.render_presets(
            {f"{level} influence": {"eta": index} for level, index in indices.items()}
        ),
        plot_count=2,
        readout='<p role="status"></p>',
        data=data,
    )
