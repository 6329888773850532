"""Text as people type and save it: the clean file's numbers, or a refusal that names the cause."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy import inf, nan

from clsoftmax._cli.arguments import parse
from clsoftmax._cli.progress import Progress
from clsoftmax._cli.text import Refusal, numbers_in
from clsoftmax._cli.text import rows as cutting

TABLE = [[1.5, -2, 3], [40, 0.5, 6]]


def read(text, by_rows=False, op="softmax"):
    options = parse(["-i", "-", "--op", op, *["--rows"] * by_rows])
    table = numbers_in(text, options, Progress(wanted=False))
    if table.lengths is None:
        return table.values.tolist()
    return [row.tolist() for row in np.split(table.values, np.cumsum(table.lengths)[:-1])]


@pytest.mark.parametrize(
    "text",
    [
        "1.5 -2 3\n40 .5 6",
        "  1.5\t-2\t\t+3\n\n\n4E1\xa0.5   6.\n",
        "1.5,\u22122,3\n40,5e-1,6\n",
        "1.5, -2, 3,\n40, 0.5, 6",
        "1.5,-2,3,,\n,,,,\n40,0.5,6,,",
        "1.5;-2;3\n40;0.5;6",
        "1,5; -2; 3;\n40; 0,5; 6;",
        '"1.5","-2","3"\n"40","0.5",6',
        "'1,5';'-2';3\n40;'0,5';6",
        "# a, b; c\n1.5 -2 3  # 7\n#8\n40 0.5 6",
        "#NB: a\n#NN weights\n1.5 -2 3 #WARNING! b\n40 0.5 6",
        "1.5 -2, 3\n40 0.5; 6",
        "1.5 -2 3\n\ufeff40 0.5 6",
        "[[1.5,-2,3],[40,0.5,6]]",
        "[\n [\n  1.5,\n  -2,\n  3\n ],\n [40, 0.5, 6,],\n]",
        "[1.5, -2, 3]\n[40, 0.5, 6]\n",
        "((1.5, -2, 3), (40, 0.5, 6))",
        "[[ 1.5 -2.\n   3. ]\n [40.   0.5  6. ]]",
        "[1.5 -2 3; 40 0.5 6]",
        repr(np.float32(TABLE)),
        repr([list(row) for row in np.float64(TABLE)]),
        "tensor([[1.5, -2, 3],\n [40, 0.5, 6]], device='cuda:0', grad_fn=<AddBackward0>)",
    ],
    ids=ascii,
)
def test_one_table_in_many_forms(text, caplog):
    assert read(text, by_rows=True) == TABLE
    assert read(text) == [*TABLE[0], *TABLE[1]]
    assert not caplog.text


@pytest.mark.parametrize(
    ("above", "note"),
    [
        ("a,b,c\n", "line 1, as a title or header: 'a,b,c'"),
        ("\nResults for 2024\n\nx (s),y [m],z\n", "lines 2 to 4"),
        ("Scores; final,,\n,,\nRun 1,Run 2,Run 3\n", "lines 1 to 3"),
        (
            "Na,K,Cl\nNone,Low,High\n",
            "lines 1 to 2, as a title or header: 'Na,K,Cl', 'None,Low,High'",
        ),
        ('# made on 2024-01-05\n"Größe","it\'s","p95"\n', "line 2"),
    ],
)
def test_titles_and_headers_are_skipped_with_a_note(above, note, caplog):
    assert read(above + "1.5,-2,3\n40,0.5,6\n", by_rows=True) == TABLE
    assert f"skipped {note}" in caplog.text


@pytest.mark.parametrize(
    "text",
    ["inf -inf nan", "[Infinity, -Infinity, NaN]", "np.array([np.inf, -np.inf, float('nan')])"],
)
def test_special_values(text):
    np.testing.assert_equal(read(text), [inf, -inf, nan])


@pytest.mark.parametrize(("row", "filler"), [("1\t2\n", "\t\n"), ("1,2,\n", "# a comment\n")])
def test_a_row_above_many_lines_of_nothing(row, filler):
    assert read(row + filler * 50_000, by_rows=True) == [[1, 2]]


def test_commas_that_only_the_rest_of_the_text_explains():
    assert read("1,5") == read("[1,5]") == [1, 5]
    assert read("1,5\n2,5", by_rows=True) == [[1, 5], [2, 5]]
    assert read("1,234,567") == read("1 234 567") == [1, 234, 567]
    assert read("1 2 100, 3") == [1, 2, 100, 3]
    assert read("1,5\n2.5,5") == [1, 5, 2.5, 5]
    assert read("1,5\n2,5;5", by_rows=True) == [[1.5], [2.5, 5]]


@pytest.mark.parametrize("text", ["1,234.50\n999.00\n2,500.75", "7\n1.234,5", "2,5\n1,000"])
def test_rows_do_not_make_separators_of_thousands(text):
    with pytest.raises(Refusal, match="ambiguous"):
        read(text, by_rows=True)


@pytest.mark.parametrize(
    ("text", "line", "message"),
    [
        ("1,5 2,5", 1, "'1,5' is ambiguous"),
        ("7\t2\n1,5\t2,5", 2, "'1,5' is ambiguous"),
        ("1,5, 2,5", 1, "'1,5' is ambiguous"),
        ("[1,5 2,5]", 1, "'1,5' is ambiguous"),
        ("x\n2\n1,5\n2,5", 3, "'1,5' has 2 cells"),
        ("2\n1,5\n2,5", 2, "'1,5' is ambiguous.*--rows"),
        ("12,345.67", 1, "'12,345.67' is ambiguous"),
        ("1.234,5", 1, "'1.234,5' is ambiguous"),
        ("1,23,456.7", 1, "'1,23,456.7' is ambiguous"),
        ("1 000", 1, "'1 000' is ambiguous"),
        ("7\n2 050.5", 2, "'2 050' is ambiguous"),
        ("1 200\t2 500", 1, "'1 200' is ambiguous"),
        ("1,000", 1, "'1,000' is ambiguous"),
        ("1,234.5\n7", 1, "'1,234.5' is ambiguous"),
        ("[1,000, 2,500]", 1, "1,000,' is ambiguous"),
        ("1,5\n2,5E\u22123", 1, "'1,5' is ambiguous"),
        ("2,5;1.234", 1, "'1.234' has a point"),
        ("1;2\n1,5", 2, "'1,5' is ambiguous: its line lacks the semicolons"),
        ("2;1 234,5", 1, "'1 234' is ambiguous"),
        ("7\n1\xa0234", 2, "thousands"),
        ('"1,5","2"', 1, "more than a plain number"),
        ("1'234", 1, "stray quote"),
        ("(1.5)\n(2)", 1, "in accounts"),
        ("1 2\n\n3 four", 3, "'four' is not a number"),
        ("1\nx\n2", 2, "'x' is not a number"),
        ("a,1.5,2\n3,4,5", 1, "'a' is not a number"),
        ("Table 1\n2", 1, "'Table 1' may be a row"),
        ("x = [1,\n2]", 1, "'x' is not a number"),
        ("NA\n1", 1, "'NA' is not a number"),
        ("NA,NA,1\n1,2,3", 1, "'NA' is not a number"),
        ("a\n<NA>\n1", 2, "'<NA>' in column 1 is not a number"),
        ("-\u221e\n1", 1, "is not a number"),
        ("\u2013inf\n1", 1, "is not a number"),
        ("\xbd\n1", 1, "is not a number"),
        ("1 #N/A nan 3", 1, "'#N/A' is not a number"),
        ("1 #NUM! inf 3", 1, "'#NUM!' is not a number"),
        ("1 #NUM! \u22123", 1, "'#NUM!' is not a number"),
        ("1\n#NV 3", 2, "'#NV' is not a number"),
        ("1O\n1", 1, "'1O' is not a number"),
        ("$5\n1", 1, "is not a number"),
        ("1\t#N/A\t3", 1, "'#N/A' is not a number"),
        ("1\n#DIV/0!\n3", 2, "'#DIV/0!' is not a number"),
        ("[1,\n null]", 2, "'null' is not a number"),
        ("1_0", 1, "'1_0' is not a number"),
        ("inf\n1e999", 2, "'1e999' is too large"),
        (str(np.arange(2000)), 1, "left out in printing"),
        ("1\t\t3\n4\t5\t6\t", 1, "empty cell"),
        ("1,2,3\n4,,6", 2, "'4,,6' has an empty cell"),
        ("1;2;3\n;5;6", 2, "empty cell"),
        ("1,2,\n4,5,6", 1, "'1,2,' has an empty cell"),
        ("1\t2\t3\n4\t\t6", 2, "empty cell"),
        ("1\t2\n\t6", 2, "empty cell"),
        ('1,"",3', 1, "empty cell"),
        ("[[1],\n[]]", 2, "empty cell"),
        ("[[1, 2],\n[3", 2, "never closed"),
        ("[" * 31 + "1" + "]" * 31, 1, "more than 30 deep"),
        ("1\n0." + "3" * 2**21, 2, "over 1,048,576 characters"),
        ("1\n" + "3" * 10**6, 2, "too large"),
        ("q,a\nu,1\n" + "v " * 2**20 + ",2", 3, "1048576"),
        ("[1, 2)", 1, "closes no bracket"),
        ("[1, 2]\n3", 2, "'3' stands outside the list"),
    ],
    ids=lambda each: ascii(each)[:30],
)
def test_refusals_name_the_line_the_token_and_the_cause(text, line, message):
    with pytest.raises(Refusal, match=message) as caught:
        read(text)
    assert caught.value.line == line


@given(
    rows=st.lists(st.lists(st.floats(allow_nan=False), min_size=1, max_size=9), min_size=1),
    separator=st.sampled_from([" ", "\t", ",", ", ", ";", "decimal", "list"]),
    block=st.integers(1, 60),
)
@settings(max_examples=200, derandomize=True, database=None, deadline=None)
def test_any_rows_read_back_wherever_the_blocks_end(rows, separator, block):
    if separator == "list":
        text = repr(rows)
    elif separator == "decimal":
        text = "\n".join(";".join(map(repr, row)).replace(".", ",") + ";" for row in rows)
    else:
        text = "\n".join(separator.join(map(repr, row)) for row in rows)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(cutting, "_BLOCK", block)
        assert read(text, by_rows=True, op="linear") == rows
