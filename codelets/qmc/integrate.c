/* The task graph of yoke_qmc_integrate(): each task tallies a stretch of the points, and the tallies are joined. */
#include "blocks.h"
#include "integrate_host.h"

#include <inttypes.h>
#include <yoke/graph.h>

_Static_assert((int)YOKE_QMC_F1 == QMC_F1 && (int)YOKE_QMC_F4 == QMC_F4, "devices number the integrands alike");

enum { TALLY_BYTES_PER_RANK = 1 << 26 }; /* a long job has longer tasks, so that their results stay within this */

/* ---- The codelets ---- */

YOKE_DECLARE_HOST_KERNELS(qmc_integrate);
extern const yoke_program qmc_integrate_program;

static double point_work(const struct integrate_args *args)
{
    static const double of_coordinate[] = {
        [QMC_CALLBACK] = 40, [QMC_F1] = 3, [QMC_F2] = 3, [QMC_F3] = 12, [QMC_F4] = 2
    };
    const double of_point = args->integrand == QMC_F4 ? 80 : 12;

    return of_point + args->dimensions * (qmc_coordinate_work(args->kind) + of_coordinate[args->integrand]);
}

static double work(const yoke_task *task)
{
    const struct integrate_args *args = task->args;
    return (double)(args->end - args->begin) * point_work(args);
}

static uint32_t kind(const yoke_task *task)
{
    const struct integrate_args *args = task->args;
    return qmc_task_kind(args->kind, args->dimensions) << 3 | (uint32_t)args->integrand;
}

static yoke_status launch(const yoke_task *task)
{
    static const char *const kernels[] = {
        [QMC_SOBOL] = "qmc_sobol_integrate", [QMC_HALTON] = "qmc_halton_integrate", [QMC_MT19937] = "qmc_mt_integrate"
    };
    struct integrate_args args = *(const struct integrate_args *)task->args;
    const int64_t count = args.end - args.begin, sweep = (int64_t)INTEGRATE_THREADS * INTEGRATE_THREAD_POINTS;
    const int64_t groups = args.kind == QMC_MT19937 ? qmc_mt_groups(count, args.dimensions) : INTEGRATE_MOST_GROUPS;

    args.group_points = yoke_divide_up(count, groups * sweep) * sweep;
    YOKE_TRY(
        yoke_launch_with(task, &args, kernels[args.kind], yoke_divide_up(count, args.group_points), INTEGRATE_THREADS));
    return yoke_launch_with(task, &args, "qmc_fold_tallies", qmc_tally_count(&args), INTEGRATE_THREADS);
}

static const yoke_codelet built_in_codelet = {
    .name = "qmc_integrate",
    .access = { YOKE_WRITE, YOKE_READ, YOKE_SCRATCH },
    .args_bytes = sizeof(struct integrate_args),
    .work = work,
    .kind = kind,
    .host = YOKE_HOST_KERNELS(qmc_integrate),
    .program = &qmc_integrate_program,
    .device = launch,
};

static const yoke_codelet callback_codelet = {
    .name = "qmc_callback",
    .access = { YOKE_WRITE, YOKE_READ, YOKE_SCRATCH },
    .args_bytes = sizeof(struct callback_args),
    .work = work,
    .kind = kind,
    .host = YOKE_HOST_KERNELS(qmc_integrate),
};

/* ---- The graph ---- */

struct run {
    const struct qmc_tables *tables;
    struct callback_args whole;
    double confidence;
    int64_t tile_points;
    yoke_array *arrays[INTEGRATE_SCRATCH + 1];
    struct qmc_tally *tallies;
    yoke_qmc_integral *integral;
};

static yoke_status prepare(yoke_runtime *runtime, void *context)
{
    struct run *run = context;
    struct integrate_args *whole = &run->whole.common;
    const int64_t tally_bytes = qmc_tally_count(whole) * (int64_t)sizeof(struct qmc_tally);
    const int64_t most_tiles = yoke_rank_count(runtime) * yoke_max(TALLY_BYTES_PER_RANK / tally_bytes, 256);
    const int64_t multiple =
        qmc_tile_multiple(runtime, run->tables, INT64_C(1) << (whole->kind == QMC_SOBOL ? 33 : 31));

    run->tile_points = yoke_max(yoke_tile_size(runtime, whole->end, point_work(whole), multiple),
                                yoke_divide_up(whole->end, most_tiles));
    const yoke_layout layout = { .rows = yoke_divide_up(whole->end, run->tile_points),
                                 .columns = qmc_tally_count(whole),
                                 .element_bytes = sizeof(struct qmc_tally),
                                 .tile_rows = 1 };
    YOKE_TRY(yoke_array_create(runtime, &layout, &run->arrays[INTEGRATE_TALLIES]));
    YOKE_TRY(yoke_array_share(runtime, run->tables, run->tables->bytes / 8, 8, &run->arrays[INTEGRATE_TABLES]));

    whole->member_bytes = tally_bytes + qmc_state_and_block_bytes(run->tables) +
                          qmc_block_points(whole->dimensions) * (int64_t)sizeof(double);
    const int64_t scratch_bytes = yoke_max(yoke_team_size(runtime) * whole->member_bytes,
                                           tally_bytes + INTEGRATE_MOST_GROUPS * (int64_t)sizeof(struct qmc_tally));
    YOKE_TRY(yoke_array_share(runtime, NULL, scratch_bytes / 8, 8, &run->arrays[INTEGRATE_SCRATCH]));
    run->tallies = yoke_allocate(runtime, layout.columns, sizeof *run->tallies);
    return run->tallies ? YOKE_OK : YOKE_FAILED;
}

