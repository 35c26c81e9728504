/* The device kernels. A group takes a unit. Each thread steps one chain and posts its visit, and then the whole group
 * adds the visits up, which reads rows of the sources whole and fixes the order of every sum. */
#include <yoke/device.h>

#include "walk.h"

enum { THREADS = MCSOLVE_GROUP_THREADS };

#define MCSOLVE_PARAMETERS                                                                                             \
    struct mcsolve_args args, yoke_shapes shapes, YOKE_GLOBAL double *estimates, YOKE_GLOBAL double *errors,           \
        YOKE_GLOBAL uint64_t *total_steps, YOKE_GLOBAL const mcsolve_state *states,                                    \
        YOKE_GLOBAL const mcsolve_jump *jumps, YOKE_GLOBAL const uint32_t *starts, YOKE_GLOBAL const double *sources,  \
        YOKE_GLOBAL const uint32_t *points, YOKE_GLOBAL double *scratch

struct board {
    double weights[THREADS]; /* 0 where a thread has no visit */
    uint32_t states[THREADS];
    uint32_t retired; /* threads that have run out of chains */
};

/* Thread t runs chains t, t + THREADS, ... of the batch. */
struct runner {
    mcsolve_chain chain;
    uint32_t number;
    uint64_t steps;
};

YOKE_INLINE void take_chain(struct runner *runner, mcsolve_batch batch, uint32_t number, YOKE_LOCAL struct board *board)
{
    runner->number = number;
    if (number < batch.count)
        mcsolve_start(&runner->chain, batch, number);
    else
        yoke_atomic_add(&board->retired, 1u);
}

YOKE_INLINE void begin(struct runner *runner, mcsolve_batch batch, YOKE_LOCAL struct board *board)
{
    if (yoke_thread() == 0)
        board->retired = 0;
    yoke_barrier();
    take_chain(runner, batch, yoke_thread(), board);
}

/* Posts the thread's visit and moves on. Tells whether any thread has more to post. */
YOKE_INLINE bool post(struct runner *runner, mcsolve_batch batch, struct mcsolve_args args,
                      YOKE_GLOBAL const mcsolve_state *states, YOKE_GLOBAL const mcsolve_jump *jumps,
                      YOKE_GLOBAL const uint32_t *points, YOKE_LOCAL struct board *board)
{
    const bool running = runner->number < batch.count, visiting = running && runner->chain.state < args.size;
    board->weights[yoke_thread()] = visiting ? runner->chain.weight : 0;
    board->states[yoke_thread()] = visiting ? runner->chain.state : 0;
    if (running && mcsolve_aim(&runner->chain, args, states, points)) {
        mcsolve_take_jump(&runner->chain, jumps);
        runner->steps++;
    } else if (running) {
        take_chain(runner, batch, runner->number + THREADS, board);
    }
    yoke_barrier();
    return board->retired < THREADS;
}

YOKE_KERNEL void mcsolve_gather(MCSOLVE_PARAMETERS)
{
    YOKE_SHARED struct board board;
    YOKE_SHARED double sums[MCSOLVE_REPLICATES * MCSOLVE_BLOCK];
    const yoke_shape tile = shapes.of[MCSOLVE_ESTIMATES];
    const uint32_t thread = yoke_thread(), columns = (uint32_t)tile.columns, cells = MCSOLVE_REPLICATES * columns;
    const mcsolve_batch batch = mcsolve_batch_of(args, starts, tile.first_row + yoke_group(), 0);
    struct runner runner;

    runner.steps = 0;
    for (uint32_t cell = thread; cell < cells; cell += THREADS)
        sums[cell] = 0;
    begin(&runner, batch, &board);
    for (bool more = true; more;) {
        more = post(&runner, batch, args, states, jumps, points, &board);
#pragma unroll 4
        for (uint32_t cell = thread; cell < cells; cell += THREADS) {
            const uint32_t lane = cell / columns;
            YOKE_GLOBAL const double *column = sources + tile.first_column + (cell - lane * columns);
            double sum = sums[cell];
            YOKE_UNROLL_FULLY
            for (uint32_t i = 0; i < THREADS; i += MCSOLVE_REPLICATES)
                sum += board.weights[lane + i] * column[board.states[lane + i] * args.width];
            sums[cell] = sum;
        }
        yoke_barrier();
    }
    if (thread < columns) {
        mcsolve_moments moments = { 0, 0 };
        YOKE_UNROLL_FULLY
        for (int lane = 0; lane < MCSOLVE_REPLICATES; lane++)
            moments = mcsolve_observe(moments, sums[lane * columns + thread] * mcsolve_scale(args), 1.0 / (lane + 1));
        estimates[yoke_group() * tile.stride + thread] = moments.mean;
        errors[yoke_group() * shapes.of[MCSOLVE_ERRORS].stride + thread] = mcsolve_standard_error(moments.squares);
    }
    if (tile.first_column == 0)
        yoke_atomic_add_64(total_steps, runner.steps);
}

/* Of the threads that have posted one state, the first adds the weights of all. */
YOKE_INLINE void scatter_visits(YOKE_LOCAL const struct board *board, uint32_t posters, YOKE_GLOBAL double *sums)
{
    const uint32_t thread = yoke_thread(), state = board->states[thread];
    bool first = thread < posters;
    double sum = 0;

    for (uint32_t i = 0; i < (thread < posters ? posters : 0); i++)
        if (board->states[i] == state) {
            sum += board->weights[i];
            first &= i >= thread;
        }
    if (first && sum != 0)
        sums[state] += sum;
}

/* A group has a row of the scratch space for its sums. */
YOKE_KERNEL void mcsolve_scatter(MCSOLVE_PARAMETERS)
{
    YOKE_SHARED struct board board;
    const yoke_shape tile = shapes.of[MCSOLVE_ESTIMATES];
    const uint32_t thread = yoke_thread();
    const int passes = mcsolve_passes(args);
    YOKE_GLOBAL double *sums = scratch + yoke_group() * args.width;
    struct runner runner;

    runner.steps = 0;
    for (int64_t row = yoke_group(); row < tile.rows; row += yoke_group_count()) {
        YOKE_GLOBAL double *means = estimates + row * tile.stride;
        YOKE_GLOBAL double *squares = errors + row * shapes.of[MCSOLVE_ERRORS].stride;
        for (int64_t c = thread; c < tile.columns; c += THREADS)
            means[c] = squares[c] = sums[c] = 0;
        for (int pass = 0; pass < passes; pass++) {
            const mcsolve_batch batch = mcsolve_batch_of(args, starts, tile.first_row + row, pass);
            begin(&runner, batch, &board);
            for (bool more = true; more;) {
                more = post(&runner, batch, args, states, jumps, points, &board);
                scatter_visits(&board, min(batch.count, (uint32_t)THREADS), sums);
                yoke_barrier();
            }
            for (int64_t c = thread; c < tile.columns; c += THREADS) {
                mcsolve_moments moments = { means[c], squares[c] };
                moments = mcsolve_observe(moments, sums[c] * mcsolve_scale(args), 1.0 / (pass + 1));
                means[c] = moments.mean;
                squares[c] = pass + 1 < passes ? moments.squares : mcsolve_standard_error(moments.squares);
                sums[c] = 0;
            }
        }
    }
    yoke_atomic_add_64(total_steps, runner.steps);
}
