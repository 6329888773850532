"""Tables as people save them: the clean file's numbers, or a refusal that says what settles it."""

import csv
import gzip
import io
import os
import re
from pathlib import Path

import numpy as np
import pytest
from hypothesis import HealthCheck, assume, given, settings
from hypothesis import strategies as st

NUMBERS = "0.5 3.5\n2.5 1.5\n"
SEEDED = settings(
    max_examples=100,
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=[HealthCheck.function_scoped_fixture],
)


@pytest.fixture
def read(softmax):
    """Runs the command on a file, in whose text ` / ` ends a line. The results are its numbers."""

    def run(content, flags="--rows"):
        if isinstance(content, str):
            content = (content.replace(" / ", "\n") + "\n").encode()
        Path("x.csv").write_bytes(content)
        return softmax(f"-i x.csv --op linear -p full {flags}")

    return run


@pytest.mark.parametrize(
    "text",
    [
        # Row numbers, as pandas and R write them.
        ",a,b / 0,0.5,3.5 / 1,2.5,1.5",
        "Unnamed: 0,a,b / 0,0.5,3.5 / 1,2.5,1.5",
        ",Unnamed: 0.1,Unnamed: 0,a,b / 0,0,0,0.5,3.5 / 1,1,1,2.5,1.5",
        ",0,1 / 0,0.5,3.5 / 1,2.5,1.5",
        "Unnamed: 0,0,1 / 7,0.5,3.5 / 3,2.5,1.5",
        ",file,0,1 / 0,u.png,0.5,3.5 / 1,v.png,2.5,1.5",
        '"class 0" "class 1" / "1" 0.5 3.5 / "2" 2.5 1.5',
        "\t0\t1 / u\t0.5\t3.5 / v\t2.5\t1.5",
        ",,a,b / x,0,0.5,3.5 / x,1,2.5,1.5",
        '"","a","b" / "1",0.5,3.5 / "2",2.5,1.5',
        '"";"a";"b" / "1";0,5;3,5 / "2";2,5;1,5',
        '"a" "b" / "1" 0.5 3.5 / "2" 2.5 1.5',
        '"a b"\t"c" / "1"\t0.5\t3.5 / "2"\t2.5\t1.5',
        "    a    b / u  0.5  3.5 / v  2.5  1.5",
        # Columns of text.
        "name,a,b / u,0.5,3.5 / v,2.5,1.5",
        "u,0.5,3.5 / v,2.5,1.5",
        "u 0.5 3.5 / v 2.5 1.5",
        "a,note,b,ok / 0.5,,3.5,True / 2.5,x,1.5,False",
        "id,a,b,label / 17,0.5,3.5,cat / x9,2.5,1.5,dog",
        "file,day,at,a,b / 001.jpg,2026-01-05,12:30,0.5,3.5 / 2.png,05.01.2026,9:15,2.5,1.5",
        'q,a,b / "Lee, A; 1 2 3",0.5,3.5 / "say ""4""\n# 5\n",2.5,1.5',
        "q,a,b / top 10 of 2020 in 5 min,0.5,3.5 / it's 5\" #3,2.5,1.5",
        'q\ta\tb / "u\t1\nv"\t0.5\t3.5 / w\t2.5\t1.5',
        'a\tq\tb / 0.5\t"u\t\n\tv"\t3.5 / 2.5\tw\t1.5',
        "q,a,b / C # minor,0.5,3.5 / v,2.5,1.5",
        "q,a,b / Room 5 #3,0.5,3.5 / v,2.5,1.5",
        ",0.00E+00,1.00E+00 / 0,0.5,3.5 / 1,2.5,1.5",
        "token,a,b / [CLS],0.5,3.5 / 7,2.5,1.5",
        "q;a;b / Lee, A;0,5;3,5 / St. Ives;2,5;1,5",
        'name, a, b / "Lee, A", 0.5, 3.5 / v, 2.5, 1.5',
        "name,a,b / # u, v / u,0.5,3.5 # one / #note / v,2.5,1.5",
        # Delimiters, decimal commas and empty cells that make no column.
        "a\tb / 0,5\t3,5 / 2,5\t1,5",
        'a,b / "0,5","3,5" / "2,5","1,5"',
        "a,b, / 0.5,3.5, / ,, /    / 2.5,1.5,,",
        "a,b / 0.5,3.5, / 2.5,1.5,",
        "alpha\tb / 0.5\t\t3.5 / 2.5\t\t1.5",
        'a,b /  "0.5","3.5" # one / "2.5","1.5"',
        "a,b / 0.5,3.5 #one / #1,2 / '2.5', 1.5",
        # Titles.
        "Scores 2026 / a,b / 0.5,3.5 / 2.5,1.5",
        "Table 1 / cat dog / 0.5 3.5 / 2.5 1.5",
        "Table 1,, / ,, / name,a,b / u,0.5,3.5 / v,2.5,1.5",
        "2026 results / T = 0.7 / a;b / 0,5;3,5 / 2,5;1,5",
        "Model,resnet / Layers,50 /  / a,b / 0.5,3.5 / 2.5,1.5",
        "Table 1 / ,0,1 / 0,0.5,3.5 / 1,2.5,1.5",
        "Cats, dogs, birds / 0,5;3,5 / 2,5;1,5",
        "sep=; / 0,5;3,5 / 2,5;1,5",
        "Scores, by class / a,b / 0.5,3.5 / 2.5,1.5",
        "Scores / ====== / 0.5 3.5 / 2.5 1.5",
        "# Scores / ######## / \t0.5\t3.5 / \t2.5\t1.5",
        "Scores / 0.5,3.5 / 2.5,1.5",
        "Results for 2024 / 0.5 3.5 / 2.5 1.5",
        "Results / [[0.5, 3.5], [2.5, 1.5]]",
        "[m],[s] / 0.5,3.5 / 2.5,1.5",
        "a,b / kg,m / 0.5,3.5 / 2.5,1.5",
        "######## / # Scores / ######## / 0.5 3.5 / 2.5 1.5",
        "```csv / a,b / 0.5,3.5 / 2.5,1.5 / ```",
        "Results, final / 0.5 3.5 / 2.5 1.5",
        # Labels that look like comments or lists.
        "Room 5 #3,0.5,3.5 / v,2.5,1.5",
        "a,item #b,c / 0.5,u #v,3.5 / 2.5,u #w,1.5",
        "Table 1 / a,q r,b / 0.5,u v,3.5 / 2.5,u w,1.5",
        "token,a,b / #,0.5,3.5 / ##ing,2.5,1.5",
        'token,a,b / ```,0.5,3.5 / "# Title",2.5,1.5',
        "q,a,b / [INFO] x,0.5,3.5 / u\t#v,2.5,1.5",
        "a,q,b / 0.5,u;1v,3.5 / 2.5,u;1v,1.5",
        # Names that are classes, though they come close to those of keys.
        "label_0,label_1 / 0.5,3.5 / 2.5,1.5",
        "valid,no / 0.5,3.5 / 2.5,1.5",
        "negative class,positive class / 0.5,3.5 / 2.5,1.5",
        "x,y / 0.5,3.5 / 2.5,1.5",
    ],
    ids=ascii,
)
def test_one_table_in_many_forms(read, text):
    assert read(text)[:2] == (0, NUMBERS)


