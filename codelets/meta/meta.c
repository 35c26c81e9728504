/* The scheme's task graph. In each iteration a batch of elements is made and improved in tiles on all ranks, and then
 * included in the reference set on rank 0, whose report decides whether to go on. */
#include "tasks.h"

#include <stdlib.h>
#include <string.h>
#include <yoke/graph.h>
#include <yoke/time_model.h>

/* Each function sees the batch in its own tiles. Where two agree, they share an array. */
struct batch {
    int64_t size;
    yoke_meta_function make, improve;
    const yoke_codelet *improver;
    yoke_array *made, *improved, *whole;
};

struct run {
    struct meta_args args;
    const struct meta_codelets *codelets;
    struct batch initial, later;
    yoke_array *instance, *reference, *reported, *workspace;
    int64_t *report;
    double begin_s, work;
    int64_t last_gain; /* the iteration that found the present cost */
    yoke_meta_result *result;
};

/* ---- Estimates ---- */

/* Until a descent has been measured: one move for every fourth entry, and then a last look at all neighbourhoods. */
static double guess_descent_work(const struct meta_args *args)
{
    const yoke_meta_parameters *parameters = &args->options->parameters;
    const yoke_meta_descent *descent = &args->descent;
    const int64_t intensity =
        yoke_max(parameters->initial_intensity, yoke_max(parameters->improve_intensity, parameters->mutate_intensity));
    double work = (double)yoke_min(intensity, args->problem->length / 4) * (double)descent->scan_work[0];
    for (int64_t i = 0, begin = 0; i < descent->neighbourhoods; begin = descent->ends[i++])
        work += (double)descent->scan_work[i] * (double)yoke_divide_up(descent->ends[i] - begin, descent->windows[i]);
    return work + args->problem->cost_work;
}

static struct meta_tally tally_of(struct meta_args args, int64_t iteration)
{
    args.iteration = iteration;
    return meta_tally(&args, 0, meta_batch_size(&args.options->parameters, iteration));
}

static double work_of(const struct meta_args *args, int64_t iteration)
{
    const struct meta_tally tally = tally_of(*args, iteration);
    return tally.make_work + (double)tally.improved * args->descent_work;
}

static double guess_job_work(const struct meta_args *args)
{
    const double work_per_s = 1e10, most_iterations = 1e4;
    const yoke_meta_limits *limits = &args->options->limits;
    const double iterations = fmin(limits->iterations ? (double)limits->iterations : most_iterations,
                                   limits->stagnation ? 2 * (double)limits->stagnation : most_iterations);
    const double work = work_of(args, 0) + iterations * work_of(args, 1);
    return fmin(fmin(work, limits->effort > 0 ? limits->effort * args->problem->cost_work : INFINITY),
                limits->seconds > 0 ? limits->seconds * work_per_s : INFINITY);
}

/* ---- Preparing ---- */

/* The threads of a team that should share so much work in so many items. */
static int threads_for(const yoke_runtime *runtime, double work, int64_t items)
{
    const yoke_nested_model *nested = &yoke_machine_of(runtime)->nested;
    return yoke_thread_best(&(yoke_thread_model){ nested->work_s, nested->thread_s }, work,
                            yoke_min(yoke_team_size(runtime), items));
}

/* The model says how many cores pay. If all do, smaller tasks even out the descents, whose lengths differ. */
static int tasks_for_cores(const yoke_runtime *runtime, double work, int64_t elements)
{
    enum { TASKS_PER_CORE = 4 };
    const yoke_workforce present = yoke_workforce_of(runtime);
    const int tiles = (int)yoke_divide_up(elements, yoke_tile_size(runtime, elements, work / (double)elements, 1));
    if (present.tile > 0)
        return tiles;
    const int workers = yoke_teams_for(runtime, work).workers;
    if (workers < present.host_workers)
        return workers;
    const int64_t largest = yoke_divide_up(elements, workers > 1 ? TASKS_PER_CORE * workers : 1);
    return (int)yoke_max(yoke_divide_up(elements, yoke_tuned_tile(runtime, largest, 1)), yoke_max(workers, tiles));
}

