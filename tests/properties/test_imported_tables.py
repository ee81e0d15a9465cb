"""Fits, post-estimation and plots on small, irregular tables, against the reference model.

The reference decides whether each call must succeed, and which error it must raise otherwise.
"""

import itertools
from contextlib import contextmanager
from dataclasses import dataclass

import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import special, stats
from statsmodels.stats.multitest import multipletests

import catlib as cl
from tests.properties.helpers import assert_close, fit_model, render_result
from tests.properties.reference_model import OUTCOMES, ReferenceModel
from tests.properties.strategies import TERMS, TablePair, draw_tables, limit_examples

pytestmark = pytest.mark.filterwarnings("error", "ignore:.*predictions are NaN")
SINGLE_EQUATION_KINDS = ["nonrobust", "HC1", "HC3", "ml", "firth"]
LIKELIHOOD_KINDS = ["ml", "firth", "multinomial", "ordinal"]
TERMS_WITH_G = [terms for terms in TERMS if "g" in terms]
# x can be 1e9 plus a small integer, so its mean, and the grid with it, has only 7 decimals.
GRID_TOLERANCE = 1e-5


@dataclass
class Case:
    kind: str
    tables: TablePair
    terms: str
    freq: str | None

    def __post_init__(self):
        self.reference = ReferenceModel(self.kind, self.tables.clean, TERMS[self.terms], self.freq)
        is_linear = self.reference.is_linear
        self.unit = np.abs(self.reference.y).max(initial=0) if is_linear else 1

    @contextmanager
    def fit_imported_table(self):
        """Yield the fit, then assert that nothing has modified the table."""
        original = self.tables.imported.copy(deep=True)
        fit = fit_model(self.kind, self.terms, self.tables.imported, freq=self.freq)
        if self.kind == "firth":
            assume(not self.is_other_global_maximum(fit))
        yield fit
        pd.testing.assert_frame_equal(self.tables.imported, original)

    def is_other_global_maximum(self, fit):
        """Whether `fit` is a different maximum of equal value, as a level with 2 rows allows."""
        reference = self.reference
        _, indexes = np.unique(reference.rows.index, return_inverse=True)
        fitted = fit.fittedvalues.to_numpy()[indexes]
        if np.abs(fitted - reference.fitted).max() < 1e-3:
            return False
        link = special.logit(fitted)
        is_accurate = np.abs(link) < 15
        theta = np.linalg.lstsq(reference.basis[is_accurate], link[is_accurate])[0]
        return reference.evaluate_objective(theta)[0] > reference.optimum[0] - 1e-9

    def assert_grid_values(self, actual, expected, unit=None):
        atol = GRID_TOLERANCE * (self.unit if unit is None else unit)
        assert_close(actual, expected, rtol=GRID_TOLERANCE, atol=atol)


def draw_cases(kind, terms=tuple(TERMS)):
    freq = st.sampled_from([None, "n"])
    return st.builds(Case, st.just(kind), draw_tables(), st.sampled_from(terms), freq)


def draw_valid_cases(kind, terms=tuple(TERMS)):
    """Return a strategy for cases that have a fit, on a grid with every combination of levels."""

    if kind == "ordinal":
        terms = [text for text in terms if not text.startswith("0")]

    def is_valid(case):
        reference = case.reference
        return not (
            reference.is_degenerate or reference.has_grid_dependency or reference.is_separated
        )

    return draw_cases(kind, terms).filter(is_valid)


def assert_test(test, expected):
    render_result(test)
    assert_close([test.df, test.statistic, test.pvalue], expected, rtol=GRID_TOLERANCE, atol=1e-5)


def assert_profile(reference, constraint, result, critical_value=1.959963984540054):
    """Assert a signed likelihood-ratio statistic, and limits at which it is `critical_value`."""
    estimate, statistic, lower, upper = result
    assert lower < estimate < upper
    assert statistic * estimate >= -1e-9
    ratios = [reference.compute_likelihood_ratio(constraint[None], v) for v in (0, lower, upper)]
    expected = [statistic**2, critical_value**2, critical_value**2]
    assert_close(ratios, expected, rtol=GRID_TOLERANCE, atol=GRID_TOLERANCE)


