"""Benchmarks of post-estimation functions, and of functions that take no fitted model."""

import contextlib
import sys
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from itertools import combinations
from operator import attrgetter
from typing import Any

import numpy as np
import pandas as pd
import scipy.stats
import statsmodels.formula.api as smf
from statsmodels.iolib.summary2 import summary_col
from statsmodels.stats.anova import anova_lm
from statsmodels.stats.contingency_tables import Table
from statsmodels.stats.contrast import ContrastResults
from statsmodels.stats.multicomp import pairwise_tukeyhsd

import catlib as cl
from tools.benchmarks import tables
from tools.benchmarks.fits import get_estimates
from tools.benchmarks.measure import Case, Python, R

WAGE_FORMULA = "wage ~ occupation + sex + education"
LINEAR_FORMULA, BINARY_FORMULA = "y ~ a + b + c + x0", "s ~ a + b + c + x0"
MEANS_FORMULA = "mean ~ occupation"
SMALL_BINARY = "s ~ age + sex"


def build_catlib_program(run: Callable[[Any], Any], *formulas: str) -> Python:
    return _build_post_fit_program(run, formulas, cl.ols, cl.logit)


def build_statsmodels_peer(run: Callable[[Any], Any], *formulas: str) -> dict[str, Python | R]:
    def fit_logit(formula: str, data: pd.DataFrame) -> Any:
        return smf.logit(formula, data).fit(disp=False)

    return {
        "statsmodels": _build_post_fit_program(
            run, formulas, lambda *inputs: smf.ols(*inputs).fit(), fit_logit
        )
    }


def _build_post_fit_program(
    run: Callable[..., Any], formulas: tuple[str, ...], fit_ols: Any, fit_logit: Any
) -> Python:
    """Fit each formula beforehand, as a logit if its outcome is s, and pass the fits to `run`."""
    return Python(
        lambda fits: run(*fits),
        lambda data: [
            (fit_logit if text.startswith("s ") else fit_ols)(text, data) for text in formulas
        ],
    )


def build_fit_and_data_preparer(fit_model: Callable[..., Any]) -> Callable[[pd.DataFrame], Any]:
    return lambda data: (fit_model(LINEAR_FORMULA, data), data)


def get_contrast_estimates(result: ContrastResults) -> dict[str, float]:
    return {"estimate": result.effect.item(), "std_error": result.sd.item()}


def compute_lincom(fit: Any) -> dict[str, float]:
    result = cl.lincom(fit, {"Sales": 1, "Clerical": -1}, factor="occupation")
    return {"estimate": result.estimate, "std_error": result.std_error}


def detect_separation(data: pd.DataFrame) -> None:
    with contextlib.suppress(cl.SeparationError):
        cl.logit(BINARY_FORMULA, data)
        raise AssertionError("cl.logit did not raise SeparationError")


def clear_multiplicity_caches() -> None:
    """Clear the cached studentized-range splines, so that every timed call computes them."""
    for name in list(sys.modules):
        if name.startswith("catlib.") and name.endswith(".multiplicity"):
            for member in vars(sys.modules[name]).values():
                if hasattr(member, "cache_clear"):
                    member.cache_clear()


def compute_tukey(data: pd.DataFrame) -> pd.DataFrame:
    clear_multiplicity_caches()
    return cl.pairwise(cl.ols("y ~ a", data), "a")


def index_by_pair(table: pd.DataFrame, columns: list[str]) -> pd.DataFrame:
    """Label each row of `cl.pairwise` as "level-versus", as R's TukeyHSD does."""
    return table[columns].set_axis(table["level"].astype(str) + "-" + table["versus"].astype(str))


def label_tukeyhsd(result: Any) -> pd.DataFrame:
    levels = result.groupsunique
    pairs = [f"{level}-{versus}" for versus, level in combinations(levels, 2)]
    return pd.DataFrame(result.confint, pairs, BOUND_COLUMNS).assign(pvalue=result.pvalues)


def compute_scipy_dunnett(groups: dict[str, pd.Series]) -> dict[str, pd.Series]:
    control, *levels = groups
    result = scipy.stats.dunnett(*map(groups.get, levels), control=groups[control], rng=1)
    return {"pvalue": pd.Series(result.pvalue, [f"{level}-{control}" for level in levels])}


def build_car_peer(fit_code: str, column: str) -> R:
    label = f"na.omit(setNames(answer[['{column}']], rownames(answer)))"
    return R("Anova(fit)", fit_code, "car", label)


def build_confint_peer(formula: str) -> R:
    label = "list(lower = answer[, '2.5 %'], upper = answer[, '97.5 %'])"
    return R("suppressMessages(confint(fit))", GLM(formula), "MASS", label)


