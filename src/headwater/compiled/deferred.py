"""A compiler that leaves optimising a kernel to whatever Python calls in the end.

Numba optimises and assembles each function together with all that it calls, so a kernel seven
calls deep is compiled seven times. This reaches into Numba to do it once. Were the hook below
renamed, Numba would do as it always does, only slower.
"""

from typing import Any

from numba.core.codegen import JITCodeLibrary
from numba.core.compiler import Compiler


class _UnassembledLibrary(JITCodeLibrary):  # type: ignore[misc]
    def _optimize_final_module(self) -> None:
        # Callers link this copy; the library's own functions then need no machine code.
        self._finalized = True
        self._get_module_for_linking()
        self._finalized = False
        for function in self._final_module.functions:
            if not function.is_declaration:
                function.linkage = "available_externally"


class DeferringCompiler(Compiler):  # type: ignore[misc]
    def compile_extra(self, function: Any) -> Any:
        codegen = self.state.targetctx.codegen()
        self.state.library = _UnassembledLibrary(codegen, function.__qualname__)
        return super().compile_extra(function)
