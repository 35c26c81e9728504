/* Task graphs against plain loops. Every rank runs every test, so test_runtime.py also starts this program under
 * mpirun, on each variant and under each scheduler. */
#include "../fixture.h"
#include "toy.h"

#include <yoke/graph.h>

#include <string.h>
#include <unistd.h>

extern const yoke_program toy_program;

/* ---- Codelets ---- */

static uint64_t *element(const yoke_task *task, int64_t row, int64_t column)
{
    return (uint64_t *)task->data[0] + row * task->shape[0].stride + column;
}

static double elements(const yoke_task *task)
{
    return (double)(task->shape[0].rows * task->shape[0].columns);
}

static yoke_status fill_on_host(const yoke_task *task)
{
    const struct toy_args *args = task->args;
    const yoke_shape *shape = &task->shape[0];
    for (int64_t row = 0; row < shape->rows; row++)
        for (int64_t column = 0; column < shape->columns; column++)
            *element(task, row, column) = toy_value(args->seed, shape->first_row + row, shape->first_column + column);
    return YOKE_OK;
}

static yoke_status fill_on_device(const yoke_task *task)
{
    return yoke_launch(task, "fill_tile", yoke_divide_up((int64_t)elements(task), 64), 64);
}

static yoke_status mix_on_host(const yoke_task *task)
{
    for (int64_t row = 0; row < task->shape[0].rows; row++)
        for (int64_t column = 0; column < task->shape[0].columns; column++)
            *element(task, row, column) = toy_mix(*element(task, row, column), *(const uint64_t *)task->data[1]);
    return YOKE_OK;
}

static yoke_status mix_on_device(const yoke_task *task)
{
    return yoke_launch(task, "mix_tile", yoke_divide_up((int64_t)elements(task), 64), 64);
}

/* Terms of very different sizes, so that any other order of adding them would round differently. */
static double term(int64_t tile)
{
    return ldexp((double)(toy_value(1, tile, 0) % 1000) - 499.3, (int)(toy_value(2, tile, 0) % 40));
}

static yoke_status write_term(const yoke_task *task)
{
    *(double *)task->data[1] = term(task->shape[0].first_row); /* through the scratch space */
    *(double *)task->data[0] = *(double *)task->data[1];
    return YOKE_OK;
}

static yoke_status refuse_last_row(const yoke_task *task)
{
    const struct toy_args *args = task->args;
    if (task->shape[0].first_row + task->shape[0].rows == args->seed)
        return YOKE_FAIL(YOKE_INVALID, "the last row is refused");
    return YOKE_OK;
}

static const yoke_codelet fill = { .name = "toy_fill",
                                   .access = { YOKE_WRITE },
                                   .args_bytes = sizeof(struct toy_args),
                                   .work = elements,
                                   .host = { fill_on_host },
                                   .program = &toy_program,
                                   .device = fill_on_device };
static const yoke_codelet mix = { .name = "toy_mix",
                                  .access = { YOKE_READ_WRITE, YOKE_READ },
                                  .work = elements,
                                  .host = { mix_on_host },
                                  .program = &toy_program,
                                  .device = mix_on_device };
static const yoke_codelet terms = {
    .name = "toy_terms", .access = { YOKE_WRITE, YOKE_SCRATCH }, .work = elements, .host = { write_term }
};
static const yoke_codelet refuse = { .name = "toy_refuse",
                                     .access = { YOKE_READ_WRITE },
                                     .args_bytes = sizeof(struct toy_args),
                                     .work = elements,
                                     .host = { refuse_last_row } };

/* ---- A random graph: tiles take in the first elements of other tiles ---- */

struct graph {
    yoke_layout layout;
    int64_t seed, mixes;
    bool refuses, forgets_to_fill, refreshes, lends, forgets_to_recall;
    yoke_array *array, *scratch;
    double sum;
};

