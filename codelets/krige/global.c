/* The task graphs of global kriging. global_task.h gives the formulas. */
#include "global.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include <yoke/graph.h>

#include "global_task.h"

enum { MAX_SITES = 20000 };

/* ---- Codelets ---- */

YOKE_DECLARE_HOST_KERNELS(krige_fill);
YOKE_DECLARE_HOST_KERNELS(krige_invert);
YOKE_DECLARE_HOST_KERNELS(krige_scale);
YOKE_DECLARE_HOST_KERNELS(krige_update);
YOKE_DECLARE_HOST_KERNELS(krige_turn);
YOKE_DECLARE_HOST_KERNELS(krige_global_predict);
extern const yoke_program krige_global_program;

static const double CORRELATION_WORK = 100, TILE_WORK = 2.0 * KRIGE_SIDE * KRIGE_TILE;

static double tile_work(const yoke_task *task)
{
    (void)task;
    return TILE_WORK;
}

static double fill_work(const yoke_task *task)
{
    (void)task;
    return CORRELATION_WORK * KRIGE_TILE;
}

static double cell_work(int64_t site_count)
{
    return (double)site_count * ((double)site_count + CORRELATION_WORK);
}

double krige_global_work(int64_t site_count, const yoke_raster *raster)
{
    const double order = (double)yoke_divide_up(site_count, KRIGE_SIDE);
    const double tasks = order * order + (order * order * order - order) / 3; /* in all steps of the inversion */
    const double cells = raster ? (double)raster->rows * (double)raster->columns : 0;

    return tasks * TILE_WORK + order * (order + 1) / 2 * KRIGE_TILE * CORRELATION_WORK + cells * cell_work(site_count);
}

static double band_work(const yoke_task *task)
{
    const struct krige_global_args *args = task->args;
    const yoke_shape band = task->shape[KRIGE_GLOBAL_PREDICTION];

    return (double)(band.rows * band.columns) * cell_work(args->site_count);
}

static uint32_t correlation_kind(const yoke_task *task)
{
    const struct krige_global_args *args = task->args;

    return (uint32_t)(2 * args->model.form + args->frame.lonlat);
}

static yoke_status launch_band(const yoke_task *task)
{
    const yoke_shape band = task->shape[KRIGE_GLOBAL_PREDICTION];

    return yoke_launch(task, "krige_global_predict", yoke_divide_up(band.rows * band.columns, KRIGE_GROUP_CELLS),
                       KRIGE_GROUP_THREADS);
}

static const yoke_codelet fill = {
    .name = "krige_fill",
    .access = { YOKE_WRITE, YOKE_READ, YOKE_READ },
    .args_bytes = sizeof(struct krige_global_args),
    .work = fill_work,
    .kind = correlation_kind,
    .host = YOKE_HOST_KERNELS(krige_fill),
};

static const yoke_codelet invert = {
    .name = "krige_invert",
    .access = { YOKE_READ_WRITE, YOKE_SCRATCH },
    .work = tile_work,
    .host = YOKE_HOST_KERNELS(krige_invert),
};

static const yoke_codelet scale = {
    .name = "krige_scale",
    .access = { YOKE_READ_WRITE, YOKE_READ, YOKE_SCRATCH },
    .work = tile_work,
    .host = YOKE_HOST_KERNELS(krige_scale),
};

static const yoke_codelet update = {
    .name = "krige_update",
    .access = { YOKE_READ_WRITE, YOKE_READ, YOKE_READ },
    .work = tile_work,
    .host = YOKE_HOST_KERNELS(krige_update),
};

static const yoke_codelet turn = {
    .name = "krige_turn",
    .access = { YOKE_READ_WRITE, YOKE_READ, YOKE_SCRATCH },
    .work = tile_work,
    .host = YOKE_HOST_KERNELS(krige_turn),
};

static const yoke_codelet predict = {
    .name = "krige_global_predict",
    .access = { YOKE_WRITE, YOKE_WRITE, YOKE_READ, YOKE_READ, YOKE_READ, YOKE_READ, YOKE_SCRATCH },
    .args_bytes = sizeof(struct krige_global_args),
    .work = band_work,
    .kind = correlation_kind,
    .host = YOKE_HOST_KERNELS(krige_global_predict),
    .program = &krige_global_program,
    .device = launch_band,
};

