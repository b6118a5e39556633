"""The commands' JSON records as pandas frames."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from pandas import DataFrame

# JSON spells NaN and the infinities of these as text.
_FIGURES = {
    *("value", "min", "max", "stddev", "baseline_value", "ratio", "low", "high"),
    *("most_slowdown", "max_error", "before", "after"),
}


def frame(records: Iterable[Mapping[str, Any]]) -> DataFrame:
    """A column for each key and each parameter. A parameter named as a key is `params.NAME`."""
    try:
        import pandas
    except ModuleNotFoundError as missing:
        raise ModuleNotFoundError("frames need pandas: pip install pandas") from missing
    rows = list(records)
    table = pandas.DataFrame(rows)
    for name in table.columns:
        if name in _FIGURES:
            table[name] = table[name].astype(float)
        elif name.endswith("_at"):
            table[name] = pandas.to_datetime(table[name], utc=True)
    if "params" in table.columns:
        place = list(table.columns).index("params")
        params = pandas.DataFrame([row["params"] for row in rows])
        params.columns = [f"params.{p}" if p in table.columns else p for p in params.columns]
        table = pandas.concat([table.iloc[:, :place], params, table.iloc[:, place + 1 :]], axis=1)
    return table


def unfold(records: Iterable[Mapping[str, Any]], key: str) -> list[dict[str, Any]]:
    """A record for each item of each record's list `key`, with the record's other keys."""
    return [
        {**{name: value for name, value in record.items() if name != key}, **item}
        for record in records
        for item in record[key]
    ]