@pytest.mark.parametrize("encoding", ["cp1252", "utf-8-sig", "utf-16", "utf-16-be", "utf-32"])
@pytest.mark.parametrize("end", ["\r\n", "\r", "\r\r\n"], ids=ascii)
def test_encodings_and_line_ends(read, encoding, end):
    text = end.join(["name;Größe;€", "Zoë;0,5;3,5", "v;2,5;1,5"])
    assert read(text.encode(encoding))[:2] == (0, NUMBERS)


@pytest.mark.parametrize(
    ("text", "flags"),
    [
        ("0,1 / 0.5,3.5 / 2.5,1.5", "--header"),
        ("Table 1 / 0,1 / 0.5,3.5 / 2.5,1.5", "--header"),
        ("name,7,3 / u,0.5,3.5 / v,2.5,1.5", "--header"),
        ("a b / 0.5 3.5 / 2.5 1.5", "--header"),
        ("a b / 1 0.5 3.5 / 2 2.5 1.5", "--no-header --columns 2-"),
        ("id,cat,dog / 101,0.5,3.5 / 102,2.5,1.5", "--columns cat,dog"),
        ("id,cat,dog / 101,0.5,3.5 / 102,2.5,1.5", "--columns 'dog, 2,cat'"),
        ("id,cat,dog / 101,0.5,3.5 / 102,2.5,1.5", "--columns 2-3"),
        ("a,b,label / 0.5,3.5,1 / 2.5,1.5,", "--columns -2"),
        ('"a,1",x,b / 0.5,9,3.5 / 2.5,?,1.5', """--columns '"a,1",b'"""),
        ("0,1,2 / 0.5,3.5,9 / 2.5,1.5,9", "--header --columns 1,2"),
        ("0,1,2 / 0.5,3.5,9 / 2.5,1.5,9", "--header --columns 0,1"),
        ('"a" "b" / "1" 0.5 3.5 / "2" 2.5 1.5', "--columns 2,3"),
        ("q,a,b / ##ing,0.5,3.5 / v,2.5,1.5", "--columns a,b"),
        ("q,a,b / #ff0000,0.5,3.5 / # a note / # v,2.5,1.5", "--columns a,b"),
        ("q,a,b / #ff0000,0.5,3.5 / #00ff00,2.5,1.5", "--columns a,b"),
        ("the 0.5 3.5 / # 2.5 1.5", "--columns 2-"),
        ("q\ta\tb / [\t0.5\t3.5 / ]\t2.5\t1.5", "--columns a,b"),
        ("# a,b / 0.5,3.5 / 2.5,1.5", "--header"),
        ("# id a b / 7 0.5 3.5 / 9 2.5 1.5", "--columns a,b"),
        (",m,n / ,7,3 / 0,0.5,3.5 / 1,2.5,1.5", "--header"),
        ("my scores / 0.5 3.5 / 2.5 1.5", "--rows --no-header"),
        ("q,a,b / u,0.5,3.5 / Total,2.5,1.5", "--columns a,b"),
    ],
)
def test_the_flags_settle_it(read, text, flags):
    assert read(text, flags)[:2] == (0, NUMBERS)


