/* Tiled matrices, and copies between them and the caller's memory. */
#include "graph.h"
#include "passes.h"

yoke_status lu_array_create(const struct lu_matrix *matrix, int64_t tiles_down, yoke_depth tile, int64_t columns,
                            yoke_array **array)
{
    const yoke_layout layout = { .rows = tiles_down * tile.rows,
                                 .columns = columns,
                                 .element_bytes = yoke_precision_bytes(matrix->precision),
                                 .tile_rows = tile.rows,
                                 .tile_columns = tile.columns,
                                 .ownership = YOKE_BLOCK_CYCLIC };
    return yoke_array_create(matrix->runtime, &layout, array);
}

yoke_status lu_matrix_create(yoke_runtime *runtime, struct lu_tiling tiling, int64_t columns, yoke_precision precision,
                             struct lu_matrix *matrix)
{
    const bool travels = columns <= tiling.block && tiling.block < tiling.order;
    *matrix = (struct lu_matrix){ .runtime = runtime,
                                  .tiling = tiling,
                                  .precision = precision,
                                  .columns = columns,
                                  .block_columns = yoke_divide_up(columns, tiling.block),
                                  .stations = travels ? yoke_rank_grid(runtime, 0).columns : 1 };
    const int64_t width = yoke_min(columns, tiling.block), all_columns = columns * matrix->stations;
    const yoke_depth tile = { lu_rows_before(tiling, 0, tiling.order), width }, offer = { 2 * tiling.block, width };
    YOKE_TRY(lu_array_create(matrix, tiling.process_rows, tile, all_columns, &matrix->array));
    return tiling.process_rows > 1 ? lu_array_create(matrix, tiling.process_rows, offer, all_columns, &matrix->offers)
                                   : YOKE_OK;
}

yoke_status lu_view_create(const struct lu_matrix *like, const double *memory, int64_t stride, yoke_array **view)
{
    const yoke_layout layout = { .rows = like->tiling.order,
                                 .columns = like->columns,
                                 .element_bytes = sizeof(double),
                                 .tile_rows = like->tiling.process_rows > 1 ? like->tiling.block : 0,
                                 .tile_columns = like->tiling.block,
                                 .ownership = YOKE_BLOCK_CYCLIC,
                                 .memory = (void *)memory,
                                 .stride = stride };
    return yoke_array_create(like->runtime, &layout, view);
}

/* ---- Copies ---- */

static double copy_work(const yoke_task *task)
{
    return LU_ELEMENT_WORK * (double)(task->shape[LU_COPY_VIEW].rows * task->shape[LU_COPY_VIEW].columns);
}

static yoke_status launch_copy(const yoke_task *task)
{
    return yoke_launch(task, "lu_copy", lu_groups_for(task->shape[LU_COPY_VIEW]), LU_THREADS);
}

#define COPY_CODELET(codelet_name, view_access, matrix_access)                                                         \
    {                                                                                                                  \
        .name = (codelet_name), .access = { view_access, matrix_access, YOKE_READ, YOKE_READ },                        \
        .args_bytes = sizeof(struct lu_copy_args), .work = copy_work, .host = YOKE_HOST_KERNELS(yoke_lu_copy),         \
        .program = &lu_passes_program, .device = launch_copy                                                           \
    }

static const yoke_codelet load_first_codelet = COPY_CODELET("lu_load_first", YOKE_READ, YOKE_WRITE);
static const yoke_codelet load_codelet = COPY_CODELET("lu_load", YOKE_READ, YOKE_READ_WRITE);
static const yoke_codelet store_codelet = COPY_CODELET("lu_store", YOKE_WRITE, YOKE_READ);

static void copy_tiles(const struct lu_matrix *matrix, yoke_array *view, bool stores, yoke_array *row_scales,
                       yoke_array *column_scales)
{
    const struct lu_tiling tiling = matrix->tiling;
    const int64_t across = matrix->block_columns, count = yoke_tile_count(view);
    struct lu_copy_args args = { 0, matrix->precision == YOKE_DOUBLE, stores, row_scales != NULL,
                                 column_scales != NULL };
    for (int64_t index = yoke_next_own_tile(view, -1); index < count; index = yoke_next_own_tile(view, index)) {
        const int64_t i = index / across;
        const yoke_tile part = { view, index }, tile = lu_tile(matrix, lu_holder(tiling, i), index % across);
        const yoke_tile stand_in = stores ? tile : part;
        args.first = lu_local_block(tiling, i).first;
        lu_submit(matrix, (yoke_call){ .codelet = stores            ? &store_codelet
                                                  : args.first == 0 ? &load_first_codelet
                                                                    : &load_codelet,
                                       .args = &args,
                                       .tiles = { part, tile, row_scales ? (yoke_tile){ row_scales, 0 } : stand_in,
                                                  column_scales ? (yoke_tile){ column_scales, 0 } : stand_in } });
        if (stores)
            yoke_evict(part);
    }
}

void lu_load(const struct lu_matrix *matrix, yoke_array *view, yoke_array *row_scales, yoke_array *column_scales)
{
    copy_tiles(matrix, view, false, row_scales, column_scales);
}

void lu_store(const struct lu_matrix *matrix, yoke_array *view, yoke_array *row_scales)
{
    copy_tiles(matrix, view, true, row_scales, NULL);
}
