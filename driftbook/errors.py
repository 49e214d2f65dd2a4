"""The error that users see, and the checks that many functions share."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from difflib import get_close_matches

GATES = ("broken", "worse", "unusual", "significant", "low", "any")  # the levels of --fail-on


class InputError(ValueError):
    """The input cannot be used. The message names the cause in one line."""


_on_command_line = ContextVar("on_command_line", default=False)


@contextmanager
def on_command_line() -> Iterator[None]:
    """Within this block, messages name the command's options and not Python's arguments."""
    token = _on_command_line.set(True)
    try:
        yield
    finally:
        _on_command_line.reset(token)


def option(name: str, value: object = None) -> str:
    """An argument as its user would write it: `time=` in Python, and `--time` in a shell."""
    if not _on_command_line.get():
        return f"{name}=" if value is None else f"{name}={value!r}"
    written = {".": "point", ",": "comma"}.get(str(value), value)
    return f"--{name}" if value is None or value is True else f"--{name} {written}"


def require_names(names: Iterable[object], known: Iterable[object], what: str) -> None:
    """Refuse the first of `names` that is not known, and suggest the nearest that is."""
    choices = [str(choice) for choice in known]
    for name in map(str, names):
        if name not in choices:
            nearest = get_close_matches(name, choices, n=1, cutoff=0)
            hint = f" Did you mean {nearest[0]!r}?" if nearest else ""
            raise InputError(f"There is no {what} named {name!r}.{hint}")


def require_alpha(alpha: float) -> None:
    """Refuse a false-alarm rate that is not a probability."""
    if not 0 < alpha < 1:
        raise InputError(f"alpha must lie between 0 and 1, not {alpha}.")
