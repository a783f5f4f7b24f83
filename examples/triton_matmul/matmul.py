"""A plain Triton matmul in half precision, which adds in single precision."""

from typing import Any

import triton
import triton.language as tl


@triton.jit(do_not_specialize=["m"])  # type: ignore[misc]
def kernel(a: tl.tensor, b: tl.tensor, c: tl.tensor, m: tl.tensor, n: tl.tensor, k: tl.tensor,
           BLOCK_M: tl.constexpr, BLOCK_N: tl.constexpr, BLOCK_K: tl.constexpr) -> None:
    rows = tl.program_id(0) * BLOCK_M + tl.arange(0, BLOCK_M)[:, None]
    columns = tl.program_id(1) * BLOCK_N + tl.arange(0, BLOCK_N)[None, :]
    along_a = tl.arange(0, BLOCK_K)[None, :]
    along_b = tl.arange(0, BLOCK_K)[:, None]
    a_block = a + rows * k + along_a
    b_block = b + along_b * n + columns
    sums = tl.zeros((BLOCK_M, BLOCK_N), tl.float32)
    for done in range(0, k, BLOCK_K):
        left = tl.load(a_block, (rows < m) & (along_a < k - done), 0.0)
        right = tl.load(b_block, (along_b < k - done) & (columns < n), 0.0)
        sums = tl.dot(left, right, sums)
        a_block += BLOCK_K
        b_block += BLOCK_K * n
    tl.store(c + rows * n + columns, sums.to(tl.float16), (rows < m) & (columns < n))


def matmul(a: Any, b: Any, c: Any, **parameters: int) -> None:
    """c = a @ b, for contiguous tensors. With a generated selector, pass `**select(m, n, k).parameters`."""
    (m, k), n = a.shape, b.shape[1]
    grid = triton.cdiv(m, parameters["BLOCK_M"]), triton.cdiv(n, parameters["BLOCK_N"])
    kernel[grid](a, b, c, m, n, k, **parameters)
