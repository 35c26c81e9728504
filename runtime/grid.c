/* Structured grids, and how they are cut into tiles. */
#include "grid.h"

#include <inttypes.h>

enum {
    SWEEP_WORK = 40,          /* of one cell in one pass */
    SMALLEST_CELLS = 1 << 16, /* a smaller tile costs more in tasks and halos than another worker gains */
    LARGEST_CELLS = 3 << 26,  /* keeps a tile within one message, and several within a device's memory */
    LONGEST_PENCIL = 1 << 26,
    TILES_PER_WORKER = 4,
    THICK = 64, /* a tile's halo costs little from this many rows and columns on */
};

/* ---- Cores or GPUs ---- */

/* The workers that a grid's tiles are for, on all ranks. */
struct crew {
    int64_t gpus, on_cores;
    uint32_t workers; /* as in struct ownership */
};

/* A grid lives on one side of the bus, since tiles on both would send their halos over it at every step. A scheduler
 * cannot choose the side: it weighs a whole transfer against the gain of a single task. */
static struct crew choose_crew(const yoke_runtime *runtime, double cells, double sweeps)
{
    const double gpu_cell_s = 20e-12, gpu_sweep_s = 15e-6; /* for a data centre's GPU */
    const double copied_bytes = 4 * sizeof(double) * cells, held_bytes = 8 * sizeof(double) * cells;
    const int64_t *everywhere = runtime->workers.of_variant_everywhere;
    const int64_t emulated = runtime->environment.opencl_on_cpus ? everywhere[VARIANT_OPENCL] : 0;
    const int64_t gpus = everywhere[VARIANT_CUDA] + everywhere[VARIANT_OPENCL] - emulated;
    const int64_t on_cores = everywhere[VARIANT_CPU] + everywhere[VARIANT_MIC] + emulated;
    if (gpus == 0 || on_cores == 0 || runtime->settings.tile > 0)
        return (struct crew){ gpus, on_cores, 0 };

    const yoke_hybrid_model *machine = &runtime->machine.hybrid;
    const double threads = fmin((double)on_cores, ceil(cells / SMALLEST_CELLS)) * runtime->workers.largest_team;
    const double cores_s = sweeps * cells * SWEEP_WORK * machine->work_s / threads;
    const double gpus_s =
        (copied_bytes * machine->byte_s + sweeps * cells * gpu_cell_s) / (double)gpus + sweeps * gpu_sweep_s;
    if (gpus_s < cores_s && held_bytes < (double)gpus * runtime->workers.least_gpu_bytes)
        return (struct crew){ .gpus = gpus, .workers = STARPU_CUDA | STARPU_OPENCL };
    return (struct crew){ .on_cores = on_cores, .workers = STARPU_CPU };
}

/* ---- Cutting ---- */

/* Counts of tiles along axes 0 and 1. */
struct cuts {
    int64_t down, across;
};

static int64_t most_cuts(int64_t cells, int64_t thinnest)
{
    return yoke_max(1, cells / thinnest);
}

/* Divides each tile into as many of `parts` as it can, with the least halo. A cut of axis 1 breaks up the runs of
 * memory and needs corners, so its halo counts as `column_cost` times its size. */
static struct cuts subdivide(const int64_t size[], struct cuts cuts, int64_t parts, double column_cost)
{
    const int64_t most_down = most_cuts(size[0], YOKE_THINNEST_TILE) / cuts.down;
    const int64_t most_across = most_cuts(size[1], YOKE_THINNEST_TILE) / cuts.across;
    struct cuts best = cuts;
    double least_halo = INFINITY;
    for (int64_t down = yoke_min(parts, most_down); down >= 1; down--) {
        const struct cuts next = { cuts.down * down, cuts.across * yoke_min(parts / down, most_across) };
        const double halo = (double)((next.down > 1) * next.down * size[1]) +
                            column_cost * (double)((next.across > 1) * next.across * size[0]);
        const int64_t gain = next.down * next.across - best.down * best.across;
        if (gain > 0 || (gain == 0 && halo < least_halo)) {
            best = next;
            least_halo = halo;
        }
    }
    return best;
}

/* The tiles that a rank's workers want. Each GPU gets one. Cores get several each, for balance, as long as those stay
 * thick. */
