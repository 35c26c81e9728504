/* One parameterised metaheuristic: Initialize, then Select, Combine, Improve and Include until an end condition.
 *
 * A solution is a vector of int32_t of fixed length, with an int64_t cost to be minimised. Random numbers are keyed by
 * seed, iteration and element, so a seed gives one answer for any scheduler, worker mix, degrees and rank count,
 * unless a time limit or the stop flag ends the search.
 */
#ifndef YOKE_META_H
#define YOKE_META_H

#include "meta_move.h"

#include <signal.h>
#include <yoke/codelet.h>
#include <yoke/random.h>

/* ---- Problems ---- */

typedef struct {
    uint64_t key, drawn;
} yoke_meta_random;

/* A random number from 0 up to, but without, `count`, which is from 1 to 2^31 - 1. */
static inline int32_t yoke_meta_draw(yoke_meta_random *random, int32_t count)
{
    return (int32_t)((yoke_random_bits(random->key, random->drawn++) >> 32) * (uint64_t)count >> 32);
}

/* What a callback works on. Callbacks run on many threads at once, and cannot fail. The state and scratch space are
 * aligned to 64 bytes, and hold rubbish at first. */
typedef struct {
    const void *instance;
    int32_t *solution;
    void *state;   /* what `cost` leaves for `best_move` and `apply`; for the other callbacks, further scratch space */
    void *scratch; /* this thread's, for one call */
    int64_t cost;  /* of the solution, in `best_move` and `apply` */
} yoke_meta_element;

/* The hot loop. Improve makes the best move of the first neighbourhood that has a cheaper one, again and again. See
 * also `window_moves`. */
typedef struct {
    /* Returns the solution's cost, and fills the state. See YOKE_META_INFEASIBLE. */
    int64_t (*cost)(const yoke_meta_element *element);
    /* Folds the moves from `begin` up to `end`, which are any part of one neighbourhood, into
     * yoke_meta_stay(element->cost) with yoke_meta_better(). It writes to the scratch space only.
     * If this is NULL, each move is applied to a copy of the solution and costed, and `apply` must not use the state.
     */
    yoke_meta_move (*best_move)(const yoke_meta_element *element, int64_t begin, int64_t end);
    /* Makes the move, in the solution and the state. */
    void (*apply)(const yoke_meta_element *element, int64_t move);
} yoke_meta_search;

typedef struct {
    int64_t moves;    /* numbered on from those of the neighbourhood before; there may be none */
    double move_work; /* arithmetic operations to cost one, roughly; unused without `best_move` */
} yoke_meta_neighbourhood;

typedef struct {
    const char *name;     /* up to 32 letters, digits and underscores; names the tasks and their models */
    const void *instance; /* one block without pointers, aligned to 8 bytes, which is the same on every rank */
    size_t instance_bytes;
    int64_t length; /* of a solution. Give equal solutions equal vectors, so that Include can drop the repeats */
    size_t state_bytes, scratch_bytes;
    double cost_work, construct_work; /* arithmetic operations, roughly; combining or mutating counts as one `cost` */
    yoke_meta_neighbourhood neighbourhoods[YOKE_META_NEIGHBOURHOODS]; /* the cheapest first */

    /* Writes a solution: a random one at `greed` 0, and ever greedier ones up to 100. */
    void (*construct)(const yoke_meta_element *element, yoke_meta_random *random, int greed);
    /* Writes a child of two solutions, which may be equal. NULL takes each entry from either parent. */
    void (*combine)(const yoke_meta_element *element, yoke_meta_random *random, const int32_t *first,
                    const int32_t *second);
    /* Changes the solution at random, best by more than one move undoes. */
    void (*mutate)(const yoke_meta_element *element, yoke_meta_random *random);
    /* 0 for solutions that count as the same. NULL counts the entries that differ. */
    int64_t (*distance)(const void *instance, const int32_t *first, const int32_t *second);

    /* By instruction set, with identical results. A missing build falls back on the one before. */
    const yoke_meta_search *search[YOKE_ISA_COUNT];

    /* Optional: a device file written over meta_device.h. Without it the problem runs on the host. */
    const yoke_program *program;
    int device_threads; /* of a group: a power of two */
    size_t device_state_bytes;

    /* Optional, by neighbourhood: Improve passes through it so many moves at a time, and makes the best of each such
     * window. Where a descent makes many moves, this spares it a scan of the whole neighbourhood for each. */
    int64_t window_moves[YOKE_META_NEIGHBOURHOODS];
} yoke_meta_problem;

/* A host kernel file defines `const yoke_meta_search YOKE_ISA_NAME(name)`, with the macro of simd.h. The file of the
 * problem declares all the builds with the first macro, and lists them in `search` with the second. */
#ifdef YOKE_HAS_X86_KERNELS
#define YOKE_META_DECLARE_SEARCHES(name) extern const yoke_meta_search name##_generic, name##_avx2, name##_avx512
#define YOKE_META_SEARCHES(name)                                                                                       \
    {                                                                                                                  \
        &name##_generic, &name##_avx2, &name##_avx512                                                                  \
    }
