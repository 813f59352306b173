"""The SQL methods against their definitions, written out plainly, on a study full of gaps."""

from statistics import mean

import numpy as np
import pytest
from pytest import approx
from scipy.stats import rankdata

from metakb.errors import UserError
from metakb.store.distances import epanechnikov, na_distance, scale
from metakb.store.records import ERROR, Metric, Study
from tests.store.stores import add_errors, add_vectors, order, scores


def charged(world, dataset):
    """{algorithm: (error, seconds, failed)}."""
    errors, seconds = world.errors[dataset], world.seconds[dataset]
    worst = max(error for error in errors.values() if error is not None)
    longest = max(seconds[algorithm] for algorithm in errors)
    return {
        a: (worst, longest, True) if error is None else (error, seconds[a], False)
        for a, error in errors.items()
    }


def by_distance(world, query, others):
    scaled = scale([world.vectors[name] for name in [query, *others]])
    return sorted(zip(na_distance(scaled[0], scaled[1:]), others, strict=True))


def average_ranks(world, datasets):
    found = {}
    for cells in (charged(world, name) for name in datasets):
        if len(cells) > 1:
            ranks = rankdata([error + 10 * failed for error, _, failed in cells.values()])
            stretch = (len(world.algorithms) - 1) / (len(cells) - 1)
            for algorithm, rank in zip(cells, ranks, strict=True):
                found.setdefault(algorithm, []).append(1 + (rank - 1) * stretch)
    return {algorithm: mean(ranks) for algorithm, ranks in found.items()}


def ratios(world, datasets, tradeoff):
    pairs = {}
    for cells in (charged(world, name) for name in datasets):
        for a, (error, seconds, _) in cells.items():
            for b, (rival_error, rival_seconds, _) in cells.items():
                if a != b:
                    success = max(1 - error, 0.05) / max(1 - rival_error, 0.05)
                    slowness = np.log10(max(seconds, 0.001) / max(rival_seconds, 0.001))
                    ratio = success / max(1 + slowness / tradeoff, 0.1)
                    pairs.setdefault(a, {}).setdefault(b, []).append(ratio)
    return {a: mean(map(mean, rivals.values())) for a, rivals in pairs.items()}


def kernel_average(world, near, k):
    found = {}
    for algorithm in world.algorithms:
        tried = [(d, name) for d, name in near if algorithm in world.errors[name]]
        d = [distance for distance, _ in tried]
        bandwidth = (d[k - 1] + d[k]) / 2 if len(d) > k else 2 * d[-1]
        errors = [charged(world, name)[algorithm][0] for _, name in tried]
        found[algorithm] = np.average(errors, weights=epanechnikov(d, bandwidth))
    return found


def additive_fit(world, datasets):
    cells = [(d, a, cell[0]) for d in datasets for a, cell in charged(world, d).items()]
    design = [[name in (d, a) for name in datasets + world.algorithms] for d, a, _ in cells]
    effects = np.linalg.lstsq(np.array(design, float), [cell[2] for cell in cells])[0]
    level = effects[: len(datasets)].mean()
    return dict(zip(world.algorithms, level + effects[len(datasets) :], strict=True))


def by_definition(world, method, query, groups):
    others = [name for name in world.datasets if groups[name] != groups[query]]
    near = by_distance(world, query, others)
    zoom = [name for _, name in near[:3]]
    return {
        "ar": lambda: average_ranks(world, zoom),
        "srr": lambda: ratios(world, zoom, np.inf),
        "arr": lambda: ratios(world, zoom, 10),
        "nwe": lambda: kernel_average(world, near, 3),
        "global": lambda: additive_fit(world, others),
        "global_rank": lambda: average_ranks(world, others),
    }[method]()


@pytest.mark.parametrize("method", ["ar", "srr", "arr", "nwe", "global", "global_rank"])
def test_methods_follow_their_definitions(world, reader, method):
    sign = -1 if method in ("srr", "arr") else 1
    for folds, groups in [(True, world.fold), (False, world.family)]:
        everything = reader.call("held_out", method, folds=folds)
        for query in world.datasets:
            rows = [row for row in everything if row["dataset"] == query]
            expected = by_definition(world, method, query, groups)
            assert scores(row for row in rows if row["has_evidence"]) == approx(expected, abs=1e-9)
            costs = [round(sign * expected.get(a, sign * np.inf), 8) for a in order(rows)]
            assert [row["rank"] for row in rows] == sorted(rankdata(costs, "min"))
            assert costs == sorted(costs)
    single = reader.call("suggest", query, method=method)
    assert order(single) == order(rows)
    assert scores(single, "expected") == approx(scores(rows, "expected"))


def test_neighbours_leave_out_the_family(world, reader):
    others = [name for name in world.datasets if world.family[name] != world.family["d04"]]
    expected = by_distance(world, "d04", others)
    rows = reader.call("neighbours", "d04", k=100)
    assert [row["dataset"] for row in rows] == [name for _, name in expected]
    assert [row["distance"] for row in rows] == approx([distance for distance, _ in expected])


def test_an_unstored_vector_is_treated_like_a_stored_one(world, reader):
    values = dict(reversed([(f"c{i}", v) for i, v in enumerate(world.vectors["d04"])]))
    unstored = reader.call("suggest", "new", characteristics=values, family="f2")
    assert scores(unstored) == approx(scores(reader.call("suggest", "d04", method="nwe")))
    assert set(scores(unstored, "measured").values()) == {None}