def estimate_contrast(reference, rows, scale):
    """Return the estimate and standard error of `rows[0] - rows[1]`, as log odds for "odds"."""
    if scale != "response":
        return reference.estimate_combination(rows[0] - rows[1])
    links = np.array([reference.estimate_combination(row)[0] for row in rows])
    if np.isnan(links).any():
        return np.nan, np.nan
    slopes = special.expit(links) * special.expit(-links)
    _, std_error = reference.estimate_combination(slopes[0] * rows[0] - slopes[1] * rows[1])
    return special.expit(links[0]) - special.expit(links[1]), std_error


def assert_contrast(case, result, rows, scale, alpha=0.05):
    """Assert every column of `result` but `pvalue`, and return the unadjusted p-value."""
    reference = case.reference
    estimate, std_error = estimate_contrast(reference, rows, scale)
    values = np.array([result.estimate, result.lower, result.upper], float)
    with np.errstate(divide="ignore"):
        values = np.log(values) if scale == "odds" else values
    case.assert_grid_values(values[0], estimate)
    case.assert_grid_values(
        result.std_error / (result.estimate if scale == "odds" else 1), std_error
    )
    distribution = stats.t(reference.df_resid) if reference.is_linear else stats.norm
    if case.kind == "firth" and not np.isnan(estimate):
        if scale == "response":
            assert -1 <= values[1] < values[0] < values[2] <= 1
        elif alpha:
            constraint = (rows[0] - rows[1]) @ reference.to_coordinates
            result_values = [values[0], result.statistic, *values[1:]]
            assert_profile(reference, constraint, result_values, stats.norm.isf(alpha / 2))
        return 2 * stats.norm.sf(abs(result.statistic))
    std_error = std_error or np.nan
    case.assert_grid_values(result.statistic, estimate / std_error, unit=1)
    if alpha and scale != "response":
        margin = distribution.isf(alpha / 2) * std_error
        case.assert_grid_values(values[1:], [estimate - margin, estimate + margin])
    return 2 * distribution.sf(abs(estimate / std_error))


def draw_scale(data, kind):
    return data.draw(
        st.sampled_from(["link", "odds", "response"] if OUTCOMES[kind] == "z" else ["link"])
    )


@pytest.mark.parametrize("kind", ["nonrobust", *LIKELIHOOD_KINDS])
@limit_examples(20)
@given(data=st.data())
def test_fit_exists_exactly_when_the_reference_does(kind, data):
    case = data.draw(draw_cases(kind))
    reference, tables = case.reference, case.tables
    error = cl.InputError
    if reference.is_degenerate:
        message = "one level|every row used|complete rows|Every count"
    elif kind == "ordinal" and case.terms.startswith("0"):
        message = "cut points"
    else:
        error, message = cl.SeparationError, "Separation" if reference.is_separated else None
    if message:
        for table in (tables.clean, tables.imported):
            with pytest.raises(error, match=message):
                fit_model(kind, case.terms, table, freq=case.freq)
        return

    clean_fit = fit_model(kind, case.terms, tables.clean, freq=case.freq)
    with case.fit_imported_table() as fit:
        render_result(fit)
        used_indexes = reference.rows.index.unique()
        assert fit.nobs == reference.row_count
        assert fit.df_model == (reference.rank - 1) * reference.equation_count
        assert fit.fittedvalues.index.equals(tables.imported.index[used_indexes])
        assume(kind != "firth" or not case.is_other_global_maximum(clean_fit))
        for values in (fit.fittedvalues, fit.predict(tables.imported.iloc[used_indexes])):
            assert_close(values, clean_fit.fittedvalues, atol=1e-7 * case.unit)
    fitted = clean_fit.fittedvalues.loc[reference.rows.index].to_numpy()
    assert_close(fitted, reference.fitted, atol=1e-8 * case.unit)
    if not reference.is_linear:
        probabilities = np.column_stack([1 - fitted, fitted]) if fitted.ndim == 1 else fitted
        assert fit.llf == pytest.approx(special.xlogy(reference.indicators, probabilities).sum())


