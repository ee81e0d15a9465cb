"""Contingency tables."""

from dataclasses import dataclass
from functools import cache

import numpy as np
import pandas as pd

import catlib as cl
from tools.exams.formatting import format_code, format_number, format_table, join_paragraphs
from tools.exams.question import (
    Misconception,
    Question,
    build_numeric_key,
    build_text_choices,
    require,
)
from tools.exams.scenarios.pvalues import format_pvalue
from tools.exams.subsets import Subset, draw_subset, load_dataset
from tools.exams.templates import define_template

NUMBER_AS_CATEGORY = Misconception(
    "A numeric outcome treated as a category",
    "A method for categories would have to cut the outcome into bands, and lose information.",
)
CATEGORY_AS_NUMBER = Misconception(
    "A categorical outcome treated as a number",
    "Numbers given to unordered levels are labels, so their mean has no meaning.",
)
UNORDERED_AS_ORDERED = Misconception(
    "Unordered levels treated as ordered",
    "A method that scores the levels changes its answer when they are listed in another order.",
)
INDEPENDENT_AS_PAIRED = Misconception(
    "Independent observations treated as pairs",
    "Each person gives one result here, so there are no pairs.",
)
PAIRED_AS_INDEPENDENT = Misconception(
    "Paired observations treated as independent",
    "Each person answers twice, and this method needs each to be counted once.",
)
EXACT_AS_ASSUMPTION_FREE = Misconception(
    "An exact test taken to need no assumptions",
    "Fisher's test allows small expected counts, but it still needs independent observations.",
)
COVARIATE_IN_TABLE = Misconception(
    "A table used for a covariate",
    "A two-way table compares the levels of one factor. A numeric predictor needs a regression.",
)
OUTCOME_AND_PREDICTOR_SWAPPED = Misconception(
    "The method chosen from a predictor's type",
    "The type of the outcome decides the kind of model, whatever the predictors are.",
)
EQUAL_EXPECTED_COUNTS = Misconception(
    "Independence read as equally likely outcomes",
    "Under independence each row follows the column totals, which need not be equal.",
)
RESIDUAL_AS_COUNT = Misconception(
    "An adjusted residual read as a count",
    "It is observed minus expected divided by a standard error, so its unit is not people.",
)
RESIDUAL_AS_RATIO = Misconception(
    "An adjusted residual read as a ratio",
    "It measures evidence in standard errors, and grows with the sample. It is not O divided by E.",
)
NULL_ACCEPTED = Misconception(
    "A large p-value read as proof of independence",
    "A test can fail to find a difference, but it cannot show that the probabilities are equal.",
)
ORDER_FROM_OUTCOME = Misconception(
    "An order chosen from the outcome",
    "Sorting by the observed proportions creates a trend by itself, so the p-value is invalid.",
)


@dataclass(frozen=True)
class CountTable:
    """Two factors of a bundled data set that has a `count` column."""

    dataset: str
    row_factor: str
    column_factor: str
    population: str
    layout: str

    def count_cells(self) -> pd.DataFrame:
        cells = load_dataset(self.dataset).groupby([self.row_factor, self.column_factor])
        return cells["count"].sum().unstack()

    def describe_sample(self, size: int) -> str:
        return (
            f"The table counts a random sample of {size} {self.population} from the "
            f"`{self.dataset}` data, by {self.layout}."
        )


HAIR_AND_EYES = CountTable(
    "hair_eye", "hair", "eye", "students", "hair colour (rows) and eye colour (columns)"
)
SATISFACTION = CountTable(
    "housing", "type", "satisfaction", "tenants", "housing type (rows) and satisfaction (columns)"
)
SURVIVAL = CountTable(
    "titanic", "travel_class", "survived", "people", "class (rows) and survival (columns)"
)
ADMISSIONS = CountTable(
    "ucb_admissions", "dept", "admit", "applicants", "department (rows) and decision (columns)"
)


def sample_counts(rng: np.random.Generator, counts: pd.DataFrame, size: int) -> pd.DataFrame:
    """Draw `size` people from `counts` without replacement."""
    cells = rng.multivariate_hypergeometric(counts.to_numpy().ravel(), size)
    return pd.DataFrame(cells.reshape(counts.shape), list(counts.index), list(counts.columns))


@cache
def count_by_occupation(subset: Subset, outcome: str) -> pd.DataFrame:
    return subset.data.groupby(["occupation", outcome]).size().unstack(fill_value=0)


