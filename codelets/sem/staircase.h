/* The host's kernels, nearly all of which make a staircase matrix triangular. */
#ifndef SEM_STAIRCASE_H
#define SEM_STAIRCASE_H

#include "equation.h"

#include <yoke/codelet.h>

enum {
    SEM_GROUP = 4,        /* columns that take a reflection together, and stay in the nearest cache meanwhile */
    SEM_LINE = 8,         /* doubles in a cache line, which holds any vector */
    SEM_CHUNK_ROWS = 512, /* of the data, that join a triangle at a time */
};

/* A column of a staircase. The caller sets the first two members. */
struct sem_step {
    int64_t height; /* no less than that of the column before */
    double floor;
    int64_t pivot; /* the row of its diagonal, or -1 if the columns before it leave no more than `floor` */
    struct sem_reflection reflection;
};

/* Column-major, aligned to a line, with columns that are zero from their height to the end of that line, and with room
 * for a whole number of groups. */
struct sem_staircase {
    double *values;
    int64_t stride, columns;
    int64_t step_count; /* the columns after these only take the reflections */
    int64_t gap_end;    /* the rows between the diagonal and this one are zero already */
    struct sem_step *steps;
};

static inline int64_t sem_round_up(int64_t count, int64_t multiple)
{
    return yoke_divide_up(count, multiple) * multiple;
}

/* An odd number of lines, so that columns do not compete for the same sets of a cache. */
static inline int64_t sem_stride(int64_t rows)
{
    return (yoke_divide_up(rows, SEM_LINE) | 1) * SEM_LINE;
}

/* Enough scratch space for a staircase, its alignment and two groups of vectors. */
static inline int64_t sem_slot_doubles(int64_t rows, int64_t columns)
{
    return (sem_round_up(columns, SEM_GROUP) + (int64_t)2 * SEM_GROUP) * sem_stride(rows) + SEM_LINE +
           columns * (int64_t)(sizeof(struct sem_step) / sizeof(double));
}

/* One equation, and where its results go. */
struct sem_problem {
    struct sem_sizes sizes;
    const double *triangle;
    const struct sem_variable *variables;
    struct sem_plan plan;
    const int32_t *terms; /* its own */
    double *slot, *raw;
};

enum { SEM_ABSORBED_TRIANGLE, SEM_ABSORBED_ROWS, SEM_ABSORBED_SCRATCH };

struct sem_absorb_args {
    int64_t variables;
    bool from_triangle; /* the rows are those of another triangle, and not the data's */
    bool into_empty;
};

/* Leaves the reflections' tails below the pivots, and returns how many pivots there are. */
typedef int64_t sem_triangularizer(const struct sem_staircase *stairs);

/* Sets SEM_DEPENDENT and the estimates, and `residuals` unless it is NULL. */
typedef void sem_estimator(const struct sem_problem *problem, double *residuals);

/* Adds the offsets of a row-major array's values from its first row, and their squares, to those of each column. */
typedef void sem_offset_adder(const double *values, int64_t rows, int64_t columns, double *sums, double *squares);

sem_offset_adder sem_add_offsets_generic, sem_add_offsets_avx2, sem_add_offsets_avx512;
sem_triangularizer sem_triangularize_generic, sem_triangularize_avx2, sem_triangularize_avx512;
sem_estimator sem_estimate_generic, sem_estimate_avx2, sem_estimate_avx512;

#endif
