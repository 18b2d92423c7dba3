"""How numba builds and keeps our kernels, changed so that the first run and every later start are shorter.

This leans on numba's private names, so pyproject.toml bounds its version by those that the tests have passed with.
"""

import os
import stat
import tempfile
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace
from typing import Any

from llvmlite import binding as llvm
from numba.core import config
from numba.core.caching import FunctionCache, NullCache
from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class LightCache(FunctionCache):
    """What `cache=True` sets, less the import of all numba's implementations, which only compiling needs."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        with self._guard_against_spurious_io_errors():
            return self._load_overload(sig, target_context)


def cache_for(function: Any) -> LightCache | NullCache:
    """Where numba would keep it; if none of those folders can be written, in a private temporary one."""
    with suppress(RuntimeError):
        return LightCache(function)
    with suppress(RuntimeError, OSError, AttributeError):  # Windows has no getuid
        folder = Path(tempfile.gettempdir(), f"tallybayes-{os.getuid()}")
        folder.mkdir(0o700, exist_ok=True)
        # The cache holds code, so no other user may have been able to write to it.
        if (found := folder.lstat()).st_uid == os.getuid() and found.st_mode == stat.S_IFDIR | 0o700:
            vars(config)["CACHE_DIR"] = str(folder)
            return LightCache(function)
    return NullCache()


class _TidyLibrary(JITCodeLibrary):
    def _optimize_functions(self, module: Any) -> None:
        """Only put variables in registers. numba would optimise each function fully, and then all of them again."""
        module.data_layout = self._codegen._data_layout
        passes = llvm.create_new_module_pass_manager()
        passes.add_sroa_pass()
        passes.add_simplify_cfg_pass()
        passes.run(module, llvm.create_pass_builder(self._codegen._tm, llvm.create_pipeline_tuning_options()))


class _Library(_TidyLibrary):
    def _optimize_final_module(self) -> None:
        """As numba does, but without unrolling: our loops are short, and their copies take long to compile."""
        options = llvm.create_pipeline_tuning_options(speed_level=2)
        options.loop_unrolling, options.loop_vectorization, options.slp_vectorization = False, True, False
        builder = llvm.create_pass_builder(self._codegen._tm, options)
        builder.getModulePassManager().run(self._final_module, builder)


class _GlueLibrary(JITCodeLibrary):
    """Calls of kernels that are optimised already."""

    def _optimize_final_module(self) -> None:
        pass


class _UnbuiltLibrary(_TidyLibrary, _GlueLibrary):
    """Code that is only ever linked into its callers.

    numba would optimise and build a function together with all that it calls, at every level of calls again.
    """

    codegen: Any = SimpleNamespace(set_env=lambda *_: None)  # there is no machine code to tell its environment

    def _finalize_final_module(self) -> None:
        self._finalized = True

    def get_pointer_to_function(self, name: str) -> int:
        return 0


class KernelCompiler(Compiler):
    library: type[JITCodeLibrary] = _Library

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.state.library = self.library(self.state.targetctx.codegen(), "tallybayes")
        self.state.library.enable_object_caching()


class GlueCompiler(KernelCompiler):
    library = _GlueLibrary


class StepCompiler(KernelCompiler):
    library = _UnbuiltLibrary
