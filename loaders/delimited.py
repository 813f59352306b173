"""CSV, TSV and space-aligned text.

Arrow reads a regular file, in which every line is one full record. Any other is read row by row.
Cells stay text, unless a whole column converts to numbers: no early row decides a type.
"""

import csv
import io
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

import pandas as pd
import pyarrow as pa
import pyarrow.csv

from . import limits
from .errors import UserError
from .files import Bytes, count_lines
from .grid import table_from_columns, table_from_rows
from .header import HEAD_ROWS, Header, Row, find_header
from .labels import MISSING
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
_BLOCK_BYTES = 2**22
_PLAIN = re.compile(r"-?[0-9]*\.?[0-9]+([eE][-+]?[0-9]+)?")
_COMMA_IN_NUMBER = re.compile(r"\d,\d")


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


def read_delimited(
    text: Bytes, source: str, options: ReadOptions, may_convert: Callable[[str], bool]
) -> Table:
    csv.field_size_limit(max(csv.field_size_limit(), limits.LONGEST_CELL))
    dialect = _dialect(text, source, options)
    rows = _with_corner(_rows(text, dialect, source), dialect, text)
    head = list(islice(rows, HEAD_ROWS + (options.header_row or 0)))
    header = find_header(head, source, "line", options)
    numeric = _plain_numbers(head, header, dialect, options, may_convert)
    body = _read_regular(text, dialect, header, numeric)
    if body is None and numeric:
        body = _read_regular(text, dialect, header, set())
    if body is None:
        table = table_from_rows(chain(head, rows), header, source, "line", options)
    else:
        limits.check_shape(source, *body.shape)
        lines = pd.RangeIndex(header.end + 1, header.end + 1 + len(body))
        table = table_from_columns(body.columns, lines, header, source, "line", options)
    table.separator, table.points_are_decimal = dialect.separator, False
    return table


def _lines(text: Bytes) -> Iterator[str]:
    return io.TextIOWrapper(pa.BufferReader(text), encoding="utf-8", newline=None)


def _dialect(text: Bytes, source: str, options: ReadOptions) -> _Dialect:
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


def _rows(text: Bytes, dialect: _Dialect, source: str) -> Iterator[Row]:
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


def _with_corner(rows: Iterator[Row], dialect: _Dialect, text: Bytes) -> Iterator[Row]:
    """Give the header the first field that R and pandas leave out above row names."""
    head = list(islice(rows, HEAD_ROWS))
    body = [row.cells for row in head[1:] if not row.is_decoration]
    if (
        body
        and (dialect.is_aligned or text[:1] == b'"')
        and all(len(cells) == len(head[0].cells) + 1 and cells[-1] for cells in body)
        and len({cells[0] for cells in body}) == len(body)
    ):
        head[0] = Row(head[0].line, ["", *head[0].cells])
    return chain(head, rows)


def _plain_numbers(
    head: Sequence[Row],
    header: Header,
    dialect: _Dialect,
    options: ReadOptions,
    may_convert: Callable[[str], bool],
) -> set[int]:
    """The columns worth converting while parsing. None, if a comma may be the decimal mark."""
    body = [
        row.cells for row in head if row.line > header.end and len(row.cells) == len(header.names)
    ]
    if (
        max(len(head), len(header.names)) < HEAD_ROWS
        or dialect.separator == ";"
        or options.decimal == ","
        or any(_COMMA_IN_NUMBER.search("\n".join(cells)) for cells in body)
    ):
        return set()
    return {
        position
        for position, (name, *cells) in enumerate(zip(header.names, *body, strict=True))
        # The first column may label the rows, whatever it is called.
        if position and name and may_convert(name) and _are_plain(set(cells) - MISSING)
    }


def _are_plain(cells: set[str]) -> bool:
    return bool(cells) and all(map(_PLAIN.fullmatch, cells))


def _read_regular(
    text: Bytes, dialect: _Dialect, header: Header, numeric: set[int]
) -> pa.Table | None:
    """The rows below the header, or None if the file is not regular or a number is not one."""
    quoted = text.find(dialect.quote.encode()) >= 0
    padded_quote = f"{dialect.separator} {dialect.quote}".encode()
    if dialect.is_aligned or (quoted and text.find(padded_quote) >= 0):
        return None
    types = {
        str(i): pa.float64() if i in numeric else pa.string() for i in range(len(header.names))
    }
    try:
        body = pyarrow.csv.read_csv(
            pa.BufferReader(text),
            pyarrow.csv.ReadOptions(
                column_names=list(types), skip_rows=header.end, block_size=_BLOCK_BYTES
            ),
            pyarrow.csv.ParseOptions(
                delimiter=dialect.separator,
                quote_char=dialect.quote if quoted else False,
                escape_char=dialect.escape or False,
                ignore_empty_lines=False,
            ),
            pyarrow.csv.ConvertOptions(
                column_types=types, null_values=list(MISSING), check_utf8=False
            ),
        )
    except pa.ArrowInvalid:
        return None
    # Fewer rows than lines: a quoted cell spans lines, perhaps because its quote is never closed.
    if quoted and header.end + len(body) != count_lines(text):
        return None
    return body
