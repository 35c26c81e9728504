/* The parameters of a run: the user's where there are any, then the tuned ones, then the defaults. */
#include "model.h"
#include "origin.h"
#include "ranks.h"
#include "simulation.h"
#include "store.h"

#include <glob.h>
#include <stdio.h>
#include <string.h>

const char *yoke_device_set_name(yoke_device_set set)
{
    static const char *const names[YOKE_DEVICE_SETS] = { "auto", "cpu", "gpu", "all" };
    return names[set];
}

/* ---- The choice ---- */

/* Or UNSET. StarPU's counts say more than YOKE_DEVICES, so they come first. */
static int users_devices(const struct environment *environment)
{
    if (environment->cpus == 0)
        return YOKE_DEVICES_GPU;
    if (environment->cuda_devices > 0 || environment->opencl_devices > 0)
        return environment->device_set == YOKE_DEVICES_GPU ? YOKE_DEVICES_GPU : YOKE_DEVICES_ALL;
    if (environment->cuda_devices == 0 && environment->opencl_devices == 0)
        return YOKE_DEVICES_CPU;
    if (environment->device_set != UNSET)
        return environment->device_set;
    if (environment->opencl_on_cpus)
        return YOKE_DEVICES_ALL;
    return environment->cuda_devices == 0 ? YOKE_DEVICES_AUTO : UNSET;
}

/* Factors that were measured with a GPU do not suit the cores alone, nor the other way round. */
static bool may_tune_factors(const yoke_runtime *runtime)
{
    const int devices = users_devices(&runtime->environment);
    const double tuned = runtime->tuned[YOKE_DEVICES];
    return devices == UNSET || tuned == YOKE_DEVICES_AUTO || (tuned > YOKE_DEVICES_CPU) == (devices > YOKE_DEVICES_CPU);
}

/* Cores, team and devices were measured together, so they hold only while the user's variables leave them so. */
static bool may_tune_workers(const yoke_runtime *runtime)
{
    const struct environment *environment = &runtime->environment;
    const int devices = users_devices(environment);
    const bool all_on_cores = runtime->tuned[YOKE_DEVICES] <= YOKE_DEVICES_CPU && devices <= YOKE_DEVICES_CPU;
    const bool counts_workers = environment->cpus != UNSET || environment->team_size != UNSET ||
                                environment->mic_workers > 0 || environment->splits ||
                                environment->straggler.rank != UNSET;
    return !counts_workers && (devices == UNSET || devices == runtime->tuned[YOKE_DEVICES] || all_on_cores);
}

void yoke_prefer_teams(yoke_runtime *runtime, int64_t tiles, int64_t threads)
{
    enum { LARGEST_DEFAULT_TEAM = 4 }; /* members wait for each other in every task */
    const int cores = runtime->placement.slots;
    if (runtime->workers.started || runtime->rank_count > 1)
        return;
    int team = 1;
    for (int size = 2; size <= yoke_min(threads, LARGEST_DEFAULT_TEAM) && cores / team > tiles; size++)
        team = cores % size == 0 ? size : team;
    runtime->preferred_team = team;
}

/* Whoever shapes the tiles or counts the cores means them for single threads. */
static int default_team(const yoke_runtime *runtime)
{
    const struct environment *environment = &runtime->environment;
    bool untouched =
        runtime->settings.tile <= 0 && environment->tile_factor == UNSET && environment->fuse_factor == UNSET;
    for (yoke_parameter i = 0; i <= YOKE_CORES; i++)
        untouched &= runtime->tuned[i] == 0;
    return untouched && runtime->preferred_team > 0 ? runtime->preferred_team : 1;
}

yoke_choice yoke_choice_of(const yoke_runtime *runtime)
{
    const struct environment *environment = &runtime->environment;
    const bool workers = may_tune_workers(runtime);
    const int team = workers ? default_team(runtime) : 1;
    const struct {
        double users; /* or UNSET */
        bool tunable;
        double fallback;
    } rules[YOKE_PARAMETERS] = {
        [YOKE_TILE_FACTOR] = { runtime->settings.tile > 0 ? 1 : environment->tile_factor, true, 1 },
        [YOKE_FUSE_FACTOR] = { environment->fuse_factor, true, 1 },
        [YOKE_CORES] = { environment->cpus, workers, runtime->placement.slots },
        [YOKE_TEAM] = { environment->team_size, workers, team },
        [YOKE_STREAMS] = { environment->streams, !environment->splits, 1 },
        [YOKE_DEVICES] = { users_devices(environment), workers, YOKE_DEVICES_AUTO },
    };
    yoke_choice choice;
    for (yoke_parameter i = 0; i < YOKE_PARAMETERS; i++) {
        const bool given = rules[i].users != UNSET, tuned = rules[i].tunable && runtime->tuned[i] > 0;
        choice.source[i] = given ? YOKE_BY_USER : tuned ? YOKE_BY_TUNING : YOKE_BY_DEFAULT;
        choice.value[i] = given ? rules[i].users : tuned ? runtime->tuned[i] : rules[i].fallback;
    }
    return choice;
}

