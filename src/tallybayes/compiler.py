"""Two changes to how numba works, which halve the first run and every later start.

Both lean on numba's private names, so pyproject.toml bounds its version by those that the tests have passed with.
"""

from types import SimpleNamespace
from typing import Any

from numba.core.caching import FunctionCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class LightCache(FunctionCache):
    """What `cache=True` sets, less the import of all numba's implementations, which only compiling needs."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)


class _UnbuiltLibrary(JITCodeLibrary):
    """Code that is only ever linked into its callers."""

    codegen: Any = SimpleNamespace(set_env=lambda *_: None)  # there is no machine code to tell its environment

    def _optimize_final_module(self) -> None:
        pass

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        return 0


class StepCompiler(Compiler):
    """numba would optimise and build a function together with all that it calls, at every level of calls again."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.state.library = _UnbuiltLibrary(self.state.targetctx.codegen(), "step")
