import re

import numpy as np
import statsmodels.formula.api as smf
from statsmodels.stats.anova import anova_lm

from tests.exams.helpers import read_data, read_table


def solve_difference_at_covariate_value(question):
    coefficients = read_table(question)["Coefficient"]
    term, covariate = question.given["term"], question.given["covariate"]
    return coefficients[term] + question.given["value"] * coefficients[f"{covariate}:{term}"]


def solve_treatment_coded_type_3_test(question):
    reference = question.given["reference"]
    first_mean, second_mean = read_table(question).loc[reference]
    estimate = f"{second_mean - first_mean:z.1f}".replace("-", "−")
    return re.escape(f'is "{reference}". The estimate is {estimate} ')


def solve_cell_without_log_interaction(question):
    logs = np.log(read_table(question).to_numpy())
    return np.exp(logs[1, 0] + logs[0, 1] - logs[0, 0])


def solve_estimable_with_empty_cell(question):
    has_rows = read_table(question) > 0
    (full_column,) = has_rows.columns[has_rows.all()]
    full_row = f'"({"|".join(has_rows.index[has_rows.all(axis=1)])})"'
    return (
        rf'^The difference .* is "{full_column}"$|is {full_row}, minus that where it is {full_row}$'
    )


def solve_f_statistic_for_hypothesis(question):
    test_type = {"entered first": 1, "negligible": 2, "on average": 3}[
        re.search("entered first|negligible|on average", question.prompt)[0]
    ]
    term = f"C({question.given['factor']}, Sum)"
    formula = f"{question.given['outcome']} ~ {term} * C({question.given['row_factor']}, Sum)"
    return anova_lm(smf.ols(formula, read_data(question)).fit(), typ=test_type).loc[term, "F"]
