/* This machine's constants for the analytic models. */
#include "model.h"
#include "ranks.h"
#include "time_model.h"

const yoke_machine *yoke_machine_of(const yoke_runtime *runtime)
{
    return &runtime->machine;
}

void yoke_machine_set(yoke_runtime *runtime, const yoke_machine *machine)
{
    runtime->machine = *machine;
    ranks_broadcast(0, &runtime->machine.nested, sizeof machine->nested);
    ranks_broadcast(0, &runtime->machine.hybrid, sizeof machine->hybrid);
}

yoke_teams yoke_teams_for(const yoke_runtime *runtime, double work)
{
    const yoke_teams present = { (int)yoke_workforce_of(runtime).host_workers, runtime->workers.largest_team };
    return yoke_nested_best(&runtime->machine.nested, work, present, INT64_MAX);
}

/* Only starting the driver would tell how many GPUs there are, so the question is whether one for each rank pays. */
bool time_model_wants_gpu(const yoke_runtime *runtime, yoke_load load)
{
    const yoke_load own = { load.work / runtime->rank_count, load.bytes / runtime->rank_count };
    const double cores = fmin(yoke_choice_of(runtime).value[YOKE_CORES], runtime->placement.slots);
    const yoke_processing present = { (int)fmax(1, cores), 1 };
    return isinf(load.work) || yoke_hybrid_best(&runtime->machine.hybrid, own, present).gpus > 0;
}

/* A core's time for a unit of work is not among them, since it belongs to the kernel that was timed. */
const char *yoke_machine_constant(yoke_machine *machine, int index, double **value)
{
    static const char *const level_names[YOKE_MEMORY_LEVELS] = {
        "numa.level1_s", "numa.level2_s", "numa.level3_s", "numa.level4_s",
        "numa.level5_s", "numa.level6_s", "numa.level7_s", "numa.level8_s",
    };
    const struct {
        const char *name;
        double *value;
    } named[] = {
        { "threads.task_s", &machine->nested.task_s },  { "threads.thread_s", &machine->nested.thread_s },
        { "hybrid.speedup", &machine->hybrid.speedup }, { "hybrid.core_s", &machine->hybrid.core_s },
        { "hybrid.gpu_s", &machine->hybrid.gpu_s },     { "hybrid.byte_s", &machine->hybrid.byte_s },
        { "hybrid.start_s", &machine->hybrid.start_s },
    };
    const int level = index - (int)(sizeof named / sizeof *named);
    if (index < 0 || level >= machine->numa.levels)
        return NULL;
    *value = level < 0 ? named[index].value : &machine->numa.flop_s[level];
    return level < 0 ? named[index].name : level_names[level];
}

/* Typical of a server with a GPU on PCIe. A matrix product runs at several times the nominal rate. */
static yoke_machine built_in(const yoke_runtime *runtime)
{
    const bool has_mic = runtime->environment.best_isa == YOKE_ISA_AVX512 && runtime->environment.mic_workers != 0;
    const double core_rate = model_nominal_rate(runtime, has_mic ? VARIANT_MIC : VARIANT_CPU);
    yoke_machine machine = {
        .nested = { .work_s = 1 / core_rate, .task_s = 25e-6, .thread_s = 2e-6 },
        .numa = runtime->placement.levels,
        .hybrid = { .work_s = 1 / core_rate,
                    .speedup = model_nominal_rate(runtime, VARIANT_CUDA) / core_rate,
                    .core_s = 20e-6,
                    .gpu_s = 1e-3,
                    .byte_s = 1 / 35e9,
                    .start_s = 0.3 },
    };
    for (int level = 0; level < machine.numa.levels; level++)
        machine.numa.flop_s[level] = (1 + 0.1 * level) / (3.5 * core_rate);
    return machine;
}

void time_model_set_up(yoke_runtime *runtime)
{
    const yoke_machine machine = built_in(runtime);
    yoke_machine_set(runtime, &machine);
}
