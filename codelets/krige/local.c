/* The task graph of local kriging: one task for each band of rows. */
#include "local.h"

#include <float.h>
#include <stdlib.h>

#include <yoke/graph.h>

#include "global.h"
#include "index.h"
#include "local_task.h"

/* ---- Codelets ---- */

YOKE_DECLARE_HOST_KERNELS(krige_local);
extern const yoke_program krige_local_program;

static double work_per_cell(const struct krige_local_args *args)
{
    const double k = args->neighbours, search = 200 + 30 * k;
    const double correlation = (args->model.form == KRIGE_SPHERICAL ? 20 : 40) + (args->frame.lonlat ? 80 : 0);

    return search + k * (correlation + k) + args->fresh * k * (40 + k * (correlation / 2 + k / 3));
}

static double task_work(const yoke_task *task)
{
    const yoke_shape tile = task->shape[KRIGE_PREDICTION];

    return (double)(tile.rows * tile.columns) * work_per_cell(task->args);
}

/* Devices share no systems, so how many cells do changes the ratio of their speed to the host's. Bands near the top
 * or bottom of a map tend to have sites on one side only, and so fewer different systems. */
static uint32_t task_kind(const yoke_task *task)
{
    const struct krige_local_args *args = task->args;
    const int64_t size_class = ilogb(args->neighbours + 6), sharing_class = yoke_min(-ilogb(args->fresh) / 2, 3);

    const yoke_shape band = task->shape[KRIGE_PREDICTION];
    const int64_t rows = task->shape[KRIGE_AXES].columns - args->columns;
    const double cells_per_site = 2 * (args->neighbours + 1) * (1 / args->fresh - 1);
    const double reach = sqrt(args->neighbours * cells_per_site / M_PI); /* of a neighbourhood, in cells */
    const int64_t at_edge = (double)yoke_min(band.first_row, rows - band.first_row - band.rows) < reach;

    return (uint32_t)(at_edge << 12 | size_class << 6 | sharing_class << 4 | args->model.form << 2 |
                      args->frame.lonlat << 1 | args->leave_one_out);
}

static yoke_status launch(const yoke_task *task)
{
    const int64_t count = ((const struct krige_local_args *)task->args)->query.count;
    const yoke_shape tile = task->shape[KRIGE_PREDICTION];
    const char *kernel = count <= KRIGE_FEW_NEIGHBOURS    ? "krige_few"
                         : count <= KRIGE_SOME_NEIGHBOURS ? "krige_some"
                                                          : "krige_many";

    return yoke_launch(task, kernel,
                       yoke_divide_up(tile.rows, KRIGE_GROUP_SIDE) * yoke_divide_up(tile.columns, KRIGE_GROUP_SIDE),
                       KRIGE_GROUP_SIDE * KRIGE_GROUP_SIDE);
}

#define ON_THE_HOST                                                                                                    \
    .access = { YOKE_WRITE, YOKE_WRITE, YOKE_READ, YOKE_READ, YOKE_READ, YOKE_READ },                                  \
    .args_bytes = sizeof(struct krige_local_args), .work = task_work, .kind = task_kind,                               \
    .host = YOKE_HOST_KERNELS(krige_local)

static const yoke_codelet anywhere = { "krige_local", ON_THE_HOST, .program = &krige_local_program, .device = launch };
static const yoke_codelet host_only = { "krige_local_host", ON_THE_HOST };

/* ---- The job ---- */

struct job {
    const struct krige_sites *sites;
    const struct krige_function *function;
    const yoke_raster *raster; /* NULL to leave one out */
    int64_t rows;
    double *prediction, *variance;
    int32_t *orders; /* to leave one out, rank 0 gets each row's site here */

    struct krige_local_args args;
    struct krige_index index;
    struct krige_place *axes;
    yoke_array *arrays[YOKE_MAX_TILES];
};

/* n sites have about (2 k - 1) n different sets of k nearest neighbours. */
static double fresh_fraction(int64_t site_count, double neighbours, const yoke_raster *raster)
{
    const double sets = 2 * (neighbours + 1) * (double)site_count;

    return raster ? sets / (sets + (double)raster->rows * (double)raster->columns) : 1;
}

