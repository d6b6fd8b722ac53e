"""The few of Numba's passes that kernels need, trimmed since they make up most of a first call."""

import copy
from collections import defaultdict
from functools import cache
from typing import Any

from numba import types
from numba.core import (
    analysis,
    compiler,
    cpu,
    datamodel,
    ir,
    lowering,
    registry,
    typed_passes,
    typing,
    untyped_passes,
)
from numba.core.compiler_machinery import AnalysisPass, PassManager, register_pass
from numba.core.ir_utils import build_definitions
from numba.core.ssa import reconstruct_ssa


class _TypingContext(typing.Context):
    """Inference asks for the same few signatures over and over."""

    def resolve_function_type(self, function: Any, arguments: Any, keywords: Any) -> Any:
        resolve = super().resolve_function_type
        if keywords or isinstance(function, str):  # such as an index, which may have no hash
            return resolve(function, arguments, keywords)
        key = function, *arguments
        if _signatures.get(key) is None:
            _signatures[key] = resolve(function, arguments, keywords)
        return _signatures[key]


_signatures: dict[tuple[Any, ...], Any] = {}


class _Whole(datamodel.models.PrimitiveModel):
    """Passes an argument as it is, where Numba would pass each of its hundreds of fields."""


class _ArgumentModels:
    def __init__(self, manager: Any) -> None:
        self._manager = manager

    def lookup(self, kind: Any) -> Any:
        model = self._manager.lookup(kind)
        # Numba's own functions expect their own way, and take no named tuples.
        if isinstance(kind, types.BaseNamedTuple):
            return _Whole(self._manager, kind, model.get_value_type())
        return model


class _TargetContext(cpu.CPUContext):
    def get_arg_packer(self, kinds: Any) -> Any:
        return datamodel.ArgPacker(_ArgumentModels(self.data_model_manager), kinds)


@cache
def contexts() -> tuple[Any, Any]:
    """Copies of Numba's, so that the host program's own functions compile as they would."""
    typing_context = copy.copy(registry.cpu_target.typing_context)
    target_context = copy.copy(registry.cpu_target.target_context)
    typing_context.__class__, target_context.__class__ = _TypingContext, _TargetContext
    target_context.cached_internal_func = {}
    return typing_context, target_context


class _Lower(lowering.Lower):
    def _find_singly_assigned_variable(self) -> None:
        """These need no place in memory. Numba takes only those that stay within one block."""
        assigned, first_used = defaultdict(list), dict[str, int]()
        for label, block in sorted(self.func_ir.blocks.items()):
            for statement in block.body:
                if isinstance(statement, ir.Assign):
                    assigned[statement.target.name].append(label)
                for variable in statement.list_vars():
                    first_used.setdefault(variable.name, label)
        self._blk_local_varmap: dict[str, Any] = {}
        self._singly_assigned_vars = {
            name for name, labels in assigned.items() if labels == [first_used[name]]
        } - self.metadata["merged"]


@register_pass(mutates_CFG=True, analysis_only=False)
class _Lowering(typed_passes.BaseNativeLowering):
    _name = "howfar_lowering"
    lowering_class = _Lower


@register_pass(mutates_CFG=False, analysis_only=False)
class _AllAtOnce(AnalysisPass):
    """As one pass, since Numba analyses a function anew after each."""

    _name = "howfar_kernel"

    def __init__(self) -> None:
        AnalysisPass.__init__(self)

    def run_pass(self, state: Any) -> bool:
        untyped_passes.TranslateByteCode().run_pass(state)
        untyped_passes.FixupArgs().run_pass(state)
        untyped_passes.IRProcessing().run_pass(state)
        analysis.dead_branch_prune(state.func_ir, state.args)
        untyped_passes.GenericRewrites().run_pass(state)
        state.func_ir = reconstruct_ssa(state.func_ir)
        state.func_ir._definitions = build_definitions(state.func_ir.blocks)
        typed_passes.NopythonTypeInference().run_pass(state)
        state.metadata["merged"] = {
            statement.target.name
            for block in state.func_ir.blocks.values()
            for statement in block.find_insts(ir.Assign)
            if getattr(statement.value, "op", None) == "phi"
        }
        state.func_ir = typed_passes.PreLowerStripPhis()._strip_phi_nodes(state.func_ir)
        state.func_ir._definitions = build_definitions(state.func_ir.blocks)
        # Every array is borrowed, so there are no references to count.
        state.targetctx = state.targetctx.subtarget(enable_nrt=False)
        _Lowering().run_pass(state)
        typed_passes.NoPythonBackend().run_pass(state)
        return True


class Pipeline(compiler.CompilerBase):
    def define_pipelines(self) -> list[PassManager]:
        manager = PassManager("nopython")
        manager.add_pass(_AllAtOnce)
        manager.finalize()
        return [manager]
