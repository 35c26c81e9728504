/* The stages of a solve: a matrix is oriented, diagnosed and packed on rank 0, and then walked on all ranks. */
#ifndef MCSOLVE_SYSTEM_H
#define MCSOLVE_SYSTEM_H

#include "../qmc/sequence.h"
#include "mcsolve.h"
#include "walk.h"

/* ---- matrix.c ---- */

/* A matrix whose rows the chains walk: A for row walks, and its transpose for column walks. */
typedef struct {
    yoke_csr matrix;
    yoke_walk walk;
    double *diagonal;
    double *sums; /* of |H| along each row; not finite where the diagonal is 0 */
} mcsolve_oriented;

/* Memory for free(), which starts at a cache line; the second zeroes it. They set the error message if they fail. */
void *mcsolve_reserve(int64_t count, size_t element_bytes);
void *mcsolve_allocate(int64_t count, size_t element_bytes);

yoke_status mcsolve_check_matrix(const yoke_csr *matrix);

/* Call mcsolve_oriented_free() even if this fails. */
yoke_status mcsolve_orient(const yoke_csr *matrix, yoke_walk walk, mcsolve_oriented *oriented);
void mcsolve_oriented_free(mcsolve_oriented *oriented);

/* ---- diagnosis.c ---- */

yoke_status mcsolve_diagnose(const mcsolve_oriented *oriented, int64_t max_steps, yoke_walk_diagnosis *diagnosis);

/* ---- pack.c ---- */

/* All that the walks need, with the same contents on every rank. States from `size` on are the columns of B. */
typedef struct {
    int64_t size, width;
    int64_t state_count, jump_count, start_count, source_count;
    bool scatters;
    mcsolve_state *states;
    mcsolve_jump *jumps;
    uint32_t *starts;
    double *sources; /* D^-1 B, for walks that gather */
    double *masses;  /* rank 0 only, for column walks from B: the sum of each column's magnitudes */
} mcsolve_packed;

yoke_status mcsolve_pack(const yoke_mcsolve_problem *problem, const mcsolve_oriented *oriented, mcsolve_packed *packed);

/* Copies rank 0's to the other ranks. Collective. */
yoke_status mcsolve_send(yoke_runtime *runtime, mcsolve_packed *packed);
void mcsolve_packed_free(mcsolve_packed *packed);

/* ---- round.c ---- */

typedef struct {
    const mcsolve_packed *packed;
    yoke_sequence_spec sequence;
    int64_t points; /* the chains of a replicate */
    double length;
    double *estimates, *errors; /* rank 0's, a row of the packed width for each start */
    int64_t steps;              /* taken */
} mcsolve_round;

/* Of one step of a chain that gathers so many columns of B; one that scatters gathers none. */
double mcsolve_step_work(int64_t gathered_columns);

/* Runs the task graph once. Collective. */
yoke_status mcsolve_run_round(yoke_runtime *runtime, mcsolve_round *round);

#endif