static void estimate_work(struct job *job, double neighbours)
{
    job->args.neighbours = neighbours;
    job->args.fresh = fresh_fraction(job->sites->count, neighbours, job->raster);
}

/* Until the sites are indexed, there is no telling how many lie within a radius. */
static double assumed_neighbours(int64_t count, double radius)
{
    return (double)yoke_min(count, radius > 0 ? KRIGE_DEVICE_NEIGHBOURS : count);
}

double krige_local_work(const yoke_points *points, yoke_variogram_model model, yoke_neighbourhood neighbourhood,
                        const yoke_raster *raster)
{
    const double neighbours = assumed_neighbours(neighbourhood.count, neighbourhood.radius);
    const struct krige_local_args args = { .frame.lonlat = points->lonlat,
                                           .model.form = model == YOKE_SPHERICAL ? KRIGE_SPHERICAL : KRIGE_EXPONENTIAL,
                                           .neighbours = neighbours,
                                           .fresh = fresh_fraction(points->count, neighbours, raster) };

    return (raster ? (double)raster->rows * (double)raster->columns : (double)points->count) * work_per_cell(&args);
}

static struct krige_place locate_unstretched(struct krige_frame frame, double x, double y)
{
    frame.ratio = 1;
    return krige_locate(frame, x, y);
}

static void locate_axes(const struct job *job)
{
    const struct krige_frame frame = job->sites->frame;
    const struct krige_grid grid = krige_grid_of(job->raster);
    const double x_origin = frame.lonlat ? 0 : frame.x_centre, y_origin = frame.lonlat ? 0 : frame.y_centre;
    struct krige_place *rows = job->axes + job->args.columns;

    for (int64_t column = 0; column < job->args.columns; column++)
        job->axes[column] = locate_unstretched(frame, grid.x_min + ((double)column + 0.5) * grid.cell_width, y_origin);
    for (int64_t row = 0; row < job->rows; row++)
        rows[row] = locate_unstretched(frame, x_origin, grid.y_max - ((double)row + 0.5) * grid.cell_height);
}

/* How many neighbours a radius leaves is seen at a sample of the cells, which also tells early of too many. */
static yoke_status sample_neighbourhoods(struct job *job)
{
    enum { SAMPLES = 64, ROW_STEP = 27 }; /* a lattice that covers the raster evenly */
    const struct krige_index *index = &job->index;
    const int64_t columns = job->args.columns;
    int32_t nearest[KRIGE_MAX_QUERY];
    double keys[KRIGE_MAX_QUERY], squares = 0;

    for (int64_t i = 0; i < SAMPLES; i++) {
        const int64_t row = i * ROW_STEP % SAMPLES * job->rows / SAMPLES, column = i * columns / SAMPLES;
        const struct krige_place place =
            job->raster ? krige_place_on_axes(job->args.frame.lonlat, job->axes[column], job->axes[columns + row])
                        : index->entries[row].place;
        struct krige_ranking ranking = { 0, nearest, keys };

        krige_find_nearest(index->tree, index->boxes, index->entries, job->args.query, place, &ranking);
        if (ranking.count - job->args.leave_one_out > KRIGE_MAX_NEIGHBOURS)
            return YOKE_FAIL(YOKE_INVALID, KRIGE_CROWDED_MESSAGE, KRIGE_MAX_NEIGHBOURS);
        squares += ranking.count * ranking.count;
    }
    estimate_work(job, sqrt(squares / SAMPLES));
    return YOKE_OK;
}