def format_with_margins(counts: pd.DataFrame) -> str:
    table = counts.assign(Total=counts.sum(axis=1))
    table.loc["Total"] = table.sum()
    return format_table(table)


@define_template()
def ask_analysis_for_design(rng: np.random.Generator) -> Question:
    pearson, mcnemar = "Pearson's chi-square test", "McNemar's test"
    transport = "usual transport (bus, car or bicycle)"
    # Each entry has the research question, its classification, the method and the wrong methods.
    cases = [
        (
            "whether travel time, in minutes, differs among four towns",
            "numeric, and the only predictor is a factor",
            "One-way ANOVA",
            {
                NUMBER_AS_CATEGORY: pearson,
                INDEPENDENT_AS_PAIRED: mcnemar,
                OUTCOME_AND_PREDICTOR_SWAPPED: "Multinomial regression",
            },
        ),
        (
            f"whether {transport} differs among four towns",
            "a factor with unordered levels, and the only predictor is a factor",
            pearson,
            {
                CATEGORY_AS_NUMBER: "One-way ANOVA",
                UNORDERED_AS_ORDERED: "The linear-by-linear test",
                INDEPENDENT_AS_PAIRED: mcnemar,
            },
        ),
        (
            "how owning a car (yes or no) depends on age in years and income in dollars",
            "a factor with two levels, and the predictors are covariates",
            "Logistic regression",
            {
                COVARIATE_IN_TABLE: pearson,
                INDEPENDENT_AS_PAIRED: mcnemar,
                OUTCOME_AND_PREDICTOR_SWAPPED: "One-way ANOVA",
            },
        ),
        (
            f"how {transport} depends on age in years and income in dollars",
            "a factor with unordered levels, and the predictors are covariates",
            "Multinomial regression",
            {
                COVARIATE_IN_TABLE: pearson,
                UNORDERED_AS_ORDERED: "Ordinal regression",
                CATEGORY_AS_NUMBER: "Least-squares regression",
            },
        ),
        (
            "whether support for a toll (yes or no) changed, by asking each person before and "
            "after a debate",
            "a factor with two levels, and the observations are paired",
            mcnemar,
            {
                PAIRED_AS_INDEPENDENT: "Pearson's test of time by answer",
                EXACT_AS_ASSUMPTION_FREE: "Fisher's test of time by answer",
                OUTCOME_AND_PREDICTOR_SWAPPED: "One-way ANOVA",
            },
        ),
        (
            "how the number of accidents in a year depends on age in years and income in dollars",
            "a count, and the predictors are covariates",
            "Poisson regression",
            {
                COVARIATE_IN_TABLE: pearson,
                NUMBER_AS_CATEGORY: "Logistic regression",
                INDEPENDENT_AS_PAIRED: mcnemar,
            },
        ),
    ]
    aim, classification, correct, wrong = cases[rng.integers(len(cases))]
    population = rng.choice(["commuters", "nurses", "teachers", "office workers"])
    return Question(
        scenario=(
            f"A hypothetical survey of {50 * rng.integers(4, 20)} randomly chosen {population} "
            f"investigates {aim}."
        ),
        prompt="Which analysis suits the outcome and the design?",
        key=build_text_choices(correct, wrong),
        solution=(
            "Classify the outcome first, and then the design. The outcome is "
            f"{classification}. {correct} is the method for that combination."
        ),
    )


@define_template()
def ask_pearson_statistic(rng: np.random.Generator) -> Question:
    source = [SURVIVAL, ADMISSIONS][rng.integers(2)]
    counts = source.count_cells()
    size = 10 * int(rng.integers(12, 25))
    observed = sample_counts(rng, counts.iloc[np.sort(rng.choice(len(counts), 3, False))], size)
    result = cl.independence(observed)
    expected, statistic = result.expected.to_numpy(), result.pearson.statistic
    require(expected.min() >= 5, "an expected count is below 5")
    require(statistic > 3 and abs(statistic - 5.99) > 0.7, "the statistic is small or borderline")
    key = build_numeric_key(statistic, 2, tolerance=max(0.15, 0.025 * statistic))
    terms = (observed - expected) ** 2 / expected
    strength = "evidence" if result.pearson.pvalue < 0.05 else "no clear evidence"
    return Question(
        scenario=join_paragraphs(
            f"{source.describe_sample(size)} It was drawn from the three groups shown.",
            format_with_margins(observed),
        ),
        prompt="What is Pearson's chi-square statistic for the test of independence?",
        key=key,
        solution=join_paragraphs(
            f"Each expected count E is its row total times its column total, divided by {size}.",
            format_table(pd.DataFrame(expected, observed.index, observed.columns)),
            f"The terms (O − E)² / E, row by row, add to "
            f"{' + '.join(f'{term:.3f}' for term in terms.to_numpy().ravel())} = {key.text}. On "
            f"(3 − 1) × (2 − 1) = 2 degrees of freedom, {format_pvalue(result.pearson.pvalue)}. "
            f"That is {strength} that the proportions differ among the three rows.",
        ),
    )


