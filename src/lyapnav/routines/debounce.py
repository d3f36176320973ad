"""From a label per sample to switches."""

from __future__ import annotations


class Debouncer:
    """Believes a new label once it has held for a while, and dates the switch back to its onset."""

    def __init__(self) -> None:
        self.label: str | None = None
        self.challenger: str | None = None
        self.onset = 0.0

    def update(self, time: float, label: str, hold: float) -> float | None:
        """The time of the switch that this sample confirms, if it does."""
        if label == self.label:
            self.challenger = None
            return None
        if label != self.challenger:
            self.challenger, self.onset = label, time
        if time - self.onset < hold - 1e-9:
            return None
        self.label, self.challenger = label, None
        return self.onset
