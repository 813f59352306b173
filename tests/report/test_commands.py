import json
from pathlib import Path

import pytest
from click.testing import CliRunner

from metakb.cli.main import main


@pytest.fixture
def run(two):
    return lambda line: CliRunner().invoke(main, ["--db", str(two.store.path), *line.split()])


@pytest.mark.parametrize(
    ("command", "name", "start"),
    [
        ("plot benchplot sonar --objective time", "plot.png", b"\x89PNG"),
        ("plot pooled --algorithms lda,knn", "plot.PDF", b"%PDF"),
        ("plot suggestion sonar --method srr", "plot.svg", b"<?xml"),
        ("report --algorithms lda,knn", "report.html", b"<!doctype html>"),
    ],
)
def test_writes_the_format_that_the_name_asks_for(run, command, name, start):
    result = run(f"{command} -o {name}")
    assert (result.exit_code, result.stdout, result.stderr) == (0, "", f"Wrote {name}.\n")
    assert Path(name).read_bytes().startswith(start)
    assert [path.name for path in Path().iterdir()] == [name]


def test_clusters_are_printed_as_data(run):
    rows = json.loads(run("clusters --format json").stdout)
    assert [(row["dataset"], row["cluster"]) for row in rows] == [("iris", 1), ("sonar", 2)]


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("plot dendogram -o old.png", "Did you mean 'dendrogram'"),
        ("plot pooled sonar -o old.png", "pooled takes no dataset"),
        ("plot pooled --target y -o old.png", "target is for reading a file"),
        ("plot benchplot sonnar -o old.png", "sonar"),
        ("plot benchplot churn.csv --target churned -o old.png", "no results for 'churn'"),
        ("plot suggestion -o old.png", "Give its file"),
        ("plot active-learning -o old.png", "families"),
        ("plot pooled -o churn.csv", "ends in .png or .svg or .pdf"),
        ("plot pooled -o nowhere/old.png", "no folder nowhere"),
        ("report -o churn.csv", "ends in .html"),
        ("report -k 5 -o report.html", "for a report on a dataset"),
    ],
)
def test_a_mistake_is_named_and_changes_no_file(run, table, command, cause):
    table.to_csv("churn.csv", index=False)
    Path("old.png").write_text("an earlier plot")
    before = {path: path.read_bytes() for path in Path().iterdir()}
    result = run(command)
    assert result.exit_code == 1 and cause in result.stderr
    assert {path: path.read_bytes() for path in Path().iterdir()} == before
