/* Submitting tasks: which rank runs one, the messages that it needs, and how far submission runs ahead. */
#include "balance.h"
#include "blas/setup.h"
#include "devices.h"
#include "simulation.h"
#include "store.h"
#include "task.h"

#include <stdlib.h>
#include <string.h>

/* Tasks that wait for others. This keeps memory flat however long the graph is. */
enum { MAX_SUBMITTED = 8192 };

static bool is_written(yoke_access access)
{
    return access == YOKE_WRITE || access == YOKE_READ_WRITE;
}

static bool is_read(yoke_access access)
{
    return access == YOKE_READ || access == YOKE_READ_WRITE;
}

static bool has_tile(const yoke_codelet *codelet, int i)
{
    return i < YOKE_MAX_TILES && codelet->access[i];
}

/* Or the last tile, if the codelet writes none. */
static int first_written(const yoke_codelet *codelet)
{
    int i = 0;
    while (has_tile(codelet, i + 1) && !is_written(codelet->access[i]))
        i++;
    return i;
}

/* ---- The table of codelets ---- */

static struct model *find_model(yoke_runtime *runtime, const yoke_codelet *codelet)
{
    struct model *model = runtime->models;
    while (model && model->codelet != codelet)
        model = model->next;
    if (!model && (model = calloc(1, sizeof *model))) {
        *model = (struct model){ .runtime = runtime, .codelet = codelet, .next = runtime->models };
        runtime->models = model;
    }
    if (model && !model->ready) {
        store_load(model);
        task_describe(model);
        if (codelet->program && (model_runs_on(model, VARIANT_CUDA) || model_runs_on(model, VARIANT_OPENCL)))
            devices_load(runtime, codelet->program);
        model->ready = true;
    }
    blas_open(runtime, codelet->blas);
    return model;
}

/* ---- Throttling ---- */

/* How many tasks like this one may be ready to run. dmda places a task when it becomes ready and never moves it, so a
 * short queue lets it place each with what it has just learnt. But the slowest worker is given a task only when the
 * others' queues take longer than that task would, so they must be allowed to. */
static int ready_limit(const struct task *task)
{
    const struct model *model = task->model;
    double slowest_s = 0, fastest_s = INFINITY, tasks_per_s = 0;
    bool measured = false;
    int workers = 0;
    for (enum variant variant = 0; variant < VARIANT_COUNT; variant++) {
        if (!model_runs_on(model, variant))
            continue;
        const int count = model->runtime->workers.of_variant[variant];
        const double task_s = fmax(task->work * model_pace(model, task->footprint, variant), 1e-6);
        slowest_s = fmax(slowest_s, task_s);
        fastest_s = fmin(fastest_s, task_s);
        tasks_per_s += count / task_s;
        measured |= task->footprint->of[variant].pace > 0;
        workers += count;
    }
    const double horizon_s = fmax(fmax(4 * slowest_s, 8 * fastest_s), 2e-3);
    return measured ? (int)fmin(horizon_s * tasks_per_s, MAX_SUBMITTED / 2.0) : 2 * workers;
}

/* Once a limit is passed, waits until half of it is left, so that this thread seldom takes a worker's core. */
static void throttle(struct job *job, int limit)
{
    int ready = starpu_task_nready(), submitted = starpu_task_nsubmitted();
    const int excess =
        yoke_max(ready >= limit ? ready - limit / 2 : 0, submitted >= MAX_SUBMITTED ? MAX_SUBMITTED / 2 : 0);
    if (excess > 0) {
        starpu_do_schedule(); /* some policies hold tasks back until then */
        starpu_task_wait_for_n_submitted(yoke_max(0, submitted - excess));
        ready = starpu_task_nready();
    }
    job->submissions_until_check = yoke_min(limit - ready, 64);
}

void yoke_pace(yoke_runtime *runtime, int64_t tasks)
{
    (void)runtime; /* it vouches that StarPU runs */
    starpu_do_schedule();
    starpu_task_wait_for_n_submitted((unsigned)yoke_min(tasks, MAX_SUBMITTED));
}

/* ---- One task ---- */

