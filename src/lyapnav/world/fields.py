"""Reading YAML files that people wrote, with errors that name the file, the key and the cure."""

import difflib
import math
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

import yaml

from lyapnav.world.errors import InputError

MAX_BYTES = 10_000_000
_TRUTH = {"true": True, "1": True, "yes": True, "on": True, "false": False, "0": False, "no": False, "off": False}


def suggestion(name: str, valid: Iterable[str]) -> str:
    valid = sorted(valid)
    longer = [option for option in valid if option.startswith(f"{name.lower()}_")]
    nearest = longer or difflib.get_close_matches(name.lower(), valid, n=1, cutoff=0.5)
    return f"did you mean {' or '.join(map(repr, nearest))}?" if nearest else f"choose from {', '.join(valid)}"


class _Loader(yaml.BaseLoader):
    """Leaves every scalar as text, so that `5e-2` and `"0.05"` are read alike, and refuses a key given twice."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        seen = set()
        for key, _ in node.value:
            if str(key.value) in seen:
                raise yaml.MarkedYAMLError(problem=f"{key.value!r} is given twice", problem_mark=key.start_mark)
            seen.add(str(key.value))
        return super().construct_mapping(node, deep)


class Fields:
    """One YAML mapping. Each getter checks its value; one without a default requires the key."""

    def __init__(self, values: Any, source: str) -> None:
        if not isinstance(values, dict):
            raise InputError(f"{source}: expected lines of 'key: value'")
        self.values = {key: value for key, value in values.items() if value not in ("", "~", "null")}
        self.source = source
        self._keys = list(values)

    @classmethod
    def read(cls, path: Path) -> "Fields":
        try:
            if path.stat().st_size > MAX_BYTES:
                raise InputError(f"{path}: larger than {MAX_BYTES // 10**6} MB; is it the YAML file?")
            return cls(yaml.load(path.read_bytes(), _Loader), str(path))
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}; check the path") from error
        except yaml.MarkedYAMLError as error:
            line = f" line {error.problem_mark.line + 1}" if error.problem_mark else ""
            pasted = "\N{NO-BREAK SPACE}".encode() in path.read_bytes()
            cure = "replace its no-break spaces with plain ones" if pasted else "correct the YAML there"
            raise InputError(f"{path}{line}: {error.problem}; {cure}") from error
        except (yaml.YAMLError, RecursionError) as error:
            raise InputError(f"{path}: not YAML text; name the YAML file itself, saved as UTF-8") from error

    def __contains__(self, key: str) -> bool:
        return key in self.values

    def error(self, key: str, wanted: str) -> InputError:
        if key not in self:
            fault = "has no value; give it" if key in self._keys else "is missing; add it as"
            return InputError(f"{self.source}: {key!r} {fault} {wanted}")
        return InputError(f"{self.source}: {key!r} must be {wanted}, not {_as_written(self.values[key])[:60]!r}")

    def allow_only(self, *keys: str) -> None:
        for key in self._keys:
            if key not in keys:
                raise self._unknown(key, keys)

    def _unknown(self, key: str, keys: Sequence[str]) -> InputError:
        cure = "if it is part of a number, use a decimal point, not a comma" if key.isdigit() else suggestion(key, keys)
        return InputError(f"{self.source}: unknown key {key!r}; {cure}")

    def refuse_misspellings(self, *keys: str) -> None:
        """For formats that are not ours, where other tools may add keys of their own."""
        for key in self._keys:
            if key not in keys and difflib.get_close_matches(key.lower(), set(keys) - set(self._keys), cutoff=0.7):
                raise self._unknown(key, keys)

    def require_version(self, newest: int) -> None:
        if self.number("version", 1, low=1) > newest:
            raise InputError(f"{self.source}: format version {self.values['version']} is too new; upgrade lyapnav")

    def text(self, key: str, default: str | None = None) -> str:
        value = self.values.get(key, default)
        if not isinstance(value, str):
            raise self.error(key, "text")
        return value.strip()

    def choice(self, key: str, options: Sequence[str], default: str) -> str:
        value = self.text(key, default).lower()
        if value not in options:
            raise self.error(key, " or ".join(options))
        return value

    def flag(self, key: str, default: bool | None = None) -> bool:
        value = _TRUTH.get(str(self.values.get(key, default)).strip().lower())
        if value is None:
            raise self.error(key, "true or false (1 or 0)")
        return value

    def number(self, key: str, default: float | None = None, low: float = -1e9, high: float = 1e9) -> float:
        value = _to_float(self.values.get(key) if key in self._keys else default)  # Left blank is not left out.
        if not low <= value <= high:
            bounds = (f" from {low:g}" if low > -1e9 else "") + (f" up to {high:g}" if high < 1e9 else "")
            raise self.error(key, f"a number{bounds}")
        return value

    def numbers(self, key: str, *shapes: str) -> tuple[float, ...]:
        """A list as long as one of `shapes`, such as "x, y"."""
        row = _to_row(self.values.get(key))
        if len(row) not in [shape.count(",") + 1 for shape in shapes]:
            raise self.error(key, " or ".join(f"[{shape}]" for shape in shapes) + " in finite numbers")
        return row

    def points(self, key: str, at_least: int) -> list[tuple[float, ...]]:
        value = self.values.get(key)
        rows = [_to_row(row) for row in value] if isinstance(value, list) else []
        if len(rows) < at_least or any(len(row) != 2 for row in rows):
            raise self.error(
                key, f"a list of {at_least} or more [x, y] points" + " without quotes" * isinstance(value, str)
            )
        return rows

    def section(self, key: str) -> "Fields":
        return Fields(self.values.get(key, {}), f"{self.source}: {key}")

    def sections(self, key: str) -> list["Fields"]:
        items = self.values.get(key, [])
        if not isinstance(items, list):
            raise self.error(key, "a list")
        return [Fields(item, f"{self.source}: {key} entry {i}") for i, item in enumerate(items, 1)]


def _as_written(value: Any) -> str:
    """Without the quotes that the loader's text would get, which look like the fault."""
    return value if isinstance(value, str) else str(value).replace("'", "")


def _to_float(value: Any) -> float:
    try:
        return float(value)
    except (TypeError, ValueError):
        return math.nan


def _to_row(value: Any) -> tuple[float, ...]:
    row = tuple(map(_to_float, value)) if isinstance(value, list) else ()
    return row if all(abs(number) <= 1e9 for number in row) else ()
