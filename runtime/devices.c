#include "config.h"

#include "backend.h"
#include "devices.h"
#include "simulation.h"
#include "staging.h"
#include "task.h"

#include <stdlib.h>

struct module {
    const yoke_program *program;
    void *loaded;
    struct module *next;
};

static const struct backend *const backends[VARIANT_COUNT] = {
#ifdef HAVE_CUDA
    [VARIANT_CUDA] = &cuda_backend,
#endif
#ifdef HAVE_OPENCL
    [VARIANT_OPENCL] = &opencl_backend,
#endif
    [VARIANT_CPU] = NULL,
};

int devices_count(const struct environment *environment, enum variant variant)
{
    if (SIMULATED)
        return variant == VARIANT_CUDA ? simulation_count_gpus() : 0;
    return backends[variant] ? backends[variant]->count_devices(environment) : 0;
}

struct starpu_data_interface_ops *devices_tile_interface(void)
{
#ifdef HAVE_CUDA
    return staging_tile_interface();
#else
    return &starpu_interface_matrix_ops;
#endif
}

static struct worker *own_worker(const yoke_runtime *runtime)
{
    return &runtime->workers.all[starpu_worker_get_id()];
}

static void on_each_device(const yoke_runtime *runtime, void (*action)(void *), void *argument)
{
    if (!SIMULATED && runtime->workers.first_cpu > 0)
        starpu_execute_on_each_worker_ex(action, argument, STARPU_CUDA | STARPU_OPENCL, "yoke_device_setup");
}

/* A rank's devices of one variant share their models, which take the name of the first. */
static void open_here(void *argument)
{
    yoke_runtime *runtime = argument;
    const struct worker *worker = own_worker(runtime);
    const struct backend *backend = backends[worker->variant];
    if (worker == runtime->workers.all || worker[-1].variant != worker->variant)
        backend->name_device(runtime->workers.hardware[worker->variant]);
    if (backend->open)
        backend->open(&runtime->placement);
}

void devices_open(yoke_runtime *runtime)
{
    if (SIMULATED)
        simulation_name_gpu(runtime->workers.hardware[VARIANT_CUDA]);
    on_each_device(runtime, open_here, runtime);
}

static struct module *find_module(const struct worker *worker, const yoke_program *program)
{
    struct module *module = worker->modules;
    while (module && module->program != program)
        module = module->next;
    return module;
}

static yoke_status add_module(struct worker *worker, const yoke_program *program)
{
    struct module *module = malloc(sizeof *module);
    if (!module)
        return YOKE_FAIL(YOKE_FAILED, "out of memory");
    *module = (struct module){ .program = program, .next = worker->modules };
    const yoke_status status = backends[worker->variant]->load(program, &module->loaded);
    if (status == YOKE_OK)
        worker->modules = module;
    else
        free(module);
    return status;
}

struct loading {
    yoke_runtime *runtime;
    const yoke_program *program;
};

static void load_here(void *argument)
{
    const struct loading *loading = argument;
    struct worker *worker = own_worker(loading->runtime);
    if (!find_module(worker, loading->program))
        job_fail(loading->runtime, add_module(worker, loading->program));
}

void devices_load(yoke_runtime *runtime, const yoke_program *program)
{
    bool needed = false;
    for (int i = 0; i < runtime->workers.count; i++) {
        const struct worker *worker = &runtime->workers.all[i];
        needed |= variant_is_device(worker->variant) && !find_module(worker, program);
    }
    if (!needed || runtime->job.status != YOKE_OK)
        return;
    const double begin_s = yoke_now_s();
    on_each_device(runtime, load_here, &(struct loading){ runtime, program });
    runtime->init_s += yoke_now_s() - begin_s;
}

static void close_here(void *runtime)
{
    struct worker *worker = own_worker(runtime);
    while (worker->modules) {
        struct module *module = worker->modules;
        worker->modules = module->next;
        backends[worker->variant]->unload(module->loaded);
        free(module);
    }
    if (backends[worker->variant]->close)
        backends[worker->variant]->close();
}

void devices_close(yoke_runtime *runtime)
{
    on_each_device(runtime, close_here, runtime);
}

static void add_parameter(struct launch *launch, const void *value, size_t bytes)
{
    launch->parameters[launch->parameter_count] = (void *)value;
    launch->parameter_bytes[launch->parameter_count++] = bytes;
}

yoke_status yoke_launch(const yoke_task *task, const char *kernel, int64_t groups, int threads)
{
    return yoke_launch_with(task, task->args, kernel, groups, threads);
}

yoke_status yoke_launch_with(const yoke_task *task, const void *args, const char *kernel, int64_t groups, int threads)
{
    const struct model *model = task_of(task)->model;
    const struct worker *worker = task_of(task)->worker;
    const yoke_codelet *codelet = model->codelet;
    if (groups == 0)
        return YOKE_OK;
    if (groups < 0 || groups > INT32_MAX)
        return YOKE_FAIL(YOKE_FAILED, "%s cannot be launched in %lld groups", kernel, (long long)groups);
    struct launch launch = { .kernel = kernel, .groups = groups, .threads = threads };
    if (codelet->args_bytes > 0)
        add_parameter(&launch, args, codelet->args_bytes);
    add_parameter(&launch, task->shape, sizeof task->shape);
    for (int i = 0; i < model->starpu.nbuffers; i++)
        add_parameter(&launch, &task->data[i], sizeof task->data[i]);
    return backends[worker->variant]->launch(find_module(worker, codelet->program)->loaded, &launch);
}

yoke_status yoke_launch_clear(const yoke_task *task, int tile)
{
    const size_t bytes = starpu_data_get_size(task_of(task)->tiles[tile]->handle); /* a device's copy has no gaps */
    return backends[task_of(task)->worker->variant]->clear(task->data[tile], bytes);
}
