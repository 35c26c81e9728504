/* Forward and back substitution. Tasks run where the right-hand sides are, and borrow the tiles of the factors. Few
 * right-hand sides move to the ranks of each step's block column instead. */
#include "graph.h"

/* The solution of T X = B or T' X = B, where T is L or U. */
struct sweep {
    const struct lu_factors *factors;
    const struct lu_matrix *sides;
    bool lower, transposed;
    bool along_tiles; /* a step uses a block column of T, and otherwise a block row */
    int64_t station;  /* where the right-hand sides are */
};

/* Submits a task whose first tile is one of the factors', which then stays with the owner of `written`. */
static void submit_borrowing(const struct sweep *sweep, const yoke_call *call, yoke_tile written)
{
    yoke_lend(call->tiles[0], yoke_tile_owner(written));
    lu_submit(sweep->sides, *call);
}

static void move_sides(struct sweep *sweep, int64_t station)
{
    const struct lu_matrix *sides = sweep->sides;
    for (int64_t p = 0; station != sweep->station && p < sides->tiling.process_rows; p++) {
        const struct lu_blocks_args all = { lu_step_of(sides, 0), p, false, false };
        lu_submit(sides, (yoke_call){ &lu_first_blocks_codelet, &all,
                                      .tiles = { lu_tile(sides, p, sweep->station), lu_tile(sides, p, station) } });
    }
    sweep->station = station;
}

static void swap_sides(const struct sweep *sweep, int64_t k)
{
    for (int64_t c = sweep->station; c < sweep->station + sweep->sides->block_columns; c++)
        lu_swap(sweep->factors, k, sweep->sides, c, sweep->transposed ? YOKE_BACKWARD : YOKE_FORWARD);
}

/* B(k) = T(k, k)^-1 B(k), or the same with its transpose. */
static void solve_block(const struct sweep *sweep, int64_t k)
{
    static const yoke_triangle triangles[2][2] = { { YOKE_UPPER, YOKE_LOWER }, { YOKE_UNIT_LOWER, YOKE_UNIT_UPPER } };
    const struct lu_matrix *t = &sweep->factors->matrix;
    const int64_t holder = lu_holder(t->tiling, k);
    const struct lu_rows block = lu_local_block(t->tiling, k);
    const struct lu_triangle_args args = { block.first, block, t->precision, triangles[sweep->lower][sweep->transposed],
                                           sweep->transposed };
    for (int64_t c = sweep->station; c < sweep->station + sweep->sides->block_columns; c++) {
        const yoke_tile b = lu_tile(sweep->sides, holder, c);
        submit_borrowing(
            sweep,
            &(yoke_call){ .codelet = &lu_triangle_codelet, .args = &args, .tiles = { lu_tile(t, holder, k), b } }, b);
    }
}

/* For some rows R of process row p: B(R) -= T(R, j) B(j), or with the transpose B(j) -= T(R, j)' B(R). */
static void subtract(const struct sweep *sweep, int64_t p, struct lu_rows rows, int64_t j)
{
    const struct lu_matrix *t = &sweep->factors->matrix;
    const bool transposed = sweep->transposed;
    const int64_t holder = lu_holder(t->tiling, j);
    const struct lu_rows block = lu_local_block(t->tiling, j);
    const struct lu_subtract_args args = { transposed ? rows : block, transposed ? block : rows, t->precision,
                                           transposed };
    for (int64_t c = sweep->station; rows.count > 0 && c < sweep->station + sweep->sides->block_columns; c++) {
        const yoke_tile solved = lu_tile(sweep->sides, transposed ? p : holder, c);
        const yoke_tile unsolved = lu_tile(sweep->sides, transposed ? holder : p, c);
        submit_borrowing(sweep,
                         &(yoke_call){ .codelet = &lu_subtract_codelet,
                                       .args = &args,
                                       .tiles = { lu_tile(t, p, j), solved, unsolved } },
                         unsolved);
    }
}

static void subtract_off_diagonal(const struct sweep *sweep, int64_t k)
{
    const struct lu_matrix *t = &sweep->factors->matrix;
    const struct lu_tiling tiling = t->tiling;
    if (sweep->along_tiles) {
        const int64_t first = sweep->lower ? (k + 1) * tiling.block : 0,
                      end = sweep->lower ? tiling.order : k * tiling.block;
        for (int64_t p = 0; p < tiling.process_rows; p++)
            subtract(sweep, p, lu_local_rows(tiling, p, first, end), k);
        return;
    }
    const int64_t holder = lu_holder(tiling, k), end = sweep->lower ? k : t->block_columns;
    for (int64_t j = sweep->lower ? 0 : k + 1; j < end; j++) {
        subtract(sweep, holder, lu_local_block(tiling, k), j);
        yoke_recall(lu_tile(t, holder, j));
    }
}

static void solve_triangle(struct sweep *sweep, bool lower)
{
    sweep->lower = lower;
    const int64_t blocks = sweep->factors->matrix.block_columns;
    const bool forward = sweep->lower != sweep->transposed, by_rows = sweep->along_tiles == sweep->transposed;
    const bool swaps_each_step = sweep->lower && !sweep->factors->lower_is_swapped;

    for (int64_t done = 0; done < blocks; done++) {
        const int64_t k = forward ? done : blocks - 1 - done;
        if (sweep->along_tiles)
            move_sides(sweep, k % sweep->sides->stations);
        if (swaps_each_step && forward)
            swap_sides(sweep, k);
        if (by_rows)
            subtract_off_diagonal(sweep, k);
        solve_block(sweep, k);
        if (!by_rows)
            subtract_off_diagonal(sweep, k);
        if (swaps_each_step && !forward)
            swap_sides(sweep, k);
        lu_end_step(sweep->factors, k, sweep->sides->block_columns);
    }
}

/* A block row of L makes sense only once all its columns have had the same swaps. */
static void swap_lower(struct lu_factors *factors)
{
    for (int64_t j = 0; j < factors->matrix.block_columns; j++)
        for (int64_t k = j + 1; k < factors->matrix.block_columns; k++)
            lu_swap(factors, k, &factors->matrix, j, YOKE_FORWARD);
    factors->lower_is_swapped = true;
}

/* X = U^-1 L^-1 P B, or X = P' L'^-1 U'^-1 B. */
void lu_substitute(struct lu_factors *factors, const struct lu_matrix *sides, bool transposed,
                   lu_orientation orientation)
{
    const int64_t blocks = factors->matrix.block_columns;
    const bool along_tiles = (orientation == LU_BY_ROWS) == transposed;
    struct sweep sweep = { factors, sides, .transposed = transposed, .along_tiles = along_tiles };

    if (!along_tiles && !factors->lower_is_swapped)
        swap_lower(factors);
    for (int64_t k = 0; factors->lower_is_swapped && !transposed && k < blocks; k++)
        swap_sides(&sweep, k);
    solve_triangle(&sweep, !transposed);
    solve_triangle(&sweep, transposed);
    move_sides(&sweep, 0);
    for (int64_t k = blocks - 1; factors->lower_is_swapped && transposed && k >= 0; k--)
        swap_sides(&sweep, k);
}