/* A GPU takes longer than a core for one element, and hardly longer for as many as fill it. Returns 0 if the cores
 * would finish the batch sooner. */
static int tasks_for_gpus(const yoke_runtime *runtime, int64_t elements)
{
    enum { FILLING_ELEMENTS = 1024, ELEMENTS_PER_CORE = 8 };
    const yoke_workforce present = yoke_workforce_of(runtime);
    if (present.tile > 0 || present.gpus == 0 || elements * present.gpus < ELEMENTS_PER_CORE * present.host_workers)
        return 0;
    return (int)(present.gpus * yoke_divide_up(elements, FILLING_ELEMENTS * present.gpus));
}

/* Fills in the zeros of the table. Only cores make elements. If they also improve them, they do so in the same tiles,
 * which spares a copy. A GPU is kept from those, since a scheduler would expect it to be quick at each. */
static void choose_degrees(yoke_runtime *runtime, struct run *run, struct batch *batch, int64_t iteration)
{
    yoke_meta_degree *make = &run->result->degrees[batch->make], *improve = &run->result->degrees[batch->improve];
    const struct meta_tally tally = tally_of(run->args, iteration);
    const int gpu_tasks = tasks_for_gpus(runtime, tally.improved);

    batch->improver = &run->codelets->improve;
    if (!improve->tasks && gpu_tasks > 0) {
        improve->tasks = gpu_tasks;
        make->tasks = make->tasks ? make->tasks : tasks_for_cores(runtime, fmax(tally.make_work, 1), batch->size);
    } else if (!improve->tasks) {
        improve->tasks = tasks_for_cores(runtime, fmax(work_of(&run->args, iteration), 1), batch->size);
        if (yoke_workforce_of(runtime).gpus > 0 && yoke_workforce_of(runtime).tile == 0)
            batch->improver = &run->codelets->descend;
    }
    improve->tasks = (int)yoke_min(improve->tasks, batch->size);
    make->tasks = make->tasks ? (int)yoke_min(make->tasks, batch->size) : improve->tasks;

    const bool has_few_elements = batch->size < 2 * (int64_t)yoke_team_size(runtime) * improve->tasks;
    if (!improve->threads)
        improve->threads =
            has_few_elements ? threads_for(runtime, (double)run->args.descent.scan_work[0], INT32_MAX) : 1;
    if (!make->threads)
        make->threads = threads_for(runtime, tally.make_work / make->tasks, yoke_divide_up(batch->size, make->tasks));
}

static yoke_status create_rows(yoke_runtime *runtime, const struct run *run, int64_t rows, int64_t tiles,
                               yoke_array **array)
{
    const yoke_layout layout = { .rows = rows,
                                 .columns = meta_row_words(run->args.problem),
                                 .element_bytes = sizeof(int64_t),
                                 .tile_rows = yoke_divide_up(rows, tiles),
                                 .even = true,
                                 .ownership = YOKE_CYCLIC };
    return yoke_array_create(runtime, &layout, array);
}

static yoke_status prepare_batch(yoke_runtime *runtime, struct run *run, struct batch *batch, int64_t iteration)
{
    yoke_meta_degree *make = &run->result->degrees[batch->make], *improve = &run->result->degrees[batch->improve];
    if (batch->size == 0)
        return YOKE_OK;
    choose_degrees(runtime, run, batch, iteration);

    YOKE_TRY(create_rows(runtime, run, batch->size, improve->tasks, &batch->improved));
    batch->made = batch->whole = batch->improved;
    if (make->tasks != improve->tasks)
        YOKE_TRY(create_rows(runtime, run, batch->size, make->tasks, &batch->made));
    if (improve->tasks > 1)
        YOKE_TRY(create_rows(runtime, run, batch->size, 1, &batch->whole));
    make->tasks = (int)yoke_tile_count(batch->made);
    improve->tasks = (int)yoke_tile_count(batch->improved);
    return YOKE_OK;
}

