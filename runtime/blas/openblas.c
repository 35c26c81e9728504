/* OpenBLAS, loaded on first use so that other programs neither wait for it nor get its threads. */
#include "config.h"

#include "../cap.h"
#include "library.h"

#include <yoke/library.h>

#include <cblas.h>
#include <lapack.h>

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* clang-format off */
#define FUNCTIONS(X) \
    X(openblas_get_config) X(openblas_get_corename) X(openblas_get_num_threads) X(openblas_set_num_threads) \
    X(cblas_dgemm) X(cblas_sgemm) X(cblas_dtrsm) X(cblas_strsm) X(dgetrf_) X(sgetrf_) X(dgeqrf_) X(sgeqrf_) \
    X(dormqr_) X(sormqr_)
/* clang-format on */

#define DECLARE(name) __typeof__(name) *(name);
static struct {
    FUNCTIONS(DECLARE)
    void *(*take_buffer)(int); /* these two are not public, and may be missing */
    void (*return_buffer)(void *);
} api;

static int callers_threads;  /* 0 unless it is acquired */
static int workers, buffers; /* under a cap: the threads that may call it at once, and for how many it has a buffer */

static yoke_status load(void)
{
    static const yoke_library openblas = { "OpenBLAS", "Debian has it in libopenblas0", OPENBLAS_SONAME,
                                           OPENBLAS_LIBDIR, 48 * MEBIBYTE };
    static bool found;
    if (found)
        return YOKE_OK;
    void *library;
    YOKE_TRY(yoke_library_load(&openblas, &library));
    found = true;
#define FIND(name) found = found && (api.name = (__typeof__(api.name))dlsym(library, #name));
    FUNCTIONS(FIND)
    api.take_buffer = (void *(*)(int))dlsym(library, "blas_memory_alloc");
    api.return_buffer = (void (*)(void *))dlsym(library, "blas_memory_free");
    return found ? YOKE_OK : YOKE_FAIL(YOKE_FAILED, "%s lacks a function of BLAS or LAPACK", OPENBLAS_SONAME);
}

static void map_buffers(int count)
{
    void *taken[count];
    for (int i = 0; i < count; i++)
        taken[i] = api.take_buffer(0);
    for (int i = 0; i < count; i++)
        api.return_buffer(taken[i]);
}

/* OpenBLAS maps a buffer for each call in progress, keeps it, and tries for ever if it cannot. Under a cap, the first
 * call therefore has them all mapped. */
static yoke_status ensure_buffers(void)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    if (workers == 0)
        return YOKE_OK;
    pthread_mutex_lock(&lock);
    const yoke_status status =
        buffers < workers ? cap_check(129 * MEBIBYTE * (workers - buffers), "OpenBLAS's buffers") : YOKE_OK;
    if (status == YOKE_OK && buffers < workers) {
        if (api.take_buffer && api.return_buffer)
            map_buffers(workers);
        buffers = workers;
    }
    pthread_mutex_unlock(&lock);
    return status;
}

yoke_status openblas_acquire(int threads)
{
    YOKE_TRY(load());
    workers = cap_exists() ? threads : 0;
    if (callers_threads == 0) {
        callers_threads = api.openblas_get_num_threads();
        api.openblas_set_num_threads(1);
    }
    return YOKE_OK;
}

void openblas_release(void)
{
    if (callers_threads > 1)
        api.openblas_set_num_threads(callers_threads);
    callers_threads = 0;
}

void openblas_name(char name[YOKE_NAME_BYTES])
{
    char version[16] = "";
    if (load() != YOKE_OK) {
        snprintf(name, YOKE_NAME_BYTES, "OpenBLAS, which cannot be loaded");
        return;
    }
    sscanf(api.openblas_get_config(), "OpenBLAS %15s", version);
    snprintf(name, YOKE_NAME_BYTES, "OpenBLAS %s %.24s", version, api.openblas_get_corename());
}

static CBLAS_TRANSPOSE transposition(bool transpose)
{
    return transpose ? CblasTrans : CblasNoTrans;
}

static yoke_status multiply(double alpha, yoke_view a, yoke_view b, double beta, yoke_view c)
{
    YOKE_TRY(ensure_buffers());
    CALL(c, cblas_dgemm, cblas_sgemm, c.transposed ? CblasColMajor : CblasRowMajor,
         transposition(a.transposed != c.transposed), transposition(b.transposed != c.transposed), c.rows, c.columns,
         a.columns, alpha, a.data, leading(a), b.data, leading(b), beta, c.data, leading(c));
    return YOKE_OK;
}

static yoke_status solve_triangle(yoke_triangle triangle, yoke_view a, yoke_view b)
{
    YOKE_TRY(ensure_buffers());
    const struct trsm_form form = trsm_form(triangle, a, b);
    CALL(b, cblas_dtrsm, cblas_strsm, CblasColMajor, form.left ? CblasLeft : CblasRight,
         form.lower ? CblasLower : CblasUpper, transposition(form.transpose),
         triangle_is_unit(triangle) ? CblasUnit : CblasNonUnit, form.m, form.n, 1, a.data, leading(a), b.data,
         leading(b));
    return YOKE_OK;
}

static yoke_status factor_lu(yoke_view a, int32_t *pivots)
{
    YOKE_TRY(ensure_buffers());
    const int m = (int)a.rows, n = (int)a.columns, lda = leading(a);
    int first_zero;
    CALL(a, dgetrf_, sgetrf_, &m, &n, a.data, &lda, pivots, &first_zero);
    return YOKE_OK;
}

/* Enough for LAPACK's largest blocks of reflectors, and their triangular factor. */
static int qr_work_count(int columns)
{
    enum { BLOCK = 64 };
    return (int)yoke_min((int64_t)BLOCK * (columns + BLOCK + 1), INT32_MAX);
}

static yoke_status factor_qr(yoke_view a, void *tau)
{
    YOKE_TRY(ensure_buffers());
    const int m = (int)a.rows, n = (int)a.columns, lda = leading(a), count = qr_work_count(n);
    int info;
    void *work;
    YOKE_TRY(blas_allocate(count * yoke_precision_bytes(a.precision), &work));
    CALL(a, dgeqrf_, sgeqrf_, &m, &n, a.data, &lda, tau, work, &count, &info);
    free(work);
    return YOKE_OK;
}

static yoke_status reflect(yoke_view a, const void *tau, yoke_view b, yoke_direction direction)
{
    YOKE_TRY(ensure_buffers());
    const int m = (int)b.rows, n = (int)b.columns, k = (int)a.columns, lda = leading(a), ldb = leading(b);
    const int count = qr_work_count(n);
    int info;
    void *work;
    YOKE_TRY(blas_allocate(count * yoke_precision_bytes(a.precision), &work));
    CALL(a, dormqr_, sormqr_, "L", direction == YOKE_FORWARD ? "T" : "N", &m, &n, &k, a.data, &lda, tau, b.data, &ldb,
         work, &count, &info, 1, 1);
    free(work);
    return YOKE_OK;
}

const struct blas_library blas_openblas = { .multiply = multiply,
                                            .solve_triangle = solve_triangle,
                                            .factor_lu = factor_lu,
                                            .factor_qr = factor_qr,
                                            .reflect = reflect };