#else
#define YOKE_META_DECLARE_SEARCHES(name) extern const yoke_meta_search name##_generic
#define YOKE_META_SEARCHES(name)                                                                                       \
    {                                                                                                                  \
        &name##_generic                                                                                                \
    }
#endif

/* ---- The scheme ---- */

enum {
    YOKE_META_MOST_ELEMENTS = 1 << 20, /* of any count below */
    YOKE_META_FULL_DESCENT = 1 << 30,  /* an intensity that reaches a local optimum */
};

/* Shares are in percent, and an intensity is the most moves that Improve makes in one element. */
typedef struct {
    /* Initialize constructs `initial` elements and improves some. Include then draws the reference set from them. */
    int initial, greed, initial_share, initial_intensity;
    int reference;
    /* Select takes so many from the cheap and from the dear end of the reference set. */
    int select_best, select_worst;
    /* Combine makes a child each of so many pairs among those. */
    int best_best, best_worst, worst_worst;
    /* Improve works on a share of the children. It also mutates a share, and improves those. */
    int improve_share, improve_intensity;
    int mutate_share, mutate_intensity;
    /* Each iteration also constructs and improves so many elements as Initialize does. */
    int fresh;
    /* Include keeps this many for their distance from the others, and the rest of the reference set for its cost. */
    int diverse;
} yoke_meta_parameters;

/* The search ends after the first iteration that meets any of these; Initialize is iteration 0. Zeros set no limit. */
typedef struct {
    int64_t iterations;
    int64_t stagnation; /* iterations in a row that find nothing cheaper */
    double effort;      /* see yoke_meta_step */
    double seconds;
    bool has_target;
    int64_t target;                    /* a cost that is low enough */
    const volatile sig_atomic_t *stop; /* a signal handler may set it, on any rank */
} yoke_meta_limits;

typedef enum {
    YOKE_META_INITIALIZE,
    YOKE_META_IMPROVE_INITIAL,
    YOKE_META_COMBINE, /* with Select and mutation */
    YOKE_META_IMPROVE,
    YOKE_META_INCLUDE,
    YOKE_META_FUNCTIONS,
} yoke_meta_function;

/* A function's parallelism. Zeros are chosen by the thread models of time_model.h. */
typedef struct {
    int tasks;   /* first level: the elements are divided among so many tasks. Include is always one */
    int threads; /* second level: so many of a task's team (YOKE_TEAM) share its elements. In the two Improve functions
                    they share each element's neighbours instead, and 1 leaves the whole team to share the elements */
} yoke_meta_degree;

typedef struct {
    uint64_t seed;
    yoke_meta_parameters parameters;
    yoke_meta_limits limits;
    yoke_meta_degree degrees[YOKE_META_FUNCTIONS];
} yoke_meta_options;

enum { YOKE_META_PRESETS = 7 };

/* grasp, ga, ss, grasp+ga, grasp+ss, ga+ss and grasp+ga+ss, by index from 0; NULL beyond them. */
const char *yoke_meta_preset_name(int index);

/* Sets all options: the preset's parameters and limits, seed 1 and automatic degrees. NULL names grasp+ga+ss. */
yoke_status yoke_meta_preset(const char *name, yoke_meta_options *options);

/* ---- Solving ---- */

typedef enum {
    YOKE_META_BY_TARGET,
    YOKE_META_BY_ITERATIONS,
    YOKE_META_BY_STAGNATION,
    YOKE_META_BY_EFFORT,
    YOKE_META_BY_TIME,
    YOKE_META_BY_STOP,
} yoke_meta_ending;

/* target, iterations, stagnation, effort, time or stop. */
const char *yoke_meta_ending_name(yoke_meta_ending ending);

/* The state of a search after an iteration. */
typedef struct {
    int64_t iteration;
    int64_t cost;   /* the lowest so far */
    double effort;  /* the work of all callbacks so far, in calls of `cost`. It is the same on every machine */
    double seconds; /* on this rank */
} yoke_meta_step;

typedef struct {
    int32_t *solution; /* the cheapest found */
    bool feasible;
    yoke_meta_step last;
    yoke_meta_ending ending;
    yoke_meta_step *history; /* Initialize, each iteration that lowered the cost, and the last one */
    int64_t history_count;
    yoke_meta_degree degrees[YOKE_META_FUNCTIONS]; /* as used */
} yoke_meta_result;

/* Every rank passes the same problem and options, and gets the result, which it releases with yoke_meta_result_free().
 * After a failure there is nothing to release. Collective. */
yoke_status yoke_meta_solve(yoke_runtime *runtime, const yoke_meta_problem *problem, const yoke_meta_options *options,
                            yoke_meta_result *result);

void yoke_meta_result_free(yoke_meta_result *result);

/* A guess at the work of a search, in operations, or 0 if it would be refused. Where stagnation or a target ends the
 * search, no guess can be close. */
double yoke_meta_work(const yoke_meta_problem *problem, const yoke_meta_options *options);

#endif
