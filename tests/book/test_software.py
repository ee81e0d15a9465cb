"""Run the Python and the R of chapters/software.toml, and compare their results."""

import ast

import pytest

from tests.book.rscript import run_rscript
from tools.sphinx.reference.software import read_tasks

SETUP, TASKS = read_tasks()


# For each task, an expression in catlib, statsmodels and R. `x` is the entry's last value.
SECOND_COEFFICIENT = ("x.params.iloc[1]", "x.iloc[1]", "coef(x)[2, 1]")
RESULT_EXPRESSIONS = {
    "treatment": SECOND_COEFFICIENT,
    "reference": SECOND_COEFFICIENT,
    "cell_means": SECOND_COEFFICIENT,
    "effects": SECOND_COEFFICIENT,
    "helmert": ("x.params.iloc[2]", "3 * x.iloc[2]", "3 * coef(x)[3, 1]"),
    "polynomial": SECOND_COEFFICIENT,
    "lincom": ("x.statistic", "x.tvalue.item()", "summary(x)$t.ratio"),
    "equal_levels": ("x.statistic", "x.fvalue", "x$F[2]"),
    "type_2": ("x['statistic'].iloc[0]", "x['F'].iloc[0]", "x['fcategory', 'F value']"),
    "type_3": ("x.loc['fcategory', 'statistic']", "x['F'].iloc[1]", "x['fcategory', 'F value']"),
    "adjusted_means": ("x.loc['Sales', 'estimate']", "x['Sales']", "summary(x)$emmean[2]"),
    # Management and Clerical: later minus earlier, by the alphabet, and earlier minus later.
    "pairwise": ("x['lower'].iloc[1]", "-x.confint[0, 1]", "-confint(x)$upper.CL[2]"),
    "robust": ("x.bse.iloc[1]", "x.iloc[1]", "x[2]"),
    "chi_square": ("x.pearson.statistic", "x.statistic", "x$statistic"),
    "logit": ("x.params['age']", "x['age']", "coef(x)['age', 1]"),
    "odds_ratios": ("x.loc['age', 'estimate']", "x.loc['age', 'ratio']", "x['age', 'ratio']"),
    "average_differences": ("x['estimate'].item()", "x.loc['sex[T.Female]', 'dy/dx']", "x"),
    "firth": ("x.params['nv']", None, "coef(x)['nv', 1]"),
    "multinomial": ("x.params.iloc[1, 2]", "x.iloc[1, 2]", "coef(x)['Y', 'statusquo']"),
    "ordinal": ("x.params['influence[High]']", "x['High']", "coef(x)['influenceHigh', 1]"),
    "mantel_haenszel": (None, "x", "x$estimate"),
    "slopes": ("x['estimate'].item()", "x.loc['age', 'dy/dx']", "x"),
    "aic": ("x", "x", "x"),
    "probit": ("x.params['age']", "x['age']", "coef(x)['age']"),
    "rates": ("x.loc['smoke[yes]', 'estimate']", "x['smoke[T.yes]']", "x['smokeyes']"),
    "negative_binomial": ("x.dispersion", "x['alpha']", "1 / x$theta"),
    "log_linear": ("x", "x", "x"),
    "conditional_logit": (None, "x['induced']", "coef(x)['induced']"),
    "cluster": ("x.bse['age']", "x['age'] * (2145 / 2147) ** 0.5", "x['age']"),
    "sampling_weights": ("x.bse.iloc[1]", None, "sqrt(vcov(x)[2, 2])"),
}
# At their default settings, R's qtukey and these fits converge to about 4 digits.
LOW_PRECISION_R_TASKS = {
    "pairwise",
    "firth",
    "multinomial",
    "ordinal",
    "cluster",
    "sampling_weights",
}

