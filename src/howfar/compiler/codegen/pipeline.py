"""The few of Numba's passes that kernels need, since the rest only add to the first call."""

from typing import Any

from numba.core import analysis, compiler, typed_passes, untyped_passes
from numba.core.compiler_machinery import AnalysisPass, PassManager, register_pass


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
        untyped_passes.ReconstructSSA().run_pass(state)
        typed_passes.NopythonTypeInference().run_pass(state)
        typed_passes.PreLowerStripPhis().run_pass(state)
        # Every array is borrowed, so there are no references to count.
        state.targetctx = state.targetctx.subtarget(enable_nrt=False)
        typed_passes.NativeLowering().run_pass(state)
        typed_passes.NoPythonBackend().run_pass(state)
        return True


class Pipeline(compiler.CompilerBase):
    def define_pipelines(self) -> list[PassManager]:
        manager = PassManager("nopython")
        manager.add_pass(_AllAtOnce)
        manager.finalize()
        return [manager]