@pytest.mark.parametrize("kind", OUTCOMES)
@limit_examples(5)
@given(data=st.data())
def test_anova_and_compare(kind, data):
    case = data.draw(draw_valid_cases(kind))
    reference = case.reference
    with case.fit_imported_table() as fit:
        for anova_type in (1, 2, 3):
            if not reference.terms:
                message = "no terms"
            elif anova_type == 1 and reference.is_robust:
                message = "type=2"
            elif not reference.has_tests:
                message = "exactly|degrees of freedom"
            else:
                table = render_result(cl.anova(fit, anova_type))
                expected = reference.compute_anova(anova_type)
                assert table.index.tolist() == reference.terms
                case.assert_grid_values(table[expected.columns], expected, unit=1)
                if kind == "nonrobust" and anova_type != 3:
                    sum_sq = expected["statistic"] * expected["df"] * reference.scale
                    assert_close(table["sum_sq"], sum_sq, atol=1e-8 * case.unit**2)
                continue
            with pytest.raises(cl.InputError, match=message):
                cl.anova(fit, anova_type)

        null_fit = fit_model(kind, "1", case.tables.imported[fit.rows_used], freq=case.freq)
        constraints = reference.find_constraints([])
        if len(constraints) and reference.has_tests:
            expected = reference.build_test(
                reference.compute_chi_square(constraints), len(constraints)
            )
            assert_test(cl.compare(fit, null_fit), expected)
        else:
            with pytest.raises(cl.InputError, match=r"same model|exactly|degrees of freedom"):
                cl.compare(fit, null_fit)


@pytest.mark.parametrize("kind", OUTCOMES)
@limit_examples(5)
@given(data=st.data())
def test_equal_levels_and_model_table(kind, data):
    case = data.draw(draw_valid_cases(kind, TERMS_WITH_G))
    reference, levels = case.reference, case.reference.levels["g"]
    rows = np.diff([reference.build_grid_row(g=level) for level in levels], axis=0)
    with case.fit_imported_table() as fit:
        if not reference.is_estimable(rows).all():
            with pytest.raises(cl.NotEstimableError):
                cl.equal_levels(fit, "g", levels)
        elif not reference.has_tests:
            with pytest.raises(cl.InputError, match=r"exactly|degrees of freedom"):
                cl.equal_levels(fit, "g", levels)
        else:
            chi_square = reference.compute_chi_square(rows @ reference.to_coordinates)
            assert_test(
                cl.equal_levels(fit, "g", levels), reference.build_test(chi_square, len(rows))
            )

        table = render_result(cl.model_table({"one": fit}))
        assert f"| Observations | {reference.row_count} |" in table.to_markdown()
        columns = ["estimate", "std_error"]
        assert_close(table.to_frame()["one"][columns], fit.to_frame()[columns], atol=0)


@pytest.mark.parametrize("kind", SINGLE_EQUATION_KINDS)
@limit_examples(6)
@given(data=st.data())
def test_adjusted_means_and_lincom(kind, data):
    case, scale = data.draw(draw_valid_cases(kind, TERMS_WITH_G)), draw_scale(data, kind)
    reference = case.reference
    by = data.draw(st.sampled_from(["h", None])) if "h" in case.terms else None
    with case.fit_imported_table() as fit:
        means = render_result(cl.adjusted_means(fit, "g", by=by))
        points = means.index.to_frame().to_dict("records")
        assert len(points) == len(reference.levels["g"]) * (2 if by else 1)
        expected = [
            reference.estimate_combination(reference.build_grid_row(**point)) for point in points
        ]
        case.assert_grid_values(means[["estimate", "std_error"]], expected)

        first, second = data.draw(st.permutations(reference.levels["g"]))[:2]
        rows = [reference.build_grid_row(g=level) for level in (first, second)]
        arguments = {"weights": {first: 1, second: -1}, "factor": "g", "scale": scale}
        if np.isnan(estimate_contrast(reference, rows, scale)[0]):
            with pytest.raises(cl.NotEstimableError):
                cl.lincom(fit, **arguments)
        else:
            result = render_result(cl.lincom(fit, **arguments))
            case.assert_grid_values(result.pvalue, assert_contrast(case, result, rows, scale), 1)


