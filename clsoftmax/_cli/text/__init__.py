"""Numbers from text as people type and save it. docs/command-line.md has the rules.

Each step works on the whole text, and leaves every character where it was. So a position always
tells its line, and plain numbers are read at the speed of `str.split` and `float`.
"""

from .numbers import numbers_in
from .refusal import Refusal

__all__ = ["Refusal", "numbers_in"]
