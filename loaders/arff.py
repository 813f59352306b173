"""Weka's ARFF, dense or sparse."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pandas.api.extensions import ExtensionArray

from . import limits
from .errors import UserError
from .files import Bytes
from .options import ReadOptions
from .table import Table, check_distinct, counted

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(.+)", re.IGNORECASE)
_VALUE = re.compile(rf"""\s*+({_QUOTED}|(?!['"])[^,]*+)\s*+(?:,|$)""")
_SPARSE_VALUE = re.compile(rf"\s*+(\d+)\s{_VALUE.pattern}")
_WORD = re.compile(rf"{_QUOTED}|\S+")
_BEFORE_COMMENT = re.compile(rf"(?:{_QUOTED}|[^%]|(?<=[^\s,])%)*+")
_NUMBER = r"(?i)^[-+]?((\d+\.?\d*|\.\d+)(e[-+]?\d+)?|inf(inity)?)$"
_NUMERIC_GAPS = pa.array(["NaN", "nan", "NA", ""])
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_JAVA_DATE_FIELDS = {
    "yyyy": "%Y",
    "yy": "%y",
    "MMMM": "%B",
    "MMM": "%b",
    "MM": "%m",
    "M": "%m",
    "dd": "%d",
    "d": "%d",
    "HH": "%H",
    "H": "%H",
    "hh": "%I",
    "h": "%I",
    "mm": "%M",
    "ss": "%S",
    "SSS": "%f",
    "a": "%p",
    "EEE": "%a",
    "EEEE": "%A",
    "Z": "%z",
    "X": "%z",
    "XXX": "%z",
}

Cell = str | None
Column = NDArray[np.float64] | ExtensionArray


class _MalformedError(Exception):
    """What is wrong with the line being read."""


@dataclass
class _Attribute:
    name: str
    kind: str
    labels: tuple[str, ...] = ()
    date_format: str = "ISO8601"

    @property
    def omitted(self) -> Cell:
        """The value that a sparse row leaves out."""
        return "0" if self.kind == "numeric" else self.labels[0] if self.labels else None


def is_arff(text: Bytes) -> bool:
    return bool(re.match(rb"(?i)(?:\s++|%[^\r\n]*+)*+@(?:relation|attribute)\s", text))


def read_arff(text: bytes, source: str, options: ReadOptions) -> Table:
    attributes: list[_Attribute] = []
    rows: list[list[Cell]] = []
    numbers: list[int] = []
    lines = _content_lines(text)
    number = 0
    try:
        for number, line in lines:  # noqa: B007 (the message below names it)
            if line.lower().startswith("@data"):
                break
            if not line.lower().startswith("@relation"):
                attributes.append(_attribute(line))
        if not attributes:
            raise _MalformedError("no @attribute is declared")
        last_line = max(text.count(b"\n"), text.count(b"\r"))
        limits.check_shape(source, last_line - number, len(attributes), limits.MOST_OBJECT_CELLS)
        omitted = [attribute.omitted for attribute in attributes]
        for number, line in lines:
            row = _sparse_row(line, omitted) if line[0] == "{" else _values(line)
            if len(row) != len(attributes):
                raise _MalformedError(
                    f"the row has {counted(len(row), 'value')} for {len(attributes)} attributes"
                )
            if len(line) > limits.LONGEST_CELL and any(
                len(cell or "") > limits.LONGEST_CELL for cell in row
            ):
                raise limits.cell_too_long(f"{source}, line {number}")
            rows.append(row)
            numbers.append(number)
    except _MalformedError as error:
        raise UserError(f"{source}, line {number}: {error}. Correct the line.") from None
    check_distinct([attribute.name for attribute in attributes], source)
    cells = np.array(rows, dtype=object).reshape(len(rows), len(attributes))
    columns = {
        attribute.name: _column(attribute, pa.array(cells[:, i], pa.string()), numbers, source)
        for i, attribute in enumerate(attributes)
    }
    frame = pd.DataFrame(columns, pd.Index(numbers))
    return Table(frame, source, options, record="line", declared_target=attributes[-1].name)


def _content_lines(text: bytes) -> Iterator[tuple[int, str]]:
    for number, raw in enumerate(text.splitlines(), start=1):
        line = raw.decode().strip()
        if "%" in line and (before := _BEFORE_COMMENT.match(line)):
            line = before[0].strip()
        if line:
            yield number, line


def _attribute(line: str) -> _Attribute:
    if not (match := _ATTRIBUTE.fullmatch(line)):
        raise _MalformedError("expected @attribute with a name and a type, or @data")
    name, declaration = _unquote(match[1]), match[2]
    if declaration.startswith("{") and declaration.endswith("}"):
        labels = dict.fromkeys("?" if v is None else v for v in _values(declaration[1:-1]))
        return _Attribute(name, "nominal", tuple(labels))
    kind, *rest = declaration.split(maxsplit=1)
    if re.match("numeric|real|integer", kind, re.IGNORECASE):
        return _Attribute(name, "numeric")
    if kind.lower() == "date" and rest:
        return _Attribute(name, "date", date_format=_strptime_format(_unquote(rest[0])))
    if kind.lower() in ("string", "date"):
        return _Attribute(name, kind.lower())
    raise _MalformedError(f"the type {kind!r} is none of numeric, string, date and {{labels}}")


def _strptime_format(java: str) -> str:
    def translate(match: re.Match[str]) -> str:
        if match[0].startswith("'"):
            return match[0].strip("'")
        if match[0] not in _JAVA_DATE_FIELDS:
            raise _MalformedError(f"{match[0]!r} in the date format is not supported")
        return _JAVA_DATE_FIELDS[match[0]]

    return re.sub(r"'[^']*'|([A-Za-z])\1*", translate, java)


def _unquote(token: str) -> str:
    if token[:1] not in ("'", '"'):
        return token
    return re.sub(r"\\(.)", lambda match: _ESCAPES.get(match[1], match[1]), token[1:-1])


def _cell(token: str) -> Cell:
    return None if (token := token.strip()) == "?" else _unquote(token)


def _scan(pattern: re.Pattern[str], text: str) -> Iterator[re.Match[str]]:
    position = 0
    while position < len(text):
        if not (match := pattern.match(text, position)):
            raise _MalformedError(f"cannot read a value at {text[position : position + 30]!r}")
        yield match
        position = match.end()


def _values(text: str) -> list[Cell]:
    if "," not in text:
        return [_cell(word) for word in _WORD.findall(text)]
    if "'" in text or '"' in text:
        return [_cell(match[1]) for match in _scan(_VALUE, text)]
    words = map(str.strip, text.removesuffix(",").split(","))
    return [None if word == "?" else word for word in words]


def _sparse_row(line: str, omitted: list[Cell]) -> list[Cell]:
    if not line.endswith("}"):
        raise _MalformedError("the sparse row has no closing brace")
    row = omitted.copy()
    for match in _scan(_SPARSE_VALUE, line[1:-1].strip()):
        if int(match[1]) >= len(row):
            raise _MalformedError(f"there is no attribute number {match[1]}")
        row[int(match[1])] = _cell(match[2])
    return row


def _column(attribute: _Attribute, cells: pa.Array, lines: list[int], source: str) -> Column:
    column: Column
    if attribute.kind == "nominal":
        codes = pc.index_in(cells, pa.array(attribute.labels, pa.string())).fill_null(-1)
        column = pd.Categorical.from_codes(codes.to_numpy(), pd.Index(attribute.labels))
    elif attribute.kind == "numeric":
        cells = pc.if_else(pc.is_in(cells, _NUMERIC_GAPS), None, cells)
        numbers = pc.if_else(pc.match_substring_regex(cells, _NUMBER), cells, None)
        column = numbers.cast(pa.float64()).to_numpy(zero_copy_only=False)
    elif attribute.kind == "date":
        form = attribute.date_format
        column = pd.to_datetime(cells.to_pandas(), format=form, utc=True, errors="coerce").array
    else:
        column = pd.array(cells, dtype="str")
    if len(strays := np.flatnonzero(pd.isna(column) & np.asarray(cells.is_valid()))):
        raise UserError(
            f"{source}, line {lines[strays[0]]}: {cells[strays[0]].as_py()!r} is not a value of "
            f"the {attribute.kind} attribute {attribute.name!r}. Correct the value or the "
            "declaration; a gap is written ?."
        )
    return column