/* ---- The system, which every rank solves for itself ---- */

struct system {
    const struct krige_sites *sites;
    const struct krige_function *function;
    struct krige_global_args args;
    int64_t order, tile_count; /* tiles along a side, and in the triangle */
    double *inverse;           /* W */
    struct krige_dual *duals;
    double *diagonal; /* of C^-1 */
    double *row;      /* room for a row of W */
    yoke_array *tiles, *site_array, *table, *scratch;
};

static yoke_status share_inputs(yoke_runtime *runtime, struct system *system, int64_t scratch_tiles)
{
    YOKE_TRY(yoke_array_share(runtime, system->sites->site, system->sites->count, sizeof(struct krige_site),
                              &system->site_array));
    YOKE_TRY(yoke_array_share(runtime, system->function->table, system->function->table_count, sizeof(double),
                              &system->table));
    return yoke_array_share(runtime, NULL, scratch_tiles * KRIGE_TILE * yoke_team_size(runtime), sizeof(double),
                            &system->scratch);
}

static yoke_status prepare_inversion(yoke_runtime *runtime, void *context)
{
    struct system *system = context;
    const yoke_layout layout = { .rows = system->tile_count,
                                 .columns = KRIGE_TILE,
                                 .element_bytes = sizeof(double),
                                 .tile_rows = 1,
                                 .ownership = YOKE_REPLICATED,
                                 .memory = system->inverse };

    YOKE_TRY(yoke_array_create(runtime, &layout, &system->tiles));
    return share_inputs(runtime, system, 1);
}

static yoke_tile tile(const struct system *system, int64_t i, int64_t j)
{
    return (yoke_tile){ system->tiles, krige_tile_number(i, j) };
}

/* Step k of the block elimination that turns [C | I] into [L' | W]. Row k is scaled, and taken from the rows below it.
 * Tile (k, i) of L' is then of no more use, and gives its place to tile (i, k) of W. */
static void submit_step(yoke_runtime *runtime, const struct system *system, int64_t k)
{
    const yoke_tile pivot = tile(system, k, k), scratch = { system->scratch, 0 };

    yoke_submit(runtime, &(yoke_call){ &invert, NULL, .tiles = { pivot, scratch } });
    for (int64_t j = 0; j < system->order; j++)
        if (j != k)
            yoke_submit(runtime, &(yoke_call){ &scale, NULL, .tiles = { tile(system, k, j), pivot, scratch } });
    for (int64_t i = k + 1; i < system->order; i++) {
        for (int64_t j = 0; j < system->order; j++)
            if (j < k || j >= i)
                yoke_submit(runtime,
                            &(yoke_call){ &update, NULL,
                                          .tiles = { tile(system, i, j), tile(system, k, i), tile(system, k, j) } });
        yoke_submit(runtime, &(yoke_call){ &turn, NULL, .tiles = { tile(system, k, i), pivot, scratch } });
    }
}

static yoke_status submit_inversion(yoke_runtime *runtime, void *context)
{
    const struct system *system = context;
    struct krige_global_args args = system->args;

    for (args.tile_row = 0; args.tile_row < system->order; args.tile_row++)
        for (args.tile_column = args.tile_row; args.tile_column < system->order; args.tile_column++) {
            const yoke_tile to = tile(system, args.tile_row, args.tile_column);

            yoke_submit(runtime,
                        &(yoke_call){ &fill, &args, .tiles = { to, { system->site_array, 0 }, { system->table, 0 } } });
        }
    for (int64_t k = 0; k < system->order; k++)
        submit_step(runtime, system, k);
    return YOKE_OK;
}

static const double *inverse_element(const struct system *system, int64_t i, int64_t j)
{
    return &system->inverse[krige_tile_number(i / KRIGE_SIDE, j / KRIGE_SIDE) * KRIGE_TILE +
                            i % KRIGE_SIDE * KRIGE_SIDE + j % KRIGE_SIDE];
}

