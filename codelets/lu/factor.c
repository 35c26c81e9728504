/* Right-looking block LU. Step k factors block column k, the panel, and eliminates it from every later column. */
#include "graph.h"

/* ---- Tiling ---- */

enum {
    BLOCK_MULTIPLE = 64,
    TUNED_MULTIPLE = 16,
    CORE_BLOCK_LEAST = 96,
    CORE_BLOCK_MOST = 384,
    GPU_BLOCK_LEAST = 256,
    GPU_BLOCK_MOST = 2048,
    TILES_IN_GPU = 16, /* at least: for three of a task, those on their way, and the scratch outside StarPU's share */
    TILE_ELEMENTS_MOST = INT32_MAX / sizeof(double), /* a message's limit */
};

/* Wide blocks make the products efficient, and narrow ones shorten the chain of panels, which only one worker at a
 * time can advance. A GPU runs its tasks one after another, so there the chain costs less. A core factors
 * a matrix no wider than one block sooner than it could share it out. */
static int64_t choose_block(yoke_workforce workers, int64_t order)
{
    const bool on_gpus = workers.gpus > 0;
    if (!on_gpus && order <= CORE_BLOCK_MOST)
        return order;
    const double blocks = on_gpus ? 16 * sqrt((double)workers.gpus) : 12 * sqrt((double)workers.host_workers);
    const double fitting = fmin(GPU_BLOCK_MOST, workers.gpu_bytes / TILES_IN_GPU / ((double)order * sizeof(double)));
    const int64_t least = on_gpus ? GPU_BLOCK_LEAST : CORE_BLOCK_LEAST;
    const int64_t most = on_gpus ? TUNED_MULTIPLE * yoke_max(1, (int64_t)fitting / TUNED_MULTIPLE) : CORE_BLOCK_MOST;
    const int64_t block = BLOCK_MULTIPLE * llround((double)order / fmax(blocks, 1) / BLOCK_MULTIPLE);
    return yoke_min(yoke_max(block, least), most);
}

struct lu_tiling lu_choose_tiling(const yoke_runtime *runtime, int64_t order)
{
    const yoke_workforce workers = yoke_workforce_of(runtime);
    const int64_t wanted_block = yoke_tuned_tile(runtime, choose_block(workers, order), TUNED_MULTIPLE);
    const int64_t block = yoke_min(yoke_min(wanted_block, TILE_ELEMENTS_MOST / order), order);
    const int64_t blocks = yoke_divide_up(order, block), rank_rows = yoke_rank_grid(runtime, 0).rows;
    if (blocks < rank_rows) /* too small to share */
        return (struct lu_tiling){ order, order, 1 };

    /* Further process rows give each worker two tiles, as long as their offers add at most an eighth to the memory. */
    const int64_t wanted =
        yoke_divide_up(2 * (workers.gpus > 0 ? workers.gpus : workers.host_workers), blocks * rank_rows);
    return (struct lu_tiling){ order, block, rank_rows * yoke_max(1, yoke_min(wanted, blocks / (16 * rank_rows))) };
}

static int64_t choose_window(const struct lu_matrix *a)
{
    enum { PASSING_PANELS = 4 };
    const double column_bytes =
        (double)(a->tiling.order * a->tiling.block) * (double)yoke_precision_bytes(a->precision);
    const double fitting = yoke_workforce_of(a->runtime).gpu_bytes / column_bytes;
    const bool all = yoke_rank_count(a->runtime) > 1 || fitting > (double)a->block_columns;
    return all ? a->block_columns : yoke_max(1, (int64_t)fitting - PASSING_PANELS);
}

yoke_status lu_factors_create(yoke_runtime *runtime, struct lu_tiling tiling, yoke_precision precision,
                              struct lu_factors *factors)
{
    *factors = (struct lu_factors){ 0 };
    YOKE_TRY(lu_matrix_create(runtime, tiling, tiling.order, precision, &factors->matrix));
    factors->window = choose_window(&factors->matrix);
    const yoke_layout pivots = { .rows = tiling.process_rows,
                                 .columns = tiling.order,
                                 .element_bytes = sizeof(int32_t),
                                 .tile_rows = 1,
                                 .tile_columns = tiling.block,
                                 .ownership = YOKE_BLOCK_CYCLIC };
    YOKE_TRY(yoke_array_create(runtime, &pivots, &factors->pivots));
    if (tiling.process_rows == 1)
        return YOKE_OK;