static int64_t workspace_bytes(const struct run *run, int team)
{
    const struct meta_args *args = &run->args;
    const int64_t rows = yoke_max(run->initial.size, run->later.size);
    const int64_t device_words = meta_device_groups(&args->descent, rows) * args->descent.state_words;
    return yoke_max(yoke_max(team * meta_desk_bytes(args->problem), meta_include_bytes(args, rows)),
                    device_words * (int64_t)sizeof(int64_t));
}

static yoke_status prepare(yoke_runtime *runtime, void *context)
{
    struct run *run = context;
    const yoke_meta_problem *problem = run->args.problem;
    const yoke_meta_parameters *parameters = &run->args.options->parameters;
    const int64_t words = meta_row_words(problem);
    const int team = yoke_team_size(runtime);

    YOKE_TRY(meta_codelets_for(problem, &run->codelets));
    YOKE_TRY(prepare_batch(runtime, run, &run->initial, 0));
    YOKE_TRY(prepare_batch(runtime, run, &run->later, 1));
    yoke_meta_degree *include = &run->result->degrees[YOKE_META_INCLUDE];
    const double distance_work = (double)run->later.size * (double)problem->length;
    include->tasks = 1;
    if (!include->threads)
        include->threads = threads_for(runtime, distance_work, run->later.size);

    yoke_layout layout = { .rows = parameters->reference, .columns = words, .element_bytes = sizeof(int64_t) };
    if (yoke_rank(runtime) == 0 && !(layout.memory = yoke_allocate(runtime, layout.rows * words, sizeof(int64_t))))
        return YOKE_FAILED;
    YOKE_TRY(yoke_array_create(runtime, &layout, &run->reference));
    YOKE_TRY(yoke_array_partials(run->reference, META_REPORT_FIELDS + words, sizeof(int64_t), &run->reported));
    YOKE_TRY(yoke_array_share(runtime, problem->instance, (int64_t)problem->instance_bytes, 1, &run->instance));
    YOKE_TRY(yoke_array_share(runtime, NULL, yoke_divide_up(workspace_bytes(run, team), META_ALIGNMENT), META_ALIGNMENT,
                              &run->workspace));
    if (!(run->report = yoke_allocate(runtime, META_REPORT_FIELDS + words, sizeof(int64_t))))
        return YOKE_FAILED;
    run->result->solution = malloc(problem->length * sizeof *run->result->solution);
    return run->result->solution ? YOKE_OK : YOKE_FAIL(YOKE_FAILED, "out of memory");
}

/* ---- One iteration ---- */

/* Copies a batch into other tiles. */
static void regroup(yoke_runtime *runtime, yoke_array *from, yoke_array *to)
{
    yoke_tile source = { from, 0 }, target = { to, 0 };
    while (from != to && target.index < yoke_tile_count(to)) {
        const yoke_shape read = yoke_tile_shape(source), written = yoke_tile_shape(target);
        const yoke_codelet *codelet = read.first_row <= written.first_row ? &meta_copy_first : &meta_copy;

        yoke_submit(runtime, &(yoke_call){ .codelet = codelet, .tiles = { source, target } });
        source.index += read.first_row + read.rows <= written.first_row + written.rows;
        target.index += read.first_row + read.rows >= written.first_row + written.rows;
    }
}

static const struct meta_args *args_for(struct run *run, yoke_meta_function function)
{
    run->args.threads = run->result->degrees[function].threads;
    return &run->args;
}

