"""`lyapnav bench routines`: held-out conformance, motion recognition, forecasts and learning speed."""

from __future__ import annotations

import argparse
import json
from pathlib import Path
from typing import Any

from lyapnav.world.reply import Reply, add_json


def add_parser(benchmarks: Any) -> None:
    parser = benchmarks.add_parser("routines", help="learning, monitoring and recognising routines")
    parts = parser.add_subparsers(dest="part", metavar="PART", required=True)
    parts.add_parser("tug", help="held-out Timed Up and Go runs").add_argument("log", type=Path)
    parts.add_parser("recogniser", help="motions in simulated lidar tracks").add_argument("--seed", type=int, default=0)
    parts.add_parser("place", help="forecasts of a passage").add_argument("--seeds", type=int, default=20)
    parts.add_parser("speed", help="learning long logs").add_argument("--events", type=int, default=1_000_000)
    for part in parts.choices.values():
        add_json(part)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> Reply:
    if args.part == "tug":
        from lyapnav.bench.routines_tug import measure

        data = measure(args.log)
    else:
        from lyapnav.bench import routines_simulated as simulated

        if args.part == "recogniser":
            data = simulated.recognition(args.seed)
        else:
            data = simulated.forecasts(args.seeds) if args.part == "place" else simulated.speed(args.events)
    return Reply(data, "\n".join(f"{name}: {json.dumps(value)}" for name, value in data.items()))
