"""The jobs that turn tracked positions into a log."""

from __future__ import annotations

import argparse
from typing import Any

from lyapnav.cli.routines.options import add_job, apart, read
from lyapnav.world.errors import InputError
from lyapnav.world.reply import Reply


def add_jobs(jobs: Any) -> None:
    teach = add_job(jobs, _teach, "tracks", output="the recogniser, a safetensors file")
    teach.add_argument("--seed", type=int, default=0)
    add_job(jobs, _recognise, "recogniser", "tracks", output="the log of switches")


def _teach(args: argparse.Namespace) -> Reply:
    """train a motion recogniser on tracks with columns time, x, y and motion"""
    try:
        from lyapnav.learning.motions import train_recogniser
    except ModuleNotFoundError as error:
        raise InputError(f"training needs {error.name}; install it with pip") from error
    from lyapnav.routines.tracks import to_tracks

    args.state = args.state or ["x", "y"]
    recogniser = train_recogniser(to_tracks(read(args, args.tracks).events, args.state), args.seed)
    recogniser.save(apart(args.output, args.tracks))
    return Reply({"motions": recogniser.motions}, f"saved {args.output}, which knows {recogniser.motions}")


def _recognise(args: argparse.Namespace) -> Reply:
    """turn tracks with columns time, x and y into a log of switches"""
    from lyapnav.routines.log import write_log
    from lyapnav.routines.recogniser import Recogniser
    from lyapnav.routines.tracks import to_tracks

    recogniser = Recogniser.load(args.recogniser)
    args.motion, args.state = None, args.state or ["x", "y"]
    tracks = to_tracks(read(args, args.tracks).events, args.state)
    events = [event for track in tracks for event in recogniser.switches(track)]
    write_log(apart(args.output, args.tracks, args.recogniser), events)
    return Reply({"tracks": len(tracks), "events": len(events)}, f"saved {len(events)} switches in {args.output}")