static int64_t pick(int64_t seed, int64_t draw, int64_t count)
{
    return (int64_t)((toy_value(seed, draw, draw * draw) >> 9) % count);
}

/* The tile that mix number `step` writes, and the other one that it reads. */
static void pick_pair(const struct graph *graph, int64_t step, int64_t count, int64_t *written, int64_t *read)
{
    *written = pick(graph->seed, 2 * step, count);
    *read = (*written + 1 + pick(graph->seed, 2 * step + 1, count - 1)) % count;
}

static yoke_status prepare_graph(yoke_runtime *runtime, void *context)
{
    struct graph *graph = context;
    YOKE_TRY(yoke_array_share(runtime, NULL, 1, sizeof(double), &graph->scratch));
    return yoke_array_create(runtime, &graph->layout, &graph->array);
}

static yoke_status submit_graph(yoke_runtime *runtime, void *context)
{
    struct graph *graph = context;
    const int64_t count = yoke_tile_count(graph->array);
    if (!graph->forgets_to_fill)
        yoke_submit_each(runtime, &fill, &(struct toy_args){ graph->seed }, &graph->array);
    if (graph->refuses)
        yoke_submit_each(runtime, &refuse, &(struct toy_args){ graph->layout.rows }, &graph->array);
    for (int64_t step = 0, written, read; count > 1 && step < graph->mixes; step++) {
        pick_pair(graph, step, count, &written, &read);
        const yoke_tile target = { graph->array, written }, source = { graph->array, read };
        if (graph->lends)
            yoke_lend(source, yoke_tile_owner(target));
        if (!graph->forgets_to_recall)
            yoke_recall(target);
        if (!graph->lends || step % 2 || yoke_tile_owner(target) == yoke_rank(runtime))
            yoke_submit(runtime,
                        &(yoke_call){ &mix, NULL, .tiles = { target, source }, .priority = (int)step % 3 - 1 });
        if (step % 4 == 0)
            yoke_evict(target);
    }
    yoke_gather(graph->array);
    return YOKE_OK;
}

static yoke_status run_graph(yoke_runtime *runtime, struct graph *graph)
{
    return yoke_run(runtime, &(yoke_job){ .prepare = prepare_graph, .submit = submit_graph, .context = graph });
}

static void run_graph_plainly(const struct graph *graph, uint64_t *values)
{
    const yoke_layout *layout = &graph->layout;
    const int64_t across = yoke_divide_up(layout->columns, layout->tile_columns);
    const int64_t count = across * yoke_divide_up(layout->rows, layout->tile_rows);
    for (int64_t row = 0; row < layout->rows; row++)
        for (int64_t column = 0; column < layout->columns; column++)
            values[row * layout->stride + column] = toy_value(graph->seed, row, column);
    for (int64_t step = 0, written, read; count > 1 && step < graph->mixes; step++) {
        pick_pair(graph, step, count, &written, &read);
        const uint64_t other =
            values[read / across * layout->tile_rows * layout->stride + read % across * layout->tile_columns];
        for (int64_t row = 0; row < layout->rows; row++)
            for (int64_t column = 0; column < layout->columns; column++)
                if (row / layout->tile_rows * across + column / layout->tile_columns == written)
                    values[row * layout->stride + column] = toy_mix(values[row * layout->stride + column], other);
    }
}

enum { MAX_SIDE = 40, STRIDE = MAX_SIDE + 3 };

static struct graph random_graph(int64_t seed, uint64_t *memory)
{
    return (struct graph){ .layout = { .rows = 1 + pick(seed, -1, MAX_SIDE),
                                       .columns = 1 + pick(seed, -2, MAX_SIDE),
                                       .element_bytes = sizeof(uint64_t),
                                       .tile_rows = 3 + pick(seed, -3, 16),
                                       .tile_columns = 3 + pick(seed, -4, 16),
                                       .ownership = seed > 5   ? YOKE_BLOCK_CYCLIC
                                                    : seed % 2 ? YOKE_BLOCK
                                                               : YOKE_CYCLIC,
                                       .rank_rows = (int)seed % 4,
                                       .memory = memory,
                                       .stride = STRIDE },
                           .seed = seed,
                           .lends = seed > 3 && seed != 7,
                           .mixes = 30 };
}

