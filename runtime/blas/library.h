/* What stands behind yoke/blas.h: Yoke's own kernels, OpenBLAS, and cuBLAS with cuSOLVER. */
#ifndef RUNTIME_BLAS_LIBRARY_H
#define RUNTIME_BLAS_LIBRARY_H

#include <yoke/blas.h>

/* The operations of yoke/blas.h for one thread or stream. What they write is never empty, and the factorizations and
 * `reflect` see only contiguous columns. */
struct blas_library {
    yoke_status (*copy)(yoke_view from, yoke_view to);
    yoke_status (*clear)(yoke_view a);
    yoke_status (*multiply)(double alpha, yoke_view a, yoke_view b, double beta, yoke_view c);
    yoke_status (*solve_triangle)(yoke_triangle triangle, yoke_view a, yoke_view b);
    yoke_status (*factor_lu)(yoke_view a, int32_t *pivots);
    yoke_status (*swap_rows)(yoke_view a, const int32_t *pivots, int64_t count, yoke_direction direction);
    yoke_status (*factor_qr)(yoke_view a, void *tau);
    yoke_status (*reflect)(yoke_view a, const void *tau, yoke_view b, yoke_direction direction);
};

/* kernels.h, for each precision and instruction set: all but the QR operations. */
extern const struct blas_library blas_double_generic, blas_double_avx2, blas_double_avx512;
extern const struct blas_library blas_single_generic, blas_single_avx2, blas_single_avx512;

/* openblas.c: all but copies, clearing and swaps. */
extern const struct blas_library blas_openblas;

/* Loads OpenBLAS, and keeps it to the calling thread of each operation until openblas_release(). At most
 * `threads` call it at once. */
yoke_status openblas_acquire(int threads);
void openblas_release(void);

/* Its version and the kernel that it has chosen, or that it cannot be loaded. */
void openblas_name(char name[YOKE_NAME_BYTES]);

/* cublas.c: all operations, on the thread of a CUDA worker, between cublas_open() and cublas_close(). */
extern const struct blas_library blas_cublas;
yoke_status cublas_open(void);
void cublas_close(void);
yoke_status cublas_allocate(size_t bytes, void **block);
void cublas_free(void *block);

/* scratch.c */

enum { BLAS_PACK_BYTES = 2 << 20 };

/* This thread's room for packed operands, in one huge page if it can be had. It lasts as long as the thread. */
yoke_status blas_pack_space(void **space);

/* A block that begins at a cache line. free() releases it. */
yoke_status blas_allocate(size_t bytes, void **block);

/* A stride of whole cache lines for lines of `count` elements. Their number is odd, to spread over the cache's sets. */
static inline int64_t blas_stride(int64_t count, yoke_precision precision)
{
    const int64_t per_line = 64 / (int64_t)yoke_precision_bytes(precision);
    return (yoke_divide_up(count, per_line) | 1) * per_line;
}

static inline int64_t row_step(yoke_view view)
{
    return view.transposed ? 1 : view.stride;
}

static inline int64_t column_step(yoke_view view)
{
    return view.transposed ? view.stride : 1;
}

static inline bool triangle_is_lower(yoke_triangle triangle)
{
    return triangle == YOKE_LOWER || triangle == YOKE_UNIT_LOWER;
}

static inline bool triangle_is_unit(yoke_triangle triangle)
{
    return triangle == YOKE_UNIT_LOWER || triangle == YOKE_UNIT_UPPER;
}

/* ---- For column-major libraries, to which a view that is not transposed is the transpose of what it stores ---- */

/* Calls the function in the file's `api` for the view's precision. */
#define CALL(view, for_double, for_single, ...)                                                                        \
    ((view).precision == YOKE_DOUBLE ? api.for_double(__VA_ARGS__) : api.for_single(__VA_ARGS__))

/* Their leading dimension, which they check even where there is only one column. */
static inline int leading(yoke_view view)
{
    return (int)yoke_max(yoke_max(view.stride, 1), view.transposed ? view.rows : view.columns);
}

struct trsm_form {
    bool left, lower, transpose;
    int m, n;
};

/* A row-major b is solved for from the right: x' = b' a'^-1. */
static inline struct trsm_form trsm_form(yoke_triangle triangle, yoke_view a, yoke_view b)
{
    return (struct trsm_form){ .left = b.transposed,
                               .lower = triangle_is_lower(triangle) == a.transposed,
                               .transpose = a.transposed != b.transposed,
                               .m = (int)(b.transposed ? b.rows : b.columns),
                               .n = (int)(b.transposed ? b.columns : b.rows) };
}

#endif
