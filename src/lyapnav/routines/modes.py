"""The robot's own routine: driving and standing may last any time, but its manoeuvres end about as they always have."""

import math

from lyapnav.routines import learner
from lyapnav.routines.model import Event, Model, Settings
from lyapnav.routines.monitor import Monitor
from lyapnav.world.drive import Drive
from lyapnav.world.messages import Mode, Reason, Status

BRIEF = 2.0  # s that a manoeuvre is taken to last, besides half a turn, until longer ones have been seen
GAP = 0.5  # s without a command, after which the robot is taken to have stood
MANOEUVRES = {Mode.PULL_BACK: "steering back to its route", Mode.ALIGN: "turning at its goal", Mode.ESCAPE: "escaping"}
CONFORMS = Status("modes", Reason.IDLE, "The robot's manoeuvres take their usual time again.")


class OwnModes:
    def __init__(self, drive: Drive) -> None:
        self._model = Model(Settings(late=1.0, waits=(Mode.STOP.name, Mode.ADVANCE.name)))
        usual = BRIEF + math.pi / drive.max_turn_rate
        for mode in MANOEUVRES:
            trace = [Event(0.0, Mode.STOP.name), Event(1.0, mode.name), Event(1.0 + usual, Mode.STOP.name)]
            learner.learn(trace, self._model)
        self._monitor = Monitor(self._model)
        self._mode, self._since, self._heard = Mode.STOP, 0.0, -math.inf
        self._is_overdue = False

    def observe(self, mode: Mode, now: float) -> Status | None:
        """Take the mode of a command that went to the base; return the diagnostic if it changes."""
        has_stood, self._heard = not 0 <= now - self._heard < GAP, now
        if has_stood or mode != self._mode:
            was_overdue, self._is_overdue = self._is_overdue, False
            if has_stood or was_overdue:
                self._start_run(now)
            self._switch(mode, now)
            return CONFORMS if was_overdue else None
        if mode not in MANOEUVRES or not self._monitor.tick(now):
            return None
        self._is_overdue = True
        text = f"The robot has been {MANOEUVRES[mode]} for {now - self._since:.0f} s, over twice as long as usual"
        return Status("modes", Reason.OFF_ROUTINE, f"{text}; check its wheels, and whether something holds it.")

    def _start_run(self, now: float) -> None:
        """The stay that this cuts off teaches nothing, or a fault would become the routine."""
        self._model.runs.clear()
        self._monitor.end_run()
        self._switch(Mode.STOP, now)

    def _switch(self, mode: Mode, now: float) -> None:
        event = Event(now, mode.name)
        learner.observe(self._model, event)
        if self._monitor.observe(event) or self._mode in MANOEUVRES:
            self._monitor.use(self._model)
        self._mode, self._since = mode, now
