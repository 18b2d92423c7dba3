"""How kernels are compiled, and the types of their arrays."""

import sys
import zlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, TypeVar

import numpy as np
from numba import njit
from numba.core import config
from numba.extending import register_jitable
from numpy.typing import NDArray

from tallybayes.compiler import GlueCompiler, KernelCompiler, StepCompiler, cache_for

Bytes = NDArray[np.uint8]
Ids = NDArray[np.int32]
Ints = NDArray[np.int64]
Floats = NDArray[np.float64]
Flags = NDArray[np.bool_]

Function = TypeVar("Function", bound=Callable[..., Any])

# Kernels allocate nothing, so they do without numba's reference counts, which are atomic and slow.
_OPTIONS: dict[str, Any] = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}
_STEP_OPTIONS = _OPTIONS | {"no_cpython_wrapper": True, "pipeline_class": StepCompiler}
CHECKS_BOUNDS = bool(vars(config)["BOUNDSCHECK"])


def kernel(function: Function, compiler: type = KernelCompiler) -> Function:
    """Compile a serial loop that releases the GIL, on first use, and cache it on disk."""
    # numba names its cache after the function, and notices edits to that function's file alone.
    function.__qualname__ += f"_{_fingerprint(function.__module__):08x}"
    dispatcher = njit(nogil=True, pipeline_class=compiler, **_OPTIONS)(function)
    dispatcher._cache = cache_for(function)
    return dispatcher


def glue(function: Function) -> Function:
    """A kernel that does little but call other kernels, which are then not optimised all over again."""
    return kernel(function, GlueCompiler)


def step(function: Function) -> Function:
    """A function that only kernels call."""
    return register_jitable(**_STEP_OPTIONS)(function)


def inlined(function: Function) -> Function:
    """A step too hot for the cost of a call."""
    return register_jitable(forceinline=True, **_STEP_OPTIONS)(function)


@cache
def _fingerprint(module_name: str) -> int:
    """A checksum of a module's source and of our modules that it uses, which its kernels may compile in."""
    module = sys.modules[module_name]
    homes = {
        value.__name__ if isinstance(value, ModuleType) else getattr(value, "__module__", None)
        for value in vars(module).values()
    }
    used = sorted(name for name in homes if isinstance(name, str) and name.startswith("tallybayes."))
    checksum = zlib.crc32(Path(str(module.__file__)).read_bytes()) + CHECKS_BOUNDS
    return zlib.crc32(repr([_fingerprint(name) for name in used if name != module_name]).encode(), checksum)
