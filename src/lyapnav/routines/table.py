"""CSV as spreadsheets save it: any common separator, a title above the header, empty rows, any letter case."""

from __future__ import annotations

import csv
import io
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

from lyapnav.world.errors import InputError

SEPARATORS = ",;\t|"
TITLE_LINES = 50  # How far down the header is looked for.


@dataclass(frozen=True)
class Table:
    path: Path
    separator: str
    names: list[str]  # In lower case.
    columns: list[list[str]]
    lines: list[int]  # Where in the file each row is.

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
        text = path.read_text(encoding="utf-8-sig")
        if "\0" in text:
            raise UnicodeError
        return _parse(path, text, *_find_header(path, text, required))
    except OSError as error:
        raise InputError(f"cannot read {path}: {error.strerror}; check the path") from error
    except UnicodeError as error:
        raise InputError(f"{path} is not UTF-8 text; save it as 'CSV UTF-8'") from error
    except csv.Error as error:
        raise InputError(f"{path} is not valid CSV ({error}); look for a stray quotation mark") from error


def _find_header(path: Path, text: str, required: Sequence[str]) -> tuple[int, str, list[str]]:
    wanted = {fold(name) for name in required}
    candidates = [
        (
            number,
            separator,
            [fold(cell) for cell in next(csv.reader([line], delimiter=separator, skipinitialspace=True))],
        )
        for number, line in enumerate(islice(io.StringIO(text[:1_000_000]), TITLE_LINES), 1)
        for separator in SEPARATORS
    ]
    if not text.strip():
        raise InputError(f"{path} is empty; it needs a header with the columns {', '.join(required)}")
    best = max(candidates, key=lambda candidate: (len(wanted & set(candidate[2])), len(candidate[2]), -candidate[0]))
    if absent := sorted(wanted - set(best[2])):
        raise InputError(f"{path} has no column {absent[0]!r}, only {best[2]}; rename one, or name it in an option")
    return best


def _parse(path: Path, text: str, header_line: int, separator: str, names: list[str]) -> Table:
    body = islice(io.StringIO(text), header_line, None)
    reader = csv.reader(body, delimiter=separator, skipinitialspace=True, strict=True)
    width, cells, lines = len(names), [], []
    for row in reader:
        if not "".join(row).strip():
            continue
        if len(row) != width:
            if "".join(row[width:]).strip():
                where = f"{path}, line {header_line + reader.line_num}"
                raise InputError(f"{where}: {len(row)} cells under {width} names; quote cells that hold {separator!r}")
            row = (row + [""] * width)[:width]
        cells += row
        lines.append(header_line + reader.line_num)
    if not lines:
        raise InputError(f"{path} has a header but no rows; add at least one")
    return Table(path, separator, names, [[cell.strip() for cell in cells[k::width]] for k in range(width)], lines)