/* Any number becomes one that StarPU and the algorithms can take. */
static void take_values(yoke_runtime *runtime, const double tuned[YOKE_PARAMETERS])
{
    const int slots = runtime->placement.slots;
    const double most[YOKE_PARAMETERS] = { YOKE_LARGEST_FACTOR, YOKE_LARGEST_FACTOR, slots, slots,
                                           MOST_STREAMS,        YOKE_DEVICES_ALL };
    double *values = runtime->tuned;
    for (yoke_parameter i = 0; i < YOKE_PARAMETERS; i++) {
        const double value = i < YOKE_CORES ? fmax(tuned[i], 1.0 / YOKE_LARGEST_FACTOR) : round(tuned[i]);
        values[i] = tuned[i] > 0 ? fmin(value, most[i]) : 0;
    }
    /* All of rank 0's cores stand for all of any other rank's. */
    if (values[YOKE_CORES] == slots)
        values[YOKE_CORES] = INFINITY;
    if (!may_tune_factors(runtime)) /* rank 0 decides, since all ranks must build the same graph */
        values[YOKE_TILE_FACTOR] = values[YOKE_FUSE_FACTOR] = 0;
    ranks_broadcast(0, values, sizeof runtime->tuned);
    values[YOKE_CORES] = fmin(values[YOKE_CORES], slots);
}

void yoke_choose(yoke_runtime *runtime, const double tuned[YOKE_PARAMETERS])
{
    const yoke_choice before = yoke_choice_of(runtime);
    double tuned_before[YOKE_PARAMETERS];
    memcpy(tuned_before, runtime->tuned, sizeof tuned_before);
    take_values(runtime, tuned);
    if (!runtime->workers.started)
        return;

    const yoke_choice after = yoke_choice_of(runtime);
    bool same_workers = true;
    for (yoke_parameter i = YOKE_CORES; i < YOKE_PARAMETERS; i++)
        same_workers &= after.value[i] == before.value[i];
    if (ranks_min(same_workers))
        return;
    if (SIMULATED || runtime->pools || runtime->settings.trace_directory) {
        for (yoke_parameter i = YOKE_CORES; i < YOKE_PARAMETERS; i++)
            runtime->tuned[i] = tuned_before[i];
        return;
    }
    const double begin_s = yoke_now_s();
    workers_stop(runtime);
    runtime->workers.sought_devices = false;
    if (after.value[YOKE_TEAM] != before.value[YOKE_TEAM]) /* each team size has its own models */
        store_close(runtime);
    runtime->init_s += yoke_now_s() - begin_s;
}

/* ---- For algorithms ---- */

static int64_t scale(int64_t own, double factor, int64_t multiple)
{
    return factor == 1 ? own
                       : multiple * (int64_t)fmax(1, round(fmin((double)own * factor, 0x1p62) / (double)multiple));
}

int64_t yoke_tuned_tile(const yoke_runtime *runtime, int64_t own, int64_t multiple)
{
    const int64_t asked = runtime->settings.tile;
    return asked > 0 ? asked : scale(own, yoke_choice_of(runtime).value[YOKE_TILE_FACTOR], multiple);
}

int64_t yoke_tuned_steps(const yoke_runtime *runtime, int64_t asked, int64_t own, int64_t most)
{
    const double factor = yoke_choice_of(runtime).value[YOKE_FUSE_FACTOR];
    return asked > 0 ? asked : yoke_max(1, yoke_min(scale(own, factor, 1), most));
}

/* ---- The machine ---- */

/* From the driver's files, since asking CUDA would take as long as starting it. */
static void find_gpus(yoke_stamp *stamp)
{
    glob_t found;
    if (glob("/dev/nvidia[0-9]*", 0, NULL, &found) == 0)
        stamp->gpus = (int)found.gl_pathc;
    globfree(&found);
    if (stamp->gpus == 0)
        return;
    const bool listed = glob("/proc/driver/nvidia/gpus/*/information", 0, NULL, &found) == 0;
    FILE *file = listed ? fopen(found.gl_pathv[0], "r") : NULL;
    globfree(&found);
    if (!file)
        return;
    if (fscanf(file, "Model: %63[^\n]", stamp->gpu) != 1)
        stamp->gpu[0] = '\0';
    fclose(file);
}

yoke_stamp yoke_stamp_of(const yoke_runtime *runtime, const void *code)
{
    const struct environment *environment = &runtime->environment;
    yoke_stamp stamp = { .cores = runtime->placement.slots, .model_directory = environment->model_directory };
    memcpy(stamp.processor, runtime->placement.processor_name, sizeof stamp.processor);
    snprintf(stamp.isa, sizeof stamp.isa, "%s", isa_name(environment_host_isa(environment)));
    snprintf(stamp.kernels, sizeof stamp.kernels, "%.63s+%s", yoke_kernel_version(), origin_of(code).version);
    find_gpus(&stamp);
    return stamp;
}

double yoke_estimate_s(const yoke_runtime *runtime, const char *codelet, double work, bool *measured)
{
    const enum variant variant =
        environment_host_isa(&runtime->environment) == YOKE_ISA_AVX512 ? VARIANT_MIC : VARIANT_CPU;
    const double pace = codelet ? store_core_pace(runtime, codelet, variant) : 0;
    *measured = pace > 0;
    const double one_core_s = *measured ? work * pace : work / model_nominal_rate(runtime, variant);
    const double cores = fmin(yoke_choice_of(runtime).value[YOKE_CORES], runtime->placement.slots);
    /* No task is shorter than this, so a small job cannot use every core. */
    const double tasks = work / model_nominal_rate(runtime, variant) / SHORTEST_TASK_S;
    return one_core_s / fmax(1, fmin(cores * runtime->rank_count, tasks));
}
