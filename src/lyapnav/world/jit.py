"""Compiling hot loops once, into a cache that lasts."""

import hashlib
import re
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

from lyapnav.world.paths import cache_folder

Function = TypeVar("Function", bound=Callable[..., Any])

_IMPORT = re.compile(rb"^from (lyapnav[\w.]*) import (\([^)]*|.*)", re.MULTILINE)


@cache
def _sources(module: str) -> frozenset[bytes]:
    """A digest of the module's file, and of each of ours that it imports, however indirectly."""
    path = Path(__file__).parents[2].joinpath(*module.split(".")).with_suffix(".py")
    source = path.read_bytes() if path.is_file() else b""
    imported = (
        name.decode()
        for parent, names in _IMPORT.findall(source)
        for name in (parent, *(parent + b"." + child for child in re.findall(rb"\b[a-z]\w*", names)))
    )
    return frozenset({hashlib.sha256(source).digest()}).union(*map(_sources, imported))


def _compile(function: Function, **options: Any) -> Function:
    """numba notices an edit to a kernel's own file, but not to a kernel or a constant that it imports. So we do."""
    key = hashlib.sha256(b"".join(sorted(_sources(function.__module__)))).hexdigest()[:16]
    theirs, numba.config.CACHE_DIR = numba.config.CACHE_DIR, str(cache_folder() / key)  # type: ignore[attr-defined]
    try:
        return cast(Function, numba.njit(cache=True, nogil=True, error_model="numpy", **options)(function))
    finally:
        numba.config.CACHE_DIR = theirs  # type: ignore[attr-defined]


def kernel(function: Function) -> Function:
    """Compile `function` to machine code that releases the GIL."""
    return _compile(function)


def vector_kernel(function: Function) -> Function:
    """A kernel whose sums may be reordered, so that they use SIMD. NaN and infinity keep their meaning."""
    return _compile(function, fastmath={"reassoc", "contract", "nsz", "arcp"})
