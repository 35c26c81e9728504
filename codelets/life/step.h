/* The task that advances a band of rows, as its codelet, its host kernel and its device kernels see it.
 *
 * It works in rounds. A round cuts the band into overlapping windows and advances each as if it stood alone. Errors
 * creep in from a window's edges by one cell in each generation, and never get past the margin, which is discarded. So
 * the grid's edges matter only in reading a window, and in keeping dead cells dead.
 */
#ifndef LIFE_STEP_H
#define LIFE_STEP_H

#include <yoke/shape.h>

/* The task's tiles. Rounds update the halo too, as far as later rounds need it. */
enum { LIFE_BAND, LIFE_HALO, LIFE_POPULATIONS, LIFE_SCRATCH };

enum { LIFE_ROUND = 16 }; /* the most generations in a round, and a window's margin */

struct life_args {
    int64_t columns, rows; /* of the grid */
    int32_t birth, survival, torus;
    int32_t depth;        /* of the halo; 0: the band is the whole grid, and has none */
    int32_t counting;     /* whether populations are wanted */
    int32_t slot;         /* the population to which the next generation adds */
    int32_t generations;  /* still to go in this task */
    int32_t round;        /* how many of them the present round takes */
    int32_t from_scratch; /* on a device: whether the round goes from the scratch space to the band, or the other way */
};

YOKE_INLINE bool life_is_conway(struct life_args args)
{
    return args.birth == 1 << 3 && args.survival == (1 << 2 | 1 << 3);
}

/* How many rows above and below the band the present round must leave valid. */
YOKE_INLINE int life_reach(struct life_args args)
{
    return args.depth > 0 ? args.generations - args.round : 0;
}

YOKE_INLINE void life_end_round(struct life_args *args)
{
    args->generations -= args->round;
    args->slot += args->counting ? args->round : 0;
}

YOKE_INLINE int64_t life_wrap(int64_t index, int64_t count)
{
    if (index >= 0 && index < count)
        return index;
    const int32_t remainder = (int32_t)index % (int32_t)count;
    return remainder < 0 ? remainder + count : remainder;
}

/* A half-open range of rows, counted from the band's first. */
typedef struct {
    int64_t begin, end;
} life_rows;

/* Those of the rows within `reach` of the band that do not lie beyond a dead edge. */
YOKE_INLINE life_rows life_rows_within(struct life_args args, yoke_shape band, int64_t reach)
{
    const life_rows rows = { args.torus ? -reach : yoke_max(-reach, -band.first_row),
                             args.torus ? band.rows + reach : yoke_min(band.rows + reach, args.rows - band.first_row) };
    return rows;
}

/* Where such a row is. */
YOKE_INLINE YOKE_GLOBAL uint64_t *life_row(struct life_args args, yoke_shape band, YOKE_GLOBAL uint64_t *cells,
                                           YOKE_GLOBAL uint64_t *halo, int64_t row)
{
    const yoke_depth depth = { args.depth, 0 };
    if (row >= 0 && row < band.rows)
        return cells + row * band.stride;
    return args.depth > 0 ? halo + yoke_halo_index(band, depth, row, 0)
                          : cells + life_wrap(row, band.rows) * band.stride;
}

/* The `count` lowest bits, for any count. */
YOKE_INLINE uint64_t life_low_bits(int64_t count)
{
    return count <= 0 ? 0 : count >= 64 ? ~(uint64_t)0 : ((uint64_t)1 << count) - 1;
}

/* 32 cells of a row from any column on, as the row goes on beyond its ends. */
YOKE_INLINE uint32_t life_read(struct life_args args, YOKE_GLOBAL const uint64_t *row, int64_t column)
{
    uint32_t cells = 0;
    for (int done = args.torus ? 0 : (int)yoke_max(0, -column), count; done < 32; done += count) {
        const int at = (int)(args.torus ? life_wrap(column + done, args.columns) : column + done);
        if (at >= args.columns)
            break;
        count = (int)yoke_min(64 - at % 64, args.columns - at);
        cells |= (uint32_t)((row[at / 64] >> at % 64 & life_low_bits(count)) << done);
    }
    return cells;
}

/* ---- Windows on a host: LIFE_PLANES pieces of a row, each as wide as a vector and with margins of its own ---- */

enum { LIFE_PLANES = 2 }; /* 4 would save shifts, but run short of registers */

YOKE_INLINE int64_t life_window_count(int64_t columns, int64_t vector_bytes)
{
    return yoke_divide_up(columns, LIFE_PLANES * (8 * vector_bytes - (int64_t)2 * LIFE_ROUND));
}

/* The rows that the scratch space has for a window of `rows` and their margins, with a spare one at either end. Their
 * number is odd, so that windows begin in different cache sets. */
YOKE_INLINE int64_t life_window_rows(int64_t rows, int64_t margin)
{
    return (rows + 2 * margin + 2) | 1;
}

/* A narrow band would leave much of a window empty. It is folded: cut into stretches of rows, which lie side by side
 * with margins between them, in a line of up to so many bytes. */
enum { LIFE_MAX_FOLDS = 16, LIFE_FOLDED_BYTES = 2048 };

/* A thread's buffer for one line with its margins, in whole cache lines. */
YOKE_INLINE int64_t life_line_bytes(int64_t columns)
{
    return 64 * (yoke_max(columns / 8, LIFE_FOLDED_BYTES) / 64 + LIFE_PLANES + 3);
}

/* ---- Windows on a device: a warp across, each thread holding 32 cells of each of its rows ---- */

enum {
    LIFE_THREAD_ROWS = 32,
    LIFE_GROUP_WARPS = 8,
    LIFE_GROUP_THREADS = 32 * LIFE_GROUP_WARPS,
    LIFE_GROUP_WORDS = 30, /* without the margins, as are the rows */
    LIFE_GROUP_ROWS = LIFE_GROUP_WARPS * LIFE_THREAD_ROWS - 2 * LIFE_ROUND,
};

YOKE_INLINE int64_t life_groups_across(yoke_shape band)
{
    return yoke_divide_up(2 * band.columns, LIFE_GROUP_WORDS);
}

#endif