static void random_graphs_equal_plain_loops(void **state)
{
    for (int64_t seed = 0; seed < 10; seed++) {
        uint64_t values[MAX_SIDE * STRIDE] = { 0 }, expected[MAX_SIDE * STRIDE] = { 0 };
        struct graph graph = random_graph(seed, yoke_rank(*state) == 0 || seed == 5 ? values : NULL);
        assert_int_equal(run_graph(*state, &graph), YOKE_OK);
        run_graph_plainly(&graph, expected);
        if (yoke_rank(*state) == 0)
            assert_memory_equal(values, expected, sizeof values);
    }
}

/* ---- Kept arrays over each rank's own memory ---- */

static yoke_status mix_with_scratch(yoke_runtime *runtime, void *context)
{
    struct graph *graph = context;
    if (graph->refreshes)
        yoke_refresh(graph->array);
    yoke_array_update(graph->scratch, &graph->seed);
    yoke_submit_each(runtime, &mix, NULL, (yoke_array *[]){ graph->array, graph->scratch });
    if (!graph->refreshes)
        yoke_fetch(graph->array);
    return YOKE_OK;
}

static void kept_arrays_follow_the_callers_changes(void **state)
{
    uint64_t values[MAX_SIDE * STRIDE];
    struct graph graph = random_graph(3, NULL);
    yoke_pool *pool;
    assert_int_equal(yoke_run(*state, &(yoke_job){ .prepare = prepare_graph, .context = &graph, .keep = &pool }),
                     YOKE_OK);
    assert_int_equal(yoke_array_attach(graph.array, values, STRIDE), YOKE_OK);
    const yoke_shape own = yoke_own_region(graph.array);
    for (int64_t round = 0; round < 2; round++) {
        for (int64_t i = 0; i < own.rows * STRIDE; i++)
            values[i] = toy_value(round, i, 0);
        for (int step = 0; step < 2; step++) {
            graph.refreshes = step == 0;
            assert_int_equal(yoke_run(*state, &(yoke_job){ .submit = mix_with_scratch, .context = &graph }), YOKE_OK);
        }
        for (int64_t i = 0; i < own.rows * STRIDE; i++) {
            const uint64_t before = toy_value(round, i, 0), after = toy_mix(toy_mix(before, graph.seed), graph.seed);
            assert_int_equal(values[i], i % STRIDE < own.columns ? after : before);
        }
    }
    yoke_pool_free(pool);
}

/* ---- Failures ---- */

static struct graph striped_graph(void)
{
    return (struct graph){ .layout = { .rows = 7, .columns = 5, .element_bytes = 8, .tile_rows = 1 }, .mixes = 20 };
}

static void a_failing_task_fails_every_rank(void **state)
{
    struct graph graph = striped_graph();
    graph.refuses = true;
    assert_int_equal(run_graph(*state, &graph), YOKE_INVALID);
    assert_non_null(strstr(yoke_error_message(), "the last row is refused"));
    graph.refuses = false;
    assert_int_equal(run_graph(*state, &graph), YOKE_OK);
}

static void reading_an_unwritten_tile_is_an_error(void **state)
{
    struct graph graph = striped_graph();
    graph.forgets_to_fill = true;
    assert_int_equal(run_graph(*state, &graph), YOKE_INVALID);
    assert_non_null(strstr(yoke_error_message(), "before any task has written it"));
}

static void writing_a_lent_tile_is_an_error(void **state)
{
    struct graph graph = striped_graph();
    graph.lends = graph.forgets_to_recall = true;
    assert_int_equal(run_graph(*state, &graph), yoke_rank_count(*state) > 1 ? YOKE_INVALID : YOKE_OK);
    assert_true(yoke_rank_count(*state) == 1 || strstr(yoke_error_message(), "on loan"));
}

