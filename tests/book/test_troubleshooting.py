"""Each entry of chapters/troubleshooting.md: its symptom occurs, and its remedy removes it.

To cover a new entry, decorate a test with `@cover_entry("its heading")`. Reproduce the symptom,
call `remedy(data=..., fit=...)` to run the page's code, and compare the result with pandas,
statsmodels or arithmetic.
"""

import duckdb
import numpy as np
import pandas as pd
import pytest
import scipy.stats
import statsmodels.api as sm
import statsmodels.formula.api as smf
from numpy.testing import assert_allclose
from statsmodels.miscmodels.ordinal_model import OrderedModel
from statsmodels.stats.anova import anova_lm
from statsmodels.stats.multicomp import pairwise_tukeyhsd

import catlib as cl
from tests.book.remedies import ENTRIES, Remedy

COVERED_HEADINGS = set()


def cover_entry(heading):
    COVERED_HEADINGS.add(heading)
    return pytest.mark.parametrize("remedy", [heading], indirect=True)


@pytest.fixture
def remedy(request, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)  # some remedies read survey.csv
    remedy = Remedy(ENTRIES[request.param])
    yield remedy
    assert remedy.values is not None or not remedy.code, "the test did not call `remedy`"


@pytest.fixture
def data():
    """Unbalanced factors `g` and `h`, a covariate far from 0, and two outcomes."""
    rng, row_count = np.random.default_rng(0), 150
    g = rng.choice(list("abc"), row_count, p=[0.5, 0.3, 0.2])
    h = rng.choice(list("uv"), row_count, p=[0.65, 0.35])
    x = rng.normal(10, 1, row_count)
    y = 2 * (g == "b") + (g == "c") * (h == "v") + x + rng.normal(size=row_count)
    rating = rng.choice(["Low", "Medium", "High"], row_count)
    return pd.DataFrame({"y": y, "g": g, "h": h, "x": x, "rating": rating})


def build_groups(means, group_size):
    """Groups with exactly these means, and every residual +1 or -1."""
    rows = [(g, mean + (-1) ** index) for g, mean in means.items() for index in range(group_size)]
    return pd.DataFrame(rows, columns=["g", "y"])


def expand_counts(counts, columns):
    return pd.DataFrame(
        [row for row, count in counts.items() for _ in range(count)], columns=columns
    )


def test_every_entry_has_a_test():
    assert set(ENTRIES) == COVERED_HEADINGS


@cover_entry("One of my categories is missing")
def test_adjusted_means_include_the_reference_level(remedy, data):
    fit = cl.ols("y ~ g", data)
    assert list(fit.params.index) == ["Intercept", "g[b]", "g[c]"]
    expected = data.groupby("g")["y"].mean().to_dict()
    assert remedy(fit=fit)["estimate"].to_dict() == pytest.approx(expected)


@cover_entry('My level called "None" or "NA" has vanished')
def test_only_an_empty_cell_is_read_as_missing(remedy, tmp_path):
    (tmp_path / "survey.csv").write_text("y,g\n1,None\n2,NA\n3,Some\n4,\n")
    assert pd.read_csv("survey.csv")["g"].dropna().tolist() == ["Some"]
    remedy()
    assert remedy.variables["data"]["g"].dropna().to_dict() == {0: "None", 1: "NA", 2: "Some"}


@cover_entry("My factor has one slope instead of a coefficient for each level")
def test_numeric_codes_get_a_coefficient_per_level(remedy):
    data = build_groups({1: 10, 2: 15, 3: 11}, 4)
    assert cl.ols("y ~ g", data).params.to_dict() == pytest.approx({"Intercept": 11, "g": 0.5})
    assert_allclose(remedy(data=data).params, [10, 15 - 10, 11 - 10])


@cover_entry("I have more levels than I expected")
def test_labels_merge_spellings_and_remove_the_missing_code(remedy):
    data = build_groups({"F": 1, "Female": 3, "Male": 7, "99": 50}, 2)
    assert len(cl.ols("y ~ g", data).params) == 4
    remedy(data=data)
    assert data["g"].value_counts().to_dict() == {"Female": 4, "Male": 2}
    assert_allclose(cl.ols("y ~ g", data).params, [2, 7 - 2])


