"""One codec for every message between our own nodes: JSON text, which a std_msgs/String carries.

Standard types keep the package pure Python, and `ros2 topic echo` shows the scalars. Arrays are in base64.
"""

import base64
import dataclasses
import json
from functools import cache
from typing import Any, get_args, get_origin, get_type_hints

import numpy as np

_hints = cache(get_type_hints)


def encode(message: Any) -> str:
    return json.dumps(message, default=_plain, separators=(",", ":"))


def decode(text: str, kind: type) -> Any:
    """Raises ValueError if `text` is not an encoded `kind`."""
    try:
        return _typed(json.loads(text), kind)
    except (KeyError, TypeError, AttributeError, OverflowError) as error:
        raise ValueError(f"not a {kind.__name__}: {error!r}") from error


def _plain(value: Any) -> Any:
    if isinstance(value, np.generic):
        return value.item()
    if isinstance(value, np.ndarray):
        names = value.dtype.names
        layout = [(name, value.dtype[name].str) for name in names] if names else value.dtype.str
        data = value.astype(_dtype(layout), copy=False).tobytes()
        return {"dtype": layout, "shape": value.shape, "data": base64.b64encode(data).decode()}
    return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}


def _dtype(layout: Any) -> np.dtype:
    return np.dtype(layout if isinstance(layout, str) else [tuple(field) for field in layout], align=True)


def _typed(value: Any, kind: Any) -> Any:
    if kind is np.ndarray:  # Writable and aligned, as the kernels were compiled for.
        data = bytearray(base64.b64decode(value["data"]))
        return np.frombuffer(data, _dtype(value["dtype"])).reshape(value["shape"])
    if get_origin(kind) is tuple:
        return tuple(_typed(item, get_args(kind)[0]) for item in value)
    if type(None) in get_args(kind):
        return None if value is None else _typed(value, get_args(kind)[0])
    if issubclass(kind, tuple):
        return kind(*(_typed(item, hint) for item, hint in zip(value, _hints(kind).values(), strict=True)))
    if hasattr(kind, "__dataclass_fields__"):
        return kind(**{name: _typed(value[name], hint) for name, hint in _hints(kind).items()})
    return kind(value)
