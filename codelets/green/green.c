/* The task graph: independent tasks, each on a tile of the pairs or on a part of the modes. A task's cost depends on
 * its points, so its arguments carry an estimate of its work. */
#include "plan.h"

#include <yoke/graph.h>

#include <inttypes.h>
#include <string.h>

/* ---- The codelet ---- */

YOKE_DECLARE_HOST_KERNELS(green_sum);
extern const yoke_program green_sum_program;

static double sum_work(const yoke_task *task)
{
    return ((const struct green_args *)task->args)->work;
}

/* The methods' relative speed differs between variants, which one measure of work cannot express. */
static uint32_t sum_kind(const yoke_task *task)
{
    const struct green_args *args = task->args;
    return (uint32_t)(args->ewald_quarters << 2 | args->by_terms << 1 | args->plates);
}

/* The more pairs a group sorts, the more alike are those of a warp, but there must be groups enough to fill a GPU. */
static yoke_status sum_on_device(const yoke_task *task)
{
    enum { ENOUGH_GROUPS = 512 };
    const int64_t pairs = task->shape[GREEN_VALUES].rows * task->shape[GREEN_VALUES].columns;
    struct green_args args = *(const struct green_args *)task->args;

    YOKE_TRY(yoke_launch_clear(task, GREEN_CENSUS));
    if (args.by_terms)
        return yoke_launch(task, "green_by_terms", pairs, GREEN_GROUP_THREADS);
    const int64_t rounds = yoke_divide_up(pairs, (int64_t)ENOUGH_GROUPS * GREEN_GROUP_THREADS);
    args.group_pairs = (int32_t)yoke_min(rounds * GREEN_GROUP_THREADS, GREEN_MOST_GROUP_PAIRS);
    return yoke_launch_with(task, &args, "green_by_pairs", yoke_divide_up(pairs, args.group_pairs),
                            GREEN_GROUP_THREADS);
}

static const yoke_codelet sum = {
    .name = "green_sum",
    .access = { [GREEN_VALUES] = YOKE_WRITE,
                [GREEN_CENSUS] = YOKE_WRITE,
                [GREEN_SOURCES] = YOKE_READ,
                [GREEN_OBSERVERS] = YOKE_READ,
                [GREEN_RULES] = YOKE_READ,
                [GREEN_MODES] = YOKE_READ },
    .args_bytes = sizeof(struct green_args),
    .work = sum_work,
    .kind = sum_kind,
    .host = YOKE_HOST_KERNELS(green_sum),
    .program = &green_sum_program,
    .device = sum_on_device,
};

/* ---- Preparing ---- */

enum {
    FEW_PAIRS = 256,
    LEAST_PART = 4096, /* modes of a task that shares the terms */
    MOST_PARTS = 256,
    PAIR_MEMORY_WORK = 300, /* to fetch its points, and to store its value in fresh memory */
    MOST_TILE_PAIRS = 1 << 28,
};

/* What rank 0 tells the others of the points. */
struct survey {
    struct green_rule longest;
    double work;
};

struct run {
    struct green_plan plan;
    struct green_points points;
    yoke_green_value *values;
    struct survey survey;
    int64_t parts; /* of the modes */
    int64_t census[GREEN_COUNTS];

    struct green_mode *modes;
    struct green_estimate *estimates; /* of each task */
    yoke_green_value *totals;         /* of the parts */
    yoke_array *arrays[GREEN_TILES];
};

static yoke_status share_points(yoke_runtime *runtime, const yoke_green_point *points, int64_t count, int64_t tile,
                                yoke_array **array)
{
    const yoke_layout layout = { .rows = 1,
                                 .columns = count,
                                 .element_bytes = sizeof *points,
                                 .tile_columns = tile,
                                 .ownership = YOKE_CYCLIC,
                                 .memory = yoke_rank(runtime) == 0 ? (void *)points : NULL };
    return yoke_array_create(runtime, &layout, array);
}

static int32_t part_begin(const struct run *run, int64_t part)
{
    return (int32_t)(run->survey.longest.modes * part / run->parts);
}

