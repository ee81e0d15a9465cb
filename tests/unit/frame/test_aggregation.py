from functools import partial

import duckdb
import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_allclose

import catlib as cl
from tests.unit.frame.lazy_suite import (
    FITS,
    ROWS_ERROR,
    LazyEngineSuite,
    assert_same_fit,
    poisson,
    simulate_table,
)


def make_relation(table):
    database = duckdb.connect()
    database.from_arrow(table).to_table("observations")
    return database.table("observations")


class TestDuckDB(LazyEngineSuite):
    @pytest.fixture
    def make_lazy(self):
        return make_relation


class TestPolars(LazyEngineSuite):
    @pytest.fixture
    def make_lazy(self):
        return lambda table: pl.from_arrow(table).lazy()


@pytest.fixture
def complete():
    table = simulate_table().to_pandas().dropna()
    return table[table["g"] != ""].astype({"h": bool})


def test_enum_keeps_its_order():
    levels, values = ["low", "mid", "high"], ["high", "low", "mid", "low", "high", "mid", "low"]
    data = pd.DataFrame({"y": pd.Categorical(values, levels, True), "g": list("aaaabbb")})
    lazy = pl.LazyFrame({"y": pl.Series(values, dtype=pl.Enum(levels)), "g": list("aaaabbb")})
    for table in (lazy, duckdb.from_df(data)):
        assert_same_fit(cl.ordinal("y ~ g", table), cl.ordinal("y ~ g", data))


def test_arrow_stream_is_scanned_once(monkeypatch):
    monkeypatch.setattr("catlib.frame.aggregation.MAX_GROUPS", 50)
    table = simulate_table()
    fit = cl.ols("y ~ x", duckdb.from_arrow(table.to_reader(10)))
    assert_same_fit(fit, cl.ols("y ~ x", table.to_pandas()))


def test_arrow_stream_is_scanned_once_in_jupyter_and_displays_nothing():
    nbclient, nbformat = pytest.importorskip("nbclient"), pytest.importorskip("nbformat")
    cell = nbformat.v4.new_code_cell(
        "import catlib as cl, duckdb, pyarrow as pa\n"
        "table = pa.table({'y': [1e9 + i for i in (1, 3, 4, 8)], 'g': list('aabb')})\n"
        "fit = cl.ols('y ~ g', duckdb.from_arrow(table.to_reader()))\n"
        "assert fit.nobs == 4 and abs(fit.ssr - 10) < 1e-9"
    )
    notebook = nbclient.execute(nbformat.v4.new_notebook(cells=[cell]), kernel_name="python3")
    assert not notebook.cells[0].outputs


def test_each_row_is_read_once():
    row_counts = []

    def record_batch(values):
        row_counts.append(len(values))
        return values

    y = pl.col("y").map_batches(record_batch, pl.Float64, is_elementwise=True)
    cl.ols("y ~ g + x", pl.from_arrow(simulate_table()).lazy().with_columns(y))
    assert sum(row_counts) == 600


def test_level_named_total_is_counted_by_rows():
    data = pl.LazyFrame({"g": ["a", "a", "Total", "Total"], "y": [1.0, 3, 5, 7]})
    assert_allclose(cl.ols("y ~ g", data).params, [2, 4])
    with pytest.raises(cl.InputError, match="One row, alone"):
        cl.ols("y ~ g", data.head(3))


@pytest.mark.parametrize(
    ("name", "question"),
    [
        ("ols", cl.anova),
        ("ols", partial(cl.pairwise, factor="g")),
        ("ols", partial(cl.adjusted_means, factor="g", averaging="proportional")),
        ("ols", partial(cl.estimate_slopes, covariate="x", by="g")),
        ("ols", lambda fit: fit.predict({"g": "a", "h": True, "x": 1}, interval="prediction")),
        ("ols", lambda fit: cl.model_table({"fit": fit})),
        ("ols", cl.explain),
        ("logit", cl.odds_ratios),
        ("logit", cl.hosmer_lemeshow),
        ("logit", cl.classification_table),
        ("logit", partial(cl.average_differences, factor="g")),
        ("trials", cl.anova),
        ("exposure", partial(cl.average_differences, factor="g")),
        ("multinomial", cl.anova),
        ("ordinal", cl.brant),
    ],
)
def test_question_equals_the_answer_from_pandas(name, question):
    table = simulate_table()
    lazy, eager = (question(FITS[name](data)) for data in (make_relation(table), table.to_pandas()))
    assert str(lazy) == str(eager)