/* Applies C^-1 = W' W, a row of W at a time. Values are taken relative to one of them, to spare digits. */
static void find_duals(struct system *system)
{
    double *row = system->row;
    const struct krige_site *site = system->sites->site;
    double unit_unit = 0, unit_value = 0;

    for (int64_t i = 0; i < yoke_bulk_count(system->sites->count); i++) {
        double value = 0, unit = 0;

        for (int64_t j = 0; j <= i; j += KRIGE_SIDE)
            memcpy(row + j, inverse_element(system, i, j), KRIGE_SIDE * sizeof *row);
        for (int64_t j = 0; j <= i; j++) {
            value += row[j] * (site[j].value - site[0].value);
            unit += row[j];
        }
        for (int64_t j = 0; j <= i; j++) {
            system->duals[j].value += row[j] * value;
            system->duals[j].unit += row[j] * unit;
            system->diagonal[j] += row[j] * row[j];
        }
        unit_unit += unit * unit;
        unit_value += unit * value;
    }
    for (int64_t j = 0; j < system->sites->count; j++)
        system->duals[j].value -= unit_value / unit_unit * system->duals[j].unit;
    system->args.mean = site[0].value + unit_value / unit_unit;
    system->args.mean_variance = 1 / unit_unit;
}

static yoke_status allocate_system(struct system *system)
{
    const int64_t count = system->sites->count, bytes = system->tile_count * KRIGE_TILE * sizeof(double);

    if (count > MAX_SITES)
        return YOKE_FAIL(YOKE_INVALID,
                         "a global neighbourhood takes up to %d points, as its memory grows with their square, and "
                         "there are %" PRId64 "; use the nearest neighbours instead, such as 32 of them",
                         MAX_SITES, count);
    system->inverse = yoke_bulk_aligned(64, bytes);
    system->duals = calloc(count, sizeof *system->duals);
    system->diagonal = calloc(count, sizeof *system->diagonal);
    system->row = calloc(system->order, KRIGE_SIDE * sizeof *system->row);
    if (!system->inverse || !system->duals || !system->diagonal || !system->row)
        return YOKE_FAIL(YOKE_FAILED,
                         "out of memory: a global neighbourhood of %" PRId64 " points needs %" PRId64 " MB", count,
                         bytes / 1000000);
    return YOKE_OK;
}

/* The system must be freed, whatever the outcome. */
static yoke_status solve_system(yoke_runtime *runtime, const struct krige_sites *sites,
                                const struct krige_function *function, struct system *system)
{
    const int64_t order = yoke_divide_up(sites->count, KRIGE_SIDE);

    *system = (struct system){
        .sites = sites,
        .function = function,
        .args = { .frame = sites->frame, .model = function->model, .site_count = sites->count },
        .order = order,
        .tile_count = krige_tile_number(order, 0),
    };
    YOKE_TRY(yoke_agree(runtime, allocate_system(system)));

    const double work = krige_global_work(sites->count, NULL);
    YOKE_TRY(yoke_run(runtime, &(yoke_job){ .work = work * yoke_rank_count(runtime),
                                            .prepare = prepare_inversion,
                                            .submit = submit_inversion,
                                            .context = system,
                                            .host_only = true }));
    find_duals(system);
    return YOKE_OK;
}

static void free_system(struct system *system)
{
    yoke_bulk_free(system->inverse);
    free(system->duals);
    free(system->diagonal);
    free(system->row);
}

/* ---- The map ---- */

struct map {
    struct system system;
    const yoke_raster *raster;
    double *outputs[2]; /* prediction and variance */
    yoke_array *arrays[YOKE_MAX_TILES];
};

/* A group of threads takes few cells but long over them, so a GPU needs far more than its usual task to be full. */
static int64_t band_rows(const yoke_runtime *runtime, const yoke_raster *raster, int64_t site_count)
{
    enum { GPU_GROUPS = 2048 };
    const int64_t filling = yoke_divide_up((int64_t)GPU_GROUPS * KRIGE_GROUP_CELLS, raster->columns);
    const int64_t multiple = yoke_gpu_share(runtime, raster->rows, filling);

    return yoke_tile_size(runtime, raster->rows, (double)raster->columns * cell_work(site_count), multiple);
}

