"""The job that makes or extends a model."""

from __future__ import annotations

import argparse
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from lyapnav.cli.routines.options import add_criteria, add_job, given, names, queries, read
from lyapnav.cli.routines.verdicts import describe, to_json
from lyapnav.world.errors import InputError
from lyapnav.world.reply import Reply

if TYPE_CHECKING:
    from lyapnav.routines.log import Log
    from lyapnav.routines.model import Model, Settings


def add_jobs(jobs: Any) -> None:
    learn = add_job(jobs, _learn, "log", output="the model; an existing one goes on learning")
    learn.add_argument("--granularity", type=float, metavar="SHARE", help="widest box of dwells, over its shortest")
    learn.add_argument("--width", type=_width, action="append", metavar="NAME=R", help="widest box of time or a state")
    learn.add_argument("--early", type=float, metavar="SHARE", help="tolerance below the shortest dwell seen")
    learn.add_argument("--late", type=float, metavar="SHARE", help="tolerance above the longest dwell seen")
    learn.add_argument("--slack", type=float, metavar="SECONDS", help="added to the tolerance, for coarse time stamps")
    learn.add_argument("--waits", type=names, metavar="MOTIONS", help="motions that end when the others are ready")
    learn.add_argument("--new-run", action="store_true", help="the log does not go on where the last one stopped")
    add_criteria(learn, "save the model only if this holds and there is no deadlock", search=True)


def _learn(args: argparse.Namespace) -> Reply:
    """learn a model from a log"""
    from lyapnav.routines import learner, loop, store
    from lyapnav.routines.model import Model

    model = store.load(args.output) if args.output.is_file() and args.output.stat().st_size else Model()
    log = read(args, args.log, model)
    model.settings = _settings(args, model, log)
    for run in list(model.runs) if args.new_run else ():
        learner.end_run(model, run)
    learner.learn(log.events, model)
    criteria = queries(args)
    review = loop.review(model, criteria, **given(args, "tick", "limit")) if criteria else loop.Review(True, "")
    if review.adopted:
        store.save(model, args.output)
    motions = {actor: list(automaton.edges) for actor, automaton in model.actors.items()}
    outcome = f"saved {args.output}" if review.adopted else f"{args.output} is unchanged: {review.reason}"
    sizes = ", ".join(f"{actor!r} has {len(each)} motions" for actor, each in motions.items())
    lines = [*log.notes, *map(describe, review.verdicts), f"learned {len(log.events)} rows; {sizes}", outcome]
    data = {"events": len(log.events), "motions": motions, "saved": review.adopted, "notes": log.notes}
    return Reply({**data, "verdicts": [to_json(v) for v in review.verdicts]}, "\n".join(lines), review.adopted)


def _settings(args: argparse.Namespace, model: Model, log: Log) -> Settings:
    from lyapnav.routines.table import fold

    settings = replace(model.settings, **given(args, "granularity", "early", "late", "slack"))
    if args.width:
        widths = {fold(name): width for name, width in args.width}
        known = {"time", *(name for event in log.events for name in event.state)}
        if unknown := sorted(widths.keys() - known):
            raise InputError(f"--width names {unknown[0]!r}; choose from {sorted(known)}")
        settings = replace(settings, widths={**settings.widths, **widths})
    if args.waits is not None:
        motions = {fold(motion): motion for motion in (*settings.waits, *{event.motion for event in log.events})}
        if unknown := [name for name in args.waits if fold(name) not in motions]:
            raise InputError(f"--waits names {unknown[0]!r}; choose from {sorted(motions.values())}")
        settings = replace(settings, waits=tuple(sorted({motions[fold(name)] for name in args.waits})))
        if model.actors and set(settings.waits) != set(model.settings.waits):
            raise InputError(f"{args.output} was learned with waits {model.settings.waits}; learn a new model")
    return settings


def _width(text: str) -> tuple[str, float]:
    name, _, number = text.rpartition("=")
    try:
        return name or "time", float(number)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=NUMBER") from None
