"""Spending benchmark time where it pays: `race`, `next` and the replay of `next`."""

from __future__ import annotations

import logging
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from time import monotonic
from typing import TYPE_CHECKING, Any

from metakb.api.measuring import Measuring, read_datasets
from metakb.errors import UserError
from metakb.names import Names, as_columns, as_list
from metakb.progress import progress

if TYPE_CHECKING:
    import pandas as pd

    from metakb.advice.racing import Race
    from metakb.api.reading import DatasetSource
    from metakb.benchmark.algorithms import AlgorithmSpec
    from metakb.loaders.options import ReadOptions

log = logging.getLogger("metakb")


class Choosing(Measuring):
    @progress("Racing")
    def race(
        self,
        source: DatasetSource,
        *,
        target: str | None = None,
        budget: float = 60,
        algorithms: AlgorithmSpec = None,
        metric: str | None = None,
        jobs: int | None = None,
        study: str | None = None,
        name: str | None = None,
        family: str | None = None,
        nominal: Iterable[str] = (),
        ignore: Iterable[str] = (),
        options: ReadOptions | None = None,
    ) -> Race:
        """Measure the likely winners for `budget` seconds, and store what was measured.

        The budget counts from this call; storing takes a second or two more. A second race on
        the same table goes on from the first. `algorithms` is as for `benchmark`.
        """
        started = monotonic()
        from metakb.benchmark.pools import open_pool

        # The workers load their libraries while the table is read and probed.
        with open_pool(jobs) as pool:
            from metakb.advice.giveaway import giveaways
            from metakb.advice.racing import PROTOCOL, Runner, check_race, prior
            from metakb.advice.recipe import fitting
            from metakb.api.reading import file_of
            from metakb.benchmark.algorithms import resolve_algorithms

            metric = metric or "error"
            check_race(budget, metric)
            nominal, ignore = as_columns(nominal), as_columns(ignore)
            chosen = resolve_algorithms(algorithms)
            reading = {"target": target, "nominal": nominal, "ignore": ignore, "options": options}
            [(dataset, file)] = read_datasets(source, name, reading).items()
            with self.store.read(lookup=True, missing_ok=True) as db:
                names = [algorithm.name for algorithm in chosen]
                forecast, lists = prior(
                    db, dataset, names, study=study or PROTOCOL, metric=metric, family=family
                )
            with self._recorder(PROTOCOL, study) as recorder:
                [entry] = recorder.enrol(
                    [dataset], chosen, facts=lambda _: {"family": family, "source": file}
                )
                runner = Runner(
                    dataset, chosen, forecast, metric=metric, seed=entry.seed, earlier=entry.results
                )
                race = runner.run(pool, started, budget, recorder.add)
                pool.close()
                recorder.describe(entry, known=lists)
        code = race.code and fitting(file_of(source), dataset, nominal, ignore)
        return replace(race, dataset=entry.name, fitting=code, notes=giveaways(dataset))

    @progress("Choosing")
    def next(
        self,
        datasets: Sequence[DatasetSource] | Mapping[str, DatasetSource],
        *,
        target: str | None = None,
        strategy: str = "gain",
        run: int | None = None,
        budget: float | None = None,
        outliers: float = 0.1,
        seed: int = 0,
        study: str | None = None,
        nominal: Iterable[str] = (),
        ignore: Iterable[str] = (),
        options: ReadOptions | None = None,
        **benchmarking: Any,
    ) -> pd.DataFrame:
        """A row per unmeasured dataset, the one most worth benchmarking first, with the reason.

        With `run` or `budget` it chooses, benchmarks and chooses again, for that many datasets
        or until that many seconds are spent, and returns the choices that it made.
        Other keywords go to `benchmark`.
        """
        import pandas as pd

        from metakb.advice.candidates import Candidates

        started = monotonic()
        if not all(limit is None or limit > 0 for limit in (run, budget)):
            raise UserError("--run and --budget must be above 0.")
        reading = {"target": target, "nominal": nominal, "ignore": ignore, "options": options}
        files = read_datasets(datasets, None, reading)
        study = study or benchmarking.get("protocol", "standard")
        candidates = Candidates(files, strategy=strategy, outliers=outliers, seed=seed)
        choices: list[dict[str, Any]] = []
        while len(choices) < (run or len(files)):
            with self.store.read(lookup=True, missing_ok=True) as db:
                ranked = candidates.rank(db, study)
            if run is None and budget is None:
                return pd.DataFrame([row for _, row in ranked])
            if not ranked or (budget is not None and monotonic() - started >= budget):
                break
            dataset, row = ranked[0]
            log.info("Benchmarking %s. %s", dataset.name, row["why"])
            self.benchmark(dataset, study=study, source=files[dataset], **benchmarking)
            candidates.drop(dataset)
            choices.append(row | {"rank": len(choices) + 1})
        return pd.DataFrame(choices)

    @progress("Replaying")
    def replay(
        self,
        strategies: Names = None,
        *,
        seeds: int | Sequence[int] = 10,
        study: str | None = None,
        metric: str | None = None,
    ) -> pd.DataFrame:
        """Replay the strategies of `next` on a finished study, with families held out.

        A row gives a `strategy`, a `seed`, the `datasets` chosen so far, the benchmark `seconds`
        that they took, and the `spearman` correlation that `auto` reaches from them.
        """
        from metakb.advice.replay import replay
        from metakb.advice.subject import find_subject

        with self.store.read() as db:
            subject = find_subject(db, db.resolve_study(study), metric)
            each = range(seeds) if isinstance(seeds, int) else seeds
            return replay(db, subject, as_list(strategies, "strategy"), each)