    const yoke_ranks grid = yoke_rank_grid(runtime, 0);
    const yoke_depth panel = { tiling.order, tiling.block };
    const yoke_depth part = { yoke_tile_shape(lu_tile(&factors->matrix, 0, 0)).rows, tiling.block };
    YOKE_TRY(lu_array_create(&factors->matrix, grid.rows, panel, grid.columns * tiling.block, &factors->panels));
    return lu_array_create(&factors->matrix, grid.rows, part, grid.columns * tiling.block, &factors->parts);
}

/* The leftmost column is the most urgent: it is the next panel. */
static int priority_of(const struct lu_matrix *matrix, int64_t j)
{
    return (int)(matrix->block_columns - j);
}

/* ---- Swaps across process rows ---- */

static yoke_tile offer_of(const struct lu_matrix *matrix, int64_t p, int64_t j)
{
    return (yoke_tile){ matrix->offers, lu_tile(matrix, p, j).index };
}

/* The swaps of step k in one block column. */
struct exchange {
    const struct lu_matrix *matrix;
    int64_t k, j;
    yoke_tile pivots;
    yoke_direction direction;
};

static void move_rows(const struct exchange *exchange, enum lu_move_stage stage, int64_t p, int64_t further_rows,
                      yoke_tile from, yoke_tile to)
{
    const struct lu_matrix *matrix = exchange->matrix;
    const struct lu_move_args args = { .step = lu_step_of(matrix, exchange->k),
                                       .process_row = p,
                                       .further_rows = further_rows,
                                       .stage = stage,
                                       .backward = exchange->direction == YOKE_BACKWARD,
                                       .element_words = yoke_precision_bytes(matrix->precision) / sizeof(uint32_t) };
    lu_submit(matrix, (yoke_call){ stage == LU_OFFER ? &lu_offer_codelet : &lu_move_codelet,
                                   &args,
                                   { exchange->pivots, from, to },
                                   .priority = priority_of(matrix, exchange->j) });
}

/* Collects all rows that move in the offer of block k's holder, and returns that. It begins with the new block k.
 * The offers merge in pairs, so that no rank receives them all. */
static yoke_tile collect_rows(const struct exchange *exchange)
{
    const struct lu_matrix *matrix = exchange->matrix;
    const int64_t j = exchange->j, holder = lu_holder(matrix->tiling, exchange->k);
    const int64_t count = matrix->tiling.process_rows;
    for (int64_t p = 0; p < count; p++)
        move_rows(exchange, LU_OFFER, p, 0, lu_tile(matrix, p, j), offer_of(matrix, p, j));
    for (int64_t merged = 1; merged < count; merged *= 2) {
        for (int64_t i = merged; i < count; i += 2 * merged) {
            const int64_t from = (holder + i) % count, into = (holder + i - merged) % count;
            move_rows(exchange, LU_MERGE, from, yoke_min(merged, count - i) - 1, offer_of(matrix, from, j),
                      offer_of(matrix, into, j));
        }
    }
    return offer_of(matrix, holder, j);
}

void lu_swap(const struct lu_factors *factors, int64_t k, const struct lu_matrix *matrix, int64_t j,
             yoke_direction direction)
{
    if (matrix->tiling.process_rows == 1) {
        const struct lu_step step = lu_step_of(matrix, k);
        lu_submit(matrix, (yoke_call){ .codelet = direction == YOKE_FORWARD ? &lu_swap_codelet : &lu_unswap_codelet,
                                       .args = &step,
                                       .tiles = { lu_pivots(factors, k), lu_tile(matrix, 0, j) } });
        return;
    }
    const struct exchange exchange = { matrix, k, j, lu_pivots(factors, k), direction };
    const yoke_tile moved = collect_rows(&exchange);
    for (int64_t p = 0; p < matrix->tiling.process_rows; p++)
        move_rows(&exchange, LU_PLACE, p, 0, moved, lu_tile(matrix, p, j));
}

