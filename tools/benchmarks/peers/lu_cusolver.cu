/* Usage: lu_cusolver SIZE. Prints the seconds that cuSOLVER's getrf and getrs take for a random system, from and to
 * ordinary host memory. The first of two runs warms up, and the device's memory is allocated beforehand. */
#include <cusolverDn.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <sys/mman.h>
#include <vector>

static void require(int status, const char *what)
{
    if (status != 0) {
        fprintf(stderr, "lu_cusolver: %s failed with status %d\n", what, status);
        exit(1);
    }
}

template <typename T> static T *on_device(size_t count)
{
    T *values;
    require(cudaMalloc(&values, count * sizeof(T)), "cudaMalloc");
    return values;
}

int main(int argc, char **argv)
{
    if (argc != 2)
        return 2;
    const int64_t n = atoll(argv[1]);
    const size_t count = n * (n + 1), huge_page = 2 << 20, pages = count * sizeof(double) / huge_page + 1;
    double *system = (double *)aligned_alloc(huge_page, pages * huge_page);
    require(!system, "aligned_alloc");
    madvise(system, pages * huge_page, MADV_HUGEPAGE); /* as Yoke's input has */
#pragma omp parallel for
    for (int64_t column = 0; column <= n; column++) {
        std::mt19937_64 bits(column);
        for (int64_t row = 0; row < n; row++)
            system[column * n + row] = (double)(int64_t)bits() * 0x1p-64;
    }
    std::vector<double> x(n);

    double *a = on_device<double>(count), *b = a + n * n;
    int64_t *pivots = on_device<int64_t>(n);
    int *failures = on_device<int>(2);
    cusolverDnHandle_t solver;
    cusolverDnParams_t parameters;
    size_t device_bytes, host_bytes;
    require(cusolverDnCreate(&solver), "cusolverDnCreate");
    require(cusolverDnCreateParams(&parameters), "cusolverDnCreateParams");
    require(
        cusolverDnXgetrf_bufferSize(solver, parameters, n, n, CUDA_R_64F, a, n, CUDA_R_64F, &device_bytes, &host_bytes),
        "getrf's size query");
    char *device_work = on_device<char>(device_bytes);
    std::vector<char> host_work(host_bytes);

    std::chrono::duration<double> elapsed;
    for (int run = 0; run < 2; run++) {
        const auto begin = std::chrono::steady_clock::now();
        require(cudaMemcpy(a, system, count * sizeof(double), cudaMemcpyHostToDevice), "the upload");
        require(cusolverDnXgetrf(solver, parameters, n, n, CUDA_R_64F, a, n, pivots, CUDA_R_64F, device_work,
                                 device_bytes, host_work.data(), host_bytes, failures),
                "getrf");
        require(cusolverDnXgetrs(solver, parameters, CUBLAS_OP_N, n, 1, CUDA_R_64F, a, n, pivots, CUDA_R_64F, b, n,
                                 failures + 1),
                "getrs");
        require(cudaMemcpy(x.data(), b, n * sizeof(double), cudaMemcpyDeviceToHost), "the download");
        elapsed = std::chrono::steady_clock::now() - begin;
    }
    int found[2];
    require(cudaMemcpy(found, failures, sizeof found, cudaMemcpyDeviceToHost), "the download");
    require(found[0] | found[1], "the solution");
    printf("%g\n", elapsed.count());
}
