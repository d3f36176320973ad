"""The checker's verdicts, as text and as JSON."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from lyapnav.routines.checker import Verdict


def describe(verdict: Verdict) -> str:
    word = {True: "holds", False: "FAILS", None: "UNDECIDED"}[verdict.holds]
    steps = [f"  {e.time:8g} s  {e.actor!r} {e.motion!r}" for e in verdict.trace if not verdict.holds]
    return "\n".join([f"{word}: {verdict.query}: {verdict.reason}", *steps])


def to_json(verdict: Verdict) -> dict[str, Any]:
    trace = [{"time": event.time, "actor": event.actor, "motion": event.motion} for event in verdict.trace]
    return {"query": verdict.query, "holds": verdict.holds, "reason": verdict.reason, "trace": trace}
