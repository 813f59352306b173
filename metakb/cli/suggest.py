"""`metakb suggest`."""

from __future__ import annotations

from textwrap import fill
from typing import TYPE_CHECKING, Any

import click

from metakb.advice.methods import METHODS
from metakb.api.knowledge_base import KnowledgeBase
from metakb.cli.completion import file_or_dataset
from metakb.cli.options import (
    algorithms_option,
    distance_option,
    k_option,
    list_option,
    method_option,
    metric_option,
    objective_option,
    study_option,
)
from metakb.cli.output import format_option, print_json, print_rows, printable
from metakb.cli.reading_options import dataset_options

if TYPE_CHECKING:
    from metakb.advice.suggestion import Row, Suggestion


@click.command()
@click.argument("source", metavar="FILE|NAME", shell_complete=file_or_dataset)
@method_option(
    default="auto",
    show_default=True,
    help=f"One of {', '.join(METHODS)}.",
)
@algorithms_option
@metric_option
@study_option
@click.option("--max-seconds", type=float, metavar="S", help="Leave out what should take longer.")
@click.option(
    "--tradeoff",
    type=float,
    metavar="K",
    help="A tenfold speed-up is worth 1/K of the accuracy.  [arr: 10]",
)
@objective_option
@k_option
@list_option
@distance_option
@click.option("--bandwidth", type=float, metavar="H", help="For nwe, in place of -k.")
@click.option("--family", metavar="NAME", help="Do not learn from this family of datasets.")
@dataset_options
@format_option
@click.pass_obj
def suggest(
    kb: KnowledgeBase, /, source: str, reading: dict[str, Any], format: str, **choices: Any
) -> None:
    """Rank classifiers for a table, or for a stored dataset.

    near_best is the chance of being within one point of the best. seconds is the CPU time to
    tune, fit and predict once. A stored dataset's own results are shown, but never used.

    \b
    Examples:
      metakb suggest churn.csv --target churned
      metakb suggest churn.csv --target churned --metric balanced_error --max-seconds 5
      metakb suggest sonar --method arr -k 5
    """
    suggestion = kb.suggest(source, **reading, **choices)
    if format == "table":
        _print_for_a_person(suggestion)
        return
    if format == "json":
        print_json(suggestion.to_dict())
    else:
        print_rows(suggestion.rows, format)
        click.echo(printable(suggestion.heading), err=True)
    for note in suggestion.notes:
        click.echo(printable(note), err=True)


def _print_for_a_person(suggestion: Suggestion) -> None:
    click.echo(printable(suggestion.heading) + "\n")
    rows = [_shown(suggestion, row) for row in suggestion.rows]
    filled = [name for name in rows[0] if any(row[name] is not None for row in rows)]
    print_rows([{name: row[name] for name in filled} for row in rows], "table")
    click.echo()
    for line in (*suggestion.evidence, *suggestion.notes):
        click.echo(fill(printable(line), 100, subsequent_indent="  ", break_on_hyphens=False))
    if suggestion.code:
        click.echo(f"\n{printable(suggestion.code)}")


def _shown(suggestion: Suggestion, row: Row) -> Row:
    def rounded(name: str) -> float | None:
        return (
            None
            if row[name] is None
            else float(f"{row[name]:.3g}" if row[name] >= 1 else f"{row[name]:.3f}")
        )

    # These methods' scores are their estimates, or mean nothing beside them.
    shows_score = suggestion.method not in ("auto", "nwe", "global", "regression")
    chance, seconds = row["chance_near_best"], row["expected_seconds"]
    return {
        "rank": row["rank"],
        "algorithm": row["algorithm"] + ("" if row.get("installed", True) else " (not installed)"),
        "score": row["score"] if shows_score else None,
        "applicable": row.get("applicable"),
        "beats": ", ".join(row["beats"]) if row.get("beats") else None,
        suggestion.metric: rounded("expected"),
        "80%_low": rounded("low"),
        "80%_high": rounded("high"),
        "near_best": None if chance is None else f"{chance:4.0%}",
        "seconds": None if seconds is None else float(f"{seconds:.2g}"),
        "measured": rounded("measured"),
        "failed": row["failed"] or None,
    }