static yoke_status submit(yoke_runtime *runtime, void *context)
{
    struct run *run = context;
    const struct integrate_args *whole = &run->whole.common;
    yoke_array **arrays = run->arrays, *tallies = arrays[INTEGRATE_TALLIES];

    for (int64_t tile = -1; (tile = yoke_next_own_tile(tallies, tile)) < yoke_tile_count(tallies);) {
        struct callback_args args = run->whole;

        args.common.begin = tile * run->tile_points;
        args.common.end = yoke_min(args.common.begin + run->tile_points, whole->end);
        yoke_submit(
            runtime,
            &(yoke_call){
                whole->integrand == QMC_CALLBACK ? &callback_codelet : &built_in_codelet, &args,
                .tiles = { { tallies, tile }, { arrays[INTEGRATE_TABLES], 0 }, { arrays[INTEGRATE_SCRATCH], 0 } } });
    }
    YOKE_TRY(yoke_reduce(tallies, qmc_join_tallies, run->tallies));
    return qmc_estimate(whole, run->tallies, run->confidence, run->integral);
}

static yoke_status check(const yoke_qmc_problem *problem, bool random, int replicates)
{
    if ((unsigned)problem->integrand > YOKE_QMC_F4)
        return YOKE_FAIL(YOKE_INVALID, "there is no integrand number %d", (int)problem->integrand);
    if (problem->integrand == YOKE_QMC_CALLBACK && !problem->function)
        return YOKE_FAIL(YOKE_INVALID, "there is no function to integrate; give one, or choose one of F1 to F4");
    if (replicates < 1 || replicates > YOKE_QMC_MOST_REPLICATES)
        return YOKE_FAIL(YOKE_INVALID, "%d replicates were asked for; there may be 1 to %d", replicates,
                         YOKE_QMC_MOST_REPLICATES);
    if (replicates > 1 && !random)
        return YOKE_FAIL(YOKE_INVALID,
                         "%d replicates of plain points would all be the same; scramble them, or take one", replicates);
    if (problem->points < 1 || problem->points > (INT64_C(1) << 61) / replicates)
        return YOKE_FAIL(YOKE_INVALID, "%" PRId64 " points were asked for; there may be 1 to 2^61 in all replicates",
                         problem->points);
    if ((uint64_t)(problem->points - 1) > UINT64_MAX - problem->first)
        return YOKE_FAIL(YOKE_INVALID, "%" PRId64 " points from index %" PRIu64 " pass the last index, 2^64 - 1",
                         problem->points, problem->first);
    if (!(problem->confidence >= 0 && problem->confidence < 1))
        return YOKE_FAIL(YOKE_INVALID, "the confidence is %g; it must lie between 0 and 1", problem->confidence);
    return YOKE_OK;
}

static int replicates_of(const yoke_qmc_problem *problem, bool random)
{
    return problem->replicates ? problem->replicates : random ? YOKE_QMC_REPLICATES : 1;
}

double yoke_qmc_integrate_work(const yoke_sequence_spec *spec, const yoke_qmc_problem *problem)
{
    if ((unsigned)problem->integrand > YOKE_QMC_F4)
        return 0;
    const struct integrate_args args = { .kind = (int32_t)spec->kind,
                                         .dimensions = spec->dimensions,
                                         .integrand = (int32_t)problem->integrand };
    const int replicates = replicates_of(problem, spec->scrambled || spec->kind == YOKE_MT19937);
    return (double)problem->points * replicates * point_work(&args);
}

yoke_status yoke_qmc_integrate(yoke_runtime *runtime, const yoke_sequence *sequence, const yoke_qmc_problem *problem,
                               yoke_qmc_integral *integral)
{
    const struct qmc_tables *tables = qmc_tables_of(sequence);
    const bool random = tables->scrambled || tables->kind == QMC_MT19937;
    const int replicates = replicates_of(problem, random);
    YOKE_TRY(check(problem, random, replicates));

    int stages = 1;
    while (INT64_C(1) << (stages - 1) < problem->points)
        stages++;
    const struct integrate_args whole = { .end = replicates * problem->points,
                                          .points = problem->points,
                                          .first = problem->first,
                                          .log_factor = tables->dimensions * log1p(1. / tables->dimensions),
                                          .kind = tables->kind,
                                          .dimensions = tables->dimensions,
                                          .integrand = (int32_t)problem->integrand,
                                          .replicates = replicates,
                                          .stages = stages };
    struct run run = { .tables = tables,
                       .whole = { whole, problem->function, problem->context },
                       .confidence = problem->confidence > 0 ? problem->confidence : 0.95,
                       .integral = integral };
    const yoke_job job = { .work = (double)whole.end * point_work(&whole),
                           .prepare = prepare,
                           .submit = submit,
                           .context = &run,
                           .host_only = problem->integrand == YOKE_QMC_CALLBACK };
    return yoke_run(runtime, &job);
}
