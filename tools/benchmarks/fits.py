"""Fitting. Every program starts from the table, and gives all coefficients and standard errors."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyfixest
import statsmodels.formula.api as smf
from statsmodels.miscmodels.ordinal_model import OrderedModel
from statsmodels.regression.linear_model import OLS

import catlib as cl
from tools.benchmarks import tables
from tools.benchmarks.measure import Case, Python, R

type TableFactory = Callable[..., pd.DataFrame]
NO_CORRECTION = pyfixest.ssc(k_adj=False, G_adj=False)  # no small-sample factor, as in the others
LEAN_OPTIONS = {"lean": True, "copy_data": False, "store_data": False}  # pyfixest at its fastest
feols, feglm = partial(pyfixest.feols, **LEAN_OPTIONS), partial(pyfixest.feglm, **LEAN_OPTIONS)
TEN_FACTORS = " + ".join("abcdefghjk")
TWENTY_COVARIATES = " + ".join(f"x{index}" for index in range(20))


def get_estimates(fit: Any) -> dict[str, Any]:
    return {"estimate": fit.params, "std_error": fit.bse}


def get_pyfixest_estimates(fit: Any) -> dict[str, pd.Series]:
    return {"estimate": fit.coef(), "std_error": fit.se()}


def select_slope(answer: dict[str, pd.Series]) -> dict[str, pd.Series]:
    return {name: values[["x0"]] for name, values in answer.items()}


def label_mnlogit_outcomes(answer: dict[str, pd.DataFrame]) -> dict[str, pd.DataFrame]:
    """statsmodels numbers the outcomes after the baseline from 0."""
    outcomes = dict(enumerate(tables.GRADES[1:]))
    return {name: table.rename(columns=outcomes) for name, table in answer.items()}


def build_fixest_peer(function: str, arguments: str) -> R:
    call = f"{function}({arguments}, lean = TRUE)"
    return R(f"estimates(coeftable({call}))", "setFixest_nthreads(0)", "fixest")  # 0: all cores


def build_ols_case(
    name: str, formula: str, table: TableFactory, target: float, *, slow_peers: bool = True
) -> Case:
    peers: dict[str, Python | R] = {
        "pyfixest": Python(lambda data: get_pyfixest_estimates(feols(formula, data, "iid"))),
        "fixest": build_fixest_peer("feols", f"{formula}, data, 'iid'"),
    }
    if slow_peers:
        peers["statsmodels"] = Python(lambda data: get_estimates(smf.ols(formula, data).fit()))
        peers["lm"] = R(f"estimates(coef(summary(lm({formula}, data))))")
    catlib_program = Python(lambda data: get_estimates(cl.ols(formula, data)))
    return Case(f"`ols`, {name}", table, catlib_program, peers, target)


def build_logit_case(
    name: str, formula: str, table: TableFactory, target: float, *, glm: bool = True
) -> Case:
    peers: dict[str, Python | R] = {
        "statsmodels": Python(lambda data: get_estimates(smf.logit(formula, data).fit(disp=False))),
        "pyfixest": Python(
            lambda data: get_pyfixest_estimates(
                feglm(formula, data, "logit", "iid", ssc=NO_CORRECTION)
            )
        ),
        "fixest": build_fixest_peer(
            "feglm", f"{formula}, data, 'logit', 'iid', ssc = ssc(K.adj = FALSE)"
        ),
    }
    if glm:
        peers["glm"] = R(f"estimates(coef(summary(glm({formula}, binomial, data))))")
    catlib_program = Python(lambda data: get_estimates(cl.logit(formula, data)))
    # The peers take their standard errors from the penultimate iteration.
    return Case(f"`logit`, {name}", table, catlib_program, peers, target, tolerance=1e-3)


def build_multinomial_case(
    name: str, table: TableFactory, terms: str, freq: str | None = None
) -> Case:
    formula = f"grade ~ {terms}"
    nnet = (
        f"fit <- summary(multinom({formula}, data, {freq or 'NULL'}, trace = FALSE, "
        "reltol = 1e-12, maxit = 1000)); "
        "list(estimate = t(fit$coefficients), std_error = t(fit$standard.errors))"
    )
    peers: dict[str, Python | R] = {"nnet": R(nnet, package="nnet")}
    if not freq:
        peers["statsmodels"] = Python(
            lambda data: get_estimates(smf.mnlogit(formula, data).fit(disp=False)),
            lambda data: data.assign(grade=data["grade"].cat.codes),
            label_mnlogit_outcomes,
        )
    catlib_program = Python(lambda data: get_estimates(cl.multinomial(formula, data, freq=freq)))
    return Case(f"`multinomial`, {name}", table, catlib_program, peers, 2, tolerance=1e-3)


def build_ordinal_case(name: str, table: TableFactory, terms: str, freq: str | None = None) -> Case:
    formula = f"grade ~ {terms}"
    polr = (
        f"fit <- polr({formula}, data, {freq or 'NULL'}, Hess = TRUE, control = "
        "list(reltol = 1e-12)); estimates(coef(summary(fit))[names(coef(fit)), ])"
    )

    def fit_statsmodels(data: pd.DataFrame) -> dict[str, pd.Series]:
        model = OrderedModel.from_formula(formula, data, distr="logit")
        fit = model.fit(method="bfgs", gtol=1e-7, disp=False)
        return {name: values.iloc[: model.k_vars] for name, values in get_estimates(fit).items()}

    peers: dict[str, Python | R] = {"polr": R(polr, package="MASS")}
    if not freq:
        peers["statsmodels"] = Python(fit_statsmodels)
    catlib_program = Python(lambda data: get_estimates(cl.ordinal(formula, data, freq=freq)))
    return Case(f"`ordinal`, {name}", table, catlib_program, peers, 2, tolerance=1e-3)


def simulate_with_statsmodels(_: Any) -> pd.Series:
    rng, slopes = np.random.default_rng(1), []
    for _ in range(10_000):
        z = rng.integers(0, 2, 100)
        x = rng.uniform(3, 9, 100) - 3 * z
        y = 20 + 0.5 * x + 10 * z + rng.normal(0, 7, 100)
        design = np.column_stack([np.ones(100), x, z])
        slopes.append([OLS(y, design[:, :width]).fit().params[1] for width in (2, 3)])
    return pd.Series(np.mean(slopes, axis=0), ["short", "long"])


SIMULATION_IN_R = """set.seed(1); rowMeans(replicate(10000, {
  z <- rbinom(100, 1, 0.5); x <- runif(100, 3, 9) - 3 * z
  y <- 20 + 0.5 * x + 10 * z + rnorm(100, 0, 7)
  c(short = .lm.fit(cbind(1, x), y)$coefficients[2],
    long = .lm.fit(cbind(1, x, z), y)$coefficients[2])
}))"""

WIDE_TERMS = " + ".join(f"x{index}" for index in range(120))
HC3_FORMULA = "y ~ a + b + c + x0"
FITS = [
    build_ols_case("1M rows, factors of 51, 12 and 2 levels", "y ~ a + b + c", tables.census, 10),
    build_ols_case("the same, skewed", "y ~ a + b + c", tables.skewed, 10, slow_peers=False),
    build_ols_case("the same, from text", "y ~ a + b + c", tables.text, 5, slow_peers=False),
    build_ols_case(
        "the same, from Python strings", "y ~ a + b + c", tables.objects, 5, slow_peers=False
    ),
    build_ols_case(
        "the same plus a covariate", "y ~ a + b + c + x0", tables.census, 5, slow_peers=False
    ),
    build_ols_case("1M rows, a slope for each of 12 levels", "y ~ b * x0", tables.census, 2),
    build_ols_case("1M rows, ten factors of 5 levels", f"y ~ {TEN_FACTORS}", tables.survey, 2),
    build_ols_case("1M rows, 20 covariates", f"y ~ c + {TWENTY_COVARIATES}", tables.numeric, 2),
    build_ols_case(
        "200,000 rows, 120 covariates", f"y ~ c + {WIDE_TERMS}", tables.wide, 2, slow_peers=False
    ),
    build_ols_case("200,000 rows, 20 by 12 interaction", "y ~ a * b", tables.crossed, 2),
    build_ols_case("20,000 rows, 2,000 levels", "y ~ a", tables.levels_2000, 2, slow_peers=False),
    build_ols_case("300,000 rows, 3 groups", "y ~ a", tables.three_groups, 2),
    build_ols_case("534 rows", "wage ~ occupation", tables.load_wages, 1),
    Case(
        "`ols` with HC3, 1M rows, three factors and a covariate",
        tables.census,
        Python(lambda data: get_estimates(cl.ols(HC3_FORMULA, data, cov_type="HC3"))),
        {
            "statsmodels": Python(
                lambda data: get_estimates(smf.ols(HC3_FORMULA, data).fit("pinv", "HC3"))
            ),
            "pyfixest": Python(
                lambda data: get_pyfixest_estimates(
                    feols(HC3_FORMULA, data, "HC3", ssc=NO_CORRECTION)
                )
            ),
        },
    ),
    Case(
        "`ols`, 1M rows, three factors and a covariate; the peers absorb the factors",
        tables.census,
        Python(lambda data: select_slope(get_estimates(cl.ols(HC3_FORMULA, data)))),
        {
            "pyfixest": Python(
                lambda data: get_pyfixest_estimates(feols("y ~ x0 | a + b + c", data, "iid"))
            ),
            "fixest": build_fixest_peer("feols", "y ~ x0 | a + b + c, data, 'iid'"),
        },
        tolerance=1e-4,  # the peers demean by iteration
    ),
    build_logit_case("1M rows, factors of 51, 12 and 2 levels", "s ~ a + b + c", tables.census, 20),
    build_logit_case(
        "the same plus a covariate", "s ~ a + b + c + x0", tables.census, 2, glm=False
    ),
    build_logit_case("1M rows, ten factors of 5 levels", f"s ~ {TEN_FACTORS}", tables.survey, 2),
    build_logit_case("1M rows, 20 covariates", f"s ~ c + {TWENTY_COVARIATES}", tables.numeric, 2),
    build_logit_case(
        "200,000 rows, 120 covariates", f"s ~ c + {WIDE_TERMS}", tables.wide, 2, glm=False
    ),
    build_logit_case("50,000 rows, 500 levels", "s ~ a", tables.levels_500, 2, glm=False),
    build_logit_case("45 rows", "s ~ age + I(age**2)", tables.load_donner, 1),
    build_multinomial_case(
        "1M observations as 480 counts", tables.simulate_counts, "b + c + d", "count"
    ),
    build_multinomial_case("100,000 rows with a covariate", tables.medium, "c + d + x0"),
    build_ordinal_case(
        "1M observations as 480 counts", tables.simulate_counts, "b + c + d", "count"
    ),
    build_ordinal_case("100,000 rows with a covariate", tables.medium, "c + d + x0"),
    Case(
        "`simulate_ovb`, 10,000 samples of 100",
        tables.load_wages,
        Python(lambda _: cl.simulate_ovb(n=100, reps=10_000, seed=1).estimates.mean()),
        {"statsmodels": Python(simulate_with_statsmodels), ".lm.fit": R(SIMULATION_IN_R)},
        target=4,
        tolerance=0.03,  # each draws its own samples, so this is four standard errors
    ),
]
