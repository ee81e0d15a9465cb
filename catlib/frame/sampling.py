"""Weights, clusters and the kind of standard errors: how the rows were sampled."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

import numpy as np
import pandas as pd

from catlib.aliases import FloatArray
from catlib.errors import InputError
from catlib.formatting import format_list
from catlib.frame.columns import find_column, read_factor, read_numbers
from catlib.frame.conversion import ColumnSource
from catlib.frame.diagnostics import MAX_COEFFICIENTS
from catlib.validation import check_option

type CovarianceType = Literal["nonrobust", "HC0", "HC1", "HC2", "HC3", "CR3"]

COVARIANCE_TYPES = ("nonrobust", "HC0", "HC1", "HC2", "HC3", "CR3")
CLUSTER_COVARIANCE_TYPES = ("nonrobust", "CR3")


@dataclass(frozen=True)
class Sampling:
    """A fit's options, with columns given by name."""

    weights: str | None = None
    sampling_weights: str | None = None
    cluster: str | None = None
    cov_type: CovarianceType = "nonrobust"

    @property
    def weight_name(self) -> str | None:
        return self.sampling_weights if self.weights is None else self.weights

    @property
    def is_random_sample(self) -> bool:
        """Whether the rows are independent and equally likely to have been selected."""
        return self.cluster is None and self.sampling_weights is None

    @property
    def is_robust(self) -> bool:
        return self.cov_type != "nonrobust" or not self.is_random_sample

    def check(self, freq: str | None, cov_types: Sequence[str] = COVARIANCE_TYPES) -> "Sampling":
        check_option("cov_type", self.cov_type, list(cov_types))
        options = {"freq": freq, "weights": self.weights, "sampling_weights": self.sampling_weights}
        if len(given := [option for option, name in options.items() if name is not None]) > 1:
            raise InputError(
                f"A fit takes one kind of weight, and got {format_list(given, quote=False)}. Keep "
                "freq if a row stands for that many identical rows, weights if its variance is "
                "inversely proportional to them, or sampling_weights if they are a survey's."
            )
        if self.cluster is None and self.cov_type == "CR3":
            raise InputError("cov_type='CR3' leaves out one cluster at a time. Pass cluster too.")
        if self.cluster is not None and self.cov_type not in CLUSTER_COVARIANCE_TYPES:
            raise InputError(
                f"cov_type={self.cov_type!r} takes rows to be independent, and cluster does not. "
                "Leave cov_type out, or pass cov_type='CR3' if there are few clusters."
            )
        return self

    def require_random_sample(self, purpose: str, remedy: str) -> None:
        if not self.is_random_sample:
            raise InputError(
                f"{purpose} assumes a random sample of independent rows, and this fit has "
                f"{'cluster' if self.sampling_weights is None else 'sampling_weights'}. {remedy}"
            )

    def describe_errors(self) -> str:
        """Name the standard errors, as in "HC3 errors"."""
        if self.cluster is not None:
            prefix = "CR3 " if self.cov_type == "CR3" else ""
            return f"{prefix}errors clustered by {self.cluster}"
        is_default_sandwich = self.cov_type == "nonrobust" and self.is_robust
        return "sandwich errors" if is_default_sandwich else f"{self.cov_type} errors"

    def describe_weights(self) -> str:
        kind = "sampling" if self.weights is None else "precision"
        return f"{kind} weights from {self.weight_name}"


def read_weights(data: ColumnSource, name: str) -> FloatArray:
    values = read_numbers(find_column(data, name), str(name))
    if len(negative := values[values < 0]):
        raise InputError(
            f"The weights in {name} must not be negative, but they include "
            f"{format_list(np.unique(negative), max_items=5)}. Set any code for a missing value "
            "to NaN."
        )
    return values


def read_clusters(data: ColumnSource, name: str) -> FloatArray:
    """Number each row's cluster from 0, with NaN where it is missing."""
    if isinstance(name, list | tuple):
        raise InputError(
            f"cluster takes one column, not {name!r}. If one is nested in another, pass the "
            "outer one. For two-way clustering, use pyfixest."
        )
    values = find_column(data, name)
    if pd.api.types.is_numeric_dtype(values):
        codes = pd.factorize(values)[0]
    elif len(values.astype("string").unique()) > MAX_COEFFICIENTS:  # too many for a factor
        codes = pd.factorize(values.astype("string").str.strip().replace("", None))[0]
    else:
        codes = read_factor(values, str(name)).codes
    return np.where(codes < 0, np.nan, codes)
