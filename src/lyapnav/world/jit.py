"""Compiling hot loops once, into a cache that lasts."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

from lyapnav.world.paths import cache_folder

Function = TypeVar("Function", bound=Callable[..., Any])


def _kernel_cache() -> str:
    """numba notices an edit to a kernel's own file, but not to one that it calls. So any edit starts a new cache."""
    sources = (path.read_bytes() for path in sorted(Path(__file__).parents[1].rglob("*.py")))
    digest = hashlib.sha256(b"".join(source for source in sources if b"lyapnav.world.jit" in source))
    return str(cache_folder() / digest.hexdigest()[:16])


_CACHE = _kernel_cache()


def _compile(function: Function, **options: Any) -> Function:
    theirs, numba.config.CACHE_DIR = numba.config.CACHE_DIR, _CACHE  # type: ignore[attr-defined]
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