@cover_entry("My levels are in the wrong order")
def test_labels_set_the_level_order(remedy):
    data = build_groups({"Medium": 3, "High": 8, "Low": 1}, 2)
    assert data["g"].astype("category").cat.categories.tolist() == ["High", "Low", "Medium"]
    with pytest.raises(cl.InputError, match="order"):
        cl.ols("y ~ g", data, coding={"g": cl.Successive()})
    remedy(data=data)
    assert data["g"].cat.categories.tolist() == ["Low", "Medium", "High"]
    assert_allclose(cl.ols("y ~ g", data, coding={"g": cl.Successive()}).params[1:], [3 - 1, 8 - 3])


@cover_entry("My model uses fewer rows than my table has")
def test_the_note_counts_missing_values_by_column(remedy, data):
    data.loc[:6, "x"] = np.nan
    assert cl.ols("y ~ g", data).nobs == 150
    fit = cl.ols("y ~ g + x", data)
    assert fit.nobs == 150 - 7
    assert "x: 7" in repr(fit)


@cover_entry("My coefficient is NaN")
def test_the_crosstab_shows_the_empty_cell(remedy, data):
    data = data.query("not (g == 'c' and h == 'v')")
    params = cl.ols("y ~ g * h", data).params
    assert params.index[params.isna()].tolist() == ["g[c]:h[v]"]
    counts = remedy(data=data).stack()
    assert counts.index[counts == 0].tolist() == [("c", "v")]


@cover_entry("My coefficient has the wrong sign")
def test_success_selects_the_modelled_outcome(remedy, data):
    is_success = data["y"] > data["y"].median()
    expected = smf.logit("y ~ g + x", data.assign(y=is_success.astype(int))).fit(disp=False).params
    data["y"] = pd.Categorical(np.where(is_success, "yes", "no"), ["yes", "no"])
    assert_allclose(cl.logit("y ~ g + x", data).params, -expected)
    assert_allclose(remedy(data=data).params, expected)


@cover_entry("A sign flipped when I added a variable")
def test_the_adjusted_slope_compares_rows_within_a_level(remedy):
    data = pd.DataFrame({"g": list("aaabbb"), "x": range(6), "y": [2, 2, 0, 12, 10, 10]})
    pooled_slope = data["x"].cov(data["y"]) / data["x"].var()
    assert pooled_slope > 0
    assert cl.ols("y ~ x", data).params["x"] == pytest.approx(pooled_slope)
    assert cl.ols("y ~ x + g", data).params["x"] == pytest.approx(-1)  # the slope in each level


@cover_entry("My coefficient is huge, and its p-value is near 1")
def test_firth_estimates_are_finite_under_separation(remedy):
    counts = {
        ("a", 0, 1): 3, ("a", 0, 0): 5,
        ("a", 1, 1): 6, ("a", 1, 0): 2,
        ("b", 0, 1): 7,
    }  # fmt: skip
    data = expand_counts(counts, ["g", "x", "y"])
    with pytest.raises(cl.SeparationError):
        cl.logit("y ~ g + x", data)
    # In a saturated model, Firth's method adds 1/2 to each count.
    baseline, level_b, x_one = np.log([3.5 / 5.5, 7.5 / 0.5, 6.5 / 2.5])
    assert_allclose(remedy(data=data).params, [baseline, level_b - baseline, x_one - baseline])


@cover_entry("A main effect changed when I added an interaction")
def test_centring_compares_the_levels_at_the_mean(remedy, data):
    lines = {
        g: np.polynomial.Polynomial.fit(rows["x"], rows["y"], 1) for g, rows in data.groupby("g")
    }
    difference_at_zero, difference_at_mean = (
        lines["b"](x) - lines["a"](x) for x in (0, data["x"].mean())
    )
    assert abs(difference_at_zero - difference_at_mean) > 0.1
    assert cl.ols("y ~ g * x", data).params["g[b]"] == pytest.approx(difference_at_zero)
    assert remedy(data=data).params["g[b]"] == pytest.approx(difference_at_mean)


