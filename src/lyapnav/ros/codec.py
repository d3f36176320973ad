"""One codec for every message between our own nodes: JSON text, which a std_msgs/String carries.

Standard types keep the package pure Python, and `ros2 topic echo` shows the scalars. Arrays are in base64.
"""

import base64
import dataclasses
import json
from collections.abc import Callable
from functools import cache
from typing import Any, get_args, get_origin, get_type_hints

import numpy as np


def encode(message: Any) -> str:
    return json.dumps(message, default=_plain, separators=(",", ":"))


def decode(text: str, kind: type) -> Any:
    """Raises ValueError if `text` is not an encoded `kind`."""
    try:
        return _reader(kind)(json.loads(text))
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


@cache
def _reader(kind: Any) -> Callable[[Any], Any]:
    """What turns parsed JSON into a `kind`."""
    if kind is np.ndarray:
        return _array
    if get_origin(kind) is tuple:
        return lambda value: tuple(map(_reader(get_args(kind)[0]), value))
    if type(None) in get_args(kind):
        return lambda value: None if value is None else _reader(get_args(kind)[0])(value)
    if not (issubclass(kind, tuple) or dataclasses.is_dataclass(kind)):
        return kind
    fields = {name: _reader(hint) for name, hint in get_type_hints(kind).items()}
    if issubclass(kind, tuple):
        return lambda value: kind(*(read(item) for item, read in zip(value, fields.values(), strict=True)))
    return lambda value: kind(**{name: read(value[name]) for name, read in fields.items()})


def _array(value: dict[str, Any]) -> np.ndarray:
    """Writable and aligned, as the kernels were compiled for."""
    return np.frombuffer(bytearray(base64.b64decode(value["data"])), _dtype(value["dtype"])).reshape(value["shape"])
