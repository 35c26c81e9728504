#include "task.h"
#include "balance.h"
#include "simulation.h"

#include <string.h>

yoke_isa task_isa(const struct task *task)
{
    const bool on_mic = task->worker && task->worker->variant == VARIANT_MIC;
    return on_mic ? YOKE_ISA_AVX512 : task->model->runtime->environment.cpu_isa;
}

static yoke_kernel *host_kernel(const struct task *task)
{
    const yoke_codelet *codelet = task->model->codelet;
    yoke_isa isa = task_isa(task);
    while (!codelet->host[isa])
        isa--;
    return codelet->host[isa];
}

static void bind_tile(struct task *task, int i, void *buffer)
{
    task->view.data[i] = (void *)STARPU_MATRIX_GET_DEV_HANDLE(buffer);
    task->view.shape[i].stride = STARPU_MATRIX_GET_LD(buffer);
}

/* StarPU's own allocations come in small pages, whose faults would double the time of the first task. */
static void prefer_huge_pages(const struct task *task, void *buffers[])
{
    for (int i = 0; i < task->model->starpu.nbuffers; i++) {
        const enum starpu_data_access_mode mode = task->model->modes[i];
        const size_t bytes = STARPU_MATRIX_GET_ALLOCSIZE(buffers[i]);
        if ((mode == STARPU_W || mode == STARPU_SCRATCH) && starpu_data_get_home_node(task->tiles[i]->handle) < 0)
            yoke_prefer_huge_pages(task->view.data[i], bytes);
    }
}

/* Extends the chains of tasks that lead to this one's inputs, and hands the longest to its outputs. */
static void extend_paths(const struct task *task, double least_s)
{
    const yoke_access *access = task->model->codelet->access;
    const int count = task->model->starpu.nbuffers;
    double path_s = 0;
    for (int i = 0; i < count; i++)
        path_s = fmax(path_s, task->tiles[i]->path_s);
    path_s += least_s;
    for (int i = 0; i < count; i++)
        if (access[i] == YOKE_WRITE || access[i] == YOKE_READ_WRITE)
            task->tiles[i]->path_s = path_s;
    task->worker->longest_path_s = fmax(task->worker->longest_path_s, path_s);
}

void task_account(struct task *task, double measured_s)
{
    struct worker *worker = task->worker;
    const double lag = worker->lag;
    worker->busy_s += measured_s;
    worker->work += task->work;
    worker->tasks++;
    if (task->footprint->of[worker->variant].fresh > 1)
        balance_learn_lag(task->model->runtime, worker, task->predicted_s, measured_s);
    extend_paths(task, model_end(task->model, task->footprint, worker->variant, task->work, lag * task->predicted_s,
                                 measured_s, lag));
}

static void finish(struct task *task)
{
    struct worker *worker = task->worker;
    if (task->model->runtime->job.status != YOKE_OK) {
        model_cancel(task->footprint, worker->variant);
        return;
    }
    /* A device's task is launched while the one before it still runs. */
    const double begin_s = fmax(task->begin_s, worker->last_end_s);
    balance_straggle(worker, begin_s);
    worker->last_end_s = yoke_now_s();
    task_account(task, worker->last_end_s - begin_s);
}

void task_finish_on_device(void *argument)
{
    struct task *task = argument;
    if (task->worker && variant_is_device(task->worker->variant))
        finish(task);
}

/* The one entry function of every codelet. The worker alone decides which build runs, so that no scheduler can put
 * AVX-512 code where it does not belong. */
static void run(void *buffers[], void *argument)
{
    struct task *task = argument;
    const struct model *model = task->model;
    yoke_runtime *runtime = model->runtime;
    if (runtime->job.status != YOKE_OK)
        return;
    for (int i = 0; i < model->starpu.nbuffers; i++)
        bind_tile(task, i, buffers[i]);
    task->worker = &runtime->workers.all[starpu_worker_get_id()];
    const enum variant variant = task->worker->variant;
    task->begin_s = yoke_now_s();
    task->predicted_s = model_begin(model, task->footprint, variant, task->work, task->begin_s);
    if (variant_is_device(variant)) {
        job_fail(runtime, (model->codelet->device ? model->codelet->device : model->codelet->host[0])(&task->view));
    } else {
        prefer_huge_pages(task, buffers);
        task->view.team_size = runtime->workers.team_size;
        job_fail(runtime, host_kernel(task)(&task->view));
        finish(task);
    }
}

/* A task may name a tile twice, and a second acquisition would wait for the first. So the first covers all uses. */
static enum starpu_data_access_mode mode_to_acquire(const struct task *task, int i)
{
    const struct model *model = task->model;
    enum starpu_data_access_mode mode = 0; /* which STARPU_NONE is not */
    for (int use = 0; use < model->starpu.nbuffers; use++) {
        if (task->tiles[use] != task->tiles[i])
            continue;
        if (use < i)
            return 0;
        mode |= model->modes[use] == STARPU_SCRATCH ? STARPU_W : model->modes[use];
    }
    return mode;
}

void task_run_here(struct task *task)
{
    const struct model *model = task->model;
    yoke_runtime *runtime = model->runtime;
    starpu_do_schedule();
    for (int i = 0; i < model->starpu.nbuffers; i++) {
        if (mode_to_acquire(task, i))
            starpu_data_acquire(task->tiles[i]->handle, mode_to_acquire(task, i));
        bind_tile(task, i, starpu_data_get_interface_on_node(task->tiles[i]->handle, STARPU_MAIN_RAM));
    }
    if (SIMULATED)
        simulation_run_here(task);
    else if (runtime->job.status == YOKE_OK)
        job_fail(runtime, host_kernel(task)(&task->view));
    for (int i = 0; i < model->starpu.nbuffers; i++)
        if (mode_to_acquire(task, i))
            starpu_data_release(task->tiles[i]->handle);
}

static uint32_t footprint_key(struct starpu_task *starpu_task)
{
    return ((const struct task *)starpu_task->cl_arg)->footprint->key;
}

void task_describe(struct model *model)
{
    static const enum starpu_data_access_mode modes[] = {
        [YOKE_READ] = STARPU_R, [YOKE_WRITE] = STARPU_W, [YOKE_READ_WRITE] = STARPU_RW, [YOKE_SCRATCH] = STARPU_SCRATCH
    };
    const yoke_codelet *codelet = model->codelet;
    struct starpu_codelet *starpu = &model->starpu;
    if (!model->starpu_model.type)
        model->starpu_model =
            (struct starpu_perfmodel){ .type = STARPU_PER_ARCH,
                                       .arch_cost_function = SIMULATED ? simulation_task_us : task_predict_us,
                                       .footprint = footprint_key,
                                       .symbol = codelet->name };
    *starpu = (struct starpu_codelet){ .name = codelet->name, .cpu_funcs = { run }, .model = &model->starpu_model };
    if (model_runs_on(model, VARIANT_CUDA)) {
        starpu->cuda_funcs[0] = run;
        starpu->cuda_flags[0] = STARPU_CUDA_ASYNC;
    }
    if (model_runs_on(model, VARIANT_OPENCL)) {
        starpu->opencl_funcs[0] = run;
        starpu->opencl_flags[0] = STARPU_OPENCL_ASYNC;
    }
    for (int i = 0; i < YOKE_MAX_TILES && codelet->access[i]; i++)
        model->modes[starpu->nbuffers++] = modes[codelet->access[i]];
    if (starpu->nbuffers > STARPU_NMAXBUFS)
        starpu->dyn_modes = model->modes;
    else
        memcpy(starpu->modes, model->modes, starpu->nbuffers * sizeof *model->modes);
}