# The documented defaults: (task, program, expression that is true after the entry has run).
DEFAULT_ASSERTIONS = [
    (
        "cell_means",
        "catlib",
        "abs(x.rsquared - cl.ols('wage ~ occupation', wages).rsquared) < 1e-9",
    ),
    ("cell_means", "statsmodels", "abs(fit.rsquared - 1 + fit.ssr / fit.centered_tss) < 1e-9"),
    ("cell_means", "r", "all.equal(x$r.squared, 1 - sum(resid(x)^2) / sum(wages$wage^2))"),
    (
        "polynomial",
        "statsmodels",
        "'education[T.S]' in smf.ols('age ~ education', "
        "chile.assign(education=chile['education'].cat.as_ordered())).exog_names",
    ),
    (
        "type_2",
        "statsmodels",
        "np.isclose(sm.stats.anova_lm(smf.ols(formula, moore).fit())['sum_sq'].iloc[0], "
        "smf.ols('conformity ~ fcategory', moore).fit().ess)",
    ),
    ("type_2", "r", "all.equal(anova(fit)[1, 2], anova(lm(conformity ~ fcategory, moore))[1, 2])"),
    ("robust", "statsmodels", "not model.fit(cov_type='HC3').use_t"),
    # By hand, Yates' statistic is 45 * (|20 * 10 - 10 * 5| - 22.5)^2 / (30 * 15 * 25 * 20).
    ("chi_square", "statsmodels", "abs(stats.chi2_contingency(table).statistic - 3.25125) < 1e-9"),
    ("chi_square", "r", "all.equal(unname(chisq.test(counts)$statistic), 3.25125)"),
    (
        "logit",
        "statsmodels",
        "np.allclose(-x, smf.glm('status ~ age + sex', donner, "
        "family=sm.families.Binomial()).fit().params)",
    ),
    (
        "odds_ratios",
        "statsmodels",
        "np.isclose(x.loc['age', 0], cl.odds_ratios(cl.logit('status ~ age + sex', donner), "
        "interval='wald').loc['age', 'lower'])",
    ),
    ("odds_ratios", "catlib", "round(x.loc['age', 'lower'], 3) == 0.850"),
    ("odds_ratios", "r", "round(x['age', '2.5 %'], 3) == 0.850"),
    ("firth", "r", "coef(summary(glm(hg ~ nv + pi + eh, binomial, endometrial)))['nv', 2] > 1000"),
    ("ordinal", "statsmodels", "OrderedModel(y, X).distr is stats.norm"),
]


def evaluate_in_python(task, program, expression):
    namespace = {}
    *statements, last_expression = ast.parse(TASKS[task][program]).body
    setup = [SETUP["catlib"], SETUP[program]]
    exec(
        "\n".join([*setup, *map(ast.unparse, statements), f"x = {ast.unparse(last_expression)}"]),
        namespace,
    )
    return eval(expression, namespace)


@pytest.fixture(scope="module")
def r_results():
    """The value of each R expression, keyed by (task, expression), from one Rscript process."""
    queries = [(task, expressions[2]) for task, expressions in RESULT_EXPRESSIONS.items()]
    queries += [
        (task, assertion) for task, program, assertion in DEFAULT_ASSERTIONS if program == "r"
    ]
    blocks = [
        f"local({{\nx <- {{\n{TASKS[task]['r']}\n}}\n"
        f"cat('\\nanswer', format(as.numeric({expression}), digits = 15), '\\n')}})"
        for task, expression in queries
    ]
    output = run_rscript("\n".join([SETUP["r"], *blocks, ""]))
    values = [line.split()[1] for line in output.splitlines() if line.startswith("answer")]
    return dict(zip(queries, values, strict=True))


def test_every_task_is_compared():
    assert RESULT_EXPRESSIONS.keys() == TASKS.keys()


@pytest.mark.parametrize(
    "task", [task for task in TASKS if {"catlib", "statsmodels"} <= set(TASKS[task])]
)
def test_statsmodels_agrees(task):
    catlib_expression, statsmodels_expression, _ = RESULT_EXPRESSIONS[task]
    expected = evaluate_in_python(task, "statsmodels", statsmodels_expression)
    assert evaluate_in_python(task, "catlib", catlib_expression) == pytest.approx(
        expected, rel=1e-7
    )


@pytest.mark.parametrize("task", TASKS)
def test_r_agrees(task, r_results):
    catlib_expression, statsmodels_expression, r_expression = RESULT_EXPRESSIONS[task]
    entry = (
        ("catlib", catlib_expression)
        if catlib_expression
        else ("statsmodels", statsmodels_expression)
    )
    expected = pytest.approx(
        float(r_results[task, r_expression]), rel=1e-4 if task in LOW_PRECISION_R_TASKS else 1e-7
    )
    assert evaluate_in_python(task, *entry) == expected


@pytest.mark.parametrize(
    ("task", "program", "assertion"), DEFAULT_ASSERTIONS, ids=lambda text: text[:20]
)
def test_documented_default_holds(task, program, assertion, request):
    if program == "r":
        assert request.getfixturevalue("r_results")[task, assertion] == "1"
    else:
        assert evaluate_in_python(task, program, assertion)
