/* The host kernel. A round spreads the band into windows, advances each while it is in the cache, and collects them.
 *
 * A row of a window is LIFE_PLANES vectors. Plane k holds the columns k, k + LIFE_PLANES, ... of all the pieces, so a
 * cell's neighbours are at the same bit of the adjacent planes, and only the outer two planes need a shift.
 */
#include <yoke/simd_bits.h>

typedef yoke_u64 life_bits;
#include "circuit.h"

#if __BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#error "Life cuts rows at bytes, which needs a little-endian processor"
#endif

#define ALWAYS_INLINE static inline __attribute__((always_inline))

enum {
    CACHE_LINE = 64,
    MARGIN_BYTES = LIFE_ROUND / 8,
    PIECE_BYTES = YOKE_VECTOR_BYTES - 2 * MARGIN_BYTES, /* without the margins */
};

typedef struct {
    yoke_u64 plane[LIFE_PLANES];
} strip; /* a row of a window */

struct round {
    struct life_args args;
    yoke_shape band;
    life_rows read, written;
    int64_t folds, fold_rows, fold_bytes; /* the written rows as so many stretches, so many bytes apart in a line */
    int64_t window_count, window_rows;
    strip *windows; /* at the first written row in the first window */
    char *lines;
    int64_t *populations;
};

/* ---- Between rows and windows ---- */

/* Turns pieces into planes, or planes into pieces, by transposing each square of LIFE_PLANES bits a side. */
ALWAYS_INLINE strip transpose(strip from)
{
    YOKE_UNROLL_FULLY
    for (int step = 1; step < LIFE_PLANES; step *= 2) {
        const yoke_u64 low = yoke_u64_splat(UINT64_MAX / ((1U << step) + 1));
        YOKE_UNROLL_FULLY
        for (int k = 0; k < LIFE_PLANES; k++) {
            if (k & step)
                continue;
            const yoke_u64 a = from.plane[k], b = from.plane[k + step];
            from.plane[k] = YOKE_TERNARY(LIFE_SELECT, low, a, b << step);
            from.plane[k + step] = YOKE_TERNARY(LIFE_SELECT, low, a >> step, b);
        }
    }
    return from;
}

static uint64_t *row_of(const yoke_task *task, const struct round *round, int64_t row)
{
    return life_row(round->args, round->band, task->data[LIFE_BAND], task->data[LIFE_HALO], row);
}

static char *line_of(const struct round *round, yoke_share share)
{
    return round->lines + share.member * life_line_bytes(round->args.columns) + CACHE_LINE;
}

/* The band's row that lies at a row of the windows in one fold. */
static int64_t unfolded(const struct round *round, int64_t fold, int64_t row)
{
    return round->written.begin + fold * round->fold_rows + row;
}

/* Puts a row and its margins into a line. What it writes beyond them is overwritten by the next fold. */
ALWAYS_INLINE void lay_out(const yoke_task *task, const struct round *round, int64_t row, char *to)
{
    const int64_t whole_bytes = round->args.columns / 8;
    if (row < round->read.begin || row >= round->read.end) {
        memset(to - MARGIN_BYTES, 0, round->fold_bytes);
        return;
    }
    const uint64_t *cells = row_of(task, round, row);
    const uint32_t before = life_read(round->args, cells, -LIFE_ROUND);
    const uint32_t after = life_read(round->args, cells, 8 * whole_bytes);
    memcpy(to - MARGIN_BYTES, &before, MARGIN_BYTES);
    memcpy(to, cells, whole_bytes);
    memcpy(to + whole_bytes, &after, sizeof after);
}

static yoke_status spread(const yoke_task *task, yoke_share share, void *context)
{
    const struct round round = *(struct round *)context;
    char *line = line_of(&round, share);

    for (int64_t row = share.begin - round.args.round; row < share.end - round.args.round; row++) {
        for (int64_t fold = 0; fold < round.folds; fold++)
            lay_out(task, &round, unfolded(&round, fold, row), line + fold * round.fold_bytes);
        for (int64_t window = 0; window < round.window_count; window++) {
            strip pieces;
            YOKE_UNROLL_FULLY
            for (int k = 0; k < LIFE_PLANES; k++)
                pieces.plane[k] = yoke_u64_load(line + (window * LIFE_PLANES + k) * PIECE_BYTES - MARGIN_BYTES);
            round.windows[window * round.window_rows + row] = transpose(pieces);
        }
    }
    return YOKE_OK;
}