static yoke_status exhaust_last_rank(yoke_runtime *runtime, void *context)
{
    const bool last = yoke_rank(runtime) == yoke_rank_count(runtime) - 1;
    return yoke_allocate(runtime, last ? INT64_MAX : 1, 8) ? prepare_graph(runtime, context) : YOKE_FAILED;
}

static void one_rank_out_of_memory_fails_every_rank(void **state)
{
    struct graph graph = striped_graph();
    const yoke_job job = { .prepare = exhaust_last_rank, .submit = submit_graph, .context = &graph };
    assert_int_equal(yoke_run(*state, &job), YOKE_FAILED);
    assert_non_null(strstr(yoke_error_message(), "out of memory"));
    assert_int_equal(run_graph(*state, &graph), YOKE_OK); /* although the ranks made different arrays */
}

/* ---- Reductions ---- */

static yoke_status submit_sum(yoke_runtime *runtime, void *context)
{
    struct graph *graph = context;
    yoke_submit_each(runtime, &terms, NULL, (yoke_array *[]){ graph->array, graph->scratch });
    return yoke_reduce(graph->array, yoke_add_doubles, &graph->sum);
}

static double pairwise_sum(int64_t first, int64_t span, int64_t count)
{
    if (span == 1)
        return term(first);
    const double left = pairwise_sum(first, span / 2, count);
    return first + span / 2 < count ? left + pairwise_sum(first + span / 2, span / 2, count) : left;
}

static void sums_round_alike_on_any_ranks(void **state)
{
    const int64_t counts[] = { 1, 2, 5, 16, 61 };
    for (int i = 0; i < 10; i++) {
        struct graph graph = { .layout = { .rows = counts[i / 2],
                                           .columns = 1,
                                           .element_bytes = sizeof(double),
                                           .tile_rows = 1,
                                           .ownership = i % 2 ? YOKE_BLOCK : YOKE_CYCLIC } };
        const yoke_job job = { .prepare = prepare_graph, .submit = submit_sum, .context = &graph };
        assert_int_equal(yoke_run(*state, &job), YOKE_OK);
        assert_true(graph.sum == pairwise_sum(0, 64, graph.layout.rows));
    }
}

static void add_bits(void *into, const void *from, int64_t count)
{
    uint64_t sum, addend;
    assert_int_equal(count, 1);
    memcpy(&sum, into, sizeof sum);
    memcpy(&addend, from, sizeof addend);
    sum += addend;
    memcpy(into, &sum, sizeof sum);
}

static yoke_status submit_exact_sum(yoke_runtime *runtime, void *context)
{
    struct graph *graph = context;
    yoke_submit_each(runtime, &terms, NULL, (yoke_array *[]){ graph->array, graph->scratch });
    return yoke_reduce_exact(graph->array, add_bits, &graph->sum);
}

static void exact_sums_count_every_tile_once(void **state)
{
    for (int64_t count = 1; count < 12; count += 5) {
        struct graph graph = {
            .layout = { .rows = count, .columns = 1, .element_bytes = 8, .tile_rows = 1, .ownership = YOKE_CYCLIC }
        };
        const yoke_job job = { .prepare = prepare_graph, .submit = submit_exact_sum, .context = &graph };
        assert_int_equal(yoke_run(*state, &job), YOKE_OK);
        double expected = 0;
        for (int64_t i = 0; i < count; i++)
            add_bits(&expected, &(double){ term(i) }, 1);
        assert_memory_equal(&graph.sum, &expected, sizeof expected);
    }
}

/* ---- Measurements ---- */

