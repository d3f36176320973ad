"""What a command hands back."""

import argparse
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Reply:
    data: dict[str, Any]  # printed with --json
    text: str  # printed otherwise
    ok: bool = True  # False if the job ran and failed


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print one JSON object and nothing else")


def positive(text: str) -> int:
    """An argument that counts something."""
    if not text.isdecimal() or int(text) < 1:
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number above zero")
    return int(text)


def table(rows: list[dict[str, Any]]) -> str:
    """Rows with the same keys, as aligned text."""
    lines = [[key.replace("_", " ") for key in rows[0]]]
    lines += [[f"{value:.4g}" if isinstance(value, float) else str(value) for value in row.values()] for row in rows]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join("  ".join(map(str.ljust, line, widths)).rstrip() for line in lines)