@pytest.mark.parametrize(
    "text",
    [
        'a,b / "1,200.5","-1,234,567"',
        "a,b / 1 200.5,-1 234 567",
        "a;b / 1.200,5;-1.234.567",
        "a;b / 1\xa0200,5;-1\xa0234\xa0567",
        "a\tb / 1'200.5\t-1'234'567",
    ],
    ids=ascii,
)
def test_thousands_separators_in_a_cell_that_leaves_no_doubt(read, text):
    assert read(text)[:2] == (0, "1200.5 -1234567.0\n")


def test_no_header_keeps_the_first_row(read):
    assert read("0,1 / 0.5,3.5", "--rows --no-header") == (0, "0.0 1.0\n0.5 3.5\n", "")
    assert "line 1: 'a'" in read("a,b / 0.5,3.5", "--rows --no-header")[2]
    assert read("Scores / 1,5 / 2,5", "--rows --no-header")[:2] == (0, "1.0 5.0\n2.0 5.0\n")


LONG = "u,0.5,3.5 / " * 300


@pytest.mark.parametrize(
    ("text", "line", "words"),
    [
        ("id,cat,dog / 101,2.0,0.5", 1, "column 1|--columns"),
        ("label,a,b / 1,2.0,0.5", 1, "column 1|--columns"),
        ("a,b,Label / 2,3,1", 1, "column 3|--columns"),
        ("q,ImageId,a,b / u,7,2.0,0.5", 1, "column 2|--columns"),
        ("a,true_class,b / 2.0,1,0.5", 1, "column 2|--columns"),
        ("#,a,b / 1,2.0,0.5", 1, "column 1|--columns"),
        ("a,b,Order # / 0.5,1.5,17 / 1.5,2.5,23", 1, "column 3|--columns"),
        ("id,a,b / -,kg,m / 7,2.0,0.5", 1, "column 1|--columns"),
        ("0,0.5,3.5 / 1,2.5,1.5 / 2,0.1,0.2", 1, "column 1|--columns"),
        ("a,b,y" + " / 0.5,3.5,1 / 2.5,1.5,0" * 4, 1, "column 3|--columns"),
        ("a,b,c" + " / 0.5,3.5,-1.0 / 0,0,1.0 / 2.5,1.5,1.0" * 9, 1, "column 3|--columns"),
        ("a,b,c" + " / 0.5,3.5,0" * 300 + " / 2.5,1.5,1", 1, "column 3|--columns"),
        ("a,b,pred / 0.5,3.5,1", 1, "column 3|--columns"),
        ("# id,a,b / 1.01e+02,0.5,3.5", 1, "column 1|--columns"),
        ("cat: 0.1, 0.2 / dog: 0.3, 0.4", 1, "number in its label|--columns"),
        ("cat 1,234 / dog 2,500", 1, "number in its label|--columns"),
        ("image_id,10,20 / a.png,0.5,1.5", 1, "--header or --no-header"),
        ("0,1,0,1" + " / 0.5,1.5,2.5,3.5" * 8, 1, "--header or --no-header"),
        ("1,2 / 0.5,1.5 / 0,0", 1, "--header or --no-header"),
        (",0.1,0.5 / u,0.5,1.5", 1, "--header or --no-header"),
        ("m,m / 0,1 / 0.5,1.5", 2, "--header or --no-header"),
        ("name,a,b / u,--,-- / v,1,2", 2, "has no numbers"),
        ("a,b / n.a.,n.a. / 1,2", 2, "has no numbers"),
        ('a / 1 / "" / 3', 3, "empty cell"),
        ("q,a,b / u,tensor(0.5),1.5", 2, "'tensor(0.5)'"),
        ('q\ta / u\t1 / "\t2 / v\t3 / "\t4', 3, "quote that spans rows"),
        ("the 0.1 0.2 / # 0.7 0.8 / of 0.9 1.1", 2, "label or a comment|--columns"),
        ("0,1 / 0.5,3.5 / 2.5,1.5", 1, "--header or --no-header"),
        ("0 1 2 / 0.5 3.5 1", 1, "--header or --no-header"),
        ("0 / 0.5 / 3.5", 1, "--header or --no-header"),
        ("date,a,b / 45730,0.5,3.5", 1, "column 1|--columns"),
        ("Run 1 / 1,5 / 2,5", 2, "has 2 cells|--no-header"),
        ("a b / 0 0.5 3.5 / 1 2.5 1.5 / 2 0.1 0.2", 2, "has 3 cells|--no-header"),
        ("0,1,2 / 5,3,1", 1, "--header or --no-header"),
        ("Scores,, / 1,2,3 / 0.5,3.5,1", 2, "--header or --no-header"),
        ("name,2025,2026 / u,0.5,3.5", 1, "--header or --no-header"),
        ("0,1,label / 0.5,3.5,cat", 1, "--header or --no-header"),
        (",7,3 / u,0.5,3.5", 1, "--header or --no-header"),
        ("a,7,3 / 1,0.5,3.5", 1, "--header"),
        ("1 200.5,1 199.5", 1, "'1 200'|thousands"),
        ("a\tb / 1,234\t2,500", 2, "'1,234'|thousands"),
        ("a;b / 1,5;2 / 1.234;2", 3, "'1.234'"),
        ("score / 1,234.5", 2, "has 2 cells, but line 1 has 1"),
        ("score / 1 234 567", 2, "line 1"),
        ("x / 1,5 / 2,5", 2, "has 2 cells|--no-header"),
        ("a,b / 1,5,2,5", 2, "has 4 cells"),
        ("a b / 1 1.5 2.5", 2, "has 3 cells|--no-header"),
        ("   a  b / 0  1  2 / 1  3  4", 2, "has 3 cells"),
        ("a b / 1 200.5 1 199.5", 2, "has 4 cells"),
        ("name a / u 1,234", 2, "thousands"),
        ("name a / Ann Lee 1 / Bob 2", 2, "has 3 cells"),
        ("a\tb\tc / 1\t\t3", 2, "empty cell|--columns"),
        ("a,b,c / 1,2,3 / 4,5", 3, "has 2 cells, but line 1 has 3"),
        ("a b c / 1 2 3 / 4 5", 3, "has 2 cells"),
        ("q,a,b / u / v,1,2", 2, "has no numbers"),
        ("1\t\t3 / \t5\t6\t", 2, "empty cell"),
        ("a,b / 1", 2, "line 1 has 2"),
        ("u,1,2 / v,3 / w,4,5", 2, "has 2 cells"),
        ("name,a,b / u,, / v,1,2", 2, "empty cell"),
        ("a,b,c / ,0,1 / 2.5,1.5,3", 2, "empty cell"),
        ("a,b,c / ,3.5,1 / 2.5,1.5,3", 2, "empty cell"),
        ("name,a,b / u,NA,NA / v,1,2", 2, "'NA'"),
        ("u,1,2 / v,NA,NA / w,3,4", 2, "'NA'"),
        ("a,b,c / 1,NA,3", 2, "'NA'"),
        ("a,b / about 1.5,2 / 3,4", 2, "'about 1.5'|--columns"),
        ("a,b,c / 5%,1,2", 2, "'5%'"),
        ("a,b,c / $1.50,1,2", 2, "'$1.50'"),
        ("a,b,c / 1.5 kg,1,2", 2, "'1.5 kg'"),
        ("a,b,c / 1,(2.5),2", 2, "'(2.5)'"),
        ("a,b / 1,1_0", 2, "'1_0'"),
        ("a,b / 1,1e999", 2, "too large"),
        (f"q,a,b / {LONG}7,1,2", 302, "'7'|--columns"),
        (f"q,a,b / {LONG}v,1,x", 302, "'x'"),
        ('q,a,b / "u\nv",1,2 / w,x,2', 4, "'x'"),
        ('a,b,q / 1,2,u / 3,4,"v / 5,6,w', 3, "quote"),
        ("q,a,b / u,1,2 / #v,3,4", 3, "label or a comment"),
        ("q,a,b / u,1,2 / v,3,4 / Total,4,6", 4, "'Total'"),
        ("a,b / 1,2 / a,b / 3,4", 3, "'a'"),
        *[
            (text.replace("@", error), line, error)
            for error in [
                "#¡DIV/0!",
                "#\u041d/\u0414",
                "#ЗНАЧ!",
                "#¿NOMBRE?",
                "#N/A",
                "#Div/0!",
                "########",
                "Err:502",
            ]
            for text, line in [("1 / @ / 5", 2), ("@ / 1 / 5", 1), ("a,b / @,@ / 1,2", 2)]
        ],
    ],
    ids=lambda each: ascii(each)[:40],
)
def test_a_refusal_names_the_line_and_the_cause_and_writes_nothing(read, text, line, words):
    Path("y.csv").write_text("old")
    status, printed, log = read(text, "--rows -o y.csv")
    assert (status, printed, len(log.splitlines())) == (2, "", 1)
    assert all(word in log for word in [f"line {line}: ", *words.split("|")]), log
    assert (sorted(os.listdir()), Path("y.csv").read_text()) == (["x.csv", "y.csv"], "old")


