"""A chapter's parameters, checked against the tables that they name and completed from them."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from analysis.datasets import load
from driftbook.errors import InputError, require_names
from driftbook.publishing.chapters import Chapter
from driftbook.publishing.reruns.inference import columns_for, periods_for
from driftbook.tables.headers import find, name_key
from driftbook.tables.pairing.periods import period_of, rows_in
from driftbook.tables.reader import read_names, read_table


def checked(chapter: Chapter, parameters: Mapping[str, Any]) -> tuple[dict[str, Any], list[str]]:
    """The parameters that differ from the defaults, and a sentence for each that was inferred.

    A misspelt parameter or column is refused here, since papermill would only warn.
    """
    require_names(parameters, chapter.parameters, f"parameter of {chapter.name!r}")
    defaults = {name: parameter.default for name, parameter in chapter.parameters.items()}
    values, notes = dict(parameters), list[str]()
    paths = [name for name in defaults if name.split("_")[-1] == "path" and values.get(name)]
    for name in paths:
        values[name] = str(Path(str(values[name])).expanduser().resolve())
        if not Path(values[name]).exists():
            raise InputError(f"There is no file {parameters[name]} (parameter {name}).")
    columns = [name for name in defaults if name.endswith(("_column", "_columns"))]
    named = [name for name in columns if values.get(name) not in (None, [], defaults[name])]
    files = [values[name] for name in paths if name != "result_path"]
    if files or named:
        tables = map(read_names, files) if files else map(load, chapter.sources)
        headers = list(dict.fromkeys(column for table in tables for column in table))
        for name in columns if headers else ():
            # Defaults name columns of the book's data, which a reader's table may have too.
            if (
                name not in values
                and defaults[name]
                and name_key(defaults[name]) in map(name_key, headers)
            ):
                values[name] = defaults[name]
            if values.get(name):
                values[name] = _spelt_as_in(headers, name, values[name])
    if files:
        notes = _complete(chapter, values, defaults, files[0])
    return {name: value for name, value in values.items() if value != defaults[name]}, notes


def _spelt_as_in(headers: list[str], parameter: str, value: Any) -> Any:
    try:
        columns = find(value if isinstance(value, list | tuple) else [value], headers)
    except InputError as error:
        raise InputError(f"{error} Set the parameter {parameter}.") from error
    return columns if parameter.endswith("_columns") else columns[0]


def _complete(
    chapter: Chapter, values: dict[str, Any], defaults: dict[str, Any], path: str
) -> list[str]:
    """Add to `values` what the table settles."""
    wanted = [name for name in [*chapter.needs, *chapter.infers] if name not in values]
    periods = [name for name in defaults if name.endswith(("_period", "_periods"))]
    if not wanted and all(name in values for name in periods):
        return []
    table = read_table(path)
    found, notes = columns_for(table, values, wanted, chapter.needs) if wanted else ({}, [])
    values |= found
    if periods:
        column = table[values["period_column"]]
        try:
            for name in periods:
                rows_in(
                    table, period_of(column, (defaults | values)[name]), (defaults | values)[name]
                )
            kept = [
                f"{name} is {defaults[name]}, its default."
                for name in periods
                if name not in values
            ]
        except InputError:
            found, kept = periods_for(column, values, periods)
            values |= found
        notes += kept
    return notes