@cover_entry("My odds ratio seems too large for the percentages")
def test_average_differences_are_in_probability(remedy):
    data = expand_counts({("a", 1): 5, ("a", 0): 5, ("b", 1): 8, ("b", 0): 2}, ["g", "y"])
    fit = cl.logit("y ~ g", data)
    assert np.exp(fit.params["g[b]"]) == pytest.approx(4)
    assert remedy(fit=fit)["estimate"].item() == pytest.approx(0.8 - 0.5)


@cover_entry("My Poisson p-values seem too small")
def test_quasipoisson_allows_for_overdispersion(remedy):
    data = pd.DataFrame({"g": list("aaaabbbb"), "count": [0, 0, 10, 10, 0, 0, 30, 30]})
    poisson = cl.glm("count ~ g", data, family="poisson")
    dispersion = (4 * 5 + 4 * 15) / 6
    assert f"dispersion is {dispersion:.1f}" in repr(poisson)
    quasi = remedy(data=data)
    assert_allclose(quasi.params, poisson.params)
    assert_allclose(quasi.bse, poisson.bse * dispersion**0.5)
    assert poisson.pvalues["g[b]"] < 0.001 < 0.05 < quasi.pvalues["g[b]"]


@cover_entry("My p-values changed when I changed the reference level")
def test_the_factor_test_is_independent_of_the_reference(remedy):
    data = build_groups({"a": 0, "b": 1.5, "c": 1.75}, 10)
    fits = [cl.ols("y ~ g", data, coding={"g": cl.Treatment(reference=g)}) for g in "ab"]
    assert fits[0].pvalues["g[c]"] < 0.05 < fits[1].pvalues["g[c]"]
    expected = anova_lm(smf.ols("y ~ g", data).fit()).loc["g", "PR(>F)"]
    assert_allclose([remedy(fit=fit).loc["g", "pvalue"] for fit in fits], [expected, expected])


@cover_entry("The factor is significant, but none of its coefficients is")
def test_pairwise_finds_levels_on_opposite_sides_of_the_reference(remedy):
    data = build_groups({"a": 0, "b": -0.8, "c": 0.8}, 10)
    fit = cl.ols("y ~ g", data)
    assert cl.anova(fit).loc["g", "pvalue"] < 0.05 < fit.pvalues.min()
    pvalues = remedy(fit=fit).set_index(["level", "versus"])["pvalue"]
    assert pvalues.index[pvalues < 0.05].tolist() == [("c", "b")]
    expected = pairwise_tukeyhsd(data["y"], data["g"]).pvalues
    assert_allclose(pvalues[[("b", "a"), ("c", "a"), ("c", "b")]], expected)


@cover_entry("The intervals overlap, but the difference is significant")
def test_the_plotted_interval_of_the_difference_excludes_zero(remedy):
    data = build_groups({"a": 0, "b": 0.8}, 20)
    fit = cl.ols("y ~ g", data)
    means = cl.adjusted_means(fit, "g")
    assert means.loc["b", "lower"] < means.loc["a", "upper"]
    expected = smf.ols("y ~ g", data).fit().conf_int().loc["g[T.b]"]
    assert expected.min() > 0
    axes = cl.plot_pairwise(fit, "g")
    paths = [path.vertices for collection in axes.collections for path in collection.get_paths()]
    segments = [*paths, *(line.get_xydata() for line in axes.lines)]
    assert pytest.approx(expected.tolist()) in [segment[:, 0].tolist() for segment in segments]


@cover_entry("My result differs from SPSS")
def test_the_last_level_is_the_reference_and_tests_are_type_3(remedy, data):
    data["rating"] = pd.Categorical(data["rating"], ["Low", "Medium", "High"])
    cell_means = data.groupby(["g", "h"])["y"].mean()
    type_3 = anova_lm(smf.ols("y ~ C(g, Sum) * C(h, Sum)", data).fit(), typ=3)["F"].iloc[1:4]
    default_fit = cl.ols("y ~ g * h", data)
    assert default_fit.params["Intercept"] == pytest.approx(cell_means["a", "u"])
    assert not np.allclose(cl.anova(default_fit)["statistic"], type_3, rtol=0.01)
    assert list(cl.multinomial("rating ~ g", data).params) == ["Medium", "High"]

    remedy(data=data)
    anova, multinomial = remedy.values
    expected = cell_means["a", "u"] - cell_means["c", "u"]
    assert remedy.variables["fit"].params["g[a]"] == pytest.approx(expected)
    assert_allclose(anova["statistic"], type_3)
    counts = data.loc[data["g"] == "a", "rating"].value_counts()
    expected = {level: np.log(counts[level] / counts["High"]) for level in ["Low", "Medium"]}
    assert multinomial.params.loc["Intercept"].to_dict() == pytest.approx(expected)