@pytest.mark.parametrize(
    ("text", "flags", "words"),
    [
        ("a,b / 1,2 / 3,4", "", "--rows|--axis all"),
        ("u 1 2 / v 3 4", "", "--rows"),
        ("score / 1 / 2", "--rows", "--rows|--axis 0"),
        ("1 / 2", "--rows --op log_softmax", "--rows|--axis 0"),
        ("a,b / 1,2 / 3,4", "--columns a", "--axis 0"),
        ("a,b / 1,2", "--columns a,c", "'c'|'a, b'"),
        ("a,b / 1,2", "--columns 2-3", "'2-3'|1-2"),
        ("a,b / 1,2", "--columns 0", "'0'"),
        ("[[1, 2]]", "--columns 1", "--columns"),
        ("a,b", "--rows", "no numbers"),
        ("0,1", "--header", "no numbers"),
    ],
)
def test_flags_that_do_not_fit_the_table(read, text, flags, words):
    status, printed, log = read(text, f"--op softmax {flags}")
    assert (status, printed, len(log.splitlines())) == (2, "", 1)
    assert all(word in log for word in words.split("|")), log


@pytest.mark.parametrize(
    ("text", "flags", "printed"),
    [
        (",0,1 / 0,0.5,3.5", "--rows", "0.047 0.953"),
        ("a,b / 0,3", "", "0.047 0.953"),
        ("name,score / u,0 / v,3", "", "0.047 0.953"),
        (",0 / 0,0.5 / 1,3.5", "", "0.047 0.953"),
        ("score / 0 / 3", "--rows --axis 0", "0.047 / 0.953"),
        ("a,b / 0,5 / 3,5", "--axis 0", "0.047 0.500 / 0.953 0.500"),
        ("a,b / 1,1 / 1,1", "--axis all", "0.250 0.250 0.250 0.250"),
        ("Model output / 1 1 1", "", "0.333 0.333 0.333"),
        ("id,target / u,0.5 / v,3.5", "", "0.047 0.953"),
        ("1 0.5 / 2 0.5 / 3 0.5", "--op linear -p 1", "1.0 0.5 2.0 0.5 3.0 0.5"),
        ('q,a / ", ",0 /  the,3', "--format csv", 'q,a / ", ",0.047 /  the,0.953'),
        ("1 1 / 1 1", "", "0.250 0.250 0.250 0.250"),
        ("Results for 2024 / 1 1 1 / 1 1 1", "-p 1", "0.2 0.2 0.2 0.2 0.2 0.2"),
        ("1,2,3 / 4,5,6", "--rows -p 1", "0.1 0.2 0.7 / 0.1 0.2 0.7"),
        ("1 1 / 1 1", "--format csv", "0.250,0.250 / 0.250,0.250"),
        ("1 1 / 1", "--rows --format tsv", "0.500\t0.500 / 1.000"),
        ("Table 1 / a;q;b / 0,5;x;3,5", "--format csv", "a,q,b / 0.047,x,0.953"),
        ("q,Raw score / u,0 / v,3", "--format tsv", "q\tRaw score / u\t0.047 / v\t0.953"),
        ('"a" "b" / "1" 0 3', "--rows --format csv", ",a,b / 1,0.047,0.953"),
        ("id,a,b / 007,0,3", "--columns a,b --format csv", "id,a,b / 007,0.047,0.953"),
        ("a,b,q / 0,3, see # 4", "--format csv", "a,b,q / 0.047,0.953, see # 4"),
        ('q,a,b / "# x",0,3', "--format csv", 'q,a,b / "# x","0.047","0.953"'),
        ("a,Class #2 / 0,3", "--format csv", "a,Class #2 / 0.047,0.953"),
        ("a,b # note / 0,3", "--format csv", "a,b  / 0.047,0.953"),
        ("q,a,b / u,0,3 #note", "--format csv", "q,a,b / u,0.047,0.953"),
        ("a,b / m,s / 0,3", "--format csv", "a,b / m,s / 0.047,0.953"),
        ("a,q,b / 0,u,0", "--rows --op logsumexp --format csv", "logsumexp,q / 0.693,u"),
        ("q,a,b / u,0,1 / v,0,1", "--axis 0 --op logsumexp --format csv", "a,b / 0.693,1.693"),
    ],
)
def test_results(read, text, flags, printed):
    assert read(text, f"--op softmax -p 3 {flags}")[:2] == (0, printed.replace(" / ", "\n") + "\n")


