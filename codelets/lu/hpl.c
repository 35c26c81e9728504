/* The HPL run. Its matrix is never kept beside the factors: a product with it generates the entries again. */
#include "driver.h"
#include "passes.h"

#include <stdlib.h>
#include <string.h>

enum { WORK_PER_ENTRY = 12, GPU_BANDS = 8 };

struct generated {
    struct lu_source source; /* first, for its callbacks to find the rest */
    uint64_t seed;
    double *x;     /* on every rank */
    double *b;     /* on rank 0, as is the next */
    double *pairs; /* of (A x)_i and the sum of |a_ij| */
    yoke_array *x_array, *pair_array;
};

static double generate_work(const yoke_task *task)
{
    return WORK_PER_ENTRY * (double)task->shape[0].rows * (double)task->shape[0].columns;
}

static uint32_t generate_kind(const yoke_task *task)
{
    return (uint32_t)((const struct lu_generate_args *)task->args)->in_double;
}

static yoke_status launch_generate(const yoke_task *task)
{
    return yoke_launch(task, "lu_generate", lu_groups_for(task->shape[0]), LU_THREADS);
}

static const yoke_codelet generate_codelet = {
    .name = "lu_generate",
    .access = { YOKE_WRITE },
    .args_bytes = sizeof(struct lu_generate_args),
    .work = generate_work,
    .kind = generate_kind,
    .host = YOKE_HOST_KERNELS(yoke_lu_generate),
    .program = &lu_passes_program,
    .device = launch_generate,
};

static double regenerate_work(const yoke_task *task)
{
    return WORK_PER_ENTRY * (double)task->shape[LU_REGENERATE_RESULT].rows *
           (double)task->shape[LU_REGENERATE_X].columns;
}

static yoke_status launch_regenerate(const yoke_task *task)
{
    return yoke_launch(task, "lu_regenerate", task->shape[LU_REGENERATE_RESULT].rows, LU_THREADS);
}

static const yoke_codelet regenerate_codelet = {
    .name = "lu_regenerate",
    .access = { [LU_REGENERATE_X] = YOKE_READ, [LU_REGENERATE_RESULT] = YOKE_WRITE },
    .args_bytes = sizeof(uint64_t),
    .work = regenerate_work,
    .host = YOKE_HOST_KERNELS(yoke_lu_regenerate),
    .program = &lu_passes_program,
    .device = launch_regenerate,
};

static void generate(struct lu_source *source, const struct lu_matrix *matrix)
{
    const struct lu_generate_args args = { ((struct generated *)source)->seed, matrix->tiling,
                                           matrix->precision == YOKE_DOUBLE };
    yoke_array *tiles = matrix->array;
    for (int64_t i = yoke_next_own_tile(tiles, -1); i < yoke_tile_count(tiles); i = yoke_next_own_tile(tiles, i))
        yoke_submit(source->runtime, &(yoke_call){ &generate_codelet, &args, { { tiles, i } }, .on_gpu = true });
}

static yoke_status prepare_product(yoke_runtime *runtime, void *context)
{
    struct generated *system = context;
    const int64_t order = system->source.order;
    const yoke_layout pairs = { .rows = order,
                                .columns = 2,
                                .element_bytes = sizeof(double),
                                .tile_rows =
                                    lu_band_rows(order) * (yoke_workforce_of(runtime).gpus > 0 ? GPU_BANDS : 1),
                                .ownership = YOKE_CYCLIC,
                                .memory = system->pairs };
    YOKE_TRY(yoke_array_share(runtime, system->x, order, sizeof(double), &system->x_array));
    return yoke_array_create(runtime, &pairs, &system->pair_array);
}

static yoke_status submit_product(yoke_runtime *runtime, void *context)
{
    struct generated *system = context;
    yoke_submit_each(runtime, &regenerate_codelet, &system->seed,
                     (yoke_array *[]){ system->x_array, system->pair_array });
    yoke_gather(system->pair_array);
    return YOKE_OK;
}