static int64_t tiles_per_rank(const yoke_runtime *runtime, const int64_t size[], struct crew crew)
{
    const int64_t ranks = runtime->rank_count, workers = yoke_divide_up(crew.gpus + crew.on_cores, ranks);
    const bool unequal = yoke_effective_ranks(runtime) < (double)ranks || (crew.gpus == 0 && workers > 1);
    const int64_t thick = most_cuts(size[0], THICK) * most_cuts(size[1], THICK) / ranks;
    const int64_t each = unequal ? yoke_max(1, yoke_min(thick / workers, TILES_PER_WORKER)) : 1;
    return yoke_max(1, yoke_min(workers * each, size[0] * size[1] * size[2] / ranks / SMALLEST_CELLS));
}

static struct cuts choose_cuts(const yoke_runtime *runtime, const int64_t size[], struct crew crew)
{
    const int64_t tile = yoke_min(runtime->settings.tile, LARGEST_CELLS); /* device kernels index a side in 32 bits */
    if (tile > 0)
        return (struct cuts){ yoke_min(yoke_divide_up(size[0], tile), most_cuts(size[0], YOKE_THINNEST_TILE)),
                              yoke_min(yoke_divide_up(size[1], tile), most_cuts(size[1], YOKE_THINNEST_TILE)) };
    const struct cuts ranks = subdivide(size, (struct cuts){ 1, 1 }, runtime->rank_count, 1.25);
    const int64_t fitting = yoke_divide_up(size[0] * size[1] * size[2], ranks.down * ranks.across * LARGEST_CELLS);
    const int64_t wanted = tiles_per_rank(runtime, size, crew);
    const double factor = yoke_choice_of(runtime).value[YOKE_TILE_FACTOR];
    const int64_t parts = llround((double)(yoke_divide_up(fitting, wanted) * wanted) / factor);
    return subdivide(size, ranks, yoke_max(fitting, parts), size[2] > 1 ? 2 : 32);
}

/* ---- Grids ---- */

static yoke_status check_size(int dimensions, const int64_t size[])
{
    if (dimensions < 1 || dimensions > YOKE_MAX_DIMENSIONS)
        return YOKE_FAIL(YOKE_INVALID, "a grid has 1 to %d dimensions, not %d", YOKE_MAX_DIMENSIONS, dimensions);
    double cells = 1;
    for (int axis = 0; axis < dimensions; axis++) {
        const int64_t most = axis < 2 ? INT32_MAX : LONGEST_PENCIL;
        if (size[axis] < 1 || size[axis] > most)
            return YOKE_FAIL(YOKE_INVALID, "the grid has %" PRId64 " cells along axis %d; it may have 1 to %" PRId64,
                             size[axis], axis, most);
        cells *= (double)size[axis];
    }
    return cells <= 0x1p44 ? YOKE_OK : YOKE_FAIL(YOKE_INVALID, "the grid has %.3g cells; the limit is 2^44", cells);
}

struct creation {
    yoke_grid plan, *grid;
    double sweeps;
};

static yoke_status prepare(yoke_runtime *runtime, void *context)
{
    struct creation *creation = context;
    yoke_grid *grid = creation->grid = yoke_allocate(runtime, 1, sizeof *grid);
    if (!grid)
        return YOKE_FAILED;
    *grid = creation->plan;
    const int64_t *size = grid->box.size;
    const struct crew crew = choose_crew(runtime, (double)(size[0] * size[1] * size[2]), creation->sweeps);
    const struct cuts cuts = choose_cuts(runtime, size, crew);
    const yoke_layout layout = { .rows = size[0],
                                 .columns = size[1],
                                 .element_bytes = size[2] * sizeof(double),
                                 .tile_rows = yoke_divide_up(size[0], cuts.down),
                                 .tile_columns = yoke_divide_up(size[1], cuts.across),
                                 .even = true };
    YOKE_TRY(yoke_array_create(runtime, &layout, &grid->tiles));
    grid->tiles->ownership.workers = crew.workers;
    return YOKE_OK;
}