def test_what_is_left_out_is_noted(read):
    assert read("Table 1 / q,a,b / u,1,2")[2].splitlines() == [
        "softmax: skipped lines 1 to 2, as a title or header: 'Table 1', 'q,a,b'",
        "softmax: passed over column 1, as labels",
    ]
    assert read("q,a,b / u,1,2", "--format csv")[2] == read("q,a / u,1", "--columns a")[2] == ""


@pytest.mark.parametrize("cell", ["=1+1", "+A1", "-2+3", "@SUM(A1)", " =1", "\tx", "-1\n=A1"])
def test_text_never_becomes_a_formula(read, cell):
    assert read(f'"{cell}",n,a / "{cell}",-1.5,-2', "--header --columns 3 -o y.csv")[0] == 0
    with open("y.csv", newline="") as file:
        assert [*csv.reader(file)] == [[f"'{cell}", "n", "a"], [f"'{cell}", "-1.5", "-2.0"]]


def test_an_older_code_page_is_carried_as_it_came(read):
    assert read("q,Größe\nZoë,1\n".encode("cp1252"), "-o y.CSV")[0] == 0
    assert Path("y.CSV").read_bytes() == "q,Größe\nZoë,1.0\n".encode("cp1252")


def test_other_formats_are_refused_by_name(softmax):
    np.savez("x.npz", [1.0])
    Path("x.csv.gz").write_bytes(gzip.compress(b"1,2"))
    for line, kind in [
        ("-i x.npz", ".npz"),
        ("-i x.csv.gz", "gzip"),
        ("1 -o y.npz", "zip archive"),
        ("1 -o y.csv.gz", "gzip"),
        ("1 -o y.npy --format csv", "no --format"),
    ]:
        status, printed, log = softmax(line)
        assert (status, printed, sorted(os.listdir())) == (2, "", ["x.csv.gz", "x.npz"])
        assert kind in log


