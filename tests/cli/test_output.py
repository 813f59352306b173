import csv
import datetime
import io
import json
import subprocess
import sys
from contextlib import redirect_stdout
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from metakb.cli.output import print_rows

ROWS = [
    {"algorithm": "svm", "error": 0.123456, "passes": 10},
    {"algorithm": "決定木", "error": float("nan"), "passes": 5},
    {"algorithm": None, "error": 0.5, "passes": 250},
]


def printed(rows, format):
    with redirect_stdout(io.StringIO()) as out:
        print_rows(rows, format)
    return out.getvalue()


def test_table_aligns_numbers_right_and_counts_wide_letters_twice():
    assert printed(ROWS, "table").splitlines() == [
        "algorithm   error  passes",
        "---------  ------  ------",
        "svm        0.1235      10",
        "決定木          -       5",
        "-          0.5000     250",
    ]


def test_table_never_rounds_a_small_number_to_zero():
    cells = printed([{"x": 1500.0}, {"x": 0.00042}], "table").split()[2:]
    assert list(map(float, cells)) == [1500, 0.00042]


@pytest.mark.parametrize("format", ["table", "json", "csv"])
@pytest.mark.parametrize("container", [pd.DataFrame, pa.Table.from_pylist])
def test_every_container_prints_alike(container, format):
    assert printed(container(ROWS), format) == printed(ROWS, format)


def test_json_is_strict_whatever_the_cells_hold():
    row = {
        "infinite": float("inf"),
        "nested": {"values": np.array([1.5, np.nan])},
        "day": datetime.date(2020, 1, 2),
        "sum": Decimal(2**70),
        "count": np.int64(3),
    }
    assert json.loads(printed([row], "json"), parse_constant=pytest.fail) == [
        {
            "infinite": None,
            "nested": {"values": [1.5, None]},
            "day": "2020-01-02",
            "sum": 2**70,
            "count": 3,
        }
    ]


def test_json_keeps_columns_that_share_a_name():
    table = pa.table([[1], [2]], names=["a", "a"])
    assert json.loads(printed(table, "json")) == [{"a": 1, "a_1": 2}]


def test_no_rows_still_gives_a_header_or_an_array():
    empty = pd.DataFrame(columns=["a", "b"])
    assert (printed(empty, "csv"), printed(empty, "json")) == ("a,b\n", "[]\n")


def test_csv_keeps_formulas_as_text_and_numbers_as_numbers():
    rows = [{"=name": cell} for cell in ["=1+1", "@sum(A1)", "-2+3", "-1", -0.5, "plain"]]
    expected = ["'=name", "'=1+1", "'@sum(A1)", "'-2+3", "-1", "-0.5", "plain"]
    assert printed(rows, "csv").splitlines() == expected


@given(st.text('a,"\r\n\x1b\x9b\u202eé'))
def test_any_text_survives_csv_and_json_and_stays_on_one_table_line(text):
    rows = [{"name": "x" + text}]
    assert list(csv.DictReader(io.StringIO(printed(rows, "csv"), newline=""))) == rows
    assert json.loads(printed(rows, "json")) == rows
    lines = printed(rows, "table").splitlines()
    assert len(lines) == 3
    assert all(line.isprintable() for line in lines)


def test_a_closed_pipe_is_quiet():
    script = (
        "import click; from metakb.cli.output import print_rows\n"
        "click.command('rows')(lambda: print_rows([{'n': n} for n in range(50000)], 'csv'))()"
    )
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", script], **pipes) as process:
        assert process.stdout.readline().strip() == b"n"
        process.stdout.close()
        assert process.stderr.read() == b""