@cover_entry("My result differs from R")
def test_type_1_and_polynomial_coding_follow_the_r_conventions(remedy, data):
    fit = cl.ols("y ~ g + h", data)
    sequential = anova_lm(smf.ols("y ~ g + h", data).fit())["F"].dropna()
    assert cl.anova(fit).loc["g", "statistic"] != pytest.approx(sequential["g"], rel=1e-3)
    assert_allclose(cl.anova(fit, type=1)["statistic"], sequential)

    data["g"] = pd.Categorical(data["g"], ordered=True)
    assert list(cl.ols("y ~ g", data).params.index) == ["Intercept", "g[b]", "g[c]"]
    expected = smf.ols("y ~ C(g, Poly)", data).fit().params  # as R's contr.poly
    assert_allclose(cl.ols("y ~ g", data, coding={"g": cl.Polynomial()}).params, expected)


@cover_entry("My result differs from Stata")
def test_hc1_gives_the_robust_standard_errors(remedy, data):
    expected = smf.ols("y ~ g + x", data).fit(cov_type="HC1").bse
    assert not np.allclose(cl.ols("y ~ g + x", data).bse, expected, rtol=0.01)
    assert_allclose(remedy(data=data).bse, expected)


@cover_entry("My result differs from statsmodels")
def test_a_numeric_outcome_and_use_t_make_statsmodels_agree(remedy, data):
    robust_pvalues = cl.ols("y ~ h + x", data, cov_type="HC1").pvalues
    model = smf.ols("y ~ h + x", data)
    assert not np.allclose(robust_pvalues, model.fit(cov_type="HC1").pvalues, rtol=0.01, atol=0)
    assert_allclose(robust_pvalues, model.fit(cov_type="HC1", use_t=True).pvalues)

    data["is_v"] = (data["h"] == "v").astype(int)
    text_fit, numeric_fit = (
        smf.glm(f"{outcome} ~ x", data, family=sm.families.Binomial()).fit()
        for outcome in ("h", "is_v")
    )
    params = cl.logit("h ~ x", data).params
    assert_allclose(params, -text_fit.params)
    assert_allclose(params, numeric_fit.params)


@cover_entry("My chi-square differs from SciPy's or R's")
def test_the_correction_matches_scipy(remedy):
    counts = {("a", "u"): 12, ("a", "v"): 5, ("b", "u"): 6, ("b", "v"): 14}
    data = expand_counts(counts, ["g", "h"])
    table = pd.crosstab(data["g"], data["h"])
    expected = scipy.stats.chi2_contingency(table).statistic
    assert cl.independence(table).pearson.statistic > expected + 1
    assert remedy(data=data).pearson.statistic == pytest.approx(expected)


@cover_entry("I am told that my column is not a column of numbers")
def test_decimal_commas_and_missing_codes_are_parsed(remedy, tmp_path):
    rows = ["y;g", "1,5;None", "2,5;None", ".;None", "4;Some", "6;Some", ";Some"]
    (tmp_path / "survey.csv").write_text("\n".join(rows))
    with pytest.raises(cl.InputError, match="1,5"):
        cl.ols("y ~ g", pd.read_csv("survey.csv", sep=";", keep_default_na=False))
    remedy()
    data = remedy.variables["data"]
    assert_allclose(data["y"], [1.5, 2.5, np.nan, 4, 6, np.nan])
    assert cl.ols("y ~ g", data).params.to_dict() == pytest.approx({"Intercept": 2, "g[Some]": 3})


@cover_entry("I am told that my column does not exist, or that the formula cannot be read")
def test_backticks_quote_a_name_and_i_protects_arithmetic(remedy, data):
    expected = smf.ols("y ~ g + x + x_squared", data.assign(x_squared=data["x"] ** 2)).fit().params
    data = data.rename(columns={"y": "test score"})
    with pytest.raises(cl.InputError, match="test score"):
        cl.ols("test score ~ g + x", data)
    assert_allclose(remedy(data=data).params, expected)


