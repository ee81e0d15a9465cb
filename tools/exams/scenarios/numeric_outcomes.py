"""Numeric outcomes in the bundled data sets, and descriptions of their predictors."""

from dataclasses import dataclass

from tools.exams.formatting import format_number


@dataclass(frozen=True)
class Outcome:
    """A numeric outcome in a bundled data set."""

    dataset: str
    column: str
    unit: str
    row_description: str
    definition: str | None = None  # replaces "in <unit>" in `description`

    @property
    def description(self) -> str:
        return (
            f"In part of the `{self.dataset}` data, each row is {self.row_description}, and the "
            f"outcome `{self.column}` is {self.definition or f'in {self.unit}'}."
        )


WAGE = Outcome("wages", "wage", "dollars an hour", "a US worker in 1985")
SALARY = Outcome("salaries", "salary", "dollars", "a professor at one college")
BODY_MASS = Outcome("penguins", "body_mass_g", "grams", "a penguin")
BIRTH_WEIGHT = Outcome("birth_weight", "weight", "grams", "a newborn baby")
BREAKS = Outcome(
    "warpbreaks", "breaks", "breaks", "a loom", "the number of breaks in a fixed length of yarn"
)

PREDICTOR_DESCRIPTIONS = {
    "education": "years of education",
    "experience": "years of work experience",
    "years_of_service": "years at the college",
    "years_since_phd": "years since the doctorate",
    "bill_depth_mm": "bill depth in millimetres",
    "bill_length_mm": "bill length in millimetres",
    "flipper_length_mm": "flipper length in millimetres",
    "mother_weight": "the mother's weight in pounds",
    "union": "whether the worker belongs to a union",
    "discipline": "the kind of department",
    "smoke": "whether the mother smoked",
    "race": "the mother's race",
    "rank": "the professor's rank",
    "sex": "the worker's sex",
    "species": "the penguin's species",
    "tension": "the tension of the yarn (L low, M medium, H high)",
    "wool": "the type of wool",
    "fcategory": "the subject's authoritarianism",
    "partner_status": "the status of the subject's partner",
}


def describe_predictors(*columns: str) -> str:
    clauses = [f"`{column}` is {PREDICTOR_DESCRIPTIONS[column]}" for column in columns]
    separator = ", and " if len(clauses) > 1 else ""
    return f"The variable {', '.join(clauses[:-1])}{separator}{clauses[-1]}."


def format_difference(difference: float, unit: str, decimals: int = 2) -> str:
    direction = "higher" if difference > 0 else "lower"
    return f"{format_number(abs(difference), decimals)} {unit} {direction}"
