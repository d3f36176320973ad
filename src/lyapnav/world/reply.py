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