@pytest.mark.parametrize("kind", SINGLE_EQUATION_KINDS)
@limit_examples(5)
@given(data=st.data())
def test_pairwise_and_letters(kind, data):
    case, scale = data.draw(draw_valid_cases(kind, TERMS_WITH_G)), draw_scale(data, kind)
    reference, levels = case.reference, case.reference.levels["g"]
    by = "h" if "h" in case.terms else None
    adjust = data.draw(st.sampled_from(["holm", "none", "dunnett"]))
    pair_count = len(levels) - 1 if adjust == "dunnett" else len(levels) * (len(levels) - 1) // 2
    alpha = {"none": 0.05, "holm": 0.05 / pair_count, "dunnett": None}[adjust]
    with case.fit_imported_table() as fit:
        table = render_result(cl.pairwise(fit, "g", by=by, scale=scale, adjust=adjust))
        assert len(table) == pair_count * (2 if by else 1)
        for start in range(0, len(table), pair_count):
            family = table.iloc[start : start + pair_count]
            is_complete = family["pvalue"].notna().all()
            pvalues = []
            for pair in family.itertuples():
                point = {"h": pair.h} if by else {}
                rows = [reference.build_grid_row(g=g, **point) for g in (pair.level, pair.versus)]
                family_alpha = alpha if is_complete or adjust == "none" else None
                pvalues.append(assert_contrast(case, pair, rows, scale, family_alpha))
            pvalues, actual = np.array(pvalues), family["pvalue"].to_numpy()
            if adjust == "holm" and is_complete:
                case.assert_grid_values(actual, multipletests(pvalues, method="holm")[1], unit=1)
            else:  # Any adjustment lies between none and Bonferroni's.
                upper = pvalues * (1 if adjust == "none" else pair_count)
                case.assert_grid_values(actual, np.clip(actual, pvalues, upper), unit=1)
                assert np.isnan(actual).tolist() == np.isnan(pvalues).tolist()

        rows = {level: reference.build_grid_row(g=level) for level in levels}
        estimable = [level for level in levels if reference.is_estimable(rows[level])]
        pairs = list(itertools.combinations(estimable, 2))
        table = cl.pairwise(fit, "g", adjust="none")
        if all(reference.estimate_combination(rows[a] - rows[b])[1] > 0 for a, b in pairs):
            letters = render_result(table.letters())["letters"]
            for pair in table.itertuples():
                if {pair.level, pair.versus} <= set(estimable):
                    shared = set(letters.loc[pair.level]) & set(letters.loc[pair.versus])
                    assert bool(shared) == (pair.pvalue >= 0.05)
        else:
            with pytest.raises(cl.InputError, match=r"(?i)letters"):
                table.letters()


@pytest.mark.parametrize("kind", SINGLE_EQUATION_KINDS)
@limit_examples(5)
@given(data=st.data())
def test_confidence_intervals_and_explain(kind, data):
    case = data.draw(draw_valid_cases(kind))
    reference = case.reference
    rows = reference.build_matrix(reference.encoded)
    estimate, std_error = np.transpose([reference.estimate_combination(row) for row in rows])
    with case.fit_imported_table() as fit:
        new = case.tables.imported.iloc[reference.rows.index]
        table = render_result(fit.predict(new, interval="confidence"))
        slope = 1 if reference.is_linear else reference.fitted * (1 - reference.fitted)
        case.assert_grid_values(table["estimate"], reference.fitted)
        case.assert_grid_values(table["std_error"], slope * std_error)
        if kind != "firth" and reference.has_tests:
            distribution = stats.t(reference.df_resid) if reference.is_linear else stats.norm
            margin = distribution.isf(0.025) * np.where(std_error > 0, std_error, np.nan)
            limits = np.column_stack([estimate - margin, estimate + margin])
            limits = limits if reference.is_linear else special.expit(limits)
            case.assert_grid_values(table[["lower", "upper"]], limits)

        explanation = render_result(cl.explain(fit))
        weights, means = explanation.weights, explanation.means
        tolerance = 1e-9 * ((weights.abs() @ means.abs()).fillna(0) + means.abs().max())
        errors = (weights @ means - fit.params).abs()
        assert (errors <= tolerance).tolist() == fit.params.notna().tolist()


