"""`lyapnav bench parade`: trips across a cat parade, with the learned routine and with fixed habits.

The robot watches the hall from its dock. At each departure the whole simulation is copied, once for each policy.
"""

import argparse
from copy import deepcopy
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from lyapnav.bench.campaign import add_cluster, run_all
from lyapnav.bench.parade_home import SCHEDULES, entries, parade_home
from lyapnav.routines.model import NO_STATE
from lyapnav.sim.lockstep import Lockstep
from lyapnav.sim.simulator import Simulator
from lyapnav.world.messages import GOAL_TOLERANCE, Goal, Reason, Status
from lyapnav.world.passages import ARRIVALS, Forecasts, Passage
from lyapnav.world.reply import Reply, add_json, positive, table
from lyapnav.world.robot import load_robot

POLICIES = ("learned", "wait", "round", "look", "unaided")
WATCH = 600.0  # s on the dock before the first departure; a `changed` schedule changes then
BETWEEN = 60.0  # s, at most, from one departure to the next
GROUP = 25  # departures that share one robot's watching
TIME_LIMIT = 300.0  # s
WAKE = 2.0  # s before a departure from which every node runs; until then the others have nothing to do
# The seconds that each habit takes the wait to be, at a passage that was last seen clear and at one last seen occupied.
HABITS = {"wait": (0.0, 0.0), "round": (1e3, 1e3), "look": (0.0, 1e3)}


@dataclass(frozen=True)
class Job:
    schedule: str
    policies: tuple[str, ...]
    seed: tuple[int, int]
    trips: int


class Policy:
    """Rewrites the forecasts, so that the habits see the same passages and use the same planner as the routine does."""

    def __init__(self) -> None:
        self.name = "learned"
        self.latest: Forecasts | None = None  # as the routines node sent them
        self._occupied: dict[tuple[float, float], bool] = {}  # when last seen

    def __call__(self, topic: str, message: Any) -> Any:
        if topic != "forecasts":
            return message
        self.latest = message
        self._occupied.update({(p.x, p.y): p.occupied for p in message.passages if p.occupied is not None})
        if self.name not in HABITS:
            return message if self.name == "learned" else replace(message, passages=())
        return replace(message, passages=tuple(map(self._by_habit, message.passages)))

    def _by_habit(self, passage: Passage) -> Passage:
        wait = HABITS[self.name][self._occupied.get((passage.x, passage.y), False)]
        return replace(passage, waits=np.full(len(ARRIVALS), wait), is_routine=True)


def add_parser(commands: Any) -> None:
    parser = commands.add_parser("parade", help="go, wait or go round where cats parade")
    parser.add_argument("--schedules", nargs="+", choices=SCHEDULES, default=SCHEDULES)
    parser.add_argument("--policies", nargs="+", choices=POLICIES, default=POLICIES)
    parser.add_argument("--runs", type=positive, default=100, help="departures under each schedule")
    parser.add_argument("--seed", type=int, default=0)
    add_cluster(parser)
    add_json(parser)
    parser.set_defaults(run=run)


def run(args: argparse.Namespace) -> Reply:
    jobs = [
        Job(schedule, tuple(args.policies), (abs(args.seed), first), min(GROUP, args.runs - first))
        for schedule in args.schedules
        for first in range(0, args.runs, GROUP)
    ]
    groups = run_all(episode, jobs, "parade", args.cluster)
    trips = [trip for group in groups for trip in group["trips"]]
    rows = [_row(trips, schedule, policy) for schedule in args.schedules for policy in args.policies]
    changes = [_change(group["news"]) for group in groups if group["schedule"] == "changed"]
    text = "\n\n".join([table(rows), *([table(changes)] if changes else []), "Localisation: simulated."])
    return Reply({"cells": rows, "changes": changes, "groups": groups, "localisation": "simulated"}, text)


def episode(job: Job) -> dict[str, Any]:
    rng = np.random.default_rng(job.seed)
    departures = WATCH + rng.uniform(0, BETWEEN, job.trips).cumsum()
    scenario = parade_home(load_robot("sweeper"), entries(job.schedule, WATCH, departures[-1] + TIME_LIMIT, rng))
    policy = Policy()
    parked, trips, news = Lockstep(Simulator(scenario, int(rng.integers(2**31))), tamper=policy), [], []
    for departure in departures:
        news += [{"time": time, "reason": s.reason.name, "text": s.text} for time, s in watch(parked, departure)]
        for name in job.policies:
            copy, habit = deepcopy((parked, policy), {id(shared): shared for shared in (scenario, NO_STATE)})
            habit.name = name
            copy.publish({"forecasts": habit.latest} if habit.latest else None)
            trips.append({"schedule": job.schedule, "policy": name, "departure": departure, **drive(copy)})
    return {"schedule": job.schedule, "seed": job.seed, "news": news, "trips": trips}


def watch(lockstep: Lockstep, until: float) -> list[tuple[float, Status]]:
    """Stand on the dock, and return what the routines node said."""
    simulator, routines = lockstep.simulator, lockstep.components["routines"]
    while simulator.time < until - WAKE:
        for topic, message in simulator.sense().items():
            lockstep.publish(getattr(routines, f"on_{topic}")(message, simulator.time))
        simulator.step()
    while simulator.time < until:
        lockstep.step()
    said = [(time, status) for time, status in lockstep.recording.heard["status"] if status.node == "routines"]
    lockstep.recording.heard.clear()
    lockstep.recording.trace.clear()
    return said


def drive(lockstep: Lockstep) -> dict[str, Any]:
    """One trip. A goal that fails is sent again, and a contact does not end it, so that every trip has its time."""
    simulator, heard = lockstep.simulator, lockstep.recording.heard
    began, goal, sent, reached = simulator.time, simulator.scenario.goal, 0, False
    while not reached and simulator.time - began < TIME_LIMIT:
        if len(heard["result"]) == sent:
            sent += 1
            lockstep.publish({"goal": Goal(sent, (goal,))})
        lockstep.step()
        reached = bool(heard["result"]) and heard["result"][-1][1].reason == Reason.REACHED
    return {
        "time": simulator.time - began,
        "arrived": reached and simulator.pose.distance(goal) <= GOAL_TOLERANCE,
        "touched": bool(simulator.contact),
        "goals_failed": sent - 1,
        "mode_alarms": sum(s.node == "modes" and s.reason == Reason.OFF_ROUTINE for _, s in heard["status"]),
    }


def _row(trips: list[dict[str, Any]], schedule: str, policy: str) -> dict[str, Any]:
    ours = [trip for trip in trips if (trip["schedule"], trip["policy"]) == (schedule, policy)]
    counts = {key: sum(trip[key] for trip in ours) for key in ("arrived", "touched", "goals_failed", "mode_alarms")}
    mean = float(np.mean([trip["time"] for trip in ours]))
    return {"schedule": schedule, "policy": policy, "trips": len(ours), "mean_time": mean, **counts}


def _change(news: list[dict[str, Any]]) -> dict[str, float | None]:
    """Seconds from the change of schedule to the first violation, and to the first adoption after that."""
    later = [(item["time"] - WATCH, item) for item in news if item["time"] > WATCH]
    noticed = next((time for time, item in later if item["reason"] == Reason.OFF_ROUTINE.name), None)
    adoptions = (time for time, item in later if noticed and time > noticed and "adopted" in item["text"])
    return {"noticed_after": noticed, "adopted_after": next(adoptions, None)}
