/* What lets one program serve both a real run and a simulation, in which no kernel runs and tiles hold nothing.
 *
 * An algorithm never asks which of the two it is in. Wherever data steer its graph, it states what they typically say,
 * and the runtime picks. yoke_reduce() needs no such statement if a result of all zeros leads to the usual graph.
 */
#ifndef YOKE_OUTCOME_H
#define YOKE_OUTCOME_H

#include <yoke/yoke.h>

#ifdef __cplusplus
extern "C" {
#endif

/* The name of the simulated platform, or NULL in a real run. It is for labelling a program's output. */
const char *yoke_simulated_platform(void);

/* What that platform assumes and has not measured, in words. NULL if nothing, and in a real run. */
const char *yoke_simulated_assumptions(void);

/* A value that follows from data, and what it is for typical data. Only the one that is used is evaluated. */
#define YOKE_OUTCOME(computed, typical) (yoke_simulated_platform() ? (typical) : (computed))

/* Whether a loop that ends on a test of data goes on after `done` iterations, given that the test says `unfinished`.
 * A simulation takes YOKE_ITERATIONS iterations, or `usual` if that is not set. The loop keeps its own upper limit. */
bool yoke_iterates(const yoke_runtime *runtime, bool unfinished, int64_t done, int64_t usual);

/* ---- Bulk data: the inputs and results that only kernels need ---- */

/* Like malloc(), aligned_alloc() and calloc(), and in huge pages if the block is large. A simulation gives only
 * addresses, however many, which take memory if they are written. */
void *yoke_bulk_allocate(size_t bytes);
void *yoke_bulk_aligned(size_t alignment, size_t bytes);
void *yoke_bulk_zeros(size_t bytes);

/* Frees a block from any of these, or from malloc(). It may be NULL. */
void yoke_bulk_free(void *block);

/* The bound of a loop that fills, copies or scans `count` items of bulk data outside a task. A simulation has none. */
static inline int64_t yoke_bulk_count(int64_t count)
{
    return YOKE_OUTCOME(count, 0);
}

/* Runs `part` on stretches of such a loop that together cover it once, on all the cores that the calling thread may
 * use. An item is about `item_bytes` of data. It is for the passes before and between jobs, while no worker runs. */
typedef void yoke_bulk_part(int64_t begin, int64_t end, void *context);
void yoke_bulk_split(int64_t count, size_t item_bytes, yoke_bulk_part *part, void *context);

/* Copies bulk data between blocks that do not overlap. */
void yoke_bulk_copy(void *to, const void *from, size_t bytes);

#ifdef __cplusplus
}
#endif

#endif
