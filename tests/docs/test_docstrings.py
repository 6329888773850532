"""`help` tells all of each public function, and its examples give what they say."""

import doctest
import inspect
import re

import numpy as np
import pytest
from processes import python

import clsoftmax as cs
from clsoftmax._core.docstrings import with_shared_parameters

PUBLIC = {name: getattr(cs, name) for name in cs.__all__}
FUNCTIONS = [name for name, each in PUBLIC.items() if callable(each) and not inspect.isclass(each)]


def sections_of(function):
    _, *parts = re.split(r"^(\w[\w ]*)\n-{3,}\n", inspect.getdoc(function), flags=re.MULTILINE)
    return dict(zip(parts[::2], parts[1::2], strict=True))


@pytest.mark.parametrize("name", FUNCTIONS)
def test_a_function_has_its_parameters_its_result_and_an_example(name):
    sections = sections_of(PUBLIC[name])
    described = re.findall(r"^\**(\w+) : .+\n +\S", sections.get("Parameters", ""), re.MULTILINE)
    assert described == list(inspect.signature(PUBLIC[name]).parameters)
    assert sections["Returns"].strip()
    assert f"cs.{name}" in sections["Examples"]
    assert any(each.want for each in doctest.DocTestParser().get_examples(sections["Examples"]))


@pytest.mark.parametrize("name", ["clsoftmax", *(n for n in PUBLIC if callable(PUBLIC[n]))])
def test_the_examples(name):
    """They may use `np` and `cs` without importing them."""
    finder = doctest.DocTestFinder(recurse=name in PUBLIC)
    runner, report = doctest.DocTestRunner(verbose=False), []
    for test in finder.find(PUBLIC.get(name, cs), name, module=False, globs={"np": np, "cs": cs}):
        runner.run(test, out=report.append)
    assert not runner.failures, "".join(report)


def test_own_entries_join_and_replace_the_shared_ones():
    def function(x, axis=-1, *, out=None):
        """Summary.

        Parameters
        ----------
        out : pair
            Its own,
            on two lines.
        x : array
            The input.

        Returns
        -------
        array
        """

    assert with_shared_parameters(function) is function
    assert re.fullmatch(
        r"Summary.\n\nParameters\n-{10}\nx : array\n    The input.\naxis : int.*\n    The axes.*\n"
        r"out : pair\n    Its own,\n    on two lines.\n\nReturns\n-{7}\narray\s*",
        function.__doc__,
    )


def test_the_library_works_without_docstrings():
    script = "import clsoftmax as cs; print(cs.softmax.__doc__, cs.softmax([0, 0]))"
    printed = python(script, PYTHONOPTIMIZE="2", PYTHONDONTWRITEBYTECODE="1").stdout
    assert printed == "None [0.5 0.5]\n"