/* Loads skip the left margin, and each store overwrites the right margin of the one before. */
static yoke_status collect(const yoke_task *task, yoke_share share, void *context)
{
    const struct round round = *(struct round *)context;
    const int64_t last = round.band.columns - 1;
    char *line = line_of(&round, share);

    for (int64_t row = share.begin; row < share.end; row++) {
        for (int64_t window = 0; window < round.window_count; window++) {
            const strip *from = &round.windows[window * round.window_rows + row];
            strip planes;
            YOKE_UNROLL_FULLY
            for (int k = 0; k < LIFE_PLANES; k++)
                planes.plane[k] = yoke_u64_load((const char *)&from->plane[k] + MARGIN_BYTES);
            const strip pieces = transpose(planes);
            YOKE_UNROLL_FULLY
            for (int k = 0; k < LIFE_PLANES; k++)
                yoke_u64_store(line + (window * LIFE_PLANES + k) * PIECE_BYTES, pieces.plane[k]);
        }
        for (int64_t fold = 0; fold < round.folds && unfolded(&round, fold, row) < round.written.end; fold++) {
            uint64_t *cells = row_of(task, &round, unfolded(&round, fold, row));
            memcpy(cells, line + fold * round.fold_bytes, round.band.columns * sizeof *cells);
            cells[last] &= life_low_bits(round.args.columns - 64 * last);
        }
    }
    return YOKE_OK;
}

/* The cells of a window that belong to some folds, and lie at least `inset` cells from the ends of their piece. */
static strip cells_of_folds(const struct round *round, int64_t window, int64_t first_fold, int64_t end_fold, int inset)
{
    strip pieces = { 0 };
    for (int k = 0; k < LIFE_PLANES; k++) {
        for (int64_t fold = first_fold; fold < end_fold; fold++) {
            const int64_t column =
                8 * ((window * LIFE_PLANES + k) * PIECE_BYTES - fold * round->fold_bytes) - LIFE_ROUND;
            const int64_t begin = yoke_max(inset, -column);
            const int64_t end = yoke_min(8 * YOKE_VECTOR_BYTES - inset, round->args.columns - column);
            for (int64_t lane = begin / 64; 64 * lane < end; lane++)
                pieces.plane[k][lane] |= life_low_bits(end - 64 * lane) & ~life_low_bits(begin - 64 * lane);
        }
    }
    return transpose(pieces);
}

/* ---- One generation of one window ---- */

ALWAYS_INLINE life_sum sum_across(const strip *row, int k)
{
    const yoke_u64 *first = row->plane, *last = first + LIFE_PLANES - 1;
    return life_add(k > 0 ? first[k - 1] : yoke_bits_load_up(last, LIFE_PLANES), first[k],
                    k < LIFE_PLANES - 1 ? first[k + 1] : yoke_bits_load_down(first, LIFE_PLANES));
}

/* In place: a row is overwritten only after its sums have been taken. */
ALWAYS_INLINE void step_under(const life_table *table, strip *window, life_rows rows)
{
    life_sum above[LIFE_PLANES], level[LIFE_PLANES];

    YOKE_UNROLL_FULLY
    for (int k = 0; k < LIFE_PLANES; k++) {
        above[k] = sum_across(&window[rows.begin - 1], k);
        level[k] = sum_across(&window[rows.begin], k);
    }
#pragma GCC unroll 2
    for (strip *row = window + rows.begin; row < window + rows.end; row++) {
        YOKE_UNROLL_FULLY
        for (int k = 0; k < LIFE_PLANES; k++) {
            const life_sum below = sum_across(row + 1, k);
            row->plane[k] = life_next(table, above[k], level[k], below, row->plane[k]);
            above[k] = level[k];
            level[k] = below;
        }
    }
}

static void step(const life_table *table, strip *window, life_rows rows)
{
    if (table)
        step_under(table, window, rows);
    else
        step_under(NULL, window, rows);
}

static void keep_only(strip mask, strip *window, life_rows rows)
{
    for (int64_t row = rows.begin; row < rows.end; row++) {
        YOKE_UNROLL_FULLY
        for (int k = 0; k < LIFE_PLANES; k++)
            window[row].plane[k] &= mask.plane[k];
    }
}

