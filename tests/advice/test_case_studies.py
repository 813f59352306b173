import pytest

from metakb import KnowledgeBase
from tests.store.stores import add_errors


def test_anneals_neighbours_from_the_arff_files(shared, worked):
    table, folder = worked["bhatt-table-3"], shared / "reference"
    files = {name: folder / path for name, path in table["inputs"]["files"].items()}
    del files["wisconsin"]
    kb = KnowledgeBase("kb.duckdb")
    kb.init(empty=True)
    kb.characterise(*files.values(), list_name="bhatt", save=True, study="s")
    # wisconsin has no classes, so only its published characteristics join the scaling ranges.
    published = zip(table["inputs"]["columns"], table["expected"]["wisconsin"], strict=True)
    with kb.store.write() as db:
        rows = [{"dataset": "wisconsin", "name": name, "value": value} for name, value in published]
        db.add_characteristics("s", "bhatt", rows)
        add_errors(db, {name: {"any": 0.5} for name in [*files, "wisconsin"]})
    found = kb.suggest(folder / "arff/anneal.arff", method="srr").neighbours
    case = worked["bhatt-table-4-distances"]
    assert dict(found.to_numpy()) == pytest.approx(case["expected"], abs=case["abs_tolerance"])
