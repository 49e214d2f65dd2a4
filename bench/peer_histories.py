"""How each library judges a period by those before it. Runs in that library's own environment.

A check counts the alerts for one column. Most columns are the same from one case to the next, and
are judged only once.
"""

import json
import sys
from functools import cache
from importlib.metadata import version
from pathlib import Path

import pandas as pd

PERIOD = "(period)"


def popmon(past: pd.DataFrame, current: pd.DataFrame, names: list[str]) -> list[int]:
    """Red lights against a rolling reference, with its default rules."""
    from popmon import Settings, df_stability_metrics

    settings = Settings(time_axis=PERIOD, reference_type="rolling")
    settings.comparison.window = min(settings.comparison.window, past[PERIOD].nunique())
    found = df_stability_metrics(
        pd.concat([past, current], ignore_index=True),
        settings,
        time_width=1,
        time_offset=0,
        features=[f"{PERIOD}:{name}" for name in names],
    )
    return [found["alerts"][name]["n_red"].iloc[-1] for name in names]


def evidently(past: pd.DataFrame, current: pd.DataFrame, names: list[str]) -> list[int]:
    """Its drift preset. It refuses an empty column, which counts as an alert."""
    from evidently import Report
    from evidently.presets import DataDriftPreset

    failed = dict.fromkeys(names, 1)
    if full := [n for n in names if past[n].notna().any() and current[n].notna().any()]:
        report = Report([DataDriftPreset()], include_tests=True).run(current[full], past[full])
        for test in report.dict()["tests"][1:]:
            failed[test["metric_config"]["params"]["column"]] = test["status"] == "FAIL"
    return list(failed.values())


def nannyml(past: pd.DataFrame, current: pd.DataFrame, names: list[str]) -> list[int]:
    """Alerts of drift and of data quality, with thresholds learnt from a chunk for each period."""
    import nannyml as nml

    past, current = (
        side.assign(**{PERIOD: pd.to_datetime(side[PERIOD], unit="D")}) for side in (past, current)
    )
    text = [name for name in names if past[name].dtype.kind == "O"]
    checks = {
        nml.UnivariateDriftCalculator: names,
        nml.MissingValuesCalculator: names,
        nml.UnseenValuesCalculator: text,
        nml.NumericalRangeCalculator: [name for name in names if name not in text],
    }
    alerts = dict.fromkeys(names, 0)
    for check, some in checks.items():
        if some:
            fitted = check(some, timestamp_column_name=PERIOD, chunk_period="D").fit(past)
            last = fitted.calculate(current).to_df().iloc[-1]
            for name in some:
                alerts[name] += last[name][
                    [key for key in last[name].index if "alert" in key]
                ].sum()
    return list(alerts.values())


def main(library: str, folder: str, past_periods: str) -> None:
    """Print each saved case's alerts, column by column."""
    table, check, known = pd.read_parquet(Path(folder, "table")), globals()[library], {}
    columns, answers = list(table.columns.drop(PERIOD)), []

    @cache
    def before(period: int) -> pd.DataFrame:
        return table[table[PERIOD].between(period - int(past_periods), period - 1)]

    for path in sorted(Path(folder).glob("*.parquet")):
        current = pd.read_parquet(path)
        period = current[PERIOD].iloc[0]
        keys = {name: (period, name, current[name].to_csv(index=False)) for name in columns}
        if todo := [name for name in columns if keys[name] not in known]:
            sides = [
                side[[PERIOD, *todo]].reset_index(drop=True) for side in (before(period), current)
            ]
            known.update(zip(map(keys.get, todo), check(*sides, todo), strict=True))
        answers.append({name: int(known[key]) for name, key in keys.items()})
    print(json.dumps({"version": version(library), "answers": answers}))


if __name__ == "__main__":
    main(*sys.argv[1:])