/* The only vector is the system's own x. */
static yoke_status multiply(struct lu_source *source, int64_t columns, const double *x, double *product)
{
    struct generated *system = (struct generated *)source;
    const yoke_job job = { .work = WORK_PER_ENTRY * (double)source->order * (double)source->order,
                           .prepare = prepare_product,
                           .submit = submit_product,
                           .context = system };
    (void)columns;
    (void)x;
    yoke_broadcast(source->runtime, system->x, source->order * sizeof(double));
    YOKE_TRY(yoke_run(source->runtime, &job));
    for (int64_t i = 0; product && i < source->order; i++)
        product[i] = system->pairs[2 * i];
    return YOKE_OK;
}

/* b = A 1, and the norm of A. */
static yoke_status pose(struct generated *system)
{
    struct lu_source *source = &system->source;
    const bool leads = yoke_rank(source->runtime) == 0;

    YOKE_TRY(lu_allocate(source->runtime, true, source->order, &system->x));
    YOKE_TRY(lu_allocate(source->runtime, leads, source->order, &system->b));
    YOKE_TRY(lu_allocate(source->runtime, leads, 2 * source->order, &system->pairs));
    for (int64_t i = 0; i < source->order; i++)
        system->x[i] = 1;
    YOKE_TRY(multiply(source, 1, system->x, system->b));
    for (int64_t i = 0; leads && i < source->order; i++)
        source->norm = source->scaled_norm = fmax(source->norm, system->pairs[2 * i + 1]);
    return YOKE_OK;
}

static yoke_status run(struct generated *system, bool refine, yoke_lu_report *report)
{
    struct lu_source *source = &system->source;
    bool converged = false;

    YOKE_TRY(lu_check_room(source->runtime, source->order, refine ? YOKE_TENSOR : YOKE_DOUBLE));
    YOKE_TRY(pose(system));
    const struct lu_sides sides = { 1, 1, system->b, system->b ? system->x : NULL };
    if (refine)
        YOKE_TRY(lu_attempt(source, YOKE_TENSOR, &sides, report, &converged));
    if (!converged) {
        const double lost_s = report->solve_s;
        YOKE_TRY(lu_attempt(source, YOKE_DOUBLE, &sides, report, &converged));
        report->solve_s += lost_s;
        report->fell_back = refine;
    }
    report->forward_error = 0;
    for (int64_t i = 0; i < source->order; i++) /* the last residual has left x on every rank */
        report->forward_error = isnan(system->x[i]) ? INFINITY : fmax(report->forward_error, fabs(system->x[i] - 1));
    return YOKE_OK;
}

yoke_status yoke_lu_hpl(yoke_runtime *runtime, const yoke_lu_hpl_system *system, const yoke_lu_options *options,
                        double *x, yoke_lu_report *report)
{
    struct generated generated = {
        .source = { .runtime = runtime,
                    .order = system->size,
                    .for_hpl = true,
                    .fill = generate,
                    .multiply = multiply },
        .seed = system->seed,
    };
    yoke_lu_report outcome = { 0 };

    YOKE_TRY(lu_check_order(system->size));
    const yoke_status status = run(&generated, options && options->refine, &outcome);
    if (status == YOKE_OK && x)
        memcpy(x, generated.x, system->size * sizeof *x);
    if (status == YOKE_OK && report)
        *report = outcome;
    free(generated.x);
    free(generated.b);
    free(generated.pairs);
    return status;
}

struct writing {
    const yoke_lu_hpl_system *system;
    double *a;
};

static void write_rows(int64_t begin, int64_t end, void *context)
{
    const struct writing *writing = context;
    const int64_t size = writing->system->size;
    for (int64_t i = begin; i < end; i++) {
        const uint64_t key = lu_random_row(writing->system->seed, i);
        for (int64_t j = 0; j < size; j++)
            writing->a[i * size + j] = lu_random_entry(key, j);
    }
}

void yoke_lu_hpl_matrix(const yoke_lu_hpl_system *system, double *a)
{
    struct writing writing = { .system = system };
    writing.a = a;
    yoke_bulk_split(system->size, system->size * sizeof *a, write_rows, &writing);
}
