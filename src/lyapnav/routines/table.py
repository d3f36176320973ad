"""CSV as spreadsheets save it: any common separator, a title above the header, empty rows, any letter case."""

from __future__ import annotations

import csv
import unicodedata
from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from lyapnav.world.errors import InputError

SEPARATORS = ",;\t|"
TITLE_LINES = 50  # How far down the header is looked for.
BLOCK = 4096  # Rows among which equal cells share one string.


@dataclass(frozen=True)
class Table:
    path: Path
    separator: str
    names: list[str]  # In lower case.
    columns: list[list[str]]
    lines: Sequence[int]  # Where in the file each row is.

    def column(self, name: str) -> list[str]:
        if self.names.count(fold(name)) > 1:
            raise InputError(f"{self.path} has several columns called {name!r}; rename all but one")
        return self.columns[self.names.index(fold(name))]

    def error(self, index: int, problem: str) -> InputError:
        return InputError(f"{self.path}, line {self.lines[index]} (row {index + 1}): {problem}")


def fold(name: str) -> str:
    """The form in which names are compared."""
    return " ".join(unicodedata.normalize("NFKC", name).split()).casefold()


def read_table(path: Path, required: Sequence[str]) -> Table:
    """Read the rows under the first line that names all the `required` columns."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            lines = map(_plain, file)
            top = list(islice(lines, TITLE_LINES))
            header_line, separator, names = _find_header(path, top, required)
            return _parse(path, chain(top[header_line:], lines), header_line, separator, names)
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}; check the path") from error
    except UnicodeError as error:
        raise InputError(f"{path} is not UTF-8 text; save it as 'CSV UTF-8'") from error
    except csv.Error as error:
        raise InputError(f"{path} is not valid CSV ({error}); look for a stray quotation mark") from error


def _plain(line: str) -> str:
    if "\0" in line:  # UTF-16 with no byte-order mark.
        raise UnicodeError
    return line


def _find_header(path: Path, top: Sequence[str], required: Sequence[str]) -> tuple[int, str, list[str]]:
    if not "".join(top).strip():
        raise InputError(f"{path} is empty; it needs a header with the columns {', '.join(required)}")
    wanted = {fold(name) for name in required}
    candidates = [
        (number, separator, list(map(fold, next(csv.reader([line], delimiter=separator, skipinitialspace=True)))))
        for number, line in enumerate(top, 1)
        for separator in SEPARATORS
    ]
    best = max(candidates, key=lambda candidate: (len(wanted & set(candidate[2])), len(candidate[2]), -candidate[0]))
    if absent := sorted(wanted - set(best[2])):
        raise InputError(f"{path} has no column {absent[0]!r}, only {best[2]}; rename one, or name it in an option")
    return best


def _parse(path: Path, body: Iterable[str], header_line: int, separator: str, names: list[str]) -> Table:
    rows = _rows(path, body, header_line, separator, len(names))
    columns, lines = [list[str]() for _ in names], array("q")
    while block := list(islice(rows, BLOCK)):
        numbers, cells = zip(*block, strict=True)
        lines.extend(numbers)
        for column, part in zip(columns, zip(*cells, strict=True), strict=True):
            shared = {cell: cell.strip() for cell in set(part)}
            column += map(shared.__getitem__, part)
    if not lines:
        raise InputError(f"{path} has a header but no rows; add at least one")
    return Table(path, separator, names, columns, lines)


def _rows(
    path: Path, body: Iterable[str], header_line: int, separator: str, width: int
) -> Iterator[tuple[int, list[str]]]:
    """Each row that is not empty: its line in the file, and `width` cells."""
    reader = csv.reader(body, delimiter=separator, skipinitialspace=True, strict=True)
    for row in reader:
        if not "".join(row).strip():
            continue
        if len(row) != width:
            if "".join(row[width:]).strip():
                where = f"{path}, line {header_line + reader.line_num}"
                raise InputError(f"{where}: {len(row)} cells under {width} names; quote cells that hold {separator!r}")
            row = (row + [""] * width)[:width]
        yield header_line + reader.line_num, row