@pytest.mark.parametrize("kind", LIKELIHOOD_KINDS)
@limit_examples(5)
@given(data=st.data())
def test_odds_ratios(kind, data):
    case = data.draw(draw_valid_cases(kind))
    reference = case.reference
    x_range = np.ptp(reference.columns["x"]) if "x" in reference.terms else 0
    with case.fit_imported_table() as fit:
        table = render_result(cl.odds_ratios(fit, per={"x": x_range} if x_range else None))
    # The profile interval must be found for every coefficient that has an estimate.
    estimable_rows = table[table["estimate"].notna()]
    assert len(estimable_rows) == (reference.rank - (kind == "ordinal")) * reference.equation_count
    assert (
        (estimable_rows["lower"] <= estimable_rows["estimate"])
        & (estimable_rows["estimate"] <= estimable_rows["upper"])
    ).all()
    if x_range and not any(":" in term for term in reference.terms):
        (row,) = reference.build_type_3_rows("x")
        if reference.is_estimable(row):
            # The first equation comes first in theta.
            result = table.xs("x", level=-1).iloc[0] if kind == "multinomial" else table.loc["x"]
            estimate, lower, upper = np.log(result[["estimate", "lower", "upper"]])
            constraint = row @ reference.to_coordinates
            case.assert_grid_values(estimate, constraint @ reference.theta[: reference.rank])
            assert_profile(reference, constraint, [estimate, result["statistic"], lower, upper])


@pytest.mark.parametrize("kind", ["ml", "firth"])
@limit_examples(6)
@given(data=st.data())
def test_average_differences(kind, data):
    case = data.draw(draw_valid_cases(kind, TERMS_WITH_G))
    reference, means, gradients = case.reference, {}, {}
    for level in reference.levels["g"]:
        dummies = reference.encode_values("g", [level] * reference.row_count)
        rows = reference.build_matrix(reference.encoded | {"g": dummies})
        probabilities = special.expit(rows @ reference.to_coordinates @ reference.theta)
        means[level] = probabilities.mean() if reference.is_estimable(rows).all() else np.nan
        gradients[level] = probabilities * (1 - probabilities) @ rows / len(rows)
    with case.fit_imported_table() as fit:
        table = render_result(cl.average_differences(fit, "g"))
    assert len(table) == len(means) * (len(means) - 1) // 2
    for pair in table.itertuples():
        difference = means[pair.level] - means[pair.versus]
        case.assert_grid_values(pair.estimate, difference)
        if not np.isnan(difference):
            gradient = gradients[pair.level] - gradients[pair.versus]
            case.assert_grid_values(pair.std_error, reference.estimate_combination(gradient)[1])


def group_by_probability(probabilities, group_count=10):
    """Return the row indexes of each Hosmer-Lemeshow group, by the rule that SAS documents."""
    order = np.argsort(probabilities)
    boundaries = np.flatnonzero(np.diff(special.logit(probabilities[order])) > 1e-9) + 1
    target_size, groups = int(len(order) / group_count + 0.5), []
    for block in np.split(order, boundaries):
        size = len(groups[-1]) if groups else np.inf
        if size < target_size and size + len(block) // 2 <= target_size:
            groups[-1].extend(block)
        else:
            groups.append(list(block))
    if len(groups[-1]) <= len(order) / (2 * group_count):
        groups[-2:] = [groups[-2] + groups[-1]]
    return groups


@pytest.mark.parametrize("kind", ["ml", "firth"])
@limit_examples(6)
@given(data=st.data())
def test_calibration(kind, data):
    case = data.draw(draw_valid_cases(kind))
    observed, fitted = case.reference.codes, case.reference.fitted
    predicted = fitted.round(9) >= 0.5
    groups = group_by_probability(fitted)
    with case.fit_imported_table() as fit:
        result = render_result(cl.classification_table(fit))
        assert_close(result.table, np.bincount(2 * observed + predicted, minlength=4).reshape(2, 2))
        assert result.accuracy == pytest.approx(np.mean(predicted == observed))
        if len(groups) < 3:
            with pytest.raises(cl.InputError, match="groups"):
                cl.hosmer_lemeshow(fit)
            return
        statistic = sum(
            np.sum(observed[group] - fitted[group]) ** 2
            / (fitted[group].sum() * np.mean(1 - fitted[group]))
            for group in groups
        )
        df = len(groups) - 2
        assert_test(cl.hosmer_lemeshow(fit), [df, statistic, stats.chi2.sf(statistic, df)])


