"""What can be said of the GPU engine without a GPU."""

from pathlib import Path

import pytest


@pytest.mark.parametrize(
    "chosen", ["test_vectors and float32", "test_vectors and not float32", "not test_vectors"]
)
@pytest.mark.slow
@pytest.mark.xdist_group("simulator")  # so that it starts early
def test_the_promises_hold_in_the_simulator(python, chosen):
    promises = Path(__file__).with_name("gpu_promises.py")
    assert "passed" in python(
        "-m", "pytest", "-q", "-m", "", promises, "-k", chosen, NUMBA_ENABLE_CUDASIM=1
    )


def test_without_a_gpu_nothing_falls_back(python):
    code = """
import howfar as hf
try:
    hf.pairwise([[1]], engine="cuda")
except (ImportError, OSError) as error:
    print(error)
"""
    assert 'engine="cuda"' in python("-c", code, CUDA_VISIBLE_DEVICES="")
