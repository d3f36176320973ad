"""`lyapnav routines`: learn timed automata from event logs, then monitor, check, export and show them."""

from __future__ import annotations

import argparse
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from lyapnav.world.errors import InputError
from lyapnav.world.reply import Reply, add_json

if TYPE_CHECKING:
    from lyapnav.routines.checker import Verdict
    from lyapnav.routines.log import Log
    from lyapnav.routines.model import Model, Settings

SHOWN = 50  # Violations printed as text; --json has them all.


def add_parser(commands: Any) -> None:
    parser = commands.add_parser("routines", help="learn, monitor and check routines as timed automata")
    jobs = parser.add_subparsers(metavar="JOB", required=True)

    learn = _job(jobs, _learn, "log", output="the model; an existing one goes on learning")
    learn.add_argument("--granularity", type=float, metavar="SHARE", help="widest box of dwells, over its shortest")
    learn.add_argument("--width", type=_width, action="append", metavar="NAME=R", help="widest box of time or a state")
    learn.add_argument("--early", type=float, metavar="SHARE", help="tolerance below the shortest dwell seen")
    learn.add_argument("--late", type=float, metavar="SHARE", help="tolerance above the longest dwell seen")
    learn.add_argument("--slack", type=float, metavar="SECONDS", help="added to the tolerance, for coarse time stamps")
    learn.add_argument("--waits", type=_names, metavar="MOTIONS", help="motions that end when the others are ready")
    learn.add_argument("--new-run", action="store_true", help="the log does not go on where the last one stopped")
    _add_criteria(learn, "save the model only if this holds and there is no deadlock", search=True)

    monitor = _job(jobs, _monitor, "model", "log")
    monitor.add_argument("--until", type=float, metavar="SECONDS", help="when watching ended, if after the last row")

    _add_criteria(_job(jobs, _check, "model"), "decide this; by default, that there is no deadlock", search=True)

    export = _job(jobs, _export, "model", output="the XML file")
    export.add_argument("--levels", type=int, default=argparse.SUPPRESS, help="rescale each state to 0..LEVELS")
    _add_criteria(export, "write this into the file", search=False)

    _job(jobs, _show, "model").add_argument("-o", "--output", type=Path, help="also draw it into this SVG file")

    teach = _job(jobs, _teach, "tracks", output="the recogniser, a safetensors file")
    teach.add_argument("--seed", type=int, default=0)
    _job(jobs, _recognise, "recogniser", "tracks", output="the log of switches")


def _job(jobs: Any, run: Any, *files: str, output: str | None = None) -> argparse.ArgumentParser:
    parser: argparse.ArgumentParser = jobs.add_parser(run.__name__[1:], help=run.__doc__, description=run.__doc__)
    parser.set_defaults(run=run)
    for name in files:
        parser.add_argument(name, type=Path)
    if output:
        parser.add_argument("-o", "--output", type=Path, required=True, help=output)
    if {"log", "tracks"} & set(files):
        _add_layout(parser.add_argument_group("columns"))
    add_json(parser)
    return parser


def _add_layout(group: Any) -> None:
    group.add_argument("--time", default="time", metavar="COLUMN")
    group.add_argument("--motion", default="motion", metavar="COLUMN")
    group.add_argument("--actor", metavar="COLUMN")
    group.add_argument("--run", dest="runs", type=_names, metavar="COLUMNS", help="together they name a run")
    group.add_argument("--state", type=_names, metavar="COLUMNS", help="by default, all other numbers; '' for none")
    group.add_argument("--time-unit", default="s", choices=["ns", "us", "ms", "s", "min", "h", "d"])
    group.add_argument("--time-format", metavar="PATTERN", help="for other dates, such as '%%d/%%m/%%Y %%H:%%M'")
    group.add_argument("--decimal", choices=[".", ","], metavar="MARK", help="where the log leaves it in doubt")


def _add_criteria(parser: argparse.ArgumentParser, purpose: str, search: bool) -> None:
    parser.add_argument("-q", "--query", action="append", default=[], help=f"'A[] ...' or 'E<> ...': {purpose}")
    parser.add_argument("--queries", type=Path, metavar="FILE", help="more of them, one on each line")
    parser.add_argument("--tick", type=float, default=argparse.SUPPRESS, metavar="SECONDS", help="the clocks' step")
    if search:
        parser.add_argument("--limit", type=int, default=argparse.SUPPRESS, help="most states to search")


def _learn(args: argparse.Namespace) -> Reply:
    """learn a model from a log"""
    from lyapnav.routines import learner, loop, store
    from lyapnav.routines.model import Model

    model = store.load(args.output) if args.output.is_file() and args.output.stat().st_size else Model()
    log = _read(args, args.log, model)
    model.settings = _settings(args, model, log)
    for run in list(model.runs) if args.new_run else ():
        learner.end_run(model, run)
    learner.learn(log.events, model)
    criteria = _queries(args)
    review = loop.review(model, criteria, **_given(args, "tick", "limit")) if criteria else loop.Review(True, "")
    if review.adopted:
        store.save(model, args.output)
    motions = {actor: list(automaton.edges) for actor, automaton in model.actors.items()}
    outcome = f"saved {args.output}" if review.adopted else f"{args.output} is unchanged: {review.reason}"
    sizes = ", ".join(f"{actor!r} has {len(each)} motions" for actor, each in motions.items())
    lines = [*log.notes, *map(_describe, review.verdicts), f"learned {len(log.events)} rows; {sizes}", outcome]
    data = {"events": len(log.events), "motions": motions, "saved": review.adopted, "notes": log.notes}
    return Reply({**data, "verdicts": [_to_json(v) for v in review.verdicts]}, "\n".join(lines), review.adopted)


