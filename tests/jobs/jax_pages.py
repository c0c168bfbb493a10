# True cause: a Pallas kernel follows a page table whose entry 5 is the filler 7,000,000, and the cache has 64 pages.
# Right answer: the blamed line launched the kernel, which reads past the cache with the index 7,000,000.
# After https://github.com/jax-ml/jax/issues/28710, where JAX gives only CUDA_ERROR_ILLEGAL_ADDRESS.
import os
from typing import Any

os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"

import jax
import jax.numpy as jnp
from jax.experimental import pallas as pl
from jax.experimental.pallas import triton as pl_triton


def copy_page(table: Any, cache: Any, out: Any) -> None:
    request = pl.program_id(0)
    out[request, :] = cache[table[request], :]


@jax.jit
def read_pages(table: jax.Array, cache: jax.Array) -> jax.Array:
    shape = jax.ShapeDtypeStruct((8, 128), cache.dtype)
    return pl.pallas_call(copy_page, shape, grid=(8,), compiler_params=pl_triton.CompilerParams())(table, cache)


cache = jnp.ones((64, 128))
table = jnp.array([0, 1, 2, 3, 4, 7_000_000, 6, 7])
pages = read_pages(table, cache)  # blamed
print(pages.sum())