def test_the_default_method_is_the_best_that_can_answer(world, reader):
    stored = reader.call("suggest", "d01")
    assert (stored[0]["method"], order(stored)) == ("auto", world.algorithms[::-1])
    assert scores(reader.call("suggest", "d01", algorithms=["a0", "a2"]), "rank") == {
        "a2": 1,
        "a0": 2,
    }
    assert reader.call("suggest", "d00")[0]["method"] == "nwe"
    assert reader.call("suggest", "d01", k=5)[0]["method"] == "auto"
    assert reader.call("suggest", "d01", family="f3")[0]["method"] == "nwe"
    assert reader.call("suggest", None)[0]["method"] == "global"


def test_the_additive_fit_crosses_a_chain_of_gaps(db):
    """Each dataset has two algorithms, and the better ones met the harder datasets."""
    chain = {
        f"d{i}": {f"a{i + j:02}": 0.9 - 0.03 * i + 0.01 * j for j in (0, 1)} for i in range(25)
    }
    add_errors(db, chain)
    rows = db.call("suggest", None, method="global")
    assert order(rows) == sorted(order(rows))
    assert np.diff([row["score"] for row in rows]) == approx(0.01, abs=1e-9)


def test_ties_share_a_rank_and_vanishing_weights_fall_to_the_nearest(db):
    add_errors(db, {"x": {"b": 0.1, "a": 0.3}, "y": {"b": 0.3, "a": 0.1}, "far": {"b": 0, "a": 1}})
    add_vectors(db, {"x": [1], "y": [1], "far": [9]})
    for option in ({"k": 1}, {"bandwidth": 0}):
        rows = db.call("suggest", "new", method="nwe", characteristics={"c0": 0}, **option)
        assert [(r["rank"], r["algorithm"], r["score"]) for r in rows] == [
            (1, "a", approx(0.2)),
            (1, "b", approx(0.2)),
        ]


@pytest.mark.parametrize(("limit", "charge"), [(5000, 5000), (None, 50000)])
def test_a_time_out_counts_at_its_limit(db, limit, charge):
    rows = [
        {"dataset": "d", "algorithm": "quick", "value": 2.0, "status": "ok"},
        {"dataset": "d", "algorithm": "slow", "value": 50000.0, "status": "timeout"},
        {"dataset": "d", "algorithm": "broken", "value": 0.1, "status": "crashed"},
    ]
    db.add_results(Study("s", time_limit=limit), rows, [Metric("runtime", True, "time")])
    ranking = db.call("suggest", None, method="global")
    assert scores(ranking) == approx({"quick": 2, "slow": charge, "broken": charge})
    with pytest.raises(UserError, match=r"srr needs a rate.*Use auto, ar"):
        db.call("suggest", "d", method="srr")


def test_a_study_without_times_or_characteristics(db):
    add_errors(
        db,
        {"x": {"a": 0.9, "b": 0.7}, "y": {"a": 0.8, "b": 0.5}},
        metric=Metric("auc", False, "rate"),
    )
    db.connection.commit()  # A refusal would end the transaction.
    rows = db.call("suggest", "x")
    assert (rows[0]["method"], order(rows)) == ("global", ["a", "b"])
    assert scores(rows, "expected") == approx({"a": 0.8, "b": 0.5})
    for options, message in [
        ({"method": "arr"}, "arr needs times"),
        ({"method": "nwe"}, "characterise --save"),
        ({"objective": "time"}, "has no times"),
    ]:
        with pytest.raises(UserError, match=message):
            db.call("suggest", "x", **options)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"name": "d4"}, "no dataset 'd4'. The nearest are: d04"),
        ({"study": "t"}, "no study 't'"),
        ({"metric": "eror"}, "no metric 'eror' in study 's'. The nearest are: error"),
        ({"method": "best"}, "no method 'best' in SQL"),
        ({"method": "auto", "family": "f3"}, "methods that work in SQL"),
        ({"k": 0}, "k must be"),
        ({"k": "five"}, "k must be"),
        ({"bandwidth": "wide"}, "bandwidth must be a number"),
        ({"name": "churn.csv"}, "For a file"),
        ({"k": 1.5}, "k must be"),
        ({"method": "arr", "tradeoff": 0}, "above 0"),
        ({"method": "ar", "bandwidth": 1}, "Only nwe"),
        ({"list": "statlog"}, "no list 'statlog'"),
        ({"distance": "euclid"}, "no distance 'euclid'"),
        ({"algorithms": ["a1", "svm"]}, "no algorithm 'svm'"),
        ({"characteristics": {"c0": 1}}, "lack 'c1'"),
    ],
)
def test_a_bad_argument_is_named(reader, options, message):
    with pytest.raises(UserError, match=message):
        reader.call("suggest", options.pop("name", "d04"), **{"method": "nwe", **options})


def test_an_empty_store_says_so(store):
    for macro in ("suggest", "neighbours", "compare"):
        with pytest.raises(UserError, match="The store is empty"), store.read() as db:
            db.call(macro, "sonar")


def test_which_study_answers(db):
    for study, datasets in {"first": "a", "second": "abc", "third": "c"}.items():
        db.add_results(
            Study(study), [{"dataset": d, "algorithm": "x", "value": 0} for d in datasets], [ERROR]
        )
    assert [db.resolve_study(dataset=name) for name in (None, "a", "b")] == [
        "first",
        "first",
        "second",
    ]
    assert db.resolve_study("second", "a") == "second"
    db.use("third")
    assert db.call("suggest", "c")[0]["study"] == "third"
    with pytest.raises(UserError, match="holds it: first, second"):
        db.resolve_study(dataset="a")
