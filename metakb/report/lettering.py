"""Users' names as text that a plot can show: short, distinct, and in a font that has them."""

from __future__ import annotations

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import cache
from unicodedata import east_asian_width

from anyascii import anyascii
from matplotlib import font_manager
from matplotlib.ft2font import FT2Font

log = logging.getLogger("metakb")

FONT = "DejaVu Sans"
LONGEST = 32
# What XML forbids, what breaks a line, and the marks that reverse the direction of text.
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
_viewer_has_fonts = ContextVar("viewer_has_fonts", default=False)


@contextmanager
def for_browser(is_for_browser: bool = True) -> Iterator[None]:
    """Draw plots whose text a browser will set, so that no font is needed on this machine."""
    token = _viewer_has_fonts.set(is_for_browser)
    try:
        yield
    finally:
        _viewer_has_fonts.reset(token)


def labels(names: Iterable[str], longest: int = LONGEST) -> dict[str, str]:
    """A different label for each name, about `longest` Latin letters wide at most."""
    whole = {name: legible(name) for name in names}
    found = _tell_apart(whole, longest)
    uses: Counter[str] = Counter()
    for name in sorted(found):
        uses[found[name]] += 1
        if (use := uses[found[name]]) > 1:
            found[name] += f" ({use})"
    return {name: found[name] for name in whole}


def label(name: str, longest: int = 2 * LONGEST) -> str:
    return _shorten(legible(name), longest)


def legible(text: str) -> str:
    """`text` on one line, with Latin letters in place of those that no installed font has."""
    text = _UNPRINTABLE.sub(" ", text)
    if text.isascii() or _viewer_has_fonts.get():
        return text
    return "".join(letter if _font_with(letter) else _in_latin(letter) for letter in text)


def fonts_for(text: str) -> list[str]:
    """Font families that together cover `text`. The generic one is for viewers of an SVG."""
    others = filter(None, map(_font_with, text))
    return list(dict.fromkeys([FONT, *others, "sans-serif"]))


def columns(text: str) -> int:
    """The width of `text` in Latin letters."""
    return sum(2 if east_asian_width(letter) in "WF" else 1 for letter in text)


def _tell_apart(texts: dict[str, str], longest: int) -> dict[str, str]:
    """Where shortening makes texts alike, skip ahead to where they differ."""
    found = {name: _shorten(text, longest) for name, text in texts.items()}
    alike = defaultdict(list)
    for name, short in found.items():
        alike[short].append(name)
    head = longest // 4
    for short, group in alike.items():
        shared = _shared_start([texts[name] for name in group])
        if len(group) > 1 and short != texts[group[0]] and shared > head + 4:
            rests = {name: f"{texts[name][:head]}…{texts[name][shared - 3 :]}" for name in group}
            found |= _tell_apart(rests, longest)
    return found


def _shared_start(texts: list[str]) -> int:
    in_step = enumerate(zip(*texts, strict=False))
    return next((at for at, letters in in_step if len(set(letters)) > 1), min(map(len, texts)))


def _shorten(text: str, longest: int) -> str:
    """Cut from the middle, since variants of a name tend to differ at the end."""
    if columns(text) <= longest:
        return text
    for kept in range(min(longest, len(text)) - 1, 1, -1):
        tail = max(kept // 3, 1)
        if columns(short := f"{text[: kept - tail]}…{text[-tail:]}") <= longest:
            break
    return short


def _in_latin(letter: str) -> str:
    _warn_of_fonts()
    return anyascii(letter) or "?"


@cache
def _warn_of_fonts() -> None:
    log.warning(
        "No installed font has all the letters of these names, so some are spelled in Latin "
        "letters. Install a font that has them, such as Noto, or write an .svg file."
    )


@cache
def _font_with(letter: str) -> str | None:
    if font_manager.get_font(font_manager.findfont(FONT)).get_char_index(ord(letter)):
        return FONT
    for path, (family, letters) in _system_fonts().items():
        if ord(letter) in letters:
            _register(path)
            return family
    return None


@cache
def _system_fonts() -> dict[str, tuple[str, frozenset[int]]]:
    """Read afresh, as matplotlib's own list misses fonts installed after its first run."""
    fonts = {}
    for path in sorted(font_manager.findSystemFonts(), key=lambda p: ("Sans" not in p, p)):
        with suppress(OSError, RuntimeError):
            font = FT2Font(path)
            is_upright = font.style_name in ("Regular", "Book", "Roman", "W3")
            if is_upright and font.scalable and "lastresort" not in font.postscript_name.lower():
                fonts[path] = (font.family_name, frozenset(font.get_charmap()))
    return fonts


@cache
def _register(path: str) -> None:
    font_manager.fontManager.addfont(path)