static struct task *make_task(struct model *model, const yoke_call *call)
{
    const yoke_codelet *codelet = call->codelet;
    struct task *task = malloc(sizeof *task + codelet->args_bytes);
    if (!task)
        return NULL;
    task->model = model;
    task->worker = NULL;
    task->view.team_size = 1;
    task->view.args = codelet->args_bytes ? memcpy(task->args, call->args, codelet->args_bytes) : NULL;
    for (int i = 0; has_tile(codelet, i); i++) {
        task->tiles[i] = array_tile(call->tiles[i]);
        task->view.shape[i] = yoke_tile_shape(call->tiles[i]);
    }
    task->work = fmax(codelet->work(&task->view), 1);
    task->footprint = model_footprint(model, codelet->kind ? codelet->kind(&task->view) : 0, task->work);
    if (task->footprint)
        return task;
    free(task);
    return NULL;
}

static yoke_status refuse(struct starpu_task *starpu_task, const char *reason)
{
    yoke_set_error_message("%s cannot run: %s", starpu_task->cl->name, reason);
    starpu_task->destroy = 0;
    starpu_task_destroy(starpu_task);
    return YOKE_FAILED;
}

/* Under YOKE_SPLIT a task goes to the worker of the first tile that it writes, if that worker can run it. */
static void pin(struct starpu_task *starpu_task, uint32_t able, const yoke_call *call)
{
    const int id = balance_static_worker(call->tiles[first_written(call->codelet)]);
    starpu_task->where = (int32_t)able;
    starpu_task->execute_on_a_specific_worker = (able & STARPU_WORKER_TO_MASK(starpu_worker_get_type(id))) != 0;
    starpu_task->workerid = id;
}

/* The kinds of worker that can run a task. StarPU would wait for ever for a GPU to find room that it does not have. */
static uint32_t able_workers(const struct task *task)
{
    const struct model *model = task->model;
    const double usable_share = 0.875; /* the rest may be in the chunks from which StarPU takes small buffers */
    double bytes = 0;
    for (int i = 0; model_runs_on(model, VARIANT_CUDA) && i < model->starpu.nbuffers; i++)
        bytes += (double)starpu_data_get_size(task->tiles[i]->handle);
    const bool fits = bytes <= usable_share * model->runtime->workers.least_gpu_bytes;
    return (model_runs_on(model, VARIANT_CPU) || model_runs_on(model, VARIANT_MIC) ? STARPU_CPU : 0) |
           (model_runs_on(model, VARIANT_CUDA) && fits ? STARPU_CUDA : 0) |
           (model_runs_on(model, VARIANT_OPENCL) ? STARPU_OPENCL : 0);
}

/* Of those, the ones that the call or the array which it writes asks for, if there are any. */
static uint32_t confine(uint32_t able, const yoke_call *call)
{
    const yoke_array *written = call->tiles[first_written(call->codelet)].array;
    const uint32_t wanted = call->on_gpu ? STARPU_CUDA : written ? written->ownership.workers : 0;
    return wanted & able ? wanted & able : able;
}

static void join_phase(struct measurement *measurement, struct footprint *footprint)
{
    struct footprint *own = model_phase(footprint);
    if (!measurement->phase)
        measurement->phase = own;
    else if (measurement->phase != own)
        own->runs_with = measurement->phase;
}

static yoke_status hand_over(struct task *task, const yoke_call *call)
{
    struct model *model = task->model;
    yoke_runtime *runtime = model->runtime;
    const uint32_t able = able_workers(task);
    const bool on_devices = able & ~STARPU_CPU;
    job_advance(runtime, task->work);
    join_phase(&runtime->measurement, task->footprint);
    if (!able) {
        task_run_here(task);
        free(task);
        return YOKE_OK;
    }
    if (--runtime->job.submissions_until_check < 0)
        throttle(&runtime->job, runtime->environment.splits ? MAX_SUBMITTED : ready_limit(task));

    struct starpu_task *starpu_task = starpu_task_create();
    starpu_task->cl = &model->starpu;
    starpu_task->cl_arg = task;
    starpu_task->cl_arg_free = 1;
    starpu_task->flops = task->work;
    if (call->priority)
        starpu_task->priority = (int)yoke_max(STARPU_MIN_PRIO, yoke_min(call->priority, STARPU_MAX_PRIO));
    starpu_task->epilogue_callback_func = SIMULATED    ? simulation_finish_task
                                          : on_devices ? task_finish_on_device
                                                       : NULL;
    starpu_task->epilogue_callback_arg = task;
    if (runtime->environment.splits)
        pin(starpu_task, able, call);
    else
        starpu_task->where = (int32_t)confine(able, call);
    if (model->starpu.dyn_modes && !(starpu_task->dyn_handles = malloc(YOKE_MAX_TILES * sizeof(starpu_data_handle_t))))
        return refuse(starpu_task, "memory has run out");
    for (int i = 0; i < model->starpu.nbuffers; i++)
        STARPU_TASK_SET_HANDLE(starpu_task, task->tiles[i]->handle, i);
    return starpu_task_submit(starpu_task) == 0 ? YOKE_OK : refuse(starpu_task, "its tiles fit in no worker's memory");
}