/* Harley and Seal's count: every bit position has a counter of DIGITS binary digits, to which adders bring two vectors
 * at a time. Only its overflows take a population count. */
enum { DIGITS = 4, BLOCK_ROWS = 1 << DIGITS };

ALWAYS_INLINE yoke_u64 add_block(yoke_u64 counter[DIGITS], const strip *rows, int k)
{
    yoke_u64 carries[BLOCK_ROWS];

    YOKE_UNROLL_FULLY
    for (int i = 0; i < BLOCK_ROWS; i++)
        carries[i] = rows[i].plane[k];
    YOKE_UNROLL_FULLY
    for (int digit = 0; digit < DIGITS; digit++) {
        const int waiting = BLOCK_ROWS >> digit;
        YOKE_UNROLL_FULLY
        for (int i = 0; i < waiting; i += 2) {
            const life_sum sum = life_add(carries[i], carries[i + 1], counter[digit]);
            counter[digit] = sum.low;
            carries[i / 2] = sum.high;
        }
    }
    return carries[0];
}

static int64_t count(const strip *mask, const strip *window, int64_t rows)
{
    yoke_u64 counters[LIFE_PLANES][DIGITS] = { 0 }, total = { 0 };
    int64_t row = 0;

    for (; row + BLOCK_ROWS <= rows; row += BLOCK_ROWS) {
        YOKE_UNROLL_FULLY
        for (int k = 0; k < LIFE_PLANES; k++)
            total += yoke_u64_popcount(add_block(counters[k], window + row, k) & mask->plane[k]) << DIGITS;
    }
    YOKE_UNROLL_FULLY
    for (int k = 0; k < LIFE_PLANES; k++) {
        YOKE_UNROLL_FULLY
        for (int digit = 0; digit < DIGITS; digit++)
            total += yoke_u64_popcount(counters[k][digit] & mask->plane[k]) << digit;
        for (int64_t rest = row; rest < rows; rest++)
            total += yoke_u64_popcount(window[rest].plane[k] & mask->plane[k]);
    }
    return (int64_t)yoke_u64_sum(total);
}

/* ---- Rounds ---- */

/* Some rows of a window, and some of the cells in each. */
struct patch {
    strip cells;
    life_rows rows;
};

enum { MOST_MASKS = 1 + 2 * LIFE_MAX_FOLDS, MOST_COUNTED = 3 };

/* Lists what alone may live between dead edges: the grid's columns, and all but the rows just above and below it. */
static int list_masks(const struct round *round, int64_t window, struct patch *masks)
{
    const life_rows all = { -round->args.round, round->fold_rows + round->args.round };
    const int64_t edges[] = { -round->band.first_row - 1, round->args.rows - round->band.first_row };
    int count = 0;

    if (round->folds > 1 || window == 0 || window >= round->window_count - 2) /* the last may be under a margin wide */
        masks[count++] = (struct patch){ cells_of_folds(round, window, 0, round->folds, 0), all };
    for (int64_t i = 0; i < 2 * round->folds; i++) {
        const int64_t fold = i / 2, row = edges[i % 2] - unfolded(round, fold, 0);
        if (row < all.begin || row >= all.end)
            continue;
        masks[count] = (struct patch){ cells_of_folds(round, window, fold, fold + 1, 0), { row, row + 1 } };
        for (int k = 0; k < LIFE_PLANES; k++)
            masks[count].cells.plane[k] = ~masks[count].cells.plane[k];
        count++;
    }
    return count;
}

/* Lists the band's own cells. Which folds hold them changes only at the rows where the band begins and ends. */
static int list_counted(const struct round *round, int64_t window, struct patch *counted)
{
    const int64_t rows = round->fold_rows, begin = -round->written.begin, end = begin + round->band.rows;
    const int64_t cuts[] = { 0, yoke_min(begin % rows, end % rows), yoke_max(begin % rows, end % rows), rows };
    int count = 0;

    for (int i = 0; i < MOST_COUNTED; i++) {
        const int64_t first_fold = begin / rows + (cuts[i] < begin % rows),
                      end_fold = end / rows + (cuts[i] < end % rows);
        if (cuts[i] < cuts[i + 1] && first_fold < end_fold)
            counted[count++] = (struct patch){ cells_of_folds(round, window, first_fold, end_fold, LIFE_ROUND),
                                               { cuts[i], cuts[i + 1] } };
    }
    return count;
}

