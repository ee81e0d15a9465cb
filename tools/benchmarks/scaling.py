"""Time every function that reads rows, at three sizes and from each kind of data frame.

The table has a shape that no other benchmark uses: unequal groups, text labels and missing values.
"""

import io
from collections.abc import Callable
from functools import partial
from typing import Any

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa

import catlib as cl
from tools.benchmarks import tables
from tools.benchmarks.measure import measure_best_time

ROW_COUNTS = (500, tables.MILLION, 10 * tables.MILLION)
FRAME_CONVERTERS = {
    "pandas": pd.DataFrame,
    "polars": lambda table: pl.from_pandas(table).cast({"grade": pl.Enum(tables.GRADES)}),
    "Arrow": pa.table,
}
MIN_DURATION_SECONDS = 0.2
TERMS = "g * x0 + h"


def simulate_table(row_count: int) -> pd.DataFrame:
    table = tables.simulate_table(row_count, {"g": 4, "h": 3}, skewed=True)
    table["h"] = table["h"].astype("str")
    table["events"] = np.random.default_rng(3).poisson(np.exp(0.3 * table["x0"]))
    table.loc[::101, "y"] = np.nan
    return table


class Fits:
    """The fits that the questions start from, which are not timed with them."""

    def __init__(self, table: pd.DataFrame) -> None:
        self.ols = cl.ols(f"y ~ {TERMS}", table)
        self.smaller = cl.ols("y ~ g + h", table)
        self.logit = cl.logit(f"s ~ {TERMS}", table)
        self.poisson = cl.glm("events ~ g + h", table, family="poisson")
        self.independence = cl.independence(pd.crosstab(table["g"], table["grade"]))
        self.ordinal = cl.ordinal("grade ~ g + h", table)


def draw(plot: Callable[..., Any], *arguments: object) -> None:
    plot(*arguments).figure.savefig(io.BytesIO(), format="png")
    plt.close("all")


DATA_CALLS: dict[str, Callable[[Any], object]] = {
    "ols": lambda data: cl.ols(f"y ~ {TERMS}", data).bse,
    "logit": lambda data: cl.logit(f"s ~ {TERMS}", data).bse,
    "glm": lambda data: cl.glm("events ~ g + h", data, family="poisson").bse,
    "multinomial": lambda data: cl.multinomial("grade ~ g + h", data).bse,
    "ordinal": lambda data: cl.ordinal("grade ~ g + h", data).bse,
    "omitted_variable_bias": lambda data: cl.omitted_variable_bias(
        "y ~ x0 + g", data, focus="x0", omit="g"
    ),
    "factor": lambda data: cl.factor(data["h"]),
    "relevel": lambda data: cl.relevel(data["h"], "h0001"),
    "merge_levels": lambda data: cl.merge_levels(data["h"], {"both": ["h0001", "h0002"]}),
}
FIT_CALLS: dict[str, Callable[[Fits], object]] = {
    "adjusted_means": lambda fits: cl.adjusted_means(fits.ols, "g"),
    "anova": lambda fits: cl.anova(fits.logit),
    "average_differences": lambda fits: cl.average_differences(fits.logit, "g"),
    "brant": lambda fits: cl.brant(fits.ordinal),
    "classification_table": lambda fits: cl.classification_table(fits.logit),
    "compare": lambda fits: cl.compare(fits.smaller, fits.ols),
    "compare_slopes": lambda fits: cl.compare_slopes(fits.logit, "x0", by="g"),
    "equal_levels": lambda fits: cl.equal_levels(fits.poisson, "g", ["g0001", "g0002"]),
    "estimate_ratios": lambda fits: cl.estimate_ratios(fits.poisson),
    "estimate_slopes": lambda fits: cl.estimate_slopes(fits.logit, "x0"),
    "explain": lambda fits: repr(cl.explain(fits.ols)),
    "hosmer_lemeshow": lambda fits: cl.hosmer_lemeshow(fits.logit),
    "lincom": lambda fits: cl.lincom(fits.ols, {"x0": 1}),
    "model_table": lambda fits: cl.model_table({"Short": fits.smaller, "Long": fits.ols}),
    "odds_ratios": lambda fits: cl.odds_ratios(fits.logit),
    "pairwise": lambda fits: cl.pairwise(fits.ols, "g"),
    "plot_binned": lambda fits: draw(cl.plot_binned, fits.logit, "x0"),
    "plot_coding": lambda fits: draw(cl.plot_coding, fits.smaller),
    "plot_means": lambda fits: draw(cl.plot_means, fits.ols, "g"),
    "plot_pairwise": lambda fits: draw(cl.plot_pairwise, cl.pairwise(fits.ols, "g")),
    "plot_predictions": lambda fits: draw(cl.plot_predictions, fits.logit, "x0"),
    "plot_probabilities": lambda fits: draw(cl.plot_probabilities, fits.ordinal, "g"),
    "plot_residuals": lambda fits: draw(cl.plot_residuals, fits.independence),
    "termplot": lambda fits: draw(cl.termplot, fits.ols, "x0"),
}


def measure_calls(row_count: int) -> dict[str, float]:
    """Return the seconds that each call takes on a table of `row_count` rows."""
    table = simulate_table(row_count)
    calls = {}
    for frame_name, convert in FRAME_CONVERTERS.items():
        data = convert(table)
        calls |= {
            f"`{name}`, {frame_name}": partial(call, data) for name, call in DATA_CALLS.items()
        }
    fits = Fits(table)
    calls |= {f"`{name}`": partial(call, fits) for name, call in FIT_CALLS.items()}
    return {name: measure_best_time(call, MIN_DURATION_SECONDS) for name, call in calls.items()}