static yoke_status run_on_this_rank(yoke_runtime *runtime, const yoke_call *call)
{
    const yoke_codelet *codelet = call->codelet;
    for (int i = 0; has_tile(codelet, i); i++) {
        if (is_written(codelet->access[i]) && yoke_tile_owner(call->tiles[i]) != runtime->rank)
            return YOKE_FAIL(YOKE_INVALID, "%s writes tiles that belong to different ranks", codelet->name);
        if (is_written(codelet->access[i]) && array_tile(call->tiles[i])->loans)
            return YOKE_FAIL(YOKE_INVALID, "%s writes its tile %d, which is on loan", codelet->name, i);
        if (is_read(codelet->access[i]) && !array_tile(call->tiles[i])->has_contents)
            return YOKE_FAIL(YOKE_INVALID, "%s reads its tile %d before any task has written it", codelet->name, i);
    }
    struct model *model = find_model(runtime, codelet);
    struct task *task = model ? make_task(model, call) : NULL;
    return task ? hand_over(task, call) : YOKE_FAIL(YOKE_FAILED, "out of memory");
}

static int runner_of(const yoke_runtime *runtime, const yoke_call *call)
{
    for (int i = 0; has_tile(call->codelet, i); i++)
        if (is_written(call->codelet->access[i]) && call->tiles[i].array->layout.ownership != YOKE_REPLICATED)
            return yoke_tile_owner(call->tiles[i]);
    return runtime->rank;
}

void yoke_submit(yoke_runtime *runtime, const yoke_call *call)
{
    const yoke_codelet *codelet = call->codelet;
    const int runner = runner_of(runtime, call);
    for (int i = 0; runtime->rank_count > 1 && has_tile(codelet, i); i++)
        if (codelet->access[i] == YOKE_READ && !array_is_lent(call->tiles[i], runner))
            array_send(call->tiles[i], yoke_tile_owner(call->tiles[i]), runner);
    if (runner != runtime->rank)
        return;
    const bool skipped = runtime->job.status != YOKE_OK;
    const yoke_status status = skipped ? YOKE_OK : run_on_this_rank(runtime, call);
    job_fail(runtime, status);
    for (int i = 0; has_tile(codelet, i); i++) {
        if (!skipped && status == YOKE_OK && codelet->access[i] != YOKE_SCRATCH)
            array_count_use(call->tiles[i], is_written(codelet->access[i]));
        if (is_written(codelet->access[i]) && (skipped || status != YOKE_OK))
            array_fill_in(call->tiles[i]);
        else if (is_written(codelet->access[i]))
            array_tile(call->tiles[i])->has_contents = true;
        else if (runtime->rank_count > 1)
            array_drop_copy(call->tiles[i]);
    }
}

void yoke_submit_each(yoke_runtime *runtime, const yoke_codelet *codelet, const void *args, yoke_array *const arrays[])
{
    const int lead = first_written(codelet);
    /* Where an array is owned differently, this rank may have to send tiles for the tasks of others. */
    const int64_t count = arrays[lead]->count;
    bool aligned = true;
    for (int i = 0; has_tile(codelet, i); i++) {
        const struct ownership *ownership = &arrays[i]->ownership, *leads = &arrays[lead]->ownership;
        if (arrays[i]->count != 1 && arrays[i]->count != count) {
            job_fail(runtime,
                     YOKE_FAIL(YOKE_INVALID, "the arrays of %s differ in their number of tiles", codelet->name));
            return;
        }
        aligned &= ownership->kind == YOKE_REPLICATED ||
                   (ownership->kind == leads->kind && ownership->rank_columns == leads->rank_columns &&
                    ownership->down == leads->down && ownership->across == leads->across);
    }
    yoke_call call = { .codelet = codelet, .args = args };
    for (int64_t index = aligned ? yoke_next_own_tile(arrays[lead], -1) : 0; index < count;
         index = aligned ? yoke_next_own_tile(arrays[lead], index) : index + 1) {
        for (int i = 0; has_tile(codelet, i); i++)
            call.tiles[i] = (yoke_tile){ arrays[i], arrays[i]->count == 1 ? 0 : index };
        yoke_submit(runtime, &call);
    }
}