@define_template()
def ask_adjusted_residual_interpretation(rng: np.random.Generator) -> Question:
    source = [HAIR_AND_EYES, SATISFACTION, SURVIVAL][rng.integers(3)]
    size = 10 * int(rng.integers(30, 46))
    observed = sample_counts(rng, source.count_cells(), size)
    result = cl.independence(observed)
    residuals = result.residuals.stack()
    candidates = residuals[residuals.abs() > 2.2]
    require(len(candidates), "no adjusted residual is beyond 2.2")
    row, column = candidates.index[rng.integers(len(candidates))]
    residual, count = candidates[row, column], observed.loc[row, column]
    row_total, expected = observed.loc[row].sum(), result.expected.loc[row, column]
    uniform_count = row_total / observed.shape[1]
    require(abs(uniform_count / expected - 1) > 0.1, "the column totals are nearly equal")
    require(abs(count - expected) > 1.5 * abs(residual), "the residual is near O − E")
    ratio = max(count, expected) / max(min(count, expected), 1)
    require(abs(ratio - abs(residual)) > 0.5, "the residual is near the ratio of O and E")
    stem = f"The count of {count} is {abs(residual):.1f}"
    direction, comparative = ("above", "larger") if residual > 0 else ("below", "smaller")
    baseline = "that independence predicts."
    return Question(
        scenario=join_paragraphs(
            source.describe_sample(size),
            format_with_margins(observed),
            f'The cell in row "{row}" and column "{column}" has an adjusted residual of '
            f"{format_number(residual, 1)}.",
        ),
        prompt="Which sentence interprets that residual correctly?",
        key=build_text_choices(
            f"{stem} standard errors {direction} the {expected:.1f} {baseline}",
            {
                EQUAL_EXPECTED_COUNTS: (
                    f"{stem} standard errors {direction} the {uniform_count:.1f} {baseline}"
                ),
                RESIDUAL_AS_COUNT: f"{stem} {source.population} {direction} the number {baseline}",
                RESIDUAL_AS_RATIO: f"{stem} times {comparative} than the number {baseline}",
            },
        ),
        solution=(
            f"The expected count is {row_total} × {observed[column].sum()} / {size} = "
            f"{expected:.1f}. An adjusted residual is the observed count minus the expected count, "
            f"divided by the standard error of that difference. So the {count} {source.population} "
            f"in this cell are {abs(residual):.1f} standard errors {direction} the number "
            f"{baseline} A value beyond 2 or −2 deserves a look."
        ),
        given={"row": row, "column": column},
    )