def build_pred_table_peer(formula: str) -> dict[str, Python | R]:
    """`pred_table` is indexed by the observed outcome, then the predicted one: 0 or 1."""
    peer = build_statsmodels_peer(lambda fit: fit.pred_table(), formula)["statsmodels"]
    return {"statsmodels": replace(peer, label=pd.DataFrame)}


def build_crosstab(data: pd.DataFrame) -> pd.DataFrame:
    """Mark the rows as ordered, so that both programs compute the linear-by-linear test."""
    return pd.crosstab(data["a"].cat.as_ordered(), data["grade"])


def summarize_groups(data: pd.DataFrame) -> pd.DataFrame:
    return data.groupby("occupation")["wage"].agg(["mean", "std", "size"]).reset_index()


def fit_weighted_means(table: pd.DataFrame) -> dict[str, pd.Series]:
    scale = np.average(table["std"] ** 2, weights=table["size"] - 1)
    model = smf.wls(MEANS_FORMULA, table, weights=table["size"])
    return get_estimates(model.fit(cov_type="fixed scale", cov_kwds={"scale": scale}))


def compute_catlib_independence(counts: pd.DataFrame) -> dict[str, Any]:
    result = cl.independence(counts)
    return {
        "residuals": result.residuals,
        "pearson": result.pearson.statistic,
        "linear_by_linear": result.linear_by_linear.statistic,
    }


def compute_statsmodels_independence(counts: pd.DataFrame) -> dict[str, Any]:
    result = Table(counts)
    return {
        "residuals": result.standardized_resids,
        "pearson": result.test_nominal_association().statistic,
        "linear_by_linear": result.test_ordinal_association().zscore ** 2,
    }


def compute_statsmodels_slopes(data: pd.DataFrame) -> dict[str, float]:
    formulas = {"short": "y ~ x0 + c", "long": "y ~ x0 + c + b"}
    return {name: smf.ols(formula, data).fit().params["x0"] for name, formula in formulas.items()}


def compute_catlib_slopes(data: pd.DataFrame) -> dict[str, float]:
    result = cl.omitted_variable_bias("y ~ x0 + c + b", data, focus="x0", omit="b")
    return {"short": result.short, "long": result.long}


BOUND_COLUMNS = ["lower", "upper"]
SALES, CLERICAL = "occupation[T.Sales]", "occupation[T.Clerical]"
MERGES = {"first": ["a0000", "a0001"]}
LM = "fit <- lm({}, data)".format
GLM = "fit <- glm({}, binomial, data)".format
build_small_case = partial(Case, target=1)

