/* The times that schedulers are told for a task. */
#include "task.h"

double task_expected_s(const struct task *task, enum variant variant)
{
    const bool unmeasured_launch = variant_is_device(variant) && task->footprint->of[variant].pace == 0;
    return (unmeasured_launch ? DEVICE_LATENCY_S : 0) + task->work * model_pace(task->model, task->footprint, variant);
}

/* dmda counts the wait for a task's own tiles, as if every copy had the bus to itself and no result had to come back.
 * But a GPU gets through a queue of tasks no faster than the bus brings their tiles. */
static double expected_on_gpu_s(const struct task *task, int worker)
{
    const struct model *model = task->model;
    double bytes = 0;
    for (int i = 0; i < model->starpu.nbuffers; i++) {
        starpu_data_handle_t handle = task->tiles[i]->handle;
        const bool returns = model->modes[i] & STARPU_W && starpu_data_get_home_node(handle) >= 0;
        if (!starpu_data_is_on_node(handle, starpu_worker_get_memory_node(worker)))
            bytes += (double)starpu_data_get_size(handle) * (returns + ((model->modes[i] & STARPU_R) != 0));
    }
    return fmax(task_expected_s(task, VARIANT_CUDA), bytes * model->runtime->machine.hybrid.byte_s);
}

/* Where all cores together would add only a few percent to the GPUs, one late task costs more than they gain. */
static double expected_on_core_s(const struct task *task, const struct worker *worker, bool gpu_may_run_it)
{
    const double least_share = 0.08, deterrent = 1e3;
    const struct workers *workers = &task->model->runtime->workers;
    const double core_s = fmax(worker->lag * task_expected_s(task, worker->variant), 1e-8);
    if (!gpu_may_run_it)
        return core_s;
    const double share = (workers->count - workers->first_cpu) * expected_on_gpu_s(task, 0) / (workers->gpus * core_s);
    return share < least_share ? deterrent * core_s : core_s;
}

double task_predict_us(struct starpu_task *starpu_task, struct starpu_perfmodel_arch *arch, unsigned implementation)
{
    (void)implementation;
    const struct task *task = starpu_task->cl_arg;
    const struct starpu_perfmodel_device *device = &arch->devices[0];
    const struct workers *workers = &task->model->runtime->workers;
    switch (device->type) {
    case STARPU_CPU_WORKER:
        return 1e6 * expected_on_core_s(task, &workers->all[workers->first_cpu + device->devid],
                                        starpu_task->where & STARPU_CUDA);
    case STARPU_CUDA_WORKER:
        return 1e6 * expected_on_gpu_s(task, starpu_worker_get_by_devid(STARPU_CUDA_WORKER, device->devid));
    default:
        return 1e6 * task_expected_s(task, VARIANT_OPENCL);
    }
}