static yoke_status prepare_map(yoke_runtime *runtime, void *context)
{
    struct map *map = context;
    struct system *system = &map->system;
    yoke_layout layout = { .rows = map->raster->rows,
                           .columns = map->raster->columns,
                           .element_bytes = sizeof(double),
                           .tile_rows = band_rows(runtime, map->raster, system->sites->count) };

    for (int i = KRIGE_GLOBAL_PREDICTION; i <= KRIGE_GLOBAL_VARIANCE; i++) {
        layout.memory = yoke_rank(runtime) == 0 ? map->outputs[i] : NULL;
        YOKE_TRY(yoke_array_create(runtime, &layout, &map->arrays[i]));
    }
    YOKE_TRY(share_inputs(runtime, system, system->order + 1));
    map->arrays[KRIGE_GLOBAL_SITES] = system->site_array;
    map->arrays[KRIGE_GLOBAL_TABLE] = system->table;
    map->arrays[KRIGE_GLOBAL_SCRATCH] = system->scratch;
    YOKE_TRY(yoke_array_share(runtime, system->duals, system->sites->count, sizeof *system->duals,
                              &map->arrays[KRIGE_GLOBAL_DUALS]));
    return yoke_array_share(runtime, system->inverse, system->tile_count * KRIGE_TILE, sizeof(double),
                            &map->arrays[KRIGE_GLOBAL_INVERSE]);
}

static yoke_status submit_map(yoke_runtime *runtime, void *context)
{
    struct map *map = context;

    map->system.args.grid = krige_grid_of(map->raster);
    yoke_submit_each(runtime, &predict, &map->system.args, map->arrays);
    yoke_gather(map->arrays[KRIGE_GLOBAL_PREDICTION]);
    yoke_gather(map->arrays[KRIGE_GLOBAL_VARIANCE]);
    return YOKE_OK;
}

yoke_status krige_global(yoke_runtime *runtime, const struct krige_sites *sites, const struct krige_function *function,
                         const yoke_raster *raster, double *prediction, double *variance)
{
    const double work = (double)raster->rows * (double)raster->columns * cell_work(sites->count);
    struct map map = { .raster = raster };

    map.outputs[KRIGE_GLOBAL_PREDICTION] = prediction;
    map.outputs[KRIGE_GLOBAL_VARIANCE] = variance;
    yoke_status status = solve_system(runtime, sites, function, &map.system);
    if (status == YOKE_OK)
        status = yoke_run(runtime, &(yoke_job){ .work = work,
                                                .speed = YOKE_PRODUCT_SPEED,
                                                .prepare = prepare_map,
                                                .submit = submit_map,
                                                .context = &map });
    free_system(&map.system);
    return status;
}

/* ---- Leaving one out ---- */

/* With q the diagonal of the inverse of the whole kriging matrix, leaving site i out gives a variance of sill / q_i,
 * and a value less prediction of its dual over q_i (Dubrule, 1983). */
static yoke_validation leave_one_out(const struct system *system)
{
    const double count = (double)system->sites->count, sill = system->args.model.sill;
    double errors = 0, squares = 0, scaled_squares = 0;

    for (int64_t i = 0; i < system->sites->count; i++) {
        const struct krige_dual dual = system->duals[i];
        const double q = system->diagonal[i] - dual.unit * dual.unit * system->args.mean_variance;
        const double error = dual.value / q;

        errors += error;
        squares += error * error;
        scaled_squares += sill > 0 ? error * error * q / sill : 0;
    }
    return (yoke_validation){ system->sites->count, sqrt(squares / count), errors / count, scaled_squares / count };
}

yoke_status krige_global_validate(yoke_runtime *runtime, const struct krige_sites *sites,
                                  const struct krige_function *function, yoke_validation *validation)
{
    struct system system;
    const yoke_status status = solve_system(runtime, sites, function, &system);

    if (status == YOKE_OK) {
        *validation = leave_one_out(&system);
        yoke_broadcast(runtime, validation, sizeof *validation); /* ranks with different workers round differently */
    }
    free_system(&system);
    return status;
}
