/* The arguments of a step's tasks, and the rows that its swaps move. This file is C, CUDA and OpenCL C at once. */
#ifndef LU_STEP_H
#define LU_STEP_H

#include "tiling.h"

struct lu_step {
    struct lu_tiling tiling;
    int64_t k;
    int32_t precision; /* a yoke_precision */
};

/* Where the rows of a block column lie in several tiles, a step's swaps go through an offer: a small tile of slots.
 * With w swaps, slot i is for row i of the step's block, and slot w + i for the row that swap i exchanges it with. */
enum lu_move_stage {
    LU_OFFER, /* a process row puts the rows that it has to give in their slots */
    LU_MERGE, /* they join those in another offer */
    LU_PLACE, /* a process row takes its rows from the complete offer */
};

struct lu_move_args {
    struct lu_step step;
    int64_t process_row, further_rows; /* a merge also covers so many process rows after its own, cyclically */
    int32_t stage, backward;
    int32_t element_words; /* of 32 bits */
};

/* The row that a slot is for. Rows count from the step's first, as the pivots do. */
YOKE_INLINE int64_t lu_slot_destination(YOKE_GLOBAL const int32_t *pivots, int64_t swaps, int64_t slot)
{
    return slot < swaps ? slot : pivots[slot - swaps] - 1;
}

/* The row whose contents the swaps bring to `row`, found by tracing them in reverse. */
YOKE_INLINE int64_t lu_row_source(YOKE_GLOBAL const int32_t *pivots, int64_t swaps, bool backward, int64_t row)
{
    for (int64_t done = 0; done < swaps; done++) {
        const int64_t i = backward ? done : swaps - 1 - done, other = pivots[i] - 1;
        row = row == i ? other : row == other ? i : row;
    }
    return row;
}

/* The row of one tile to copy to a row of the other, or -1 for both. */
struct lu_move {
    int64_t from, to;
};

YOKE_INLINE struct lu_move lu_move_of_slot(struct lu_move_args args, YOKE_GLOBAL const int32_t *pivots, int64_t slot)
{
    const struct lu_tiling tiling = args.step.tiling;
    const int64_t swaps = lu_block_rows(tiling, args.step.k), destination = lu_slot_destination(pivots, swaps, slot);
    const int64_t row =
        args.step.k * tiling.block +
        (args.stage == LU_PLACE ? destination : lu_row_source(pivots, swaps, args.backward, destination));
    const int64_t place = lu_rows_before(tiling, args.process_row, row);
    const bool repeats = slot >= swaps && destination < swaps;
    struct lu_move move = { -1, -1 };
    if (!repeats &&
        (row / tiling.block + tiling.process_rows - args.process_row) % tiling.process_rows <= args.further_rows) {
        move.from = args.stage == LU_OFFER ? place : slot;
        move.to = args.stage == LU_PLACE ? place : slot;
    }
    return move;
}

#endif