/* ---- Panels ---- */

enum {
    STEPS_AHEAD = 2,          /* of the workers, that a rank may ask for panels */
    TASKS_PER_SPLIT_TILE = 4, /* in a step: offer, merge, place and subtract */
};

static void factor_whole_panel(const struct lu_factors *factors, int64_t k, yoke_tile panel)
{
    const struct lu_matrix *a = &factors->matrix;
    const struct lu_step step = lu_step_of(a, k);
    lu_submit(a,
              (yoke_call){ &lu_panel_codelet, &step, { panel, lu_pivots(factors, k) }, .priority = priority_of(a, k) });
}

/* A pivot is the largest of a whole column, so the panel is gathered on the rank of its diagonal block. */
static void factor_split_panel(const struct lu_factors *factors, int64_t k)
{
    const struct lu_matrix *a = &factors->matrix;
    const int rank = yoke_tile_owner(lu_pivots(factors, k)), priority = priority_of(a, k);
    const yoke_tile panel = { factors->panels, rank }, part = { factors->parts, rank };
    const struct lu_step step = lu_step_of(a, k);

    for (int64_t p = 0; p < a->tiling.process_rows; p++) {
        const struct lu_blocks_args gather = { step, p, .to_panel = true };
        const yoke_codelet *copy = p == 0 ? &lu_first_blocks_codelet : &lu_blocks_codelet;
        lu_submit(a, (yoke_call){ copy, &gather, { lu_tile(a, p, k), panel }, .priority = priority });
    }
    factor_whole_panel(factors, k, panel);
    for (int64_t p = 0; p < a->tiling.process_rows; p++) {
        const yoke_tile tile = lu_tile(a, p, k);
        const struct lu_blocks_args deal = { step, p, .from_panel = true }, keep = { step, p, false, false };
        if (yoke_tile_owner(tile) == rank) {
            lu_submit(a, (yoke_call){ &lu_blocks_codelet, &deal, { panel, tile }, .priority = priority });
        } else { /* only its own part travels to another rank */
            lu_submit(a, (yoke_call){ &lu_first_blocks_codelet, &deal, { panel, part }, .priority = priority });
            lu_submit(a, (yoke_call){ &lu_blocks_codelet, &keep, { part, tile }, .priority = priority });
        }
    }
}

/* Sends panel k along the rows of ranks, and its pivots to all, unless no column is left to eliminate. */
static void lend_panel(const struct lu_factors *factors, int64_t k)
{
    const struct lu_matrix *a = &factors->matrix;
    if (k + 1 == a->block_columns)
        return;
    yoke_spread(lu_pivots(factors, k), YOKE_TO_ALL);
    for (int64_t p = 0; p < a->tiling.process_rows; p++)
        yoke_spread(lu_tile(a, p, k), YOKE_TO_ROW);
}

void lu_end_step(const struct lu_factors *factors, int64_t k, int64_t columns)
{
    const struct lu_matrix *a = &factors->matrix;
    const yoke_ranks grid = yoke_rank_grid(a->runtime, 0);
    const int64_t process_rows = a->tiling.process_rows;

    yoke_recall(lu_pivots(factors, k));
    for (int64_t p = 0; p < process_rows; p++)
        yoke_recall(lu_tile(a, p, k));
    if (yoke_rank_count(a->runtime) > 1) {
        const int64_t tasks_per_column = process_rows > 1 ? TASKS_PER_SPLIT_TILE * process_rows / grid.rows : 1;
        yoke_pace(a->runtime, STEPS_AHEAD * tasks_per_column * (yoke_divide_up(columns, grid.columns) + 1));
    }
}

/* ---- Elimination ---- */

/* Swaps the rows of column j, solves U(k, j) = L(k, k)^-1 A(k, j), and takes L(i, k) U(k, j) from each A(i, j) below.
 */
