"""From a path or standard input to bytes, and from bytes to UTF-8."""

import codecs
import gzip
import io
import sys
import zlib
from pathlib import Path

from charset_normalizer import from_bytes

from . import limits
from .errors import UserError, unknown_name

STDIN = "-"
_GZIP = b"\x1f\x8b"
_BLOCK = 2**24
_ENCODINGS = ["ascii", "utf_8", "utf_16", "cp1252"]


def read_bytes(path: Path, source: str) -> bytes:
    """The content of a file or of standard input, unpacked if it is gzipped."""
    try:
        if str(path) == STDIN:
            data = sys.stdin.buffer.read(limits.MOST_BYTES + 1)
        else:
            limits.check_bytes(source, path.stat().st_size)
            data = path.read_bytes()
    except FileNotFoundError:
        beside = [str(other) for other in path.parent.glob("*") if other.is_file()]
        raise unknown_name("file", str(path), beside) from None
    except OSError as error:
        raise UserError(f"{source} cannot be read: {error.strerror}.") from None
    limits.check_bytes(source, len(data))
    return _unpack(data, source) if data.startswith(_GZIP) else data


def _unpack(data: bytes, source: str) -> bytes:
    unpacked = io.BytesIO()
    try:
        with gzip.open(io.BytesIO(data)) as stream:
            while block := stream.read(_BLOCK):
                unpacked.write(block)
                limits.check_bytes(source, unpacked.tell())
    except (OSError, EOFError, zlib.error) as error:
        raise UserError(f"{source} is a damaged gzip file ({error}). Copy it again.") from None
    return unpacked.getvalue()


def to_utf8(data: bytes, source: str, encoding: str | None) -> bytes:
    """Text as UTF-8 without a byte-order mark."""
    try:
        candidates = [codecs.lookup(encoding).name] if encoding else _ENCODINGS
    except LookupError:
        raise UserError(f"There is no encoding {encoding!r}. Try one like cp1251.") from None
    # Tables are full of symbols, which the default threshold takes for a wrong encoding.
    text = from_bytes(
        data, cp_isolation=candidates, threshold=10, preemptive_behaviour=False
    ).best()
    if text is None:
        raise UserError(
            f"{source} is not text in {encoding or 'UTF-8, UTF-16 or cp1252'}. "
            "If it is a table of text, name its encoding with --encoding."
        )
    return data if text.encoding == "ascii" else str(text).encode()
