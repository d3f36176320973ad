"""What a check has to say, and the wording that the checks share."""

from dataclasses import dataclass

OK, WARNING, ERROR = "ok", "warning", "error"


@dataclass(frozen=True)
class Finding:
    level: str
    subject: str
    text: str
    cure: str = ""


def sentence(clause: str) -> str:
    return f"{clause[:1].upper()}{clause[1:]}."


def remap(name: str, candidates: list[str]) -> str:
    """The cure if one of these topics should stand in for `name`; empty if there is none."""
    if not candidates:
        return ""
    more = f" Others of its type: {', '.join(candidates[1:])}." if candidates[1:] else ""
    return f"Add `--ros-args -r {name}:={candidates[0]}`, or give the robot's --namespace.{more}"
