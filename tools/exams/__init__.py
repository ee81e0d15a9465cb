"""The bank of randomized questions, and the exams that are drawn from it."""
