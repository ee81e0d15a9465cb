import numpy as np
import statsmodels.api as sm
from scipy import special, stats

from tests.exams.helpers import read_data, read_numbers, read_table

ALPHA = 2 * stats.norm.sf(1.96)  # the level at which the critical value is exactly 1.96


def solve_upper_wald_limit(question):
    counts = read_table(question).to_numpy()
    (a, b), (c, d) = counts
    table = sm.stats.Table2x2(counts)
    intervals = {
        "risk difference": sm.stats.confint_proportions_2indep(
            a, a + b, c, c + d, method="wald", alpha=ALPHA
        ),
        "risk ratio": table.riskratio_confint(ALPHA),
        "odds ratio": table.oddsratio_confint(ALPHA),
    }
    return intervals[question.given["measure"]][1]


def solve_risk_from_odds_ratio(question):
    percentage, odds_ratio = read_numbers(question.scenario)
    return 100 * special.expit(special.logit(percentage / 100) + np.log(odds_ratio))


def solve_case_control_interpretation(question):
    odds_ratio = sm.stats.Table2x2(read_table(question).to_numpy()).oddsratio
    return f" {odds_ratio:.2f} times the odds"


def solve_stratified_conclusion(question):
    tables = read_table(question).drop(columns="Odds ratio").to_numpy().reshape(-1, 2, 2)
    result = sm.stats.StratifiedTable(list(tables))
    if result.test_equal_odds().pvalue < 0.05:
        return "age modifies the odds ratio"
    a, b, c, d = tables.reshape(-1, 4).T
    sizes = a + b + c + d
    return f" {np.average(a * d / (b * c), weights=b * c / sizes):.2f} times the odds"


def solve_mantel_haenszel_odds_ratio(question):
    tables = []
    for _, rows in read_data(question).groupby(question.given["stratifier"]):
        groups = [rows[question.given["exposure"]] == level for level in question.given["levels"]]
        outcomes = [rows["released"] == level for level in ("No", "Yes")]
        tables.append([[(group & outcome).sum() for outcome in outcomes] for group in groups])
    return sm.stats.StratifiedTable(list(np.array(tables))).oddsratio_pooled
