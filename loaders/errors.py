"""The error for a user's mistake, and the help for a mistyped name."""

from collections.abc import Iterable
from difflib import get_close_matches

_MOST_NAMES_LISTED = 12


class UserError(ValueError):
    """A mistake the user can fix. The message names the cause and the cure."""


def unknown_name(kind: str, name: str, known: Iterable[str], where: str = "") -> UserError:
    """The error for a `kind` of thing that has no such name, with the nearest matches."""
    by_folded = {candidate.casefold(): candidate for candidate in known}
    message = f"There is no {kind} {name!r}{f' in {where}' if where else ''}."
    if close := get_close_matches(name.casefold(), by_folded, n=3):
        return UserError(
            f"{message} Did you mean {' or '.join(repr(by_folded[c]) for c in close)}?"
        )
    if not by_folded:
        return UserError(message)
    listed = ", ".join(list(by_folded.values())[:_MOST_NAMES_LISTED])
    rest = len(by_folded) - _MOST_NAMES_LISTED
    return UserError(f"{message} Choose from {listed}{f' and {rest} more' if rest > 0 else ''}.")
