"""The jobs that use a model and leave it as it is."""

from __future__ import annotations

import argparse
from dataclasses import asdict
from pathlib import Path
from typing import Any

from lyapnav.cli.routines.options import add_criteria, add_job, apart, given, queries, read
from lyapnav.cli.routines.verdicts import describe, to_json
from lyapnav.world.errors import InputError
from lyapnav.world.reply import Reply

SHOWN = 50  # Violations printed as text; --json has them all.


def add_jobs(jobs: Any) -> None:
    monitor = add_job(jobs, _monitor, "model", "log")
    monitor.add_argument("--until", type=float, metavar="SECONDS", help="when watching ended, if after the last row")

    add_criteria(add_job(jobs, _check, "model"), "decide this; by default, that there is no deadlock", search=True)

    export = add_job(jobs, _export, "model", output="the XML file")
    export.add_argument("--levels", type=int, default=argparse.SUPPRESS, help="rescale each state to 0..LEVELS")
    add_criteria(export, "write this into the file", search=False)

    add_job(jobs, _show, "model").add_argument("-o", "--output", type=Path, help="also draw it into this SVG file")


def _monitor(args: argparse.Namespace) -> Reply:
    """list the wrong, early, late and missing switches in a log"""
    from lyapnav.routines import monitor, store

    model = store.load(args.model)
    log = read(args, args.log, model)
    violations = monitor.replay(model, log.events, args.until)
    lines = [*log.notes, *(f"row {v.row}: {v.kind}: {v.message}" for v in violations[:SHOWN])]
    more = f"; the first {SHOWN} are shown, and --json gives all" if len(violations) > SHOWN else ""
    lines.append(f"{len(log.events)} rows, {len(violations)} violation{'s' * (len(violations) != 1)}{more}")
    data = {"events": len(log.events), "violations": [v.to_json() for v in violations], "notes": log.notes}
    return Reply(data, "\n".join(lines), not violations)


def _check(args: argparse.Namespace) -> Reply:
    """check the composed model for reachability, safety and deadlock"""
    from lyapnav.routines import checker, store, summary

    model = store.load(args.model)
    verdicts = checker.check(model, queries(args), **given(args, "tick", "limit"))
    notes = [f"{actor!r} has never been seen to leave {motion!r}" for actor, motion in summary.dead_ends(model)]
    holds = all(verdict.holds for verdict in verdicts)
    data = {"holds": holds, "verdicts": [to_json(verdict) for verdict in verdicts], "notes": notes}
    return Reply(data, "\n".join([*notes, *map(describe, verdicts)]), holds)


def _export(args: argparse.Namespace) -> Reply:
    """write the composed model as Uppaal XML"""
    from lyapnav.routines import store, uppaal

    xml = uppaal.to_uppaal(store.load(args.model), queries(args), **given(args, "tick", "levels"))
    store.write(apart(args.output, args.model), xml.encode())
    return Reply({"output": str(args.output)}, f"saved {args.output}")


def _show(args: argparse.Namespace) -> Reply:
    """list a model's switches, and draw them"""
    from lyapnav.routines import drawing, layout, store, summary

    model = store.load(args.model)
    actors = {actor: summary.switches(model, actor) for actor in model.actors}
    lines = []
    for actor, switches in actors.items():
        lines.append(f"{actor}: starts in {' or '.join(model.actors[actor].first)}")
        lines += [f"  {s.source} -> {s.target} (n={s.count}): {'; '.join(s.conditions)}" for s in switches]
    if args.output:
        if args.output.suffix.lower() != ".svg":
            raise InputError(f"the drawing is SVG, which {args.output} does not say; end the name with .svg")
        store.write(args.output, drawing.to_svg(model).encode())
    data = {"actors": {actor: [asdict(switch) for switch in switches] for actor, switches in actors.items()}}
    return Reply({**data, "settings": asdict(model.settings)}, "\n".join(map(layout.printable, lines)))
