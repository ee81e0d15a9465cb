"""Tests that every lazy engine must pass. A subclass provides the fixture `make_lazy`.

The expected results are those from pandas, which the reference tests compare with R.
"""

from fractions import Fraction
from functools import partial

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose

import catlib as cl

ROWS_ERROR = r"individual rows.*data\.(df|collect|toPandas)\(\)"
STATISTICS = ["nobs", "df_resid", "llf", "aic", "bic", "ssr", "rsquared", "fvalue", "llnull"]
STATISTICS += ["deviance", "null_deviance", "pearson_chi2", "dispersion"]
poisson = partial(cl.glm, family="poisson")
FITS = {
    "ols": partial(cl.ols, "y ~ g * h + scale(x)"),
    "ols-freq": partial(cl.ols, "y ~ g + bs(x, 4)", freq="copies"),
    "ols-mean": partial(cl.ols, "y ~ 1"),
    "ols-log": partial(cl.ols, "log(count + 1) ~ g + C(x)"),
    "logit": partial(cl.logit, "code ~ g + poly(x, 2)"),
    "firth": partial(cl.logit, "h ~ g", method="firth", freq="copies"),
    "trials": partial(cl.glm, "successes ~ g + x", family="quasibinomial", trials="trials"),
    "exposure": partial(poisson, "count ~ g + h", exposure="years", freq="copies"),
    "negative-binomial": partial(cl.glm, "count ~ g + x", family="negative_binomial"),
    "multinomial": partial(cl.multinomial, "g ~ h + x"),
    "ordinal": partial(cl.ordinal, "grade ~ g + x", freq="copies"),
}


def simulate_table(row_count=600):
    """An Arrow table with nulls, NaN, and blank and padded labels."""
    rng = np.random.default_rng(0)

    def choose(*values):
        return [values[index] for index in rng.integers(len(values), size=row_count)]

    y = rng.normal(size=row_count).tolist()
    y[:7] = [None] * 4 + [np.nan] * 3
    return pa.table(
        {
            "y": y,
            "g": choose("b", "b ", " a", "a", "C", "C", "", None),
            "h": choose(True, True, False, False, None),
            "x": choose(0.5, 1.0, 2.0, 3.0, 4.5, 7.0, np.nan, None),
            "code": choose(3, 7),
            "grade": choose(1, 2, 3, 10, None),
            "count": rng.negative_binomial(2, 0.4, row_count),
            "successes": choose(0, 1, 2, 3),
            "trials": choose(3, 5, 8, None),
            "years": choose(0.5, 1.0, 2.5),
            "copies": choose(0, 1, 2, 5, None),
        }
    )


def assert_same_fit(actual, expected):
    pd.testing.assert_frame_equal(actual.to_frame(), expected.to_frame(), rtol=1e-7, atol=1e-9)
    assert str(actual) == str(expected)
    for name in STATISTICS:
        if hasattr(expected, name):
            assert_allclose(
                getattr(actual, name), getattr(expected, name), 1e-8, 1e-12, err_msg=name
            )


class LazyEngineSuite:
    @pytest.mark.parametrize("name", FITS)
    def test_fit_equals_the_fit_from_pandas(self, make_lazy, name):
        table = simulate_table()
        assert_same_fit(FITS[name](make_lazy(table)), FITS[name](table.to_pandas()))

    @pytest.mark.parametrize("noise", [1e4, 1, 1e-3])
    @pytest.mark.parametrize("offset", [0, 90, 1e9])
    def test_large_offset_loses_no_digits(self, make_lazy, noise, offset):
        y = offset + noise * np.random.default_rng(0).normal(size=(2, 2000))
        data = make_lazy(pa.table({"y": y.ravel(), "g": np.repeat(["a", "b"], 2000)}))
        groups = [list(map(Fraction, values)) for values in y]
        means = [sum(values) / len(values) for values in groups]
        ssr = sum((v - m) ** 2 for values, m in zip(groups, means, strict=True) for v in values)
        fit = cl.ols("y ~ g", data)
        assert_allclose(fit.ssr, float(ssr), rtol=1e-10)
        f_value = float(1000 * (means[1] - means[0]) ** 2 / (ssr / 3998))
        assert_allclose(fit.fvalue, f_value, rtol=1e-9)
        assert_allclose(cl.compare(cl.ols("y ~ 1", data), fit).statistic, f_value, rtol=1e-9)

    @pytest.mark.parametrize(
        "name", ["a.b", 'a "b"', "it's", "1); DROP TABLE t; --", "^.*$", "*", "row_count", "key0"]
    )
    def test_column_name_is_an_identifier(self, make_lazy, name):
        table = pa.table({name: list("aabbb"), f"{name} 2": [1.0, 3, 4, 6, 8]})
        fit = cl.ols(f"`{name} 2` ~ `{name}`", make_lazy(table))
        assert_allclose([*fit.params, fit.ssr], [2, 4, 10])

    @pytest.mark.parametrize("formula", ["v ~ g", "y ~ v"])
    def test_infinite_values_are_counted(self, make_lazy, formula):
        table = pa.table({"v": [1, np.inf, np.inf, -np.inf], "g": list("abbb"), "y": [1, 2, 3, 4]})
        with pytest.raises(cl.InputError, match="v is infinite in 3 of its rows"):
            cl.ols(formula, make_lazy(table))

    def test_table_without_complete_rows_is_an_error(self, make_lazy):
        table = pa.table({"y": [np.nan, None, None], "g": list("abb")})
        with pytest.raises(cl.InputError, match="of 3 rows, values are missing for y in 3"):
            cl.ols("y ~ g", make_lazy(table))
        with pytest.raises(cl.InputError, match="has no rows"):
            cl.ols("y ~ g", make_lazy(table[:0]))

    @pytest.mark.parametrize("formula", ["y ~ x", "y ~ g"])
    def test_group_limit(self, make_lazy, monkeypatch, formula):
        monkeypatch.setattr("catlib.frame.aggregation.MAX_GROUPS", 4)
        with pytest.raises(cl.InputError, match="more than 4 combinations of"):
            cl.ols(formula, make_lazy(simulate_table()))

    def test_rows_after_the_probe_are_used(self, make_lazy, monkeypatch):
        monkeypatch.setattr("catlib.frame.aggregation.MAX_GROUPS", 50)
        table = simulate_table()
        assert_same_fit(cl.ols("y ~ x", make_lazy(table)), cl.ols("y ~ x", table.to_pandas()))

    def test_error_names_the_call_that_loads_the_rows(self, make_lazy):
        data = make_lazy(simulate_table())
        with pytest.raises(cl.InputError, match=ROWS_ERROR) as error:
            cl.ols("y ~ g", data, cov_type="HC3")
        assert hasattr(data, str(error.value).rpartition("data.")[2].removesuffix("()."))