@cover_entry("I cannot compare my two models")
def test_models_of_the_complete_rows_are_comparable(remedy, data):
    data.loc[:6, "x"] = np.nan
    with pytest.raises(cl.InputError, match="rows"):
        cl.compare(cl.ols("y ~ g", data), cl.ols("y ~ g + x", data))
    expected = smf.ols("y ~ g + x", data).fit().tvalues["x"] ** 2
    assert remedy(data=data).statistic == pytest.approx(expected)


@cover_entry("My model needs more than 5,000 coefficients")
def test_dropping_the_interaction_meets_the_coefficient_limit(remedy):
    levels = [f"level{index:02}" for index in range(100)]
    data = pd.MultiIndex.from_product([levels, levels], names=["g", "h"]).to_frame(index=False)
    data["y"] = np.random.default_rng(0).normal(size=len(data))
    with pytest.raises(cl.InputError, match="5,000"):
        cl.ols("y ~ g * h", data)
    params = cl.ols("y ~ g + h", data).params
    means = data.groupby("g")["y"].mean()  # the design is balanced
    assert len(params) == 1 + 99 + 99
    assert params["g[level01]"] == pytest.approx(means["level01"] - means["level00"])


@cover_entry("My robust standard error is NaN")
def test_merging_a_level_of_one_row_gives_robust_errors(remedy):
    data = build_groups({"a": 1, "b": 3, "c": 4}, 4)[:9].copy()
    assert np.isnan(cl.ols("y ~ g", data, cov_type="HC3").bse["g[c]"])
    expected = smf.ols("y ~ I(g != 'a')", data).fit(cov_type="HC3").bse
    assert_allclose(remedy(data=data).bse, expected)


@cover_entry("I am told that my columns are dummies of one factor")
def test_from_dummies_rebuilds_the_factor(remedy):
    groups = build_groups({"a": 1, "b": 3, "c": 8}, 4)
    data = groups[["y"]].join(pd.get_dummies(groups["g"], drop_first=True))
    with pytest.raises(cl.InputError, match="dummies of one factor"):
        cl.pairwise(cl.ols("y ~ b + c", data), "b")
    assert_allclose(remedy(data=data)["estimate"], [3 - 1, 8 - 1, 8 - 3])


@cover_entry("My rate ratio changes when I add the exposure")
def test_exposure_compares_rates(remedy):
    data = pd.DataFrame({"g": ["a", "b"], "count": [10, 40], "years": [100, 800]})
    assert np.exp(cl.glm("count ~ g", data, family="poisson").params["g[b]"]) == pytest.approx(4)
    assert remedy(data=data).loc["g[b]", "estimate"] == pytest.approx(0.5)


@cover_entry("My risk ratio from a case-control study changes with the number of controls")
def test_odds_ratio_ignores_the_number_of_controls(remedy):
    risk_ratios = []
    for multiple in (1, 5):
        counts = {("a", 1): 10, ("b", 1): 20, ("a", 0): 20 * multiple, ("b", 0): 10 * multiple}
        data = expand_counts(counts, ["g", "case"])
        proportions = data.groupby("g")["case"].mean()
        risk_ratios.append(proportions["b"] / proportions["a"])
        assert remedy(data=data).loc["g[b]", "estimate"] == pytest.approx(4)
    assert_allclose(risk_ratios, [2, 22 / 7])


@cover_entry("My model with a log link does not fit")
def test_logit_gives_a_marginal_risk_ratio(remedy):
    data = cl.load("donner").rename(columns={"status": "y", "sex": "g", "age": "x"})
    with pytest.raises(cl.ConvergenceError, match="boundary"):
        cl.glm("y ~ g + x", data, family="binomial", link="log")
    fit = smf.logit("y ~ g + x", data.assign(y=data["y"].cat.codes)).fit(disp=False)
    women, men = (fit.predict(data.assign(g=g)).mean() for g in ("Female", "Male"))
    assert remedy(data=data)["estimate"].item() == pytest.approx(women / men)


