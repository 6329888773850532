"""The manual's examples run and give what they say, and its links and its tree are true."""

import ast
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

ROOT = Path(__file__).parents[2]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]


def examples(language):
    return [
        pytest.param(code, id=page.stem)
        for page in PAGES
        for code in re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)
    ]


@pytest.mark.parametrize("code", examples("python"))
def test_python(code):
    """A list in the comment after an expression is its value, rounded."""
    names, lines = {}, code.splitlines()
    for statement in ast.parse(code).body:
        stated = re.search(r"# (\[.*\])", lines[statement.end_lineno - 1])
        if stated:
            value = eval(ast.unparse(statement), names)
            np.testing.assert_allclose(value, ast.literal_eval(stated[1]), rtol=0.01)
        else:
            exec(ast.unparse(statement), names)


@pytest.mark.parametrize("session", examples("console"))
def test_console(session, tmp_path):
    define = f'softmax() {{ "{sys.executable}" -m clsoftmax "$@"; }}; exec 2>&1'
    for command, stated in re.findall(r"^\$ (.*)\n((?:[^$].*\n)*)", session, re.MULTILINE):
        printed = subprocess.check_output(f"{define}; {command}", shell=True, cwd=tmp_path)
        assert printed.decode() == stated


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links(page):
    for name, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8").lower(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w ]", "", each).replace(" ", "-") for each in headings]


@pytest.mark.parametrize("folder", ["clsoftmax", "cl"])
def test_the_architecture_has_the_whole_tree(folder):
    page = (ROOT / "docs/architecture.md").read_text("utf-8")
    tree = re.search(rf"^{folder}/.*\n((?: .*\n)+)", page, re.MULTILINE)[1]
    named = {
        name for line in re.findall(r"^  (\S+(?:  \S+\.py)*)", tree, re.M) for name in line.split()
    }
    present = {each.name + "/" * each.is_dir() for each in (ROOT / folder).iterdir()}
    assert named == {name for name in present if not name.startswith(("__", "py.typed"))}
