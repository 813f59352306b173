"""Reruns the case study of Bhatt et al. (2013): ranking ten learners for anneal.

    python benchmarks/case_bhatt.py FOLDER

FOLDER holds the datasets of their Table 3, and anneal, as NAME.arff. As in the paper, the last
column is the target. wisconsin is left out, since its target is numeric.
"""

from pathlib import Path
from tempfile import TemporaryDirectory

import click

from metakb import KnowledgeBase

FIRST = [
    "balance-scale",
    "contact-lenses",
    "diabetes",
    "glass",
    "labor",
    "sonar",
    "vehicle",
    "vowel",
]
OTHERS = [
    "iris",
    "weather",
    "zoo",
    "kr-vs-kp",
    "lymph",
    "ionosphere",
    "spect_test",
    "heart-statlog",
]
MEASURING = {"algorithms": "bhatt", "protocol": "cv"}


def rank_for_anneal(kb, anneal, title):
    seconds = kb.sql("select sum(seconds) from result where metric = 'error'").iloc[0, 0]
    print(f"\n{title}: {len(kb.list('datasets'))} datasets, {seconds:.0f} CPU seconds")
    for method in ("srr", "arr"):
        suggestion = kb.suggest(anneal, method=method, list_name="bhatt")
        scores = (f"{row['algorithm']} {row['score']:.2f}" for row in suggestion.rows)
        print(f"  {method}: {', '.join(scores)}")
    print(suggestion.neighbours.round(4).to_string(index=False))


@click.command(help=__doc__)
@click.argument("folder", type=click.Path(exists=True, file_okay=False, path_type=Path))
def main(folder):
    first, others, [anneal] = (
        [folder / f"{name}.arff" for name in names] for names in (FIRST, OTHERS, ["anneal"])
    )
    with TemporaryDirectory() as scratch:
        kb = KnowledgeBase(Path(scratch, "bhatt.duckdb"))
        kb.init(empty=True)
        print(kb.characterise(*first, *others, anneal, list_name="bhatt").round(2).to_string())
        kb.benchmark(first, **MEASURING)
        print(kb.next(others, strategy="uncertainty", **MEASURING).round(3).to_string(index=False))
        kb.next(others, strategy="uncertainty", run=1, **MEASURING)
        rank_for_anneal(kb, anneal, "Actively chosen base")
        kb.benchmark(others, **MEASURING)
        rank_for_anneal(kb, anneal, "Full base")

        measured = kb.benchmark(anneal, **MEASURING).sort_values("error")
        print("\nMeasured on anneal:")
        print(measured[["algorithm", "error"]].round(3).to_string(index=False))
        summary = kb.evaluate(["srr", "arr"], list_name="bhatt").summary.set_index("method")
        firsts = kb.sql(
            """
            select method, exp(avg(ln(greatest(measured_seconds, 0.001)))) as seconds_of_first
            from (
                from held_out('srr', list := 'bhatt')
                union all from held_out('arr', list := 'bhatt')
            )
            where rank = 1 group by method
            """
        ).set_index("method")
        shown = summary[["spearman", "regret_1", "regret_3"]].join(firsts)
        print(f"\nLeaving out each dataset in turn:\n{shown.round(3).to_string()}")


if __name__ == "__main__":
    main()
