"""A chapter's parameters from the command line or a YAML file.

Values arrive as text and take their type from the parameter. YAML's own rules would turn the
country NO into False, the code 0123 into 83 and the column 2024 into a number.
"""

import re
from pathlib import Path
from typing import Any

import yaml

from driftbook.errors import InputError, require_names
from driftbook.publishing.chapters import Chapter

_TRUTH = {"true": True, "yes": True, "false": False, "no": False}
_NUMBER = re.compile(r"-?(0|[1-9]\d*|(?=\.\d))(\.\d*)?([eE][-+]?\d+)?")


def from_yaml(path: Path) -> dict[str, Any]:
    """Paths in the file are relative to the caller's folder, like those on the command line."""
    found = _parsed(path.read_bytes(), path.name)
    if not isinstance(found, dict):
        raise InputError(f"{path.name} must hold one `name: value` on each line.")
    return found


def typed(chapter: Chapter, written: dict[str, Any]) -> dict[str, Any]:
    require_names(written, chapter.parameters, f"parameter of {chapter.name!r}")
    return {
        name: _typed(name, text, chapter.parameters[name].default) for name, text in written.items()
    }


def _typed(name: str, text: Any, default: Any) -> Any:
    """A parameter's text as a value of its default's type."""
    several = name.endswith("_columns") or isinstance(default, list | tuple)
    # A period's default may be a year where the user's is "Q1".
    number = isinstance(default, int | float) and not name.endswith("period")
    if text in ("None", "null", "~", "") and not number:
        return [] if isinstance(default, list | tuple) else None
    if name.endswith(("path", "_column")):
        if not isinstance(text, str):
            raise InputError(f"The parameter {name} takes a single name.")
        return text
    if isinstance(text, str) and text[:1] + text[-1:] in ("[]", "{}"):
        text = _parsed(text, f"The value of {name}")
    elif isinstance(text, str) and several:
        text = [item.strip() for item in text.split(",")]
    if isinstance(default, bool):
        require_names([word := str(text).lower()], _TRUTH, f"value of {name}")
        return _TRUTH[word]
    value = text if name.endswith("_columns") else _numbers(text)
    if number and not isinstance(value, int | type(default)):
        raise InputError(f"The parameter {name} must be a number like {default}, not {text!r}.")
    return value


def _numbers(text: Any) -> Any:
    if isinstance(text, list):
        return list(map(_numbers, text))
    if isinstance(text, dict):
        return {key: _numbers(item) for key, item in text.items()}
    if not _NUMBER.fullmatch(text):
        return text
    return int(text) if text.lstrip("-").isdigit() else float(text)


def _parsed(text: str | bytes, source: str) -> Any:
    try:
        return yaml.load(text, yaml.BaseLoader)  # builds only text, lists and mappings
    except yaml.YAMLError as error:
        raise InputError(f"{source} is not valid YAML: {' '.join(str(error).split())}") from None