static yoke_status share_tables(yoke_runtime *runtime, struct job *job)
{
    const struct krige_index *index = &job->index;
    const int64_t axis_count = job->raster ? job->args.columns + job->rows : 1;
    yoke_array **arrays = job->arrays;

    YOKE_TRY(krige_index_build(runtime, job->sites, &job->index));
    job->args.tree = index->tree;
    job->axes = yoke_allocate(runtime, axis_count, sizeof *job->axes);
    if (!job->axes)
        return YOKE_FAILED;
    if (job->raster)
        locate_axes(job);

    YOKE_TRY(
        yoke_array_share(runtime, index->entries, index->tree.count, sizeof *index->entries, &arrays[KRIGE_ENTRIES]));
    YOKE_TRY(yoke_array_share(runtime, index->boxes, index->box_count, sizeof *index->boxes, &arrays[KRIGE_BOXES]));
    YOKE_TRY(yoke_array_share(runtime, job->axes, axis_count, sizeof *job->axes, &arrays[KRIGE_AXES]));
    return yoke_array_share(runtime, job->function->table, job->function->table_count, sizeof(double),
                            &arrays[KRIGE_TABLE]);
}

enum { BAND_ROWS = 16 }; /* kernels work best on whole squares of this side, or as many sites */

/* Many ranks may have more workers than the map has bands. The thinnest bands are then cut across. */
static int64_t choose_tile_columns(const yoke_runtime *runtime, const struct job *job)
{
    enum { TILES_PER_WORKER = 8 };
    const yoke_workforce workers = yoke_workforce_of(runtime);
    if (yoke_rank_count(runtime) == 1 || workers.tile > 0)
        return job->args.columns;
    const int64_t across = yoke_divide_up(job->args.columns, BAND_ROWS), down = yoke_divide_up(job->rows, BAND_ROWS);
    const int64_t squares =
        yoke_tile_size(runtime, down * across, BAND_ROWS * BAND_ROWS * work_per_cell(&job->args), 1);
    const int64_t pieces =
        yoke_min(across / squares, yoke_divide_up(TILES_PER_WORKER * (workers.host_workers + workers.gpus), down));
    return BAND_ROWS * yoke_divide_up(across, yoke_max(pieces, 1));
}

static yoke_status prepare(yoke_runtime *runtime, void *context)
{
    struct job *job = context;
    const bool is_root = yoke_rank(runtime) == 0;

    YOKE_TRY(share_tables(runtime, job));
    if (job->args.query.reach < DBL_MAX)
        YOKE_TRY(sample_neighbourhoods(job));
    for (int64_t row = 0; job->orders && row < job->rows; row++)
        job->orders[row] = (int32_t)job->index.entries[row].order;

    const double work_per_row = (double)job->args.columns * work_per_cell(&job->args);
    yoke_layout layout = { .rows = job->rows,
                           .columns = job->args.columns,
                           .element_bytes = sizeof(double),
                           .tile_rows = yoke_tile_size(runtime, job->rows, work_per_row,
                                                       job->raster ? BAND_ROWS : BAND_ROWS * BAND_ROWS),
                           .tile_columns = choose_tile_columns(runtime, job),
                           .ownership = YOKE_CYCLIC,
                           .memory = is_root ? job->prediction : NULL };
    YOKE_TRY(yoke_array_create(runtime, &layout, &job->arrays[KRIGE_PREDICTION]));
    layout.memory = is_root ? job->variance : NULL;
    return yoke_array_create(runtime, &layout, &job->arrays[KRIGE_VARIANCE]);
}

static bool suits_devices(const struct job *job)
{
    return job->raster && job->args.query.count <= KRIGE_DEVICE_NEIGHBOURS;
}

/* Each tile leaves for the memory of rank 0 as soon as it is done. */
static yoke_status submit(yoke_runtime *runtime, void *context)
{
    struct job *job = context;
    const yoke_array *map = job->arrays[KRIGE_PREDICTION];
    yoke_call call = { .codelet = suits_devices(job) ? &anywhere : &host_only, .args = &job->args };

    for (int64_t i = yoke_next_gathered_tile(map, -1); i < yoke_tile_count(map); i = yoke_next_gathered_tile(map, i)) {
        for (int tile = 0; tile <= KRIGE_TABLE; tile++)
            call.tiles[tile] = (yoke_tile){ job->arrays[tile], tile <= KRIGE_VARIANCE ? i : 0 };
        yoke_submit(runtime, &call);
        for (int tile = KRIGE_PREDICTION; tile <= KRIGE_VARIANCE; tile++) {
            yoke_evict(call.tiles[tile]);
            yoke_gather_tile(call.tiles[tile]);
        }
    }
    return YOKE_OK;
}