/* A class takes part as far as its cut-off reaches, which a sample of the modes tells. Its pairs fill whole vectors. */
static struct green_estimate estimate_part(const struct run *run, int64_t part)
{
    enum { SAMPLES = 61, LANES = 8 };
    const int64_t first = part_begin(run, part), count = part_begin(run, part + 1) - first;
    struct green_estimate estimate = { .pairs = 1, .work = (double)count }; /* as if all were one pair */
    int64_t pairs[GREEN_CLASSES];

    green_count_pairs(&run->plan, run->points, pairs);
    for (int index = 0; index < GREEN_CLASSES; index++) {
        const struct green_rule *rule = &run->plan.rules[index];
        const int64_t lanes = LANES * yoke_divide_up(pairs[index], LANES);
        for (int64_t i = 0; lanes > 0 && i < SAMPLES; i++)
            if (run->modes[first + count * i / SAMPLES].cutoff_squared <= rule->limit) {
                const double work = rule->work / rule->modes * (double)(lanes * count) / SAMPLES;
                estimate.work += work;
                estimate.ewald_work += rule->method == GREEN_EWALD ? work : 0;
            }
    }
    return estimate;
}

static void estimate_tasks(const struct run *run)
{
    yoke_array *values = run->arrays[GREEN_VALUES];

    for (yoke_tile tile = { values, 0 }; tile.index < yoke_tile_count(values); tile.index++)
        run->estimates[tile.index] = run->parts > 1
                                         ? estimate_part(run, tile.index)
                                         : green_estimate_tile(&run->plan, run->points, yoke_tile_shape(tile));
    green_pool_estimates(run->estimates, yoke_tile_count(values));
}

/* Each part of the modes has a row of its own for the values of a list. */
static yoke_layout lay_out_values(const yoke_runtime *runtime, const struct run *run)
{
    const int64_t rows = run->points.rows, columns = run->points.columns, pairs = rows * columns;
    yoke_layout layout = { .rows = rows * run->parts,
                           .columns = columns,
                           .element_bytes = sizeof(yoke_green_value),
                           .tile_rows = rows,
                           .tile_columns = columns,
                           .ownership = YOKE_CYCLIC };
    if (run->parts == 1) {
        const int64_t size =
            yoke_min(yoke_tile_size(runtime, pairs, run->survey.work / (double)pairs, 8), MOST_TILE_PAIRS);
        layout.tile_columns = yoke_divide_up(columns, yoke_divide_up(columns, size));
        layout.tile_rows = size / layout.tile_columns;
        layout.memory = yoke_rank(runtime) == 0 ? run->values : NULL;
    }
    return layout;
}

static yoke_status prepare(yoke_runtime *runtime, void *context)
{
    struct run *run = context;
    const struct green_points points = run->points;
    const yoke_layout layout = lay_out_values(runtime, run);
    yoke_array **arrays = run->arrays;

    YOKE_TRY(yoke_array_create(runtime, &layout, &arrays[GREEN_VALUES]));
    YOKE_TRY(yoke_array_partials(arrays[GREEN_VALUES], GREEN_COUNTS, sizeof(int64_t), &arrays[GREEN_CENSUS]));
    YOKE_TRY(share_points(runtime, points.sources, points.matrix ? points.rows : points.columns,
                          points.matrix ? layout.tile_rows : layout.tile_columns, &arrays[GREEN_SOURCES]));
    YOKE_TRY(share_points(runtime, points.observers, points.columns, layout.tile_columns, &arrays[GREEN_OBSERVERS]));

    const int64_t tasks = yoke_tile_count(arrays[GREEN_VALUES]);
    if (!(run->modes = yoke_allocate(runtime, run->survey.longest.modes, sizeof *run->modes)) ||
        !(run->estimates = yoke_allocate(runtime, tasks, sizeof *run->estimates)) ||
        (run->parts > 1 && !(run->totals = yoke_allocate(runtime, points.columns, sizeof *run->totals))))
        return YOKE_FAILED;
    green_list_modes(&run->plan, run->survey.longest, run->modes);
    if (yoke_rank(runtime) == 0)
        estimate_tasks(run);

    YOKE_TRY(yoke_array_share(runtime, run->plan.rules, GREEN_CLASSES, sizeof *run->plan.rules, &arrays[GREEN_RULES]));
    return yoke_array_share(runtime, run->modes, run->survey.longest.modes, sizeof *run->modes, &arrays[GREEN_MODES]);
}

