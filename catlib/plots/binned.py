"""Show a binary outcome or a count against a covariate, in bins."""

from typing import TYPE_CHECKING, Literal

import numpy as np

from catlib.design.lookup_tables import multiply_optional
from catlib.errors import InputError
from catlib.interface.links import LOGIT
from catlib.interface.protocol import SupportsModel, get_model, make_unsupported_error
from catlib.numerics.wald import compute_critical_value
from catlib.plots import canvas
from catlib.plots.predictor_axis import PredictorAxis
from catlib.postestimation.estimates import describe_scale
from catlib.validation import check_count, check_option

if TYPE_CHECKING:
    from matplotlib.axes import Axes


def plot_binned(
    fit: SupportsModel,
    x: str,
    *,
    bins: int = 5,
    scale: Literal["response", "link"] = "response",
    ax: "Axes | None" = None,
) -> "Axes":
    """Draw the proportion of successes in bins of a covariate, beside the model's average.

    Bins hold about equal numbers, and equal values stay together. The points have Wilson 95%
    intervals. On ``scale="link"``, the points are empirical log odds, log((s + ½) / (f + ½)), and
    should lie near a line if the model suits the covariate; other links transform those limits. For
    counts, the points are rates, with intervals from their variation within the bin. These assume
    a random sample, so a fit with clusters or sampling weights gets none.

    Parameters
    ----------
    fit : GLMFit
        A fit from ``cl.logit`` or ``cl.glm``.
    x : str
        The covariate to bin.
    bins : int, default 5
        The target number of bins.
    scale : {"response", "link"}, default "response"
        Whether to draw proportions or log odds.
    ax : matplotlib.axes.Axes, optional
        The axes to draw on. The default is a new figure.

    Returns
    -------
    matplotlib.axes.Axes
        The axes that were drawn on.

    See Also
    --------
    hosmer_lemeshow : Test observed against expected successes.
    plot_probabilities : Draw the predicted probabilities.

    Examples
    --------
    >>> fit = cl.logit("status ~ age", cl.load("donner"))
    >>> cl.plot_binned(fit, "age", scale="link").get_ylabel()
    'log odds of status = Survived'
    """
    model = get_model(fit, "plot_binned", constructors := "cl.logit or cl.glm")
    if (observed_means := model.compute_observed_means()) is None:
        raise make_unsupported_error(model, "plot_binned", constructors)
    frame, axis = model.structure.frame, PredictorAxis(model.structure, x)
    check_option("scale", scale, ["response", "link"])
    if axis.is_factor:
        raise InputError(f"{x} is a factor, so it needs no bins. Use cl.plot_means(fit, {x!r}).")
    counts = np.ones(len(axis.x)) if frame.weights is None else frame.weights
    _, value_indices = np.unique(axis.x, return_inverse=True)
    value_counts = np.bincount(value_indices, counts)
    quantiles = (value_counts.cumsum() - value_counts / 2) / counts.sum()
    value_bins = (quantiles * check_count("bins", bins, 1)).astype(int)
    bin_indices = np.cumsum(np.diff(value_bins, prepend=value_bins[0]) > 0)[value_indices]
    weights = multiply_optional(counts, frame.exposure)
    size = np.bincount(bin_indices, weights)
    center, proportion, fitted = (
        np.bincount(bin_indices, weights * values) / size
        for values in (axis.x, observed_means, model.predict_mean(model.structure.matrix)[0])
    )

    z, is_binomial = compute_critical_value(np.inf, 0.05), model.success_code is not None
    if not is_binomial:
        # The log of a ratio estimator. Half an event keeps it finite, and Poisson is the floor.
        events = proportion * size + 0.5
        squares = (weights * (observed_means - proportion[bin_indices])) ** 2 / counts
        margin = z * np.sqrt(np.maximum(np.bincount(bin_indices, squares), events)) / events
        lower, middle, upper = events / size * np.exp(np.outer([-1, 0, 1], margin))
        lower = np.minimum(lower, proportion if scale == "response" else middle)
    elif scale == "link":
        successes, failures = proportion * size + 0.5, (1 - proportion) * size + 0.5
        margin = z * np.sqrt(1 / successes + 1 / failures)
        lower, middle, upper = LOGIT.inverse(
            np.log(successes / failures) + np.outer([-1, 0, 1], margin)
        )
    else:
        middle = (proportion * size + z**2 / 2) / (size + z**2)
        margin = z * np.sqrt(size * proportion * (1 - proportion) + z**2 / 4) / (size + z**2)
        lower, upper = middle - margin, middle + margin
    if scale == "link":
        lower, proportion, upper, fitted = map(model.link.function, (lower, middle, upper, fitted))
    ax = canvas.get_axes(ax)
    if frame.sampling.is_random_sample:  # the intervals assume it
        ax.vlines(center, lower, upper, canvas.get_color(0), linewidth=1.2)
    (observed,) = ax.plot(center, proportion, "o", color=canvas.get_color(0), markersize=7)
    (predicted,) = ax.plot(center, fitted, "s--", color=canvas.get_color(1), markerfacecolor="none")
    canvas.add_legend(ax, [(observed, "observed"), (predicted, "model")])
    ax.set(
        xlabel=canvas.escape_text(axis.name),
        ylabel=canvas.escape_text(describe_scale(model, scale)),
    )
    if scale == "response" and is_binomial:
        ax.set_ylim(-0.03, 1.03)
    return ax