/* See krige_predict(). */
static yoke_status check_covariance(const yoke_runtime *runtime, const struct job *job)
{
    const int64_t cells = yoke_rank(runtime) == 0 && job->variance ? yoke_bulk_count(job->rows * job->args.columns) : 0;

    for (int64_t cell = 0; cell < cells; cell++)
        if (job->variance[cell] < 0)
            return YOKE_FAIL(YOKE_INVALID, "the variogram is not a valid covariance over so much of the earth; use the "
                                           "exponential model, a shorter range or a larger nugget");
    return YOKE_OK;
}

/* A search for one more neighbour than the limit shows whether a radius exceeds it. */
static yoke_status run(yoke_runtime *runtime, struct job *job, yoke_neighbourhood neighbourhood)
{
    struct krige_local_args *args = &job->args;
    const int64_t count = yoke_min(neighbourhood.count, KRIGE_MAX_NEIGHBOURS + 1) + args->leave_one_out;

    args->frame = job->sites->frame;
    args->model = job->function->model;
    args->query = krige_query_of(count, neighbourhood.radius, args->frame.lonlat);
    estimate_work(job, assumed_neighbours(count, neighbourhood.radius));

    const double work = (double)(job->rows * args->columns) * work_per_cell(args);
    YOKE_TRY(yoke_run(
        runtime,
        &(yoke_job){
            .work = work, .prepare = prepare, .submit = submit, .context = job, .host_only = !suits_devices(job) }));
    return args->frame.lonlat ? yoke_agree(runtime, check_covariance(runtime, job)) : YOKE_OK;
}

yoke_status krige_local(yoke_runtime *runtime, const struct krige_sites *sites, const struct krige_function *function,
                        yoke_neighbourhood neighbourhood, const yoke_raster *raster, double *prediction,
                        double *variance)
{
    struct job job = {
        .sites = sites, .function = function, .raster = raster, .rows = raster->rows, .args.columns = raster->columns
    };

    job.prediction = prediction;
    job.variance = variance;
    return run(runtime, &job, neighbourhood);
}

/* ---- Leaving one out ---- */

static yoke_validation summarise(const struct job *job)
{
    double errors = 0, squares = 0, squared_zs = 0;
    int64_t count = 0;

    for (int64_t row = 0; row < job->rows; row++) {
        const double error = job->sites->site[job->orders[row]].value - job->prediction[row];

        if (isnan(error))
            continue;
        count++;
        errors += error;
        squares += error * error;
        squared_zs += job->args.model.sill == 0 || error == 0 ? 0 : error * error / job->variance[row];
    }
    return (yoke_validation){ count, sqrt(squares / (double)count), errors / (double)count,
                              squared_zs / (double)count };
}

yoke_status krige_local_validate(yoke_runtime *runtime, const struct krige_sites *sites,
                                 const struct krige_function *function, yoke_neighbourhood neighbourhood,
                                 yoke_validation *validation)
{
    struct job job = {
        .sites = sites, .function = function, .rows = sites->count, .args = { .columns = 1, .leave_one_out = true }
    };
    const bool is_root = yoke_rank(runtime) == 0;
    yoke_status status = YOKE_OK;

    if (is_root) {
        job.prediction = malloc(job.rows * sizeof *job.prediction);
        job.variance = malloc(job.rows * sizeof *job.variance);
        job.orders = calloc(job.rows, sizeof *job.orders);
        if (!job.prediction || !job.variance || !job.orders)
            status = YOKE_FAIL(YOKE_FAILED, "out of memory for the cross-validation");
    }
    const bool can_summarise = is_root && status == YOKE_OK;
    status = yoke_agree(runtime, status);
    if (status == YOKE_OK)
        status = run(runtime, &job, neighbourhood);
    if (status == YOKE_OK) {
        if (can_summarise)
            *validation = summarise(&job);
        yoke_broadcast(runtime, validation, sizeof *validation);
    }
    free(job.prediction);
    free(job.variance);
    free(job.orders);
    return status;
}