@cover_entry("My odds ratio for matched pairs is far too large")
def test_conditional_logit_gives_the_ratio_of_discordant_pairs(remedy):
    exposures = np.ravel([(1, 0)] * 12 + [(0, 1)] * 4)
    data = pd.DataFrame({"x": exposures, "y": [1, 0] * 16, "pair": np.arange(32) // 2})
    assert np.exp(cl.logit("y ~ x + C(pair)", data).params["x"]) == pytest.approx(9)
    assert np.exp(remedy(data=data).params["x"]) == pytest.approx(12 / 4, rel=1e-4)


@cover_entry("My p-values shrink when I measure the same people again")
def test_clustering_discounts_repeated_rows(remedy, data):
    repeated = pd.concat([data.reset_index(names="person")] * 4)
    expected = smf.ols("y ~ g", data).fit(cov_type="HC0").bse
    assert (cl.ols("y ~ g", repeated).bse.to_numpy() < 0.6 * expected).all()
    correction = 150 / 149 * 599 / 597
    assert_allclose(remedy(data=repeated).bse, expected * correction**0.5)


@cover_entry("My deviance changed when I grouped the rows")
def test_difference_of_deviances_ignores_grouping(remedy):
    grouped = pd.DataFrame({"g": ["a", "b"], "successes": [10, 20], "n": [30, 30]})
    rows = expand_counts({("a", 1): 10, ("a", 0): 20, ("b", 1): 20, ("b", 0): 10}, ["g", "y"])
    assert cl.logit("successes ~ g", grouped, trials="n").deviance < 1e-9
    assert cl.logit("y ~ g", rows).deviance > 70
    expected = smf.logit("y ~ g", rows).fit(disp=False).llr
    assert remedy(data=grouped).statistic == pytest.approx(expected)


@cover_entry("My log-linear model has too few degrees of freedom")
def test_empty_cells_count_in_a_log_linear_model(remedy):
    data = expand_counts({("a", "u"): 9, ("a", "v"): 4, ("b", "u"): 7}, ["g", "h"])
    assert (
        cl.glm("count ~ g + h", data.value_counts().reset_index(), family="poisson").df_resid == 0
    )
    fit = remedy(data=data)
    expected = scipy.stats.chi2_contingency([[9, 4], [7, 0]], correction=False)
    assert (fit.df_resid, fit.pearson_chi2) == (1, pytest.approx(expected.statistic))


@cover_entry("My model with more predictors has a much lower AIC, and fewer rows")
def test_aic_needs_the_same_rows(remedy, data):
    data["x"] = np.where(data.index < 100, np.random.default_rng(1).normal(size=150), np.nan)
    assert cl.ols("y ~ g", data).aic - cl.ols("y ~ g + x", data).aic > 100
    small, large = (smf.ols(formula, data[:100]).fit().aic for formula in ("y ~ g", "y ~ g + x"))
    assert remedy(data=data) == pytest.approx(small - large)
    assert abs(small - large) < 5


@cover_entry("I am told that my lazy table gives only groups")
def test_residuals_need_the_rows_of_a_lazy_table(remedy, data):
    relation = duckdb.from_df(data)
    with pytest.raises(cl.InputError, match="gives only their groups"):
        _ = cl.ols("y ~ g", relation).resid
    assert_allclose(remedy(data=relation), data["y"] - data.groupby("g")["y"].transform("mean"))


@cover_entry("My odds ratio from `Table2x2` does not match my table")
def test_table2x2_needs_an_array(remedy):
    table = pd.DataFrame([[20, 10], [5, 15]], ["exposed", "unexposed"], ["case", "control"])
    assert sm.stats.Table2x2(table).oddsratio != pytest.approx(6)
    assert remedy(table=table) == pytest.approx(20 * 15 / (10 * 5))


@cover_entry("My cut points from statsmodels differ from R's")
def test_statsmodels_reports_log_steps_between_cut_points(remedy, data):
    data["rating"] = cl.factor(data["rating"], labels=["Low", "Medium", "High"])
    dummies = pd.get_dummies(data["g"], drop_first=True, dtype=float)
    model = OrderedModel(data["rating"].cat.codes, dummies, distr="logit")
    first, log_step = model.fit(method="newton", disp=False).params.iloc[-2:]
    assert_allclose(remedy(data=data), [first, first + np.exp(log_step)], rtol=1e-4)