LABELS = st.text("ab 1,;\t\n\"'#.é猫", max_size=8).map("xy{}z".format)


@st.composite
def tables(draw):
    """Its numbers, its labels if it has any, and its bytes in some dialect."""
    width = draw(st.integers(2, 5))
    rows = st.lists(st.floats(allow_nan=False), min_size=width, max_size=width)
    numbers = draw(st.lists(rows, min_size=1, max_size=7))
    assume(len(numbers) < 3 or numbers[2][0] != numbers[0][0] + 2)  # It may count the rows.
    delimiter = draw(st.sampled_from(",;\t"))
    point = draw(st.sampled_from(".," if delimiter == ";" else "."))
    cells = [[f"c{column}" for column in range(width)]]
    cells += [[repr(number).replace(".", point) for number in row] for row in numbers]
    labels = draw(st.none() | st.lists(LABELS, min_size=len(cells), max_size=len(cells)))
    place = draw(st.integers(0, width))
    assume(not labels or not re.search(r"\s#\s", labels[0]))  # In a header, that is a comment.
    for row, label in zip(cells, labels or [], strict=False):
        row.insert(place, label)
    if draw(st.booleans()):
        cells = [[str(index - 1) if index else "", *row] for index, row in enumerate(cells)]
    end = draw(st.sampled_from(["\n", "\r\n"]))
    quoting = draw(st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]))
    text = io.StringIO()
    text.write(draw(st.sampled_from(["", "Table 1\n", "# a note\n", "My scores\n\n"])))
    csv.writer(text, delimiter=delimiter, lineterminator=end, quoting=quoting).writerows(cells)
    encoding = draw(st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]))
    return numbers, labels, text.getvalue().encode(encoding)


@given(tables())
@SEEDED
def test_a_table_in_any_dialect_reads_back_and_keeps_its_labels(read, table):
    numbers, labels, content = table
    expected = "".join(" ".join(map(repr, row)) + "\n" for row in numbers)
    assert read(content)[:2] == (0, expected)
    assert read(content, "--rows -o y.csv")[0] == 0
    with open("y.csv", encoding="utf-8", newline="") as file:
        assert [cell for row in csv.reader(file) for cell in row if "xy" in cell] == (labels or [])
    assert read(Path("y.csv").read_bytes())[:2] == (0, expected)


TOKENS = [*"01,,;\t\n\n \"'#[]().-a\xa0", "2.5", "000", "id", "NA", "inf", "# ", "#N/A", "array("]


@given(
    st.lists(st.sampled_from(TOKENS), max_size=25).map("".join),
    st.sampled_from(["", "--rows", "--header", "--no-header", "--columns 2", "--format csv"]),
)
@SEEDED
def test_any_text_is_read_or_refused_in_one_line(read, text, flags):
    status, printed, log = read(text.encode(), flags)
    assert (status, bool(printed)) == (0, True) or (status, printed, log.count("\n")) == (2, "", 0)
