"""Write theatre.csv: a made-up surgeon and scrub nurse who hand an instrument back and forth."""

import random
from pathlib import Path

from lyapnav.routines.log import write_log
from lyapnav.routines.model import Event

# Actor, motion, seconds since the row before (least, most), and how far out the hand then is, in centimetres.
CYCLE = [
    ("nurse", "pick", (0.3, 0.6), 40),
    ("nurse", "hold", (1.5, 2.5), 20),
    ("surgeon", "receive", (0.5, 4.0), 40),
    ("nurse", "idle", (0.3, 0.5), 45),
    ("surgeon", "insert", (0.5, 0.9), 40),
    ("surgeon", "work", (2.0, 3.0), 5),
    ("surgeon", "extract", (15.0, 40.0), 5),
    ("surgeon", "return", (1.0, 2.0), 20),
    ("nurse", "take", (0.3, 0.6), 5),
    ("surgeon", "wait", (0.8, 1.2), 40),
]


def operation(run: str, rng: random.Random, instruments: int = 6) -> list[Event]:
    time, events = 0.0, [Event(0.0, "wait", "surgeon", run), Event(0.0, "take", "nurse", run)]
    for actor, motion, delay, reach in CYCLE * instruments:
        time += rng.uniform(*delay)
        events.append(Event(round(time, 2), motion, actor, run, {"reach": round(rng.gauss(reach, 1), 1)}))
    return events


if __name__ == "__main__":
    rng = random.Random(0)
    write_log(Path(__file__).with_name("theatre.csv"), [event for run in "123" for event in operation(run, rng)])
