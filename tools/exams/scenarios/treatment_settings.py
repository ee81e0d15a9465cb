"""Hypothetical studies of a treatment with a binary outcome."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Setting:
    """The wording of a hypothetical comparison of two groups on a binary outcome."""

    subjects: str
    treatment: str
    success: str
    failure: str

    @property
    def description(self) -> str:
        return (
            f"In a hypothetical study of {self.subjects}, the Treated group received "
            f"{self.treatment} and the Control group did not. A success is {self.success}, and "
            f"a failure is {self.failure}."
        )


SETTINGS = (
    Setting("patients", "a new drug", "recovery", "continued illness"),
    Setting("job seekers", "a training course", "employment", "unemployment"),
    Setting("smokers", "counselling", "quitting", "continued smoking"),
    Setting("learner drivers", "extra lessons", "passing the test", "failing the test"),
)
