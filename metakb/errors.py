"""Errors that the command line prints as one message, without a traceback."""

from importlib.util import find_spec

from metakb.loaders.errors import UserError, unknown_name

__all__ = ["UserError", "install_line", "require_extra", "unknown_name"]


def install_line(extra: str) -> str:
    """The command that adds an optional extra, run in a clone of the project."""
    return f'pip install ".[{extra}]"'


def require_extra(module: str, extra: str) -> None:
    """Stop with the install line unless `module` can be imported."""
    if find_spec(module) is None:
        raise UserError(
            f"This needs {module}, which is not installed. "
            f"In your clone of metakb, run: {install_line(extra)}"
        )
