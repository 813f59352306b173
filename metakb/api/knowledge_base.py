"""`KnowledgeBase`: a method for each command."""

from metakb.api.advising import Advising
from metakb.api.base import Base
from metakb.api.characterising import Characterising
from metakb.api.choosing import Choosing
from metakb.api.comparing import Comparing
from metakb.api.loading import Loading
from metakb.api.managing import Managing
from metakb.api.measuring import Measuring
from metakb.api.reporting import Reporting
from metakb.api.sharing import Sharing


class KnowledgeBase(
    Reporting,
    Advising,
    Choosing,
    Characterising,
    Loading,
    Managing,
    Measuring,
    Comparing,
    Sharing,
    Base,
):
    """Experience with classifiers, kept in the DuckDB file at `path`.

    Without a path it is `METAKB_DB`, else ./metakb.duckdb, and the bundled knowledge answers
    until something is stored. No connection stays open between calls.

    `distance(a, b)` and `kernel(distance, bandwidth)` are functions over numpy arrays that take
    the place of `na_distance` and `epanechnikov` in every view and macro.
    """