@limit_examples(14)
@given(case=draw_valid_cases("ordinal"))
def test_brant(case):
    reference = case.reference
    rows = reference.rows.reset_index(drop=True)
    logits = [
        ReferenceModel("ml", rows.assign(z=rows["o"] > level), reference.terms)
        for level in reference.outcome_levels[:-1]
    ]
    with case.fit_imported_table() as fit:
        if len(logits) < 2 or reference.rank < 2:
            with pytest.raises(cl.InputError, match="outcome levels"):
                cl.brant(fit)
            return
        if any(logit.is_separated for logit in logits):
            with pytest.raises(cl.SeparationError):
                cl.brant(fit)
            return
        lower_logit, upper_logit = logits
        information = (
            lower_logit.basis.T
            * (upper_logit.fitted * (1 - lower_logit.fitted))
            @ lower_logit.basis
        )
        cross_covariance = lower_logit.covariance @ information @ upper_logit.covariance
        slopes = lower_logit.find_constraints([])
        covariance = (
            slopes
            @ (
                lower_logit.covariance
                + upper_logit.covariance
                - cross_covariance
                - cross_covariance.T
            )
            @ slopes.T
        )
        if np.linalg.eigvalsh(covariance)[0] <= 0:
            with pytest.raises(cl.InputError, match="undefined"):
                cl.brant(fit)
            return
        distance = slopes @ (upper_logit.theta - lower_logit.theta)
        statistic = distance @ np.linalg.solve(covariance, distance)
        actual = render_result(cl.brant(fit)).loc["Overall", ["df", "statistic", "pvalue"]]
        case.assert_grid_values(actual, reference.build_test(statistic, len(slopes)))


@pytest.mark.parametrize("kind", OUTCOMES)
@limit_examples(2)
@given(data=st.data())
def test_postestimation_rejects_unsupported_models_and_unknown_predictors(kind, data):
    case = data.draw(draw_valid_cases(kind, ["x", "x * w", "1"]))
    logit_kinds = ["ml", "firth"]
    calls = [
        (cl.equal_levels, ["g", ["a", "b"]], OUTCOMES),
        (cl.average_differences, ["g"], OUTCOMES),
        (cl.plot_binned, ["g"], logit_kinds),
        (cl.plot_probabilities, ["g"], LIKELIHOOD_KINDS),
        *(
            (function, ["g"], OUTCOMES)
            for function in (cl.adjusted_means, cl.pairwise, cl.plot_pairwise, cl.plot_means)
        ),
        (cl.termplot, ["g"], OUTCOMES),
        (cl.plot_coding, ["g"], SINGLE_EQUATION_KINDS),
    ]
    model_specific_calls = [
        (cl.brant, [], ["ordinal"]),
        (cl.classification_table, [], logit_kinds),
        (cl.hosmer_lemeshow, [], logit_kinds),
        (cl.odds_ratios, [], LIKELIHOOD_KINDS),
    ]
    with case.fit_imported_table() as fit:
        for function, arguments, kinds in calls + [
            call for call in model_specific_calls if kind not in call[2]
        ]:
            with pytest.raises(cl.InputError, match="'g'" if kind in kinds else "needs a fit from"):
                function(fit, *arguments)


# Plots


def render_axes(ax):
    """Draw and close the figure, so that an invalid label or layout raises."""
    ax.figure.canvas.draw()
    plt.close(ax.figure)
    return ax


def read_levels(texts, reference):
    levels = {str(level).replace("$", r"\$"): level for level in reference.levels["g"]}
    return [levels[text.get_text()] for text in texts]


def build_line_rows(ax, line, reference, name, **point):
    """Return the design rows along `line`, and its y values, at each point where x is not NaN."""
    x, y = line.get_xydata().T
    values = read_levels(ax.get_xticklabels(), reference) if name == "g" else x[~np.isnan(x)]
    assert len(values)
    rows = [reference.build_grid_row(**point, **{name: value}) for value in values]
    return np.array(rows), y[~np.isnan(x)]


def assume_continuous_covariates(case):
    """Reject a case with a two-valued covariate, which is drawn as a factor."""
    columns = case.reference.columns
    assume(all(len(set(columns[name])) != 2 for name in "xw" if name in columns))


def draw_axis_name(data, case):
    assume_continuous_covariates(case)
    return data.draw(st.sampled_from([name for name in "gx" if name in case.terms]))