yoke_status yoke_grid_create(yoke_runtime *runtime, int dimensions, const int64_t size[], double sweeps,
                             yoke_grid **result)
{
    *result = NULL;
    YOKE_TRY(yoke_agree(runtime, check_size(dimensions, size)));
    struct creation creation = { .plan = { .runtime = runtime, .dimensions = dimensions }, .sweeps = fmax(sweeps, 1) };
    double cells = 1;
    for (int axis = 0; axis < YOKE_MAX_DIMENSIONS; axis++) {
        creation.plan.box.size[axis] = axis < dimensions ? size[axis] : 1;
        cells *= (double)creation.plan.box.size[axis];
    }
    yoke_pool *pool;
    const yoke_job job = { .work = SWEEP_WORK * creation.sweeps * cells,
                           .bytes = 2 * sizeof(double) * cells, /* at least one field each way */
                           .prepare = prepare,
                           .context = &creation,
                           .keep = &pool };
    YOKE_TRY(yoke_run(runtime, &job));
    creation.grid->pool = pool;
    *result = creation.grid;
    return YOKE_OK;
}

void yoke_grid_free(yoke_grid *grid)
{
    if (!grid)
        return;
    while (grid->fields)
        yoke_field_free(grid->fields);
    yoke_pool_free(grid->pool);
}

yoke_runtime *yoke_grid_runtime(const yoke_grid *grid)
{
    return grid->runtime;
}

int yoke_grid_dimensions(const yoke_grid *grid)
{
    return grid->dimensions;
}

yoke_box yoke_grid_box(const yoke_grid *grid)
{
    return grid->box;
}

yoke_box yoke_grid_region(const yoke_grid *grid)
{
    const yoke_shape own = yoke_own_region(grid->tiles);
    return (yoke_box){ { own.first_row, own.first_column }, { own.rows, own.columns, grid->box.size[2] } };
}

yoke_array *yoke_grid_tiles(const yoke_grid *grid)
{
    return grid->tiles;
}

int64_t yoke_grid_deepest_halo(const yoke_grid *grid)
{
    const yoke_depth smallest = yoke_smallest_tile(grid->tiles);
    return yoke_min(grid->tiles->tiles_down > 1 ? smallest.rows : INT64_MAX,
                    grid->tiles->tiles_across > 1 ? smallest.columns : INT64_MAX);
}

/* ---- Arrays ---- */

yoke_status grid_check_place(const yoke_grid *grid, yoke_place place)
{
    if (place != YOKE_CELLS && (unsigned)place >= (unsigned)grid->dimensions)
        return YOKE_FAIL(YOKE_INVALID, "a %d-D grid has no faces across axis %d", grid->dimensions, (int)place);
    return YOKE_OK;
}

yoke_layout grid_layout(const yoke_grid *grid, yoke_place place)
{
    yoke_layout layout = grid->tiles->layout;
    layout.rim = (yoke_depth){ place == YOKE_FACES_0, place == YOKE_FACES_1 };
    layout.element_bytes += (place == YOKE_FACES_2) * sizeof(double);
    layout.stride = 0;
    return layout;
}

yoke_status grid_array_create(const yoke_grid *grid, const yoke_layout *layout, yoke_array **array)
{
    YOKE_TRY(yoke_array_create(grid->runtime, layout, array));
    (*array)->ownership.workers = grid->tiles->ownership.workers;
    return YOKE_OK;
}

yoke_status grid_array_over_region(const yoke_grid *grid, yoke_place place, double *memory, yoke_array **array)
{
    const yoke_layout layout = grid_layout(grid, place);
    const yoke_shape own = yoke_own_region(grid->tiles);
    const int64_t stride = own.columns + layout.rim.columns;
    YOKE_TRY(grid_array_create(grid, &layout, array));
    if (own.rows == 0)
        return YOKE_OK;
    /* Unlike StarPU's own, this memory has huge pages, and costs nothing while the tiles are on a device. */
    if (!memory &&
        !(memory = yoke_allocate(grid->runtime, (own.rows + layout.rim.rows) * stride, layout.element_bytes)))
        return YOKE_FAILED;
    return yoke_array_attach(*array, memory, stride);
}

yoke_status yoke_grid_array(const yoke_grid *grid, yoke_place place, yoke_array **array)
{
    YOKE_TRY(grid_check_place(grid, place));
    return grid_array_over_region(grid, place, NULL, array);
}
