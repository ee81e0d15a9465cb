import math
import re

import pandas as pd
from scipy import special, stats

from tests.exams.helpers import read_data, read_numbers, read_table


def solve_conditional_independence(question):
    names = {letter: name for name, letter in re.findall(r"(\w+) \((\w)\)", question.scenario)}
    left, right = map(set, re.findall(r"\[(\w+)\]", question.scenario))
    (first,), (second,), (shared,) = left - right, right - left, left & right
    _, deviance, df, _ = read_numbers(question.scenario)
    verdict = "not rejected" if stats.chi2.sf(deviance, df) > 0.05 else "rejected"
    return (
        f"{names[first]} and {names[second]} are independent at each level of {names[shared]}, "
        f"and it is {verdict}"
    )


def solve_odds_ratio_from_interactions(question):
    coefficients = read_table(question)["Coefficient"]

    def compute_count(alcohol, urban):
        row, column = f"alcohol[{alcohol}]", f"urban[{urban}]"
        terms = ["Intercept", row, column, f"{row}:{column}"]
        return math.exp(sum(coefficients.get(f"`{term}`", 0) for term in terms))

    level, first, second = (question.given[name] for name in ("level", "first", "second"))
    table = [[compute_count(row, column) for column in (first, second)] for row in (level, "<1")]
    return table[0][0] * table[1][1] / (table[0][1] * table[1][0])


def solve_equivalent_logistic_odds_ratio(question):
    table = read_table(question)
    is_homogeneous = table.index.str.fullmatch(r"(\[\w\w\]){3}")
    return math.exp(table[is_homogeneous].filter(like=":").squeeze())


def solve_residual_df_with_zeros(question):
    matches = re.findall(r"\((\w), (\d) levels", question.scenario)
    level_counts = {letter: int(count) for letter, count in matches}
    terms = {"", *level_counts, *re.findall(r"\w+", question.given["symbol"])}
    coefficient_count = sum(math.prod(level_counts[x] - 1 for x in term) for term in terms)
    structural_count = read_numbers(question.scenario)[3]
    return math.prod(level_counts.values()) - structural_count - coefficient_count


def solve_conditional_independence_deviance(question):
    first, second, third = question.given["factors"]
    deviance = 0
    for _, rows in read_data(question).groupby(third):
        observed = pd.crosstab(rows[first], rows[second]).to_numpy()
        deviance += 2 * special.rel_entr(observed, stats.contingency.expected_freq(observed)).sum()
    return deviance
