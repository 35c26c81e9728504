/* The size of tile that suits the workers present. */
#include "model.h"

int64_t yoke_tile_size(const yoke_runtime *runtime, int64_t items, double work_per_item, int64_t multiple)
{
    if (runtime->settings.tile > 0)
        return yoke_max(1, yoke_min(runtime->settings.tile, items));
    /* The size follows from nominal rates and not from the models, so that a run can be repeated bit for bit. */
    const int64_t *workers = runtime->workers.of_variant_everywhere;
    const double core_rate = model_nominal_rate(runtime, VARIANT_MIC) * runtime->workers.largest_team;
    const int64_t devices = workers[VARIANT_CUDA] + workers[VARIANT_OPENCL];
    const int64_t hosts = workers[VARIANT_CPU] + workers[VARIANT_MIC];
    const struct job *job = &runtime->job;
    const bool has_gpu =
        workers[VARIANT_CUDA] > 0 || (workers[VARIANT_OPENCL] > 0 && !runtime->environment.opencl_on_cpus);
    const double bus_rate = job->bytes > 0 ? job->work / (job->bytes * runtime->machine.hybrid.byte_s) : INFINITY;
    const bool bus_beats_cores = (double)devices * bus_rate > (double)hosts * core_rate;
    const bool on_gpu = has_gpu && !job->host_only && bus_beats_cores;
    const double fastest_rate = on_gpu ? fmin(model_nominal_rate(runtime, VARIANT_CUDA), bus_rate) : core_rate;
    const int64_t fastest_workers = on_gpu ? devices : devices + hosts;

    /* A task takes 2 ms on a core or 0.5 ms on a GPU. In a short job it takes less, so that each worker has 16 to even
     * out, but never so little that the cost of a task shows. */
    const double work = (double)items * work_per_item;
    const double longest = fastest_rate * (on_gpu ? 0.5e-3 : 2e-3), shortest = fastest_rate * SHORTEST_TASK_S;
    const double task_work = fmax(shortest, fmin(longest, work / (16.0 * (double)fastest_workers)));
    const double factor = yoke_choice_of(runtime).value[YOKE_TILE_FACTOR];
    /* Where there are few tiles, one more than a multiple of the workers would show. */
    const double wanted = work / (task_work * factor), crew = (double)fastest_workers;
    const double whole = wanted > crew ? crew * round(wanted / crew) : round(wanted);
    const double tiles = fmin(fmax(1, whole), (double)items);
    const int64_t size =
        yoke_divide_up(items, yoke_divide_up((int64_t)tiles, runtime->rank_count) * runtime->rank_count);
    return yoke_max(1, yoke_min(yoke_divide_up(size, multiple) * multiple, items));
}

int64_t yoke_gpu_share(const yoke_runtime *runtime, int64_t items, int64_t most)
{
    const int64_t gpus = yoke_workforce_of(runtime).gpus;
    if (gpus == 0)
        return 1;
    const int64_t each = yoke_divide_up(items, gpus);
    return yoke_divide_up(each, yoke_divide_up(each, yoke_max(most, 1)));
}

yoke_workforce yoke_workforce_of(const yoke_runtime *runtime)
{
    const int64_t *workers = runtime->workers.of_variant_everywhere;
    return (yoke_workforce){ .tile = runtime->settings.tile,
                             .host_workers = workers[VARIANT_CPU] + workers[VARIANT_MIC],
                             .gpus = runtime->job.host_only ? 0 : workers[VARIANT_CUDA],
                             .gpu_bytes = runtime->job.host_only ? INFINITY : runtime->workers.least_gpu_bytes,
                             .mixed = workers[VARIANT_CPU] > 0 && workers[VARIANT_MIC] > 0 };
}
