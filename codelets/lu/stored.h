/* The jobs on a matrix in rank 0's memory. Reading it takes less time than sending it would, so they run on that rank.
 * Other ranks pass NULL for all arrays. All are collective. */
#ifndef LU_STORED_H
#define LU_STORED_H

#include <yoke/blas.h>
#include <yoke/graph.h>

struct lu_stored {
    yoke_runtime *runtime;
    int64_t order;
    const double *a;

    /* Cores read bands of rows. The GPUs of a lone rank keep the block columns from which the factors are loaded, so
     * that the matrix crosses the bus once. */
    bool on_gpu;
    yoke_array *tiles;
    yoke_pool *pool; /* holds them, until the caller frees it */
};

/* Starts the workers that suit a system of so many right-hand sides, and sets the members after `a`. */
yoke_status lu_stored_open(struct lu_stored *stored, int64_t right_sides, yoke_precision precision);

struct lu_sums {
    const double *row_weights, *column_weights; /* r and c */
    double *of_rows;                            /* of |a_ij| c_j */
    double *of_columns;                         /* of r_i |a_ij| */
};

yoke_status lu_stored_sums(const struct lu_stored *stored, const struct lu_sums *sums);

/* product = A x, where both have `columns`. */
yoke_status lu_stored_multiply(const struct lu_stored *stored, int64_t columns, const double *x, double *product);

#endif