static yoke_status iterate(yoke_runtime *runtime, struct run *run, const struct batch *batch)
{
    const yoke_tile instance = { run->instance, 0 }, reference = { run->reference, 0 };
    const yoke_tile workspace = { run->workspace, 0 };

    for (yoke_tile tile = { batch->made, 0 }; tile.index < yoke_tile_count(batch->made); tile.index++) {
        yoke_lend(reference, yoke_tile_owner(tile));
        yoke_submit(runtime, &(yoke_call){ .codelet = &run->codelets->make,
                                           .args = args_for(run, batch->make),
                                           .tiles = { instance, reference, tile, workspace } });
    }
    yoke_recall(reference);
    regroup(runtime, batch->made, batch->improved);
    if (meta_tally(&run->args, 0, batch->size).improved > 0)
        yoke_submit_each(runtime, batch->improver, args_for(run, batch->improve),
                         (yoke_array *[]){ run->instance, batch->improved, run->workspace });
    regroup(runtime, batch->improved, batch->whole);
    yoke_submit(runtime,
                &(yoke_call){ .codelet = &run->codelets->include,
                              .args = args_for(run, YOKE_META_INCLUDE),
                              .tiles = { instance, { batch->whole, 0 }, reference, { run->reported, 0 }, workspace } });
    return yoke_reduce(run->reported, yoke_add_int64s, run->report);
}

/* Takes in the report. The descents just made predict the next ones. */
static void account(struct run *run, const struct batch *batch)
{
    struct meta_args *args = &run->args;
    const struct meta_tally tally = meta_tally(args, 0, batch->size);
    const double improve_work = (double)run->report[META_REPORT_EFFORT];
    const int64_t cost = run->report[META_REPORT_FIELDS + YOKE_META_COST];

    args->members = run->report[META_REPORT_MEMBERS];
    if (tally.improved > 0 && improve_work > 0)
        args->descent_work = improve_work / (double)tally.improved;
    run->work += tally.make_work + improve_work;
    if (cost < run->result->last.cost)
        run->last_gain = args->iteration;
    run->result->last =
        (yoke_meta_step){ args->iteration, cost, run->work / args->problem->cost_work, yoke_now_s() - run->begin_s };
}

/* ---- Ending ---- */

static bool on_any_rank(yoke_runtime *runtime, bool condition)
{
    return yoke_agree(runtime, condition ? YOKE_FAILED : YOKE_OK) != YOKE_OK;
}

/* The stop flag and the clock come first, since they may have cut this iteration short. */
static bool has_ended(yoke_runtime *runtime, const struct run *run, yoke_meta_ending *ending)
{
    const yoke_meta_limits *limits = &run->args.options->limits;
    const yoke_meta_step *last = &run->result->last;

    if (on_any_rank(runtime, limits->stop && *limits->stop))
        *ending = YOKE_META_BY_STOP;
    else if (limits->seconds > 0 && on_any_rank(runtime, yoke_now_s() >= run->args.deadline_s))
        *ending = YOKE_META_BY_TIME;
    else if (limits->has_target && last->cost <= limits->target)
        *ending = YOKE_META_BY_TARGET;
    else if (run->later.size == 0 || (limits->iterations > 0 && last->iteration >= limits->iterations))
        *ending = YOKE_META_BY_ITERATIONS;
    else if (limits->stagnation > 0 && last->iteration - run->last_gain >= limits->stagnation)
        *ending = YOKE_META_BY_STAGNATION;
    else if (limits->effort > 0 && last->effort >= limits->effort)
        *ending = YOKE_META_BY_EFFORT;
    else
        return false;
    return true;
}

/* The history doubles whenever its length reaches a power of two. */
static yoke_status record(yoke_runtime *runtime, yoke_meta_result *result)
{
    const int64_t count = result->history_count;
    if ((count & (count - 1)) == 0) {
        yoke_meta_step *longer = realloc(result->history, yoke_max(1, 2 * count) * sizeof *longer);
        result->history = longer ? longer : result->history;
        YOKE_TRY(yoke_agree(runtime, longer ? YOKE_OK : YOKE_FAIL(YOKE_FAILED, "out of memory")));
    }
    result->history[result->history_count++] = result->last;
    return YOKE_OK;
}