/* ---- Submitting ---- */

static void submit_task(yoke_runtime *runtime, const struct run *run, int64_t index)
{
    yoke_array *const *arrays = run->arrays;
    const struct green_estimate estimate = run->estimates[index];
    const int64_t part = index % run->parts, tile = index / run->parts;
    const int64_t across = yoke_tile_count(arrays[GREEN_OBSERVERS]);
    struct green_args args = run->plan.args;

    args.matrix = run->points.matrix;
    args.by_terms = run->parts > 1;
    args.first_mode = part_begin(run, part);
    args.end_mode = part_begin(run, part + 1);
    args.work = estimate.pairs * estimate.work;
    args.ewald_quarters = (int32_t)fmin(4 * estimate.ewald_work / estimate.work, 3);
    yoke_submit(runtime, &(yoke_call){ .codelet = &sum,
                                       .args = &args,
                                       .tiles = { { arrays[GREEN_VALUES], index },
                                                  { arrays[GREEN_CENSUS], index },
                                                  { arrays[GREEN_SOURCES], args.matrix ? tile / across : tile },
                                                  { arrays[GREEN_OBSERVERS], tile % across },
                                                  { arrays[GREEN_RULES], 0 },
                                                  { arrays[GREEN_MODES], 0 } } });
    yoke_evict((yoke_tile){ arrays[GREEN_VALUES], index });
    yoke_evict((yoke_tile){ arrays[GREEN_CENSUS], index });
}

static void add_values(void *into, const void *from, int64_t count)
{
    yoke_add_doubles(into, from, 2 * count);
}

static bool are_coprime(int64_t a, int64_t b)
{
    return b == 0 ? a == 1 : are_coprime(b, a % b);
}

/* Steps of this size visit all of `count` places in a ring, and any few in a row are spread evenly over it. */
static int64_t scattering_step(int64_t count)
{
    const double golden_section = 0.381966;
    int64_t step = llround(golden_section * (double)count);
    while (!are_coprime(count, step))
        step++;
    return step;
}

static yoke_status submit(yoke_runtime *runtime, void *context)
{
    struct run *run = context;
    const int64_t tasks = yoke_tile_count(run->arrays[GREEN_VALUES]);

    yoke_broadcast(runtime, run->estimates, tasks * sizeof *run->estimates);
    yoke_scatter(run->arrays[GREEN_SOURCES]);
    yoke_scatter(run->arrays[GREEN_OBSERVERS]);
    /* Tiles of near pairs come in runs, and slow workers are slowest at them. dmda weighs one task at a time, so it
     * leaves those to the fast workers only if it meets both sorts in turn. */
    const int64_t step = scattering_step(tasks);
    for (int64_t done = 0, index = 0; done < tasks; done++, index = (index + step) % tasks)
        submit_task(runtime, run, index);
    if (run->parts == 1) {
        yoke_gather(run->arrays[GREEN_VALUES]);
    } else {
        YOKE_TRY(yoke_reduce(run->arrays[GREEN_VALUES], add_values, run->totals));
        if (yoke_rank(runtime) == 0)
            memcpy(run->values, run->totals, run->points.columns * sizeof *run->values);
    }
    return yoke_reduce_exact(run->arrays[GREEN_CENSUS], yoke_add_int64s, run->census);
}

/* ---- The calls ---- */

static yoke_status look_at_request(const yoke_runtime *runtime, const yoke_green_problem *problem, struct run *run)
{
    const int64_t rows = run->points.rows, columns = run->points.columns, most = INT64_C(1) << 40;

    YOKE_TRY(green_make_plan(problem, &run->plan));
    if (rows < 0 || columns < 0 || (rows > 0 && columns > most / rows))
        return YOKE_FAIL(YOKE_INVALID, "there are %" PRId64 " x %" PRId64 " pairs; there must be from 0 to 2^40", rows,
                         columns);
    if (yoke_rank(runtime) != 0 || rows * columns == 0)
        return YOKE_OK;
    if (!run->values || !run->points.sources || !run->points.observers)
        return YOKE_FAIL(YOKE_INVALID, "there is no memory for the points or the values");
    run->survey.work = green_estimate_work(&run->plan, run->points);
    return green_find_longest(&run->plan, run->points, &run->survey.longest);
}

