"""`plot`, `clusters` and `report`."""

from __future__ import annotations

import os
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Literal

from metakb.api.advising import Advising
from metakb.api.choosing import Choosing
from metakb.api.comparing import Comparing
from metakb.errors import UserError, require_extra
from metakb.names import Names
from metakb.progress import progress
from metakb.report.catalogue import PLOT_FORMATS, check_request

if TYPE_CHECKING:
    import pandas as pd

    from metakb.api.reading import DatasetSource
    from metakb.report.sheet import Sheet

Output = str | os.PathLike[str]


class Reporting(Advising, Choosing, Comparing):
    @progress("Drawing")
    def plot(
        self,
        kind: str,
        dataset: DatasetSource | None = None,
        *,
        output: Output | None = None,
        study: str | None = None,
        metric: str | None = None,
        algorithms: Names = None,
        objective: Literal["score", "time"] | None = None,
        method: str | None = None,
        k: int | None = None,
        family: str | None = None,
        list_name: str | None = None,
        clusters: int | None = None,
        seeds: int | None = None,
        **reading: Any,
    ) -> Sheet:
        """A matplotlib figure of one of `metakb.report.catalogue.KINDS`, also written to `output`.

        `dataset` is a stored name, or a file or DataFrame with `target` and the other keywords
        for reading one. The remaining options are those of `suggest`, `compare` and `clusters`.

        >>> kb.plot("map", frame, target="churned", output="map.png")
        """
        _require_plotting()
        from metakb.api.drawing import Drawing
        from metakb.api.inquiry import Inquiry
        from metakb.report import files
        from metakb.report.lettering import for_browser

        choices = {"method": method, "k": k, "family": family, "list_name": list_name}
        others = {"objective": objective, "clusters": clusters, "seeds": seeds}
        check_request(kind, {"dataset": dataset, "algorithms": algorithms, **choices, **others})
        path, format = (None, "") if output is None else files.check_target(output, PLOT_FORMATS)
        with self.store.read(lookup=True) as db, for_browser(format == "svg"):
            inquiry = Inquiry(db, dataset, reading, study, metric, objective, algorithms)
            figure = Drawing(self, inquiry).plot(kind, _given(choices), clusters, seeds)
        if path:
            files.write(path, figure.render(format))
        return figure

    @progress("Clustering")
    def clusters(
        self,
        dataset: DatasetSource | None = None,
        *,
        clusters: int | None = None,
        study: str | None = None,
        metric: str | None = None,
        list_name: str | None = None,
        **reading: Any,
    ) -> pd.DataFrame:
        """Each stored `dataset`, its `cluster` (of 7 by default) and its `x` and `y` on the map.

        Given a dataset, there is only its row. A new one joins the cluster of its nearest.
        """
        import pandas as pd

        from metakb.api.inquiry import Inquiry

        with self.store.read(lookup=True) as db:
            inquiry = Inquiry(db, dataset, reading, study, metric)
            clustering = inquiry.clustering(list_name, clusters)
            table = clustering.to_frame()
            if dataset is None:
                return table
            return pd.DataFrame([vars(inquiry.place(clustering))], columns=table.columns)

    @progress("Writing the report")
    def report(
        self,
        dataset: DatasetSource | None = None,
        *,
        output: Output | None = None,
        study: str | None = None,
        metric: str | None = None,
        algorithms: Names = None,
        method: str | None = None,
        k: int | None = None,
        family: str | None = None,
        **reading: Any,
    ) -> str:
        """One self-contained HTML page on a study or, given one, a dataset; also put in `output`.

        >>> kb.report(frame, target="churned", name="churn", output="churn.html")
        """
        _require_plotting()
        from metakb.api.drawing import Drawing
        from metakb.api.inquiry import Inquiry
        from metakb.report import files

        choices = _given({"method": method, "k": k, "family": family})
        if dataset is None and choices:
            raise UserError(f"{next(iter(choices))} is for a report on a dataset. Name one.")
        path, _ = (None, "") if output is None else files.check_target(output, ("html", "htm"))
        with self.store.read(lookup=True) as db:
            drawing = Drawing(self, Inquiry(db, dataset, reading, study, metric, None, algorithms))
            page = drawing.study_page() if dataset is None else drawing.dataset_page(choices)
            html = page.to_html()
        if path:
            files.write(path, html.encode(errors="replace"))
        return html


def _given(options: Mapping[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in options.items() if value is not None}


def _require_plotting() -> None:
    for module in ("matplotlib", "anyascii", "jinja2"):
        require_extra(module, "plot")