/* ---- The scheme ---- */

static yoke_status submit(yoke_runtime *runtime, void *context)
{
    struct run *run = context;
    yoke_meta_result *result = run->result;
    const double seconds = run->args.options->limits.seconds;

    run->begin_s = yoke_now_s();
    run->args.deadline_s = seconds > 0 ? run->begin_s + seconds : 0;
    for (bool ended = false; !ended; run->args.iteration++) {
        const struct batch *batch = run->args.iteration == 0 ? &run->initial : &run->later;

        YOKE_TRY(iterate(runtime, run, batch));
        account(run, batch);
        ended = has_ended(runtime, run, &result->ending);
        if (ended || run->last_gain == run->args.iteration)
            YOKE_TRY(record(runtime, result));
    }
    memcpy(result->solution, meta_solution(run->report + META_REPORT_FIELDS),
           run->args.problem->length * sizeof *result->solution);
    result->feasible = result->last.cost < YOKE_META_INFEASIBLE;
    return YOKE_OK;
}

/* Rank 0 may hold each batch in three tilings. */
static yoke_status check_memory(const yoke_runtime *runtime, const struct run *run)
{
    const int64_t rows = 3 * (run->initial.size + run->later.size) + run->args.options->parameters.reference;
    const double needed =
        (double)rows * (double)(meta_row_words(run->args.problem) * sizeof(int64_t)) + (double)workspace_bytes(run, 1);
    const double available = (double)yoke_available_bytes(runtime);
    if (needed > available)
        return YOKE_FAIL(YOKE_INVALID, "the search needs %.1f GB, and %.1f GB are free; use smaller sets", needed / 1e9,
                         available / 1e9);
    return YOKE_OK;
}

yoke_status yoke_meta_solve(yoke_runtime *runtime, const yoke_meta_problem *problem, const yoke_meta_options *options,
                            yoke_meta_result *result)
{
    *result = (yoke_meta_result){ .last.cost = INT64_MAX };
    const yoke_status checked = meta_check_problem(problem);
    YOKE_TRY(yoke_agree(runtime, checked == YOKE_OK ? meta_check_options(options) : checked));
    memcpy(result->degrees, options->degrees, sizeof result->degrees);

    struct run run = {
        .args = { .problem = problem, .options = options, .descent = meta_descent_of(problem) },
        .initial = { .size = meta_batch_size(&options->parameters, 0),
                     .make = YOKE_META_INITIALIZE,
                     .improve = YOKE_META_IMPROVE_INITIAL },
        .later = { .size = meta_batch_size(&options->parameters, 1),
                   .make = YOKE_META_COMBINE,
                   .improve = YOKE_META_IMPROVE },
        .result = result,
    };
    run.args.descent_work = guess_descent_work(&run.args);
    YOKE_TRY(check_memory(runtime, &run));

    const yoke_job job = { .work = guess_job_work(&run.args),
                           .speed = 0.25,
                           .prepare = prepare,
                           .submit = submit,
                           .context = &run,
                           .host_only = !problem->program };
    const yoke_status status = yoke_run(runtime, &job);
    if (status != YOKE_OK)
        yoke_meta_result_free(result);
    return status;
}

double yoke_meta_work(const yoke_meta_problem *problem, const yoke_meta_options *options)
{
    if (meta_check_problem(problem) != YOKE_OK || meta_check_options(options) != YOKE_OK)
        return 0;
    struct meta_args args = { .problem = problem, .options = options, .descent = meta_descent_of(problem) };
    args.descent_work = guess_descent_work(&args);
    return guess_job_work(&args);
}

void yoke_meta_result_free(yoke_meta_result *result)
{
    free(result->solution);
    free(result->history);
    *result = (yoke_meta_result){ 0 };
}