static void advance_window(const struct round *round, const life_table *table, int64_t index)
{
    const struct life_args args = round->args;
    struct patch masks[MOST_MASKS], counted[MOST_COUNTED];
    const int mask_count = args.torus ? 0 : list_masks(round, index, masks);
    const int counted_count = args.counting ? list_counted(round, index, counted) : 0;
    strip *window = round->windows + index * round->window_rows;

    window[-args.round - 1] = window[round->fold_rows + args.round] = (strip){ 0 };
    for (int done = 0; done < args.round; done++) {
        const int margin = args.round - done - 1;
        const life_rows rows = { yoke_max(-margin, round->read.begin - unfolded(round, round->folds - 1, 0)),
                                 yoke_min(round->fold_rows + margin, round->read.end - round->written.begin) };
        step(table, window, rows);
        for (int i = 0; i < mask_count; i++)
            keep_only(masks[i].cells, window, masks[i].rows);
        for (const struct patch *part = counted; part < counted + counted_count; part++)
            __atomic_fetch_add(&round->populations[args.slot + done],
                               count(&part->cells, window + part->rows.begin, part->rows.end - part->rows.begin),
                               __ATOMIC_RELAXED);
    }
}

static yoke_status advance_windows(const yoke_task *task, yoke_share share, void *context)
{
    const struct round *round = context;
    const life_table table = life_tabulate(round->args);

    (void)task;
    for (int64_t index = share.begin; index < share.end; index++)
        advance_window(round, life_is_conway(round->args) ? NULL : &table, index);
    return YOKE_OK;
}

/* Chooses the folds whose windows have the fewest rows in all, counting what each fold's margins cost to read. They
 * therefore fit in the scratch space wherever a single one does. */
static void choose_folds(struct round *round)
{
    enum { ROWS_FOR_A_FOLD = 10 };
    const int64_t columns = round->args.columns, rows = round->written.end - round->written.begin;
    const int64_t bytes = round->fold_bytes = yoke_divide_up(columns + (int64_t)2 * LIFE_ROUND, 8);
    const int64_t most = yoke_max(1, yoke_min(LIFE_FOLDED_BYTES / bytes, LIFE_MAX_FOLDS));
    int64_t least = INT64_MAX;

    for (int64_t folds = 1; folds <= most; folds++) {
        const int64_t window_count = life_window_count(8 * (folds - 1) * bytes + columns, YOKE_VECTOR_BYTES);
        const int64_t window_rows = life_window_rows(yoke_divide_up(rows, folds), round->args.round);
        const int64_t cost = window_count * window_rows + ROWS_FOR_A_FOLD * folds;
        if (cost >= least)
            continue;
        least = cost;
        round->folds = folds;
        round->fold_rows = yoke_divide_up(rows, folds);
        round->window_count = window_count;
        round->window_rows = window_rows;
    }
}

YOKE_HOST_KERNEL(life_step)
{
    struct round round = { .args = *(const struct life_args *)task->args, .band = task->shape[LIFE_BAND] };
    struct life_args *args = &round.args;
    char *scratch = task->data[LIFE_SCRATCH];

    round.populations = task->data[LIFE_POPULATIONS];
    round.lines = scratch + -(uintptr_t)scratch % CACHE_LINE;
    strip *room = (strip *)(round.lines + task->team_size * life_line_bytes(args->columns));
    for (; args->generations > 0; life_end_round(args)) {
        args->round = (int32_t)yoke_min(args->generations, LIFE_ROUND);
        round.written = life_rows_within(*args, round.band, life_reach(*args));
        round.read = life_rows_within(*args, round.band, life_reach(*args) + args->round);
        round.windows = room + args->round + 1;
        choose_folds(&round);
        YOKE_TRY(yoke_team_split(task, round.fold_rows + (int64_t)2 * args->round, 1, spread, &round));
        YOKE_TRY(yoke_team_split(task, round.window_count, 1, advance_windows, &round));
        YOKE_TRY(yoke_team_split(task, round.fold_rows, 1, collect, &round));
    }
    return YOKE_OK;
}
