"""`lyapnav routines`: learn timed automata from event logs, then monitor, check, export and show them."""

from typing import Any

from lyapnav.cli.routines import learning, recognising, using


def add_parser(commands: Any) -> None:
    parser = commands.add_parser("routines", help="learn, monitor and check routines as timed automata")
    jobs = parser.add_subparsers(metavar="JOB", required=True)
    for group in (learning, using, recognising):
        group.add_jobs(jobs)
