import llvmlite.binding as llvm
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st

from zst.neural import int16
from zst.neural.optimizer import orthogonalise

needs_avx2 = pytest.mark.skipif(not llvm.get_host_cpu_features().get("avx2"), reason="no AVX2")
sizes = st.sampled_from([1, 3, 16, 50, 256, 300])


@needs_avx2
@settings(max_examples=30)
@given(sizes, sizes, sizes, st.booleans(), st.booleans())
def test_a_product_is_within_rounding_of_float32(rows, inner, columns, flip_a, flip_b):
    torch.manual_seed(0)
    a = torch.randn(inner, rows).T if flip_a else torch.randn(rows, inner)
    b = torch.randn(columns, inner).T if flip_b else torch.randn(inner, columns)
    bias = torch.randn(columns)
    torch.testing.assert_close(int16.product(a, b, bias), a @ b + bias, atol=0.01 * inner**0.5, rtol=0)


@pytest.mark.parametrize("shape", [(64, 64), (64, 256)])
def test_muon_takes_singular_values_near_one(shape):
    torch.manual_seed(0)
    left, _, right = torch.linalg.svd(torch.randn(shape), full_matrices=False)
    values = torch.linalg.svdvals(orthogonalise(left * torch.logspace(0, -1.5, 64) @ right))
    assert values.min() > 0.7 and values.max() < 1.3