@pytest.mark.parametrize("function_name", ["termplot", "plot_means"])
@limit_examples(6)
@given(data=st.data(), kind=st.sampled_from(SINGLE_EQUATION_KINDS))
def test_lines_are_adjusted_means(function_name, data, kind):
    case = data.draw(draw_valid_cases(kind, list(TERMS)[:-1]))
    reference, name = case.reference, draw_axis_name(data, case)
    with case.fit_imported_table() as fit:
        ax = render_axes(getattr(cl, function_name)(fit, name))
    points = [{}]
    if function_name == "termplot" and name == "g" and "g:h" in reference.terms:
        points = [{"h": False}, {"h": True}]
    elif function_name == "termplot" and name == "x" and "g:x" in reference.terms:
        points = [{"g": level} for level in read_levels(ax.get_legend().get_texts(), reference)]
    for line, point in zip(ax.lines, points, strict=True):
        rows, y_values = build_line_rows(ax, line, reference, name, **point)
        case.assert_grid_values(y_values, [reference.estimate_combination(row)[0] for row in rows])


@limit_examples(5)
@given(data=st.data(), kind=st.sampled_from(LIKELIHOOD_KINDS[::-1]))
def test_plot_probabilities(data, kind):
    case = data.draw(draw_valid_cases(kind, list(TERMS)[:-1]))
    reference, name = case.reference, draw_axis_name(data, case)
    with case.fit_imported_table() as fit:
        ax = render_axes(cl.plot_probabilities(fit, name))
    codes = [1] if OUTCOMES[kind] == "z" else range(len(reference.outcome_levels))
    for line, code in zip(ax.lines, codes, strict=True):
        rows, y_values = build_line_rows(ax, line, reference, name)
        expected = reference.compute_probabilities(rows @ reference.to_coordinates, reference.theta)
        expected = np.where(reference.is_estimable(rows), expected[:, code], np.nan)
        case.assert_grid_values(y_values, expected)


@limit_examples(4)
@given(data=st.data(), kind=st.sampled_from(["ml", "firth"]))
def test_plot_binned(data, kind):
    case = data.draw(draw_valid_cases(kind, [terms for terms in TERMS if "x" in terms]))
    assume_continuous_covariates(case)
    reference, x = case.reference, case.reference.columns["x"]
    bins = ((stats.rankdata(x) - 0.5) / len(x) * 5).astype(int)
    frame = pd.DataFrame({"x": x, "observed": reference.codes, "model": reference.fitted})
    expected = frame.groupby(bins).mean()
    with case.fit_imported_table() as fit:
        ax = render_axes(cl.plot_binned(fit, "x"))
    for line, name in zip(ax.lines, ["observed", "model"], strict=True):
        assert_close(line.get_xdata(), expected["x"], atol=1e-9 * np.ptp(x))
        case.assert_grid_values(line.get_ydata(), expected[name])


@limit_examples(5)
@given(data=st.data(), kind=st.sampled_from(SINGLE_EQUATION_KINDS))
def test_plot_pairwise(data, kind):
    case = data.draw(draw_valid_cases(kind, TERMS_WITH_G))
    reference = case.reference
    with case.fit_imported_table() as fit:
        ax = render_axes(cl.plot_pairwise(fit, "g"))
    rows = {str(g): reference.build_grid_row(g=g) for g in reference.levels["g"]}
    points = {y: x for line in ax.lines if line.get_marker() == "o" for x, y in line.get_xydata()}
    assert len(points) == len(rows) * (len(rows) - 1) // 2
    for y, label in zip(ax.get_yticks(), ax.get_yticklabels(), strict=True):
        level, versus = label.get_text().replace(r"\$", "$").split(" − ")
        case.assert_grid_values(
            points[y], reference.estimate_combination(rows[level] - rows[versus])[0]
        )


@limit_examples(6)
@given(data=st.data(), kind=st.sampled_from(SINGLE_EQUATION_KINDS))
def test_plot_coding(data, kind):
    case = data.draw(draw_valid_cases(kind))
    with case.fit_imported_table() as fit:
        if "w" in case.terms:
            with pytest.raises(cl.InputError, match="covariate"):
                cl.plot_coding(fit)
            return
        ax = render_axes(cl.plot_coding(fit))
    arrow_count = sum(not text.get_text() for text in ax.texts)  # a label has text
    coefficient_count = case.reference.rank - (not case.terms.startswith("0"))
    assert arrow_count <= coefficient_count
    assert arrow_count == coefficient_count or fit.params.isna().any()