def _monitor(args: argparse.Namespace) -> Reply:
    """list the wrong, early, late and missing switches in a log"""
    from lyapnav.routines import monitor, store

    model = store.load(args.model)
    log = _read(args, args.log, model)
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
    verdicts = checker.check(model, _queries(args), **_given(args, "tick", "limit"))
    notes = [f"{actor!r} has never been seen to leave {motion!r}" for actor, motion in summary.dead_ends(model)]
    holds = all(verdict.holds for verdict in verdicts)
    data = {"holds": holds, "verdicts": [_to_json(verdict) for verdict in verdicts], "notes": notes}
    return Reply(data, "\n".join([*notes, *map(_describe, verdicts)]), holds)


def _export(args: argparse.Namespace) -> Reply:
    """write the composed model as Uppaal XML"""
    from lyapnav.routines import store, uppaal

    xml = uppaal.to_uppaal(store.load(args.model), _queries(args), **_given(args, "tick", "levels"))
    store.write(_apart(args.output, args.model), xml.encode())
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


def _teach(args: argparse.Namespace) -> Reply:
    """train a motion recogniser on tracks with columns time, x, y and motion"""
    try:
        from lyapnav.learning.motions import train_recogniser
    except ModuleNotFoundError as error:
        raise InputError(f"training needs {error.name}; install it with pip") from error
    from lyapnav.routines.tracks import to_tracks

    args.state = args.state or ["x", "y"]
    recogniser = train_recogniser(to_tracks(_read(args, args.tracks).events, args.state), args.seed)
    recogniser.save(_apart(args.output, args.tracks))
    return Reply({"motions": recogniser.motions}, f"saved {args.output}, which knows {recogniser.motions}")


def _recognise(args: argparse.Namespace) -> Reply:
    """turn tracks with columns time, x and y into a log of switches"""
    from lyapnav.routines.log import write_log
    from lyapnav.routines.recogniser import Recogniser
    from lyapnav.routines.tracks import to_tracks

    recogniser = Recogniser.load(args.recogniser)
    args.motion, args.state = None, args.state or ["x", "y"]
    tracks = to_tracks(_read(args, args.tracks).events, args.state)
    events = [event for track in tracks for event in recogniser.switches(track)]
    write_log(_apart(args.output, args.tracks, args.recogniser), events)
    return Reply({"tracks": len(tracks), "events": len(events)}, f"saved {len(events)} switches in {args.output}")


def _read(args: argparse.Namespace, path: Path, model: Model | None = None) -> Log:
    from lyapnav.routines.log import Layout, read_log

    columns = (args.time, args.motion, args.actor, args.runs, args.state)
    return read_log(path, Layout(*columns, args.time_unit, args.time_format, args.decimal), model)


def _settings(args: argparse.Namespace, model: Model, log: Log) -> Settings:
    from lyapnav.routines.table import fold

    settings = replace(model.settings, **_given(args, "granularity", "early", "late", "slack"))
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


def _queries(args: argparse.Namespace) -> list[str]:
    if not args.queries:
        return list(args.query)
    lines = [line.strip() for line in args.queries.read_text("utf-8-sig", "replace").splitlines()]
    return [*args.query, *(line for line in lines if line and not line.startswith(("//", "#")))]


def _given(args: argparse.Namespace, *names: str) -> dict[str, Any]:
    """The options that the user set; the defaults live with the code that uses them."""
    return {name: getattr(args, name) for name in names if getattr(args, name, None) is not None}


def _apart(output: Path, *inputs: Path) -> Path:
    if any(output.resolve() == each.resolve() for each in inputs):
        raise InputError(f"{output} is also an input; choose another name after -o")
    return output


def _describe(verdict: Verdict) -> str:
    word = {True: "holds", False: "FAILS", None: "UNDECIDED"}[verdict.holds]
    steps = [f"  {e.time:8g} s  {e.actor!r} {e.motion!r}" for e in verdict.trace if not verdict.holds]
    return "\n".join([f"{word}: {verdict.query}: {verdict.reason}", *steps])


def _to_json(verdict: Verdict) -> dict[str, Any]:
    trace = [{"time": event.time, "actor": event.actor, "motion": event.motion} for event in verdict.trace]
    return {"query": verdict.query, "holds": verdict.holds, "reason": verdict.reason, "trace": trace}


def _names(text: str) -> list[str]:
    return [name.strip() for name in text.split(",") if name.strip()]


def _width(text: str) -> tuple[str, float]:
    name, _, number = text.rpartition("=")
    try:
        return name or "time", float(number)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is not NAME=NUMBER") from None