@define_template()
def ask_test_for_unordered_rows(rng: np.random.Generator) -> Question:
    settings = [("brand", "batteries", "failed"), ("variety", "seeds", "sprouted")]
    factor, items, outcome = settings[rng.integers(len(settings))]
    size = 5 * int(rng.integers(6, 13))
    probabilities = np.linspace(0.35, 0.6, 5)
    if rng.random() < 0.5:
        probabilities = rng.permutation(probabilities)
    successes = rng.binomial(size, probabilities)
    counts = pd.DataFrame({"Yes": successes, "No": size - successes}, list("ABCDE"))
    result = cl.independence(counts)
    pearson, trend = result.pearson, result.linear_by_linear
    smaller, larger = sorted([pearson.pvalue, trend.pvalue])
    require(smaller < 0.035 and larger > 0.08, "the two tests do not clearly disagree")
    sorted_counts = counts.sort_values("Yes").set_axis(counts.index)
    sorted_pvalue = cl.independence(sorted_counts).linear_by_linear.pvalue
    require(sorted_pvalue < 0.04, "the sorted rows show no trend")
    tests = pd.DataFrame(
        [[test.statistic, int(test.df), test.pvalue] for test in (pearson, trend)],
        pd.Index(["Pearson", "Linear-by-linear"], name="Test"),
        ["Statistic", "df", "p-value"],
    )

    def format_conclusion(pvalue: float) -> str:
        strength = "evidence" if pvalue < 0.05 else "no clear evidence"
        return (
            f"There is {strength} that the probability differs by {factor} "
            f"({format_pvalue(pvalue)})."
        )

    return Question(
        scenario=join_paragraphs(
            f"A hypothetical experiment tested {size} {items} of each {factor}, and counted "
            f"whether they {outcome}. The letters follow the order of a catalogue.",
            format_table(counts.rename_axis(factor.title())),
            "A statistical package printed these tests.",
            format_table(tests, {"Statistic": 2, "p-value": 4}),
        ),
        prompt="Which conclusion is justified at the 5% level?",
        key=build_text_choices(
            format_conclusion(pearson.pvalue),
            {
                UNORDERED_AS_ORDERED: format_conclusion(trend.pvalue),
                NULL_ACCEPTED: (
                    f"The probability is shown to be the same for every {factor} "
                    f"({format_pvalue(larger)})."
                ),
                ORDER_FROM_OUTCOME: (
                    "There is evidence of a trend once the rows are sorted by their proportions "
                    f"({format_pvalue(sorted_pvalue)})."
                ),
            },
        ),
        solution=(
            "The linear-by-linear test scores the rows 1 to 5, so it changes when they are "
            "reordered. A catalogue's order has no meaning, and an order taken from the outcome "
            "creates its own trend. Pearson's test is the same in every order, and gives "
            f"χ² = {pearson.statistic:.2f} on 4 degrees of freedom. "
            f"{format_conclusion(pearson.pvalue)}"
        ),
    )


@define_template(needs_computer=True)
def ask_adjusted_subtable_pvalue(rng: np.random.Generator) -> Question:
    subset = draw_subset(rng, "wages")
    outcome = str(rng.choice(["union", "sex"]))
    counts = count_by_occupation(subset, outcome)
    first, second = map(str, rng.choice(counts.index, 2, replace=False))
    pair = counts.loc[[first, second]]
    result = cl.independence(pair)
    pvalue = result.pearson.pvalue
    require(result.expected.to_numpy().min() >= 5, "an expected count is below 5")
    require(0.015 < 15 * pvalue < 0.9, "the adjusted p-value is near 0 or 1")
    require(abs(15 * pvalue - 0.05) > 0.01, "the adjusted p-value is near 0.05")
    yates_pvalue = cl.independence(pair, correction=True).pearson.pvalue
    key = build_numeric_key(15 * pvalue, 3, mistakes=[pvalue, 6 * pvalue, 15 * yates_pvalue])
    percentages = 100 * pair.iloc[:, 1] / pair.sum(axis=1)
    return Question(
        scenario=join_paragraphs(
            "This code selects part of the `wages` data, on US workers in 1985. The factor "
            f"`occupation` has six levels, and `{outcome}` has two.",
            subset.code,
        ),
        prompt=(
            f"Compare every pair of occupations on `{outcome}` by Pearson's test of their "
            "sub-table, without Yates' correction. What is the Bonferroni-adjusted p-value for "
            f"{first} against {second}?"
        ),
        key=key,
        solution=join_paragraphs(
            format_code(
                "import pandas as pd",
                "",
                f'counts = pd.crosstab(data["occupation"], data["{outcome}"])',
                f'test = cl.independence(counts.loc[["{first}", "{second}"]]).pearson',
                "print(min(1, 15 * test.pvalue))",
            ),
            f"The sub-table has χ² = {result.pearson.statistic:.3f} on 1 degree of freedom. Six "
            f"occupations make 15 pairs, so the adjusted p-value is 15 × {pvalue:.5f} = "
            f'{key.text}. The percentages with `{outcome}` "{pair.columns[1]}", '
            f"{percentages[first]:.0f}% and {percentages[second]:.0f}%, "
            f"{'differ' if key.value < 0.05 else 'do not differ'} significantly at a family-wise "
            "error rate of 5%.",
        ),
        given={"outcome": outcome, "levels": [first, second]},
    )
