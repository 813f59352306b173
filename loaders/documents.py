"""JSON, and the mappings that tools such as scikit-learn return."""

import json
import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from . import limits
from .errors import UserError
from .frames import read_frame, with_open_types
from .options import ReadOptions
from .table import Table

_CONTENT = re.compile(r"\S")


def read_json(text: bytes, source: str, options: ReadOptions) -> Table:
    """JSON Lines, a list of records, or an object of columns or rows as pandas writes them."""
    limits.check_values(source, max(text.count(b","), text.count(b"\n")))
    content, decoder, documents = text.decode(), json.JSONDecoder(), []
    position = 0
    try:
        while start := _CONTENT.search(content, position):
            document, position = decoder.raw_decode(content, start.start())
            documents.append(document)
    except json.JSONDecodeError as error:
        raise UserError(
            f"{source}, line {error.lineno} is not valid JSON ({error.msg}). Correct the line."
        ) from None
    except (RecursionError, ValueError):
        raise UserError(f"{source} is nested too deeply, or has too long a number.") from None
    frame = frame_from_document(documents[0] if len(documents) == 1 else documents, source)
    return with_open_types(read_frame(frame, source, options))


def frame_from_document(document: Any, source: str) -> pd.DataFrame:
    """The table in a list of records, or in a mapping of columns such as `cv_results_`."""
    try:
        if isinstance(document, list) and all(isinstance(row, Mapping) for row in document):
            records = [_flat(row) for row in document]
            limits.check_shape(
                source, len(records), len(set().union(*records)), limits.MOST_OBJECT_CELLS
            )
            return pd.DataFrame(records, dtype=object)
        if isinstance(document, Mapping):
            if {"columns", "data"} <= document.keys():
                return pd.DataFrame(document["data"], document.get("index"), document["columns"])
            wrapped = [v for v in document.values() if isinstance(v, list | np.ndarray)]
            if len(wrapped) == 1 and len(wrapped[0]) and isinstance(wrapped[0][0], Mapping):
                return frame_from_document(wrapped[0], source)
            if wrapped:
                # `cross_validate` keeps its splits in a mapping beside the columns.
                return pd.DataFrame({k: v for k, v in document.items() if not isinstance(v, dict)})
            if all(isinstance(value, Mapping | pd.Series | tuple) for value in document.values()):
                keys = (value for value in document.values() if isinstance(value, Mapping))
                rows = len(set().union(*keys))
                limits.check_shape(source, rows, len(document), limits.MOST_OBJECT_CELLS)
                return pd.DataFrame(dict(document))
            return frame_from_document([document], source)
    except UserError:
        raise
    except (ValueError, TypeError) as error:
        raise UserError(f"{source} does not hold a table: {error}.") from None
    raise UserError(f"{source} does not hold a table. Give a list of objects, one for each row.")


def _flat(record: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    flat = {}
    for key, value in record.items():
        if isinstance(value, dict):
            flat.update(_flat(value, f"{prefix}{key}."))
        else:
            flat[f"{prefix}{key}"] = value
    return flat
