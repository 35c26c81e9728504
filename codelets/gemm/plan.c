/* A BLAS packs its operands anew for each tile of C, so the tiles are as few and as square as the balance allows. The
 * inner dimension can be cut for nothing, and that gives the scheduler its short tasks. */
#include "plan.h"

enum {
    WORK_PER_ELEMENT = 32,
    LEAST_TASK_WORK = 4 << 20,
    CORE_TASK_WORK = 1 << 28,
    CORE_TILE_ELEMENTS = 3000 * 3000,
    CORE_DEPTH = 768, /* a multiple of the depths that OpenBLAS's kernels pack */
    GPU_TILE_ELEMENTS = 4096 * 4096,
    TILES_IN_GPU = 8, /* at least: the three of a task, and those on their way */
    MOST_TILE_ELEMENTS = 1 << 27,
    MOST_TUNED_EDGE = 11584,        /* of a square tile of MOST_TILE_ELEMENTS */
    MOST_SLICED_ELEMENTS = 1 << 20, /* of C, whose partial results are added outside tasks */
    TILES_PER_UNEQUAL_WORKER = 8,
    EDGE_MULTIPLE = 8,
};

double yoke_gemm_work(int64_t rows, int64_t inner, int64_t columns)
{
    const double m = (double)rows, k = (double)inner, n = (double)columns;
    return 2 * m * k * n + WORK_PER_ELEMENT * (m * k + k * n + m * n);
}

/* Into how many rows a matrix is cut for `parts` rectangles of the shortest edges. It divides `parts`. */
static int64_t squarest_cut(int64_t rows, int64_t columns, int64_t parts)
{
    int64_t best = 1, shortest = INT64_MAX;
    for (int64_t down = 1; down <= parts; down++) {
        const int64_t edges = yoke_divide_up(rows, down) + yoke_divide_up(columns, parts / down);
        if (parts % down == 0 && edges <= shortest) {
            shortest = edges;
            best = down;
        }
    }
    return best;
}

static int64_t edge_for(const yoke_runtime *runtime, int64_t length, int64_t parts)
{
    const int64_t own = yoke_divide_up(yoke_divide_up(length, parts), EDGE_MULTIPLE) * EDGE_MULTIPLE;
    const int64_t tuned = yoke_tuned_tile(runtime, own, EDGE_MULTIPLE);
    return yoke_min(yoke_min(tuned, yoke_max(own, MOST_TUNED_EDGE)), length);
}

/* How many tasks can run side by side, with some to spare where the workers differ. */
static int64_t wanted_breadth(const yoke_runtime *runtime, const yoke_gemm_product *product)
{
    const yoke_workforce workforce = yoke_workforce_of(runtime);
    const int64_t workers = workforce.gpus ? workforce.gpus : yoke_max(1, workforce.host_workers);
    const bool unequal = workforce.gpus || workforce.mixed;
    const double most = yoke_gemm_work(product->rows, product->inner, product->columns) / LEAST_TASK_WORK;
    return (int64_t)fmax(1, fmin(most, (double)(unequal ? TILES_PER_UNEQUAL_WORKER * workers : workers)));
}

struct gemm_plan gemm_plan_make(const yoke_runtime *runtime, const yoke_gemm_product *product)
{
    const yoke_workforce workforce = yoke_workforce_of(runtime);
    const int64_t rows = product->rows, inner = product->inner, columns = product->columns;
    const int64_t rank_count = yoke_rank_count(runtime), longer = yoke_max(rows, columns);
    const yoke_ranks ranks = yoke_rank_grid(runtime, (int)squarest_cut(rows, columns, rank_count));
    const bool small_result = rows * columns <= MOST_SLICED_ELEMENTS;
    if (workforce.tile) {
        const int64_t edge = workforce.tile;
        return (struct gemm_plan){ yoke_min(edge, rows), yoke_min(edge, inner), yoke_min(edge, columns), ranks,
                                   .sliced = small_result && longer <= edge && inner > edge };
    }

    const int64_t most_elements =
        (int64_t)fmin(MOST_TILE_ELEMENTS, workforce.gpu_bytes / TILES_IN_GPU / sizeof(double));
    const int64_t breadth = wanted_breadth(runtime, product);
    if (small_result && breadth > 1 && inner >= 4 * breadth * longer) {
        const int64_t depth = yoke_min(yoke_tuned_tile(runtime, yoke_divide_up(inner, 2 * breadth), 1), inner);
        return (struct gemm_plan){ rows, yoke_min(depth, yoke_max(1, most_elements / longer)), columns, ranks,
                                   .sliced = true };
    }

    /* Each rank's part of C is cut into a whole number of tiles for each of its workers. */
    const int64_t own_rows = yoke_divide_up(rows, ranks.rows), own_columns = yoke_divide_up(columns, ranks.columns);
    const int64_t own_breadth = yoke_divide_up(breadth, rank_count);
    const int64_t area = yoke_min(workforce.gpus ? GPU_TILE_ELEMENTS : CORE_TILE_ELEMENTS, most_elements);
    const int64_t tiles = own_breadth * yoke_divide_up(own_rows * own_columns, own_breadth * area);
    const int64_t down = squarest_cut(own_rows, own_columns, tiles);
    struct gemm_plan plan = { .tile_rows = edge_for(runtime, rows, down * ranks.rows),
                              .tile_columns = edge_for(runtime, columns, tiles / down * ranks.columns),
                              .ranks = ranks };

    /* A GPU finishes one tile of C after another, so that each can go back while the next is computed. */
    const double core_depth = CORE_TASK_WORK / (2 * (double)plan.tile_rows * (double)plan.tile_columns);
    const int64_t depth = workforce.gpus ? inner : CORE_DEPTH * (int64_t)ceil(core_depth / CORE_DEPTH);
    const int64_t deepest = most_elements / yoke_max(plan.tile_rows, plan.tile_columns);
    plan.tile_inner = yoke_max(1, yoke_min(inner < 2 * depth ? inner : depth, deepest));
    return plan;
}