static void the_summary_adds_up(void **state)
{
    struct graph graph = striped_graph();
    yoke_summary summary;
    yoke_measure_begin(*state);
    assert_int_equal(run_graph(*state, &graph), YOKE_OK);
    assert_int_equal(yoke_measure_end(*state, &summary), YOKE_OK);

    int64_t by_worker = 0, by_codelet = 0;
    for (int i = 0; i < summary.worker_count; i++) {
        by_worker += summary.workers[i].tasks;
        assert_true(summary.workers[i].busy_s <= summary.compute_s);
    }
    for (int i = 0; i < summary.codelet_count; i++)
        by_codelet += summary.codelets[i].tasks;
    assert_int_equal(by_worker, graph.layout.rows + graph.mixes);
    assert_int_equal(by_codelet, by_worker);
    assert_int_equal(summary.ranks, yoke_rank_count(*state));
    assert_true(summary.area_bound_s > 0 && summary.critical_path_s > 0 && summary.bound_s <= summary.compute_s);
    assert_true(summary.ranks == 1 || summary.bytes_transferred > 0);
    yoke_summary_free(&summary);
}

/* Every tile takes in tile 0, which is then discarded. */
static yoke_status submit_broadcast(yoke_runtime *runtime, void *context)
{
    struct graph *graph = context;
    const yoke_tile first = { graph->array, 0 };
    yoke_submit_each(runtime, &fill, &(struct toy_args){ graph->seed }, &graph->array);
    for (int64_t i = 1; i < yoke_tile_count(graph->array); i++) {
        yoke_lend(first, yoke_tile_owner((yoke_tile){ graph->array, i }));
        yoke_submit(runtime, &(yoke_call){ &mix, .tiles = { { graph->array, i }, first } });
    }
    yoke_discard(first);
    return YOKE_OK;
}

static void a_lent_tile_travels_once_to_each_rank(void **state)
{
    struct graph graph = striped_graph();
    graph.layout.ownership = YOKE_CYCLIC;
    graph.layout.rows = 40;
    const yoke_job job = { .prepare = prepare_graph, .submit = submit_broadcast, .context = &graph, .host_only = true };
    yoke_summary summary;
    yoke_measure_begin(*state);
    assert_int_equal(yoke_run(*state, &job), YOKE_OK);
    assert_int_equal(yoke_measure_end(*state, &summary), YOKE_OK);
    bool has_devices = false; /* whose transfers count too */
    for (int i = 0; i < summary.worker_count; i++)
        has_devices |= !strcmp(summary.workers[i].variant, "cuda") || !strcmp(summary.workers[i].variant, "opencl");
    assert_true(has_devices || summary.bytes_transferred == (summary.ranks - 1) * graph.layout.columns * 8);
    yoke_summary_free(&summary);
}

static void the_ranks_share_the_memory(void **state)
{
    const int64_t bytes = yoke_available_bytes(*state);
    assert_in_range(bytes, 1 << 20, sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE) / yoke_rank_count(*state));
    int64_t first = bytes;
    yoke_broadcast(*state, &first, sizeof first);
    assert_int_equal(bytes, first);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(random_graphs_equal_plain_loops),
        cmocka_unit_test(kept_arrays_follow_the_callers_changes),
        cmocka_unit_test(a_failing_task_fails_every_rank),
        cmocka_unit_test(reading_an_unwritten_tile_is_an_error),
        cmocka_unit_test(writing_a_lent_tile_is_an_error),
        cmocka_unit_test(one_rank_out_of_memory_fails_every_rank),
        cmocka_unit_test(sums_round_alike_on_any_ranks),
        cmocka_unit_test(exact_sums_count_every_tile_once),
        cmocka_unit_test(the_summary_adds_up),
        cmocka_unit_test(a_lent_tile_travels_once_to_each_rank),
        cmocka_unit_test(the_ranks_share_the_memory),
    };
    /* Twice, since a program may open one runtime after another. */
    int failures = 0;
    for (int i = 0; i < 2; i++)
        failures += cmocka_run_group_tests(tests, open_runtime, close_runtime);
    return failures;
}
