"""The answer to "which classifier should I use?"."""

from __future__ import annotations

from dataclasses import asdict, dataclass, field
from html import escape
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    import pandas as pd

Row = dict[str, Any]

_ESSENTIAL_COLUMNS = ("rank", "algorithm", "score")


@dataclass(frozen=True, repr=False)
class Suggestion:
    """A ranking of algorithms for one table, with the evidence behind it.

    `rows`, `neighbour_rows` and `probe_rows` are plain dicts; `ranking` and `neighbours` give
    DataFrames. Of the study's `datasets` with results, `described` have the list `list_name`.
    `code` is Python that builds the first algorithm, and `notes` are caveats to read.
    """

    dataset: str
    study: str
    metric: str
    method: str
    rows: list[Row]
    neighbour_rows: list[Row]
    list_name: str | None
    datasets: int
    described: int
    majority_error: float | None = None
    classes: int | None = None
    probe_rows: list[Row] = field(default_factory=list)
    code: str | None = None
    notes: list[str] = field(default_factory=list)

    @property
    def ranking(self) -> pd.DataFrame:
        import pandas as pd

        return pd.DataFrame(self.rows, columns=self.columns)

    @property
    def neighbours(self) -> pd.DataFrame:
        import pandas as pd

        return pd.DataFrame(self.neighbour_rows, columns=["dataset", "distance"])

    @property
    def columns(self) -> list[str]:
        """The columns of the ranking that this method and study fill."""
        return [
            name
            for name in self.rows[0]
            if name in _ESSENTIAL_COLUMNS or any(row[name] is not None for row in self.rows)
        ]

    @property
    def best(self) -> str:
        return str(self.rows[0]["algorithm"])

    @property
    def shortlist(self) -> list[str]:
        """Three that complement each other, or with a method that cannot tell, the first three."""
        listed = sorted(
            (row["shortlist"], row["algorithm"]) for row in self.rows if row["shortlist"]
        )
        return [name for _, name in listed] or [row["algorithm"] for row in self.rows[:3]]

    @property
    def heading(self) -> str:
        basis = f"{self.datasets:,} dataset{'' if self.datasets == 1 else 's'}"
        if self.list_name is not None:
            basis += f", {self.described:,} with characteristics: {self.list_name}"
        elif not self.described:
            basis += ", none with characteristics"
        how = f"method {self.method}, by {self.metric}"
        return f"{self.dataset}: {how}, study {self.study!r} ({basis})"

    @property
    def baseline(self) -> str | None:
        """What guessing achieves, for scale."""
        if self.metric == "balanced_error" and self.classes:
            blind = 1 - 1 / self.classes
            return f"Always answering one class has a balanced error of {blind:.1%}."
        if self.majority_error is not None:
            return f"Always answering the commonest class errs on {self.majority_error:.1%}."
        return None

    @property
    def evidence(self) -> list[str]:
        """What stands behind the ranking, a sentence each."""
        lines = [f"Shortlist: {', '.join(self.shortlist)}."]
        if self.baseline:
            lines.append(self.baseline)
        if self.neighbour_rows:
            near = (f"{row['dataset']} ({row['distance']:.3g})" for row in self.neighbour_rows)
            lines.append(f"Similar datasets (distance): {', '.join(near)}.")
        for wording, probes in (
            ("Best probes", self.probe_rows[:3]),
            (f"Probes behind {self.best}", [row for row in self.probe_rows if row["drives_best"]]),
        ):
            if probes:
                errors = ", ".join(f"{row['probe']} {row['error']:.1%}" for row in probes)
                lines.append(f"{wording} (error on a sample): {errors}.")
        return lines

    def to_dict(self) -> dict[str, Any]:
        """What `--format json` prints."""
        renamed = {"rows": "ranking", "neighbour_rows": "neighbours", "probe_rows": "probes"}
        renamed["list_name"] = "list"
        fields = {renamed.get(name, name): value for name, value in asdict(self).items()}
        return fields | {"shortlist": self.shortlist}

    def __repr__(self) -> str:
        table = self.ranking.round(4).to_string(index=False, na_rep="-")
        return "\n".join(
            [self.heading, table, *self.evidence, *self.notes, self.code or ""]
        ).strip()

    def _repr_html_(self) -> str:
        table = self.ranking.round(4).to_html(index=False, na_rep="")
        lines = "".join(f"<p>{escape(line)}</p>" for line in (*self.evidence, *self.notes))
        code = f"<pre>{escape(self.code)}</pre>" if self.code else ""
        return f"<p><b>{escape(self.heading)}</b></p>{table}{lines}{code}"
