"""CSV, TSV and space-aligned text.

Arrow reads a regular file, in which every line is one full record. Any other is read row by row.
Both give text, so no type is guessed from the first rows.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import chain, islice

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from . import limits
from .errors import UserError
from .grid import table_from_columns, table_from_rows
from .header import HEAD_ROWS, Row, find_header
from .options import ReadOptions
from .table import Table

_SEPARATORS = ("\t", ";", ",", "|")
_SPACES = " "
_GAPS = "  "  # two spaces or more, so that a value may hold one
_GAP = re.compile(r"\s{2,}|\t")
_INNER_GAP = re.compile(r"\S {2,}\S")
_NAMED_SEPARATORS = {"tab": "\t", "\\t": "\t", "space": _SPACES}
_EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)
_HEAD_CHARACTERS = 2**20
_BLOCK_BYTES = 2**23


@dataclass(frozen=True)
class _Dialect:
    separator: str
    quote: str

    @property
    def is_aligned(self) -> bool:
        return self.separator in (_SPACES, _GAPS)

    @property
    def escape(self) -> str | None:
        # Single quotes are Weka's, which escapes with a backslash.
        return "\\" if self.quote == "'" else None

    def reader(self, lines: Iterable[str], *, strict: bool = False) -> Iterator[list[str]]:
        if self.separator == _SPACES:
            lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
        elif self.separator == _GAPS:
            lines = (_GAP.sub("\t", line.strip()) + "\n" for line in lines)
        return csv.reader(
            lines,
            delimiter="\t" if self.separator == _GAPS else self.separator,
            quotechar=self.quote,
            escapechar=self.escape,
            skipinitialspace=True,
            strict=strict,
        )


def read_delimited(text: bytes, source: str, options: ReadOptions) -> Table:
    csv.field_size_limit(max(csv.field_size_limit(), limits.LONGEST_CELL))
    dialect = _dialect(text, source, options)
    table = _read_regular(text, dialect, source, options) or table_from_rows(
        _with_corner(_rows(text, dialect, source), dialect, text), source, "line", options
    )
    table.separator = dialect.separator
    return table


def _lines(text: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(text), encoding="utf-8", newline=None)


def _dialect(text: bytes, source: str, options: ReadOptions) -> _Dialect:
    head, size = [], 0
    for line in islice(_lines(text), HEAD_ROWS):
        head.append(line[: limits.LONGEST_CELL])
        if (size := size + len(line)) > _HEAD_CHARACTERS and len(head) > 4:
            break
    sample = "".join(head)
    if sample.count("\0") > len(sample) // 4:
        raise UserError(f"{source} is not text. If it is UTF-16, pass --encoding utf-16-le.")
    single = re.search(r"(?m)(^|,)'[^'\n]*'(,|$)", sample) and not re.search(r'(?m)(^|,)"', sample)
    quote = "'" if single else '"'
    if options.separator is not None:
        separator = _NAMED_SEPARATORS.get(options.separator, options.separator)
        if len(separator) != 1 or not separator.isascii() or separator in "\"'\r\n":
            raise UserError("--separator takes one ASCII character, or tab, or space.")
        return _Dialect(separator, quote)
    if head and (hint := _EXCEL_HINT.fullmatch(head[0])):
        return _Dialect(hint[1], quote)
    dialects = [_Dialect(separator, quote) for separator in (*_SEPARATORS, _GAPS, _SPACES)]
    return max(dialects, key=lambda dialect: _regularity(head, dialect))


def _regularity(head: list[str], dialect: _Dialect) -> float:
    """The share of lines that a separator splits into the commonest number of fields."""
    try:
        rows = [cells for cells in dialect.reader(head) if not Row(0, cells).is_decoration]
    except csv.Error:
        return 0
    sizes = Counter(len(cells) for cells in rows if len(cells) > 1)
    if not sizes:
        return 0
    share = sizes.most_common(1)[0][1] / len(rows)
    if dialect.is_aligned:
        # Spaces split anything, so they have to do clearly better.
        return share * 0.6 if share > 0.9 else share * 0.45
    hides_columns = sum(any(map(_INNER_GAP.search, cells)) for cells in rows) > 0.9 * len(rows)
    return share / 2 if hides_columns else share


def _rows(text: bytes, dialect: _Dialect, source: str) -> Iterator[Row]:
    consumed: list[str] = []

    def remembered() -> Iterator[str]:
        for line in _lines(text):
            consumed.append(line)
            yield line

    line = 1
    try:
        for cells in dialect.reader(remembered()):
            if len(consumed) > 1:
                # A stray quote swallows the lines after it, which only strict parsing notices.
                list(dialect.reader(consumed, strict=True))
            if line > 1 or not _EXCEL_HINT.fullmatch(consumed[0]):
                yield Row(line, cells)
            line += len(consumed)
            consumed.clear()
    except csv.Error as error:
        if "field limit" in str(error):
            raise limits.cell_too_long(f"{source}, line {line}") from None
        raise UserError(
            f"{source}, line {line}: a quote is opened and not closed. Close or remove it."
        ) from None


def _with_corner(rows: Iterator[Row], dialect: _Dialect, text: bytes) -> Iterator[Row]:
    """Give the header the first field that R and pandas leave out above row names."""
    head = list(islice(rows, HEAD_ROWS))
    body = [row.cells for row in head[1:] if not row.is_decoration]
    if (
        body
        and (dialect.is_aligned or text.startswith(b'"'))
        and all(len(cells) == len(head[0].cells) + 1 and cells[-1] for cells in body)
        and len({cells[0] for cells in body}) == len(body)
    ):
        head[0] = Row(head[0].line, ["", *head[0].cells])
    return chain(head, rows)


def _read_regular(
    text: bytes, dialect: _Dialect, source: str, options: ReadOptions
) -> Table | None:
    """The table, or None if the file is not regular."""
    quoted = dialect.quote.encode() in text
    if dialect.is_aligned or (quoted and f"{dialect.separator} {dialect.quote}".encode() in text):
        return None
    rows = _with_corner(_rows(text, dialect, source), dialect, text)
    head = list(islice(rows, HEAD_ROWS + (options.header_row or 0)))
    limits.check_shape(source, 1, max((len(row.cells) for row in head), default=0))
    header = find_header(head, source, "line", options)
    keys = [str(position) for position in range(len(header.names))]
    try:
        body = pyarrow.csv.read_csv(
            pa.BufferReader(text),
            pyarrow.csv.ReadOptions(
                column_names=keys, skip_rows=header.end, block_size=_BLOCK_BYTES
            ),
            pyarrow.csv.ParseOptions(
                delimiter=dialect.separator,
                quote_char=dialect.quote,
                escape_char=dialect.escape or False,
                ignore_empty_lines=False,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=dict.fromkeys(keys, pa.string()),
                null_values=[""],
                strings_can_be_null=True,
                check_utf8=False,
            ),
        )
    except pa.ArrowInvalid:
        return None
    last = header.end + len(body)
    if quoted and last != text.count(b"\n") + (not text.endswith(b"\n")):
        return None
    if any("\n" in cell for row in head if row.line <= header.end for cell in row.cells):
        return None
    limits.check_shape(source, *body.shape)
    lines = pd.RangeIndex(header.end + 1, last + 1)
    return table_from_columns(body.columns, lines, header, source, "line", options)