QUESTIONS = [
    build_small_case(
        "`anova`, 534 rows",
        tables.load_wages,
        build_catlib_program(lambda fit: cl.anova(fit)["statistic"], WAGE_FORMULA),
        build_statsmodels_peer(lambda fit: anova_lm(fit, typ=2)["F"].dropna(), WAGE_FORMULA),
    ),
    Case(
        "`anova`, 1M rows",
        tables.census,
        build_catlib_program(lambda fit: cl.anova(fit)["statistic"], LINEAR_FORMULA),
        build_statsmodels_peer(lambda fit: anova_lm(fit, typ=2)["F"].dropna(), LINEAR_FORMULA)
        | {"car": build_car_peer(LM(LINEAR_FORMULA), "F value")},
    ),
    Case(
        "`anova` of a logit, 100,000 rows",
        tables.medium,
        build_catlib_program(lambda fit: cl.anova(fit)["statistic"], "s ~ b + d + x0"),
        {"car": build_car_peer(GLM("s ~ b + d + x0"), "LR Chisq")},
    ),
    build_small_case(
        "`compare`, 534 rows",
        tables.load_wages,
        build_catlib_program(lambda *fits: cl.compare(*fits).statistic, "wage ~ sex", WAGE_FORMULA),
        build_statsmodels_peer(
            lambda *fits: anova_lm(*fits)["F"].iloc[1], "wage ~ sex", WAGE_FORMULA
        ),
    ),
    Case(
        "`compare`, 1M rows",
        tables.census,
        build_catlib_program(lambda *fits: cl.compare(*fits).statistic, "y ~ b", LINEAR_FORMULA),
        build_statsmodels_peer(lambda *fits: anova_lm(*fits)["F"].iloc[1], "y ~ b", LINEAR_FORMULA),
    ),
    build_small_case(
        "`equal_levels`, 534 rows",
        tables.load_wages,
        build_catlib_program(
            lambda fit: cl.equal_levels(fit, "occupation", ["Sales", "Clerical"]).statistic,
            WAGE_FORMULA,
        ),
        build_statsmodels_peer(
            lambda fit: fit.f_test(f"{SALES} = {CLERICAL}").fvalue, WAGE_FORMULA
        ),
    ),
    build_small_case(
        "`lincom`, 534 rows",
        tables.load_wages,
        build_catlib_program(compute_lincom, WAGE_FORMULA),
        build_statsmodels_peer(
            lambda fit: get_contrast_estimates(fit.t_test(f"{SALES} - {CLERICAL}")), WAGE_FORMULA
        ),
    ),
    Case(
        "`adjusted_means`, 1M rows",
        tables.census,
        build_catlib_program(
            lambda fit: cl.adjusted_means(fit, "a")[["estimate", "std_error"]], LINEAR_FORMULA
        ),
        {
            "emmeans": R(
                "summary(emmeans(fit, 'a'))",
                LM(LINEAR_FORMULA),
                "emmeans",
                "with(answer, data.frame(estimate = emmean, std_error = SE, row.names = a))",
            )
        },
    ),
    Case(
        "`ols` and `pairwise`, Tukey on 50 levels",
        tables.levels_50,
        Python(compute_tukey, label=partial(index_by_pair, columns=[*BOUND_COLUMNS, "pvalue"])),
        {
            "statsmodels": Python(
                lambda data: pairwise_tukeyhsd(data["y"], data["a"]), label=label_tukeyhsd
            ),
            "TukeyHSD": R(
                "TukeyHSD(aov(y ~ a, data))$a",
                label="cbind(lower = answer[, 'lwr'], upper = answer[, 'upr'], "
                "pvalue = answer[, 'p adj'])",
            ),
        },
        tolerance=1e-4,
    ),
    Case(
        "`pairwise`, Dunnett on 50 levels",
        tables.levels_50,
        replace(
            build_catlib_program(lambda fit: cl.pairwise(fit, "a", adjust="dunnett"), "y ~ a"),
            label=partial(index_by_pair, columns=["pvalue"]),
        ),
        {"SciPy": Python(compute_scipy_dunnett, lambda data: dict(list(data.groupby("a")["y"])))},
        tolerance=1e-2,  # both integrate by sampling
    ),
    Case(
        "`pairwise`, Tukey on 2,000 levels",
        tables.levels_2000,
        build_catlib_program(lambda fit: cl.pairwise(fit, "a"), "y ~ a"),
    ),
    build_small_case(
        "`odds_ratios` by profile, 45 rows",
        tables.load_donner,
        build_catlib_program(
            lambda fit: np.log(cl.odds_ratios(fit)[BOUND_COLUMNS]), "s ~ age + I(age**2)"
        ),
        {"confint": build_confint_peer("s ~ age + I(age**2)")},
        tolerance=1e-2,  # confint interpolates
    ),
    Case(
        "`odds_ratios` by profile, 100,000 rows",
        tables.medium,
        build_catlib_program(lambda fit: np.log(cl.odds_ratios(fit)[BOUND_COLUMNS]), "s ~ d + x0"),
        {"confint": build_confint_peer("s ~ d + x0")},
        tolerance=1e-4,
    ),
    Case(
        "`average_differences`, 100,000 rows",
        tables.medium,
        build_catlib_program(
            lambda fit: cl.average_differences(fit, "c")["estimate"].item(), "s ~ c + x0"
        ),
        build_statsmodels_peer(lambda fit: fit.get_margeff(dummy=True).margeff[0], "s ~ c + x0"),
    ),
    build_small_case(
        "`classification_table`, 45 rows",
        tables.load_donner,
        build_catlib_program(lambda fit: cl.classification_table(fit).table, SMALL_BINARY),
        build_pred_table_peer(SMALL_BINARY),
    ),
    Case(
        "`classification_table`, 1M rows",
        tables.census,
        build_catlib_program(lambda fit: cl.classification_table(fit).table, BINARY_FORMULA),
        build_pred_table_peer(BINARY_FORMULA),
    ),
    build_small_case(
        "`predict`, 534 new rows",
        tables.load_wages,
        Python(
            lambda inputs: inputs[0].predict(inputs[1]),
            lambda data: (cl.ols(WAGE_FORMULA, data), data),
        ),
        {
            "statsmodels": Python(
                lambda inputs: inputs[0].predict(inputs[1]),
                lambda data: (smf.ols(WAGE_FORMULA, data).fit(), data),
            )
        },
    ),
    Case(
        "`predict` with intervals, 1M new rows",
        tables.census,
        Python(
            lambda inputs: inputs[0].predict(inputs[1], interval="confidence")[BOUND_COLUMNS],
            build_fit_and_data_preparer(cl.ols),
        ),
        {
            "statsmodels": Python(
                lambda inputs: inputs[0].get_prediction(inputs[1]).conf_int(),
                build_fit_and_data_preparer(lambda *inputs: smf.ols(*inputs).fit()),
                partial(pd.DataFrame, columns=BOUND_COLUMNS),
            ),
            "lm": R(
                "predict(fit, data, interval = 'confidence')[, 2:3]",
                LM(LINEAR_FORMULA),
                # R numbers the rows from 1, and pandas from 0.
                label="data.frame(lower = answer[, 'lwr'], upper = answer[, 'upr'], "
                "row.names = as.integer(rownames(answer)) - 1L)",
            ),
        },
    ),
    Case(
        "`omitted_variable_bias`, 1M rows",
        tables.census,
        Python(compute_catlib_slopes),
        {"statsmodels": Python(compute_statsmodels_slopes)},
    ),
    build_small_case(
        "`ols_from_summary`, 6 groups",
        tables.load_wages,
        Python(
            lambda table: get_estimates(
                cl.ols_from_summary(MEANS_FORMULA, table, n="size", sd="std")
            ),
            summarize_groups,
        ),
        {"statsmodels": Python(fit_weighted_means, summarize_groups)},
    ),
    build_small_case(
        "`independence`, 50 by 4",
        tables.levels_50,
        Python(compute_catlib_independence, build_crosstab),
        {"statsmodels": Python(compute_statsmodels_independence, build_crosstab)},
    ),
    Case(
        "`independence`, its 1,225 sub-tables",
        tables.levels_50,
        Python(lambda result: result.posthoc(), lambda data: cl.independence(build_crosstab(data))),
    ),
    Case(
        "`independence`, exact test by 100,000 random tables",
        tables.load_wages,
        Python(
            lambda result: result.exact().pvalue,
            lambda data: cl.independence(pd.crosstab(data["occupation"], data["married"])),
        ),
        {
            "fisher.test": R(
                "set.seed(1); fisher.test(counts, simulate.p.value = TRUE, B = 1e5)$p.value",
                "counts <- table(data$occupation, data$married)",
            )
        },
        target=1,
        tolerance=0.02,  # each draws its own tables
    ),
    build_small_case(
        "a fit and its HTML display, 534 rows",
        tables.load_wages,
        Python(lambda data: cl.ols(WAGE_FORMULA, data)._repr_html_()),
        {"statsmodels": Python(lambda data: smf.ols(WAGE_FORMULA, data).fit().summary().as_html())},
        tolerance=None,
    ),
    build_small_case(
        "`model_table`, two fits",
        tables.load_wages,
        build_catlib_program(
            lambda one, two: cl.model_table({"1": one, "2": two}).to_html(),
            "wage ~ sex",
            WAGE_FORMULA,
        ),
        build_statsmodels_peer(
            lambda *fits: summary_col(list(fits)).as_html(), "wage ~ sex", WAGE_FORMULA
        ),
        tolerance=None,
    ),
    Case("display of a fit, 2,000 levels", tables.levels_2000, build_catlib_program(repr, "y ~ a")),
    Case(
        "`explain`, 534 rows",
        tables.load_wages,
        build_catlib_program(lambda fit: repr(cl.explain(fit)), WAGE_FORMULA),
    ),
    Case(
        "`explain` with weights, 1M rows",
        tables.census,
        build_catlib_program(
            lambda fit: attrgetter("sentences", "weights")(cl.explain(fit)), LINEAR_FORMULA
        ),
    ),
    Case(
        "`hosmer_lemeshow`, 1M rows",
        tables.census,
        build_catlib_program(cl.hosmer_lemeshow, BINARY_FORMULA),
    ),
    Case(
        "`brant`, 100,000 rows",
        tables.medium,
        Python(cl.brant, partial(cl.ordinal, "grade ~ b + d + x0")),
    ),
    Case(
        "`logit` finds separation, 1M rows",
        tables.census,
        Python(detect_separation, lambda data: data.assign(s=data["x0"] > 0)),
    ),
    Case(
        "`logit` by Firth's method, 1M rows",
        tables.census,
        Python(lambda data: get_estimates(cl.logit(BINARY_FORMULA, data, method="firth"))),
    ),
    Case(
        "`is_estimable`, 534 rows",
        tables.load_wages,
        Python(
            lambda design: cl.is_estimable(design, {"education": 1}),
            lambda data: cl.ols(WAGE_FORMULA, data).design_matrix(),
        ),
    ),
    Case(
        "`factor`, `relevel` and `merge_levels`, 1M rows of text",
        tables.text,
        Python(lambda data: cl.merge_levels(cl.relevel(cl.factor(data["a"]), "a0007"), MERGES)),
    ),
    Case(
        "`load` and `datasets`",
        tables.load_wages,
        Python(lambda _: (cl.load("wages"), cl.datasets())),
    ),
]
