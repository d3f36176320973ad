"""Numbers and times in a table's cells. Where a cell could mean two things, the reader asks."""

from __future__ import annotations

import math
import re
from array import array
from collections.abc import Sequence
from datetime import datetime, timezone

from lyapnav.routines.table import Table

UNITS = {"ns": 1e-9, "us": 1e-6, "ms": 1e-3, "s": 1.0, "min": 60.0, "h": 3600.0, "d": 86400.0}
NO_VALUE = {"", "-", "na", "n/a", "#n/a", "nan", "null", "none"}
_NUMERIC = re.compile(r"[-+\u2212]?[.,]?\d[\d.,'\u2019\s]*([eE][-+]?\d+)?")
_EITHER_MARK = re.compile(r"[-+\u2212]?[1-9]\d{0,2}[.,]\d{3}")
_GROUPED = {
    mark: re.compile(rf"[-+]?[1-9]\d{{0,2}}([{group}'\u2019\s]\d{{3}})+([{mark}]\d*)?") for mark, group in (".,", ",.")
}
_TIME_OF_DAY = re.compile(r"(\d+):([0-5]\d)(?::([0-5]\d(?:[.,]\d+)?))")
_ISO = re.compile(
    r"(\d{4})-?(\d\d)-?(\d\d)(?:[T ](\d\d?):?(\d\d)(?::?(\d\d)(?:[.,](\d+))?)?)? ?(?:(Z|UTC)|([-+]\d\d):?(\d\d)?)?",
    re.I,
)


def is_numeric(cells: Sequence[str]) -> bool:
    """Whether a column is meant to hold numbers, even if a few of its cells do not."""
    sample = [cell for cell in dict.fromkeys(cells) if cell.lower() not in NO_VALUE][:1000]
    return 2 * sum(bool(_NUMERIC.fullmatch(cell)) for cell in sample) >= len(sample) > 0


def decimal_mark(table: Table, names: Sequence[str]) -> str:
    """The mark that the named columns use, judged by the first cell that leaves no doubt."""
    doubtful = []
    for name in names:
        for index, cell in enumerate(table.column(name)):
            if ("," in cell or "." in cell) and _NUMERIC.fullmatch(cell):
                if not _EITHER_MARK.fullmatch(cell):
                    last = max(".,", key=cell.rfind)
                    return last if cell.count(last) == 1 else ".,".replace(last, "")
                doubtful.append((index, cell))
    usual = "," if table.separator == ";" else "."
    for index, cell in doubtful:
        if usual not in cell:
            raise table.error(index, f"{cell!r} may be a fraction or thousands; pass --decimal . or --decimal ,")
    return usual


def numbers(table: Table, name: str, mark: str) -> Sequence[float]:
    """A column's numbers, with NaN where it has no value."""
    cells = table.column(name)
    try:
        if mark == "." and math.isfinite(sum(plain := array("d", map(float, cells)))):
            return plain
    except ValueError:
        pass  # Not all plain: go cell by cell, which also finds the one to blame.
    return array("d", (_number(table, name, index, cell, mark) for index, cell in enumerate(cells)))


def seconds(table: Table, name: str, mark: str, unit: str = "s", pattern: str | None = None) -> Sequence[float]:
    """A column of times: numbers in `unit`, h:mm:ss, ISO 8601, or dates in a strptime `pattern`."""
    cells = table.column(name)
    if pattern is None and _NUMERIC.fullmatch(cells[0]):
        values = numbers(table, name, mark)
        if blanks := [index for index, value in enumerate(values) if math.isnan(value)]:
            raise table.error(blanks[0], f"{name!r} has no value; fill it in or delete the row")
        return array("d", (value * UNITS[unit] for value in values))
    times, first_kind = array("d"), None
    for index, cell in enumerate(cells):
        try:
            time, kind = _time(cell, pattern)
        except ValueError as error:
            cure = f"make it match {pattern!r}" if pattern else "use seconds or ISO 8601, or pass --time-format"
            raise table.error(index, f"{cell!r} is not a time; {cure}") from error
        first_kind = first_kind or kind
        if kind != first_kind:
            raise table.error(index, f"{cell!r} is {kind}, but the first row has {first_kind}; use one form")
        times.append(time)
    return times


def _number(table: Table, name: str, index: int, cell: str, mark: str) -> float:
    if cell.lower() in NO_VALUE:
        return math.nan
    text = cell.replace("\u2212", "-")
    if _GROUPED[mark].fullmatch(text):
        text = re.sub(rf"[^-+\d{mark}]", "", text)
    try:
        if not (mark == "," and "." in text) and math.isfinite(value := float(text.replace(mark, "."))):
            return value
    except ValueError:
        pass
    raise table.error(index, f"{cell!r} in {name!r} is not a number with the decimal mark {mark!r}; correct it")


def _time(cell: str, pattern: str | None) -> tuple[float, str]:
    if pattern is None and (match := _TIME_OF_DAY.fullmatch(cell)):
        return 3600 * int(match[1]) + 60 * int(match[2]) + float(match[3].replace(",", ".")), "a time of day"
    moment = datetime.strptime(cell, pattern) if pattern else _iso(cell)
    if moment.tzinfo:
        return moment.timestamp(), "a date with a time zone"
    return moment.replace(tzinfo=timezone.utc).timestamp(), "a date without a time zone"


def _iso(cell: str) -> datetime:
    try:
        return datetime.fromisoformat(cell)
    except ValueError:
        if not (match := _ISO.fullmatch(cell)):
            raise
    # Python 3.10 reads only the spelling that it writes itself.
    year, month, day, hour, minute, second, fraction, utc, zone_hours, zone_minutes = match.groups("")
    zone = "+00:00" if utc else zone_hours and f"{zone_hours}:{zone_minutes:0>2}"
    return datetime.fromisoformat(f"{year}-{month}-{day}T{hour:0>2}:{minute:0>2}:{second:0>2}.{fraction:0<6.6}{zone}")
