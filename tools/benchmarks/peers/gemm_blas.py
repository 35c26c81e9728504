"""Usage: gemm_blas.py openblas|numpy|cublas M,K,N REPEATS

Prints the median flop/s of a product from and to host memory. `openblas` is the system's, which Yoke can call too, and
`numpy` the BLAS that NumPy brings. `cublas` copies A and B to a GPU, multiplies, and copies C back.
"""

import ctypes
import ctypes.util
import statistics
import sys
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numpy as np

ROW_MAJOR, NOT_TRANSPOSED = 101, 111
TO_DEVICE, TO_HOST = 1, 2
ONE, ZERO = ctypes.c_double(1), ctypes.c_double(0)

Product = Callable[[], object]


def load(name: str) -> ctypes.CDLL:
    return ctypes.CDLL(ctypes.util.find_library(name) or f"/usr/local/cuda/lib64/lib{name}.so")


def address(matrix: Any) -> ctypes.c_void_p:
    return ctypes.c_void_p(matrix.ctypes.data)


def with_openblas(a: Any, b: Any, c: Any) -> Product:
    (m, k), n, dgemm = a.shape, b.shape[1], load("openblas").cblas_dgemm
    operands = address(a), k, address(b), n, ZERO, address(c), n
    return lambda: dgemm(ROW_MAJOR, NOT_TRANSPOSED, NOT_TRANSPOSED, m, n, k, ONE, *operands)


def with_numpy(a: Any, b: Any, c: Any) -> Product:
    return lambda: np.matmul(a, b, out=c)


def with_cublas(a: Any, b: Any, c: Any) -> Product:
    (m, k), n, cuda, cublas = a.shape, b.shape[1], load("cudart"), load("cublas")
    handle, gpu_a, gpu_b, gpu_c = (ctypes.c_void_p() for _ in range(4))
    cublas.cublasCreate_v2(ctypes.byref(handle))
    for pointer, matrix in ((gpu_a, a), (gpu_b, b), (gpu_c, c)):
        cuda.cudaMalloc(ctypes.byref(pointer), ctypes.c_size_t(matrix.nbytes))

    def product() -> None:
        cuda.cudaMemcpy(gpu_a, address(a), ctypes.c_size_t(a.nbytes), TO_DEVICE)
        cuda.cudaMemcpy(gpu_b, address(b), ctypes.c_size_t(b.nbytes), TO_DEVICE)
        one, zero = ctypes.byref(ONE), ctypes.byref(ZERO)
        cublas.cublasDgemm_v2(handle, 0, 0, n, m, k, one, gpu_b, n, gpu_a, k, zero, gpu_c, n)  # column-major: B' A'
        cuda.cudaMemcpy(address(c), gpu_c, ctypes.c_size_t(c.nbytes), TO_HOST)

    return product


def random_matrix(rows: int, columns: int) -> Any:
    matrix = np.empty((rows, columns))
    with ThreadPoolExecutor() as threads:
        for seed, band in enumerate(np.array_split(matrix, 64)):
            threads.submit(np.random.default_rng(seed).random, out=band)
    return matrix


def main() -> None:
    m, k, n = map(int, sys.argv[2].split(","))
    a, b, c = random_matrix(m, k), random_matrix(k, n), random_matrix(m, n)
    product = {"openblas": with_openblas, "numpy": with_numpy, "cublas": with_cublas}[sys.argv[1]](a, b, c)
    times_s = []
    for _ in range(int(sys.argv[3])):
        begin_s = time.perf_counter()
        product()
        times_s.append(time.perf_counter() - begin_s)
    if not np.allclose(c[-1], a[-1] @ b):
        sys.exit("the product is wrong")
    print(2 * m * k * n / statistics.median_low(times_s))


if __name__ == "__main__":
    main()