def test_binned_plot_equals_the_plot_from_pandas():
    table = simulate_table()
    lazy, eager = (
        cl.plot_binned(poisson("count ~ x", data, exposure="years"), "x").collections[0]
        for data in (make_relation(table), table.to_pandas())
    )
    assert_allclose(lazy.get_segments(), eager.get_segments())
    plt.close("all")


def test_omitted_variable_bias_equals_the_bias_from_pandas():
    table = simulate_table()
    find_bias = partial(cl.omitted_variable_bias, "y ~ x + g", focus="x", omit="g")
    assert str(find_bias(make_relation(table))) == str(find_bias(table.to_pandas()))


@pytest.mark.parametrize(
    ("name", "question"),
    [
        ("ols", lambda fit: fit.resid),
        ("ols-log", lambda fit: fit.resid),
        ("ols", lambda fit: fit.rows_used),
        ("ols", lambda fit: fit.design_matrix()),
        ("ols", lambda fit: cl.termplot(fit, "g", residuals=True)),
        ("logit", lambda fit: fit.resid_pearson),
        ("logit", lambda fit: fit.resid_deviance),
        ("ordinal", lambda fit: fit.predict(interval="confidence")),
        *((name, lambda fit: fit.fittedvalues) for name in ("ols", "logit", "multinomial")),
        *((name, lambda fit: fit.to_statsmodels()) for name in ("ols", "logit", "ordinal")),
    ],
)
def test_result_for_each_row_is_an_error(name, question):
    fit = FITS[name](make_relation(simulate_table()))
    with pytest.raises(cl.InputError, match=ROWS_ERROR):
        question(fit)


@pytest.mark.parametrize(
    "call",
    [
        partial(cl.ols, "y ~ g", cluster="x"),
        partial(cl.ols, "y ~ g", weights="years"),
        partial(cl.logit, "h ~ g", sampling_weights="years"),
        partial(cl.ols, "y ~ I(x - x.mean())"),
        lambda data: cl.ols("y ~ g", data).predict(data),
    ],
)
def test_option_that_needs_the_rows_is_an_error(call):
    with pytest.raises(cl.InputError, match=r"individual rows.*\.df\(\)"):
        call(make_relation(simulate_table()))


@pytest.mark.parametrize(
    ("fit_model", "small", "large"),
    [
        (cl.ols, "y ~ 1", "y ~ g"),
        (cl.ols, "y ~ x", "y ~ g + C(x)"),
        (partial(cl.ols, freq="copies"), "y ~ g", "y ~ g * h"),
        (cl.ols, "sqrt(count) ~ g", "sqrt(count) ~ g + x"),
        (cl.logit, "h ~ g", "h ~ g + x"),
        (partial(cl.logit, trials="trials"), "successes ~ g", "successes ~ g + x"),
        (partial(cl.glm, family="quasipoisson", exposure="years"), "count ~ 1", "count ~ g"),
        (cl.ordinal, "grade ~ h", "grade ~ h + g"),
    ],
)
def test_compare_equals_the_test_from_pandas(complete, fit_model, small, large):
    lazy, eager = (
        cl.compare(fit_model(small, data), fit_model(large, data))
        for data in (pl.from_pandas(complete).lazy(), complete)
    )
    assert (lazy.df, lazy.statistic) == (eager.df, pytest.approx(eager.statistic, rel=1e-7))


def test_compare_rejects_fits_that_do_not_match(complete):
    data = pl.from_pandas(complete).lazy()
    large = cl.ols("y ~ g + x", data)
    for small, message in [
        (cl.ols("y ~ g", data.slice(1)), "different rows"),
        (cl.ols("years ~ g", data), "outcomes or counts differ"),
        (cl.ols("y ~ g", data.with_columns(-pl.col("y"))), "outcomes or counts differ"),
        (cl.ols("y ~ I(x**2)", data), "not nested"),
        (cl.ols("y ~ h", data), ROWS_ERROR),
        (cl.ols("y ~ g", complete), "same table"),
    ]:
        with pytest.raises(cl.InputError, match=message):
            cl.compare(small, large)
    with pytest.raises(cl.InputError, match="outcomes or counts differ"):
        cl.compare(poisson("count ~ 1", data, exposure="years"), poisson("count ~ years", data))


def test_array_of_the_caller_is_not_aligned_with_the_groups():
    multipliers = np.array([1.0, 2, 3, 4])  # noqa: F841
    data = make_relation(pa.table({"x": [4, 2, 3, 1], "y": [1.0, 5, 2, 3]}))
    with pytest.raises(cl.InputError, match="reads rows from the data only"):
        cl.ols("y ~ I(x * multipliers)", data)
