"""Build the regular expression that selects a text choice."""

import re


def build_pattern(*fragments):
    """Return a pattern that matches the literal `fragments` in order."""
    return ".*".join(map(re.escape, fragments))