static yoke_green_report report_on(const struct run *run)
{
    return (yoke_green_report){ .terms = run->census[GREEN_TERMS],
                                .ewald_pairs = run->census[GREEN_EWALD],
                                .kummer_pairs = run->census[GREEN_KUMMER],
                                .modal_pairs = run->census[GREEN_MODAL],
                                .coincident_pairs = run->census[GREEN_COINCIDENT],
                                .propagating_modes = run->plan.propagating_modes,
                                .split = run->plan.args.split,
                                .by_terms = run->parts > 1 };
}

/* The same few pairs as a list, whose values can be reduced as one row. */
static struct green_points list_pairs(const yoke_runtime *runtime, struct green_points points,
                                      yoke_green_point sources[FEW_PAIRS], yoke_green_point observers[FEW_PAIRS])
{
    const int64_t count = points.rows * points.columns;
    for (int64_t i = 0; yoke_rank(runtime) == 0 && i < count; i++) {
        sources[i] = points.sources[points.matrix ? i / points.columns : i];
        observers[i] = points.observers[i % points.columns];
    }
    return (struct green_points){ sources, observers, 1, count, false };
}

static double bytes_of(struct green_points points)
{
    const int64_t point_count = points.columns + (points.matrix ? points.rows : points.columns);
    return (double)(points.rows * points.columns * sizeof(yoke_green_value) + point_count * sizeof(yoke_green_point));
}

static yoke_status evaluate(yoke_runtime *runtime, const yoke_green_problem *problem, struct green_points points,
                            yoke_green_value *values, yoke_green_report *report)
{
    struct run run = { .points = points, .values = values, .parts = 1 };
    yoke_green_point sources[FEW_PAIRS], observers[FEW_PAIRS];

    YOKE_TRY(yoke_agree(runtime, look_at_request(runtime, problem, &run)));
    yoke_broadcast(runtime, &run.survey, sizeof run.survey);
    const int64_t pairs = points.rows * points.columns;
    if (pairs <= FEW_PAIRS && run.survey.longest.modes >= 2 * LEAST_PART) {
        run.parts = yoke_min(run.survey.longest.modes / LEAST_PART, MOST_PARTS);
        run.points = list_pairs(runtime, points, sources, observers);
    }
    if (pairs > 0)
        YOKE_TRY(yoke_run(runtime, &(yoke_job){ .work = run.survey.work,
                                                .bytes = bytes_of(points),
                                                .prepare = prepare,
                                                .submit = submit,
                                                .context = &run }));
    if (run.census[GREEN_INVALID] > 0)
        YOKE_TRY(yoke_agree(runtime, yoke_rank(runtime) == 0 ? green_check_points(problem, points) : YOKE_OK));
    if (report)
        *report = report_on(&run);
    return YOKE_OK;
}

yoke_status yoke_green_pairs(yoke_runtime *runtime, const yoke_green_problem *problem, int64_t count,
                             const yoke_green_point *sources, const yoke_green_point *observers,
                             yoke_green_value *values, yoke_green_report *report)
{
    return evaluate(runtime, problem, (struct green_points){ sources, observers, 1, count, false }, values, report);
}

yoke_status yoke_green_matrix(yoke_runtime *runtime, const yoke_green_problem *problem, int64_t source_count,
                              const yoke_green_point *sources, int64_t observer_count,
                              const yoke_green_point *observers, yoke_green_value *values, yoke_green_report *report)
{
    const struct green_points points = { sources, observers, source_count, observer_count, true };
    return evaluate(runtime, problem, points, values, report);
}

double yoke_green_work(const yoke_green_problem *problem, bool matrix, int64_t source_count,
                       const yoke_green_point *sources, int64_t observer_count, const yoke_green_point *observers)
{
    const struct green_points points = { sources, observers, matrix ? source_count : 1, observer_count, matrix };
    struct green_plan plan;
    if (points.rows * points.columns <= 0 || green_make_plan(problem, &plan) != YOKE_OK)
        return 0;
    return green_estimate_work(&plan, points) + PAIR_MEMORY_WORK * (double)(points.rows * points.columns);
}