static void eliminate_split(const struct lu_factors *factors, int64_t k, int64_t j)
{
    const struct lu_matrix *a = &factors->matrix;
    const struct lu_tiling tiling = a->tiling;
    const struct exchange exchange = { a, k, j, lu_pivots(factors, k), YOKE_FORWARD };
    const struct lu_rows u = { 0, tiling.block };
    const struct lu_triangle_args solve = { lu_local_block(tiling, k).first, u, a->precision, YOKE_UNIT_LOWER, false };
    const int priority = priority_of(a, j);

    const yoke_tile moved = collect_rows(&exchange);
    lu_submit(a,
              (yoke_call){
                  &lu_triangle_codelet, &solve, { lu_tile(a, lu_holder(tiling, k), k), moved }, .priority = priority });
    yoke_spread(moved, YOKE_TO_COLUMN);
    for (int64_t p = 0; p < tiling.process_rows; p++) {
        const yoke_tile tile = lu_tile(a, p, j);
        const struct lu_rows below = lu_local_rows(tiling, p, (k + 1) * tiling.block, tiling.order);
        const struct lu_subtract_args args = { u, below, a->precision, false };
        move_rows(&exchange, LU_PLACE, p, 0, moved, tile);
        if (below.count > 0)
            yoke_submit(
                a->runtime,
                &(yoke_call){ &lu_subtract_codelet, &args, { lu_tile(a, p, k), moved, tile }, .priority = priority });
    }
    yoke_recall(moved);
}

static void eliminate(const struct lu_factors *factors, int64_t k, int64_t j)
{
    const struct lu_matrix *a = &factors->matrix;
    const struct lu_step step = lu_step_of(a, k);
    if (a->tiling.process_rows > 1)
        eliminate_split(factors, k, j);
    else
        yoke_submit(a->runtime, &(yoke_call){ &lu_update_codelet,
                                              &step,
                                              { lu_pivots(factors, k), lu_tile(a, 0, k), lu_tile(a, 0, j) },
                                              .priority = priority_of(a, j) });
}

/* Eliminates panel k from the next column and factors that, while the other columns still wait. Where the two are one
 * task, not even a first-come scheduler can queue the panel behind those columns and leave the workers idle. */
static void look_ahead(const struct lu_factors *factors, int64_t k)
{
    const struct lu_matrix *a = &factors->matrix;
    if (a->tiling.process_rows > 1) {
        eliminate_split(factors, k, k + 1);
        factor_split_panel(factors, k + 1);
        return;
    }
    const struct lu_step step = lu_step_of(a, k);
    lu_submit(a,
              (yoke_call){ &lu_look_ahead_codelet,
                           &step,
                           { lu_pivots(factors, k), lu_tile(a, 0, k), lu_tile(a, 0, k + 1), lu_pivots(factors, k + 1) },
                           .priority = priority_of(a, k + 1) });
}

/* Finishes the block columns from `first` up to `end`, given the panels before them. */
static void factor_window(const struct lu_factors *factors, int64_t first, int64_t end)
{
    const struct lu_matrix *a = &factors->matrix;
    const yoke_ranks grid = yoke_rank_grid(a->runtime, 0);
    for (int64_t k = 0; k + 1 < end; k++) {
        if (k + 1 >= first) {
            look_ahead(factors, k);
            lend_panel(factors, k + 1);
        }
        for (int64_t j = yoke_max(k + 2, first); j < end; j++)
            if (j % grid.columns == grid.column)
                eliminate(factors, k, j);
        lu_end_step(factors, k, end - k - 1);
    }
}

/* As in LINPACK, a step's swaps are not made in the columns before it: substitution makes them between its steps.
 * A matrix that outgrows the GPU would cross the bus in every step, so it is finished one window after another. */
void lu_factor(struct lu_factors *factors)
{
    const struct lu_matrix *a = &factors->matrix;

    factors->lower_is_swapped = false;
    if (a->tiling.process_rows > 1)
        factor_split_panel(factors, 0);
    else
        factor_whole_panel(factors, 0, lu_tile(a, 0, 0));
    lend_panel(factors, 0);
    for (int64_t first = 0; first < a->block_columns; first += factors->window) {
        if (first > 0)
            yoke_pace(a->runtime, 1);
        factor_window(factors, first, yoke_min(first + factors->window, a->block_columns));
    }
}
