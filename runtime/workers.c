/* Starting and stopping StarPU: which workers there are, where they run, and the variant of each. */
#include "balance.h"
#include "blas/setup.h"
#include "bus.h"
#include "cap.h"
#include "devices.h"
#include "model.h"
#include "ranks.h"
#include "runtime.h"
#include "simulation.h"
#include "time_model.h"

#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A rank with at least so many cores gives one to StarPU's MPI thread. */
enum { CORES_TO_SPARE_ONE = 8 };

/* Of addresses: for StarPU's tables, for FxT's buffers, and for the drivers of devices with their compilers. */
static const double starpu_bytes = 16 * MEBIBYTE, trace_bytes = 144 * MEBIBYTE, driver_bytes = 1024 * MEBIBYTE;

static int mic_workers(const struct environment *environment, int cpus)
{
    if (environment->best_isa != YOKE_ISA_AVX512)
        return 0;
    return environment->mic_workers == UNSET ? cpus : yoke_min(environment->mic_workers, cpus);
}

/* The same on every rank. A trace or a simulation cannot span a restart, so it takes the devices from the start. */
static bool wants_devices(const yoke_runtime *runtime, yoke_load load)
{
    const bool pays = SIMULATED || runtime->settings.trace_directory || time_model_wants_gpu(runtime, load);
    const yoke_device_set set = (yoke_device_set)yoke_choice_of(runtime).value[YOKE_DEVICES];
    const bool wanted = set == YOKE_DEVICES_AUTO
                            ? pays && cap_room_bytes() > driver_bytes + workers_start_bytes(runtime)
                            : set != YOKE_DEVICES_CPU;
    return !ranks_min(!wanted);
}

/* Deals a node's devices to its ranks. Where there are more ranks than devices, they share. */
static int take_devices(const struct placement *placement, int present, int requested, unsigned *ids)
{
    int taken = 0;
    for (int id = present > 0 ? placement->node_rank % present : 0; id < present; id += placement->node_ranks)
        ids[taken++] = id;
    taken = requested == UNSET ? taken : yoke_min(taken, requested);
    for (int i = taken; taken > 0 && i < STARPU_NMAXWORKERS; i++)
        ids[i] = ids[i % taken];
    return taken;
}

struct devices {
    int cuda, opencl; /* on the node */
};

static struct devices find_devices(const struct environment *environment)
{
    struct devices found = { 0 };
    if (environment->cuda_devices != 0)
        found.cuda = devices_count(environment, VARIANT_CUDA);
    /* OpenCL would offer the same GPUs again. */
    if (environment->opencl_devices > 0 || (environment->opencl_devices == UNSET && found.cuda == 0))
        found.opencl = devices_count(environment, VARIANT_OPENCL);
    return found;
}

static void configure(yoke_runtime *runtime, struct devices devices, struct starpu_conf *conf)
{
    const struct environment *environment = &runtime->environment;
    const struct placement *placement = &runtime->placement;
    starpu_conf_init(conf);
    conf->precedence_over_environment_variables = 1; /* they have been read, and divided among the ranks */
    conf->sched_policy_name = environment->scheduler;
    conf->catch_signals = 0;
    conf->calibrate = 0;
    conf->will_use_mpi = runtime->rank_count > 1;

    conf->ncuda = take_devices(placement, devices.cuda, environment->cuda_devices, conf->workers_cuda_gpuid);
    conf->nopencl = take_devices(placement, devices.opencl, environment->opencl_devices, conf->workers_opencl_gpuid);
    conf->use_explicit_workers_cuda_gpuid = conf->use_explicit_workers_opencl_gpuid = placement->node_ranks > 1;
    conf->nhip = conf->nmax_fpga = conf->nmpi_ms = conf->ntcpip_ms = 0;

    const int mpi_thread = runtime->rank_count > 1 && placement->slots >= CORES_TO_SPARE_ONE;
    const int free_slots = yoke_max(0, placement->slots - conf->ncuda - conf->nopencl - mpi_thread);
    const yoke_choice choice = yoke_choice_of(runtime);
    const bool devices_only = choice.value[YOKE_DEVICES] == YOKE_DEVICES_GPU && conf->ncuda + conf->nopencl > 0;
    const int chosen_cores = devices_only ? 1 : (int)choice.value[YOKE_CORES];
    const int cores = environment->cpus == UNSET ? yoke_min(chosen_cores, free_slots) : environment->cpus;
    const int team_size = runtime->workers.team_size = yoke_max(1, yoke_min((int)choice.value[YOKE_TEAM], cores));
    char streams[16];
    snprintf(streams, sizeof streams, "%d", (int)choice.value[YOKE_STREAMS]);
    environment_default("STARPU_NWORKER_PER_CUDA", streams);
    conf->ncpus = cores / team_size;

    /* Teams bind themselves to the slots after the devices', so StarPU is shown only those. */
    const int slots = team_size > 1 ? yoke_max(1, conf->ncuda + conf->nopencl) : placement->slots;
    conf->use_explicit_workers_bindid = 1;
    for (int i = 0; i < STARPU_NMAXWORKERS; i++)
        conf->workers_bindid[i] = placement->processors[i % yoke_min(slots, placement->slots)];
    if (team_size > 1)
        environment_default("STARPU_MPI_NOBIND", "1");
}

static yoke_status start_starpu(yoke_runtime *runtime, struct devices devices)
{
    struct bus bus;
    if (!SIMULATED) /* the platform brings its own buses */
        YOKE_TRY(bus_stage(&runtime->environment, devices.cuda, devices.opencl, &bus));
    environment_default("STARPU_SILENT", "1");
    /* StarPU takes small buffers from chunks of 32 MB, and waits for ever if its limit leaves no room for one. */
    if (runtime->environment.cuda_limit_mb > 0 && runtime->environment.cuda_limit_mb < 256)
        environment_default("STARPU_SUBALLOCATOR", "0");
    /* Gives each CPU worker its own architecture, from which the models tell its variant. */
    environment_override("STARPU_PERF_MODEL_HOMOGENEOUS_CPU", "0");
    /* That scheduler would keep its statistics in the staging directory. */
    environment_default("STARPU_HETEROPRIO_DATA_FILE", "/dev/null");
    /* Pinning a tile takes longer than staging it several times, and most tiles on the host never see a device. */
    environment_default("STARPU_DISABLE_PINNING", "1");
    trace_arm(runtime);

    struct starpu_conf conf;
    configure(runtime, devices, &conf);
    const int result = starpu_init(&conf);
    if (!SIMULATED)
        bus_unstage(&bus);
    if (result == -ENODEV)
        return YOKE_FAIL(YOKE_INVALID, "there is no worker: STARPU_NCPU or STARPU_RESERVE_NCPU leaves no core, and no "
                                       "device was found");
    return result == 0 ? YOKE_OK : YOKE_FAIL(YOKE_FAILED, "StarPU cannot start: %s", strerror(-result));
}

/* Idle workers spin. This lets the submitting thread and StarPU's MPI thread in where they share a worker's core. */
static unsigned yield_core(void *unused)
{
    (void)unused;
    sched_yield();
    return 1;
}

static enum variant variant_of(const yoke_runtime *runtime, int id)
{
    switch (starpu_worker_get_type(id)) {
    case STARPU_CUDA_WORKER:
        return VARIANT_CUDA;
    case STARPU_OPENCL_WORKER:
        return VARIANT_OPENCL;
    default:
        return starpu_worker_get_devid(id) < runtime->workers.of_variant[VARIANT_MIC] ? VARIANT_MIC : VARIANT_CPU;
    }
}

/* Workers that were there before a restart keep their counts. */
static yoke_status list_workers(yoke_runtime *runtime)
{
    struct workers *workers = &runtime->workers;
    const int count = starpu_worker_get_count(), cpus = starpu_cpu_worker_get_count();
    struct worker *all = calloc(count, sizeof *all);
    if (!all)
        return YOKE_FAIL(YOKE_FAILED, "out of memory");
    workers->of_variant[VARIANT_MIC] = mic_workers(&runtime->environment, cpus);
    workers->of_variant[VARIANT_CPU] = cpus - workers->of_variant[VARIANT_MIC];
    workers->of_variant[VARIANT_CUDA] = starpu_cuda_worker_get_count();
    workers->of_variant[VARIANT_OPENCL] = starpu_opencl_worker_get_count();
    for (int id = 0; id < count; id++) {
        starpu_worker_get_name(id, all[id].name, sizeof all[id].name);
        for (int old = 0; old < workers->count; old++)
            if (strcmp(workers->all[old].name, all[id].name) == 0)
                all[id] = workers->all[old];
        all[id].variant = variant_of(runtime, id);
    }
    free(workers->all);
    workers->all = all;
    workers->count = count;
    workers->first_cpu = count - cpus;
    workers->gpus = starpu_memory_nodes_get_count_by_kind(STARPU_CUDA_RAM);
    for (enum variant variant = VARIANT_CPU; variant <= VARIANT_MIC; variant++)
        memcpy(workers->hardware[variant], runtime->placement.processor_name, YOKE_NAME_BYTES);
    devices_open(runtime);
    return YOKE_OK;
}

static yoke_status check_scheduler(const yoke_runtime *runtime)
{
    const char *asked = runtime->environment.scheduler, *running = starpu_sched_get_sched_policy()->policy_name;
    if (strcmp(running, "lws") == 0 && strcmp(asked, "lws") != 0)
        return YOKE_FAIL(YOKE_INVALID, "STARPU_SCHED is \"%.64s\", which neither StarPU nor STARPU_SCHED_LIB has",
                         asked);
    return YOKE_OK;
}

static void note_surprises(const yoke_runtime *runtime)
{
    const struct environment *environment = &runtime->environment;
    const struct placement *placement = &runtime->placement;
    const int *present = runtime->workers.of_variant;
    if (environment->mic_workers > 0 && environment->best_isa != YOKE_ISA_AVX512)
        yoke_note(runtime, "YOKE_NMIC has no effect: this processor lacks AVX-512");
    if (getenv("YOKE_CPU_ISA") && environment->mic_workers == UNSET && present[VARIANT_MIC] > 0)
        yoke_note(runtime, "YOKE_CPU_ISA has no effect while all cores are mic workers; set YOKE_NMIC=0 too");
    if (runtime->workers.team_size < environment->team_size && present[VARIANT_CPU] + present[VARIANT_MIC] > 0)
        yoke_note(runtime, "YOKE_TEAM is %d, but this rank has only %d cores for workers", environment->team_size,
                  runtime->workers.team_size);
    if (SIMULATED && environment->streams > 1 && present[VARIANT_CUDA] > 0)
        yoke_note(runtime, "STARPU_NWORKER_PER_CUDA has no effect: a simulated GPU has one worker");
    if (environment->cuda_devices > 0 && present[VARIANT_CUDA] == 0)
        yoke_note(runtime, "STARPU_NCUDA has no effect: no CUDA device was found");
    if (environment->opencl_devices > 0 && present[VARIANT_OPENCL] == 0)
        yoke_note(runtime, "STARPU_NOPENCL has no effect: no OpenCL device with double precision was found "
                           "(a processor counts only with STARPU_OPENCL_ON_CPUS=1)");
    if (ranks_launched() && placement->idle_node_cores > 0 && environment->cpus == UNSET)
        yoke_note(runtime,
                  "the launcher's binding leaves %d of this node's %d cores idle; to use them, "
                  "type mpirun --bind-to none, or srun --cpu-bind=none",
                  placement->idle_node_cores, placement->node_cores);
}

static double least_gpu_bytes(const struct workers *workers)
{
    double negated = -INFINITY;
    for (int id = 0; id < workers->count; id++) {
        const starpu_ssize_t bytes = starpu_memory_get_total(starpu_worker_get_memory_node(id));
        if (workers->all[id].variant == VARIANT_CUDA && bytes > 0)
            negated = fmax(negated, -(double)bytes);
    }
    ranks_max(&negated, 1);
    return -negated;
}

static yoke_status start(yoke_runtime *runtime, struct devices devices)
{
    struct workers *workers = &runtime->workers;
    yoke_status status = start_starpu(runtime, devices);
    const bool running = status == YOKE_OK;
    if (running)
        status = list_workers(runtime);
    if (SIMULATED && status == YOKE_OK)
        status = simulation_fold_memory();
    if (status == YOKE_OK)
        status = check_scheduler(runtime);
    status = yoke_agree(runtime, status);
    if (status == YOKE_OK)
        status = balance_set_up(runtime);
    if (status == YOKE_OK) {
        if (!SIMULATED)
            starpu_idle_hook_register(yield_core, NULL);
        /* The workers of one CUDA device share a thread, and so a slot. */
        teams_form(runtime, workers->gpus + workers->of_variant[VARIANT_OPENCL]);
        ranks_start_transfers(runtime->rank_count);
        starpu_pause();
        workers->started = true;
        for (int variant = 0; variant < VARIANT_COUNT; variant++)
            workers->of_variant_everywhere[variant] = workers->of_variant[variant];
        ranks_sum(workers->of_variant_everywhere, VARIANT_COUNT);
        workers->largest_team = -ranks_min(-workers->team_size);
        workers->least_gpu_bytes = least_gpu_bytes(workers);
    } else if (running) {
        devices_close(runtime);
        starpu_shutdown();
    }
    environment_restore();
    return status;
}

double workers_start_bytes(const yoke_runtime *runtime)
{
    if (runtime->workers.started)
        return 0;
    const int cores = runtime->environment.cpus == UNSET ? runtime->placement.slots : runtime->environment.cpus;
    return starpu_bytes + (runtime->settings.trace_directory ? trace_bytes : 0) +
           cap_thread_bytes(cores + (runtime->rank_count > 1));
}

yoke_status workers_start(yoke_runtime *runtime, yoke_load load)
{
    struct workers *workers = &runtime->workers;
    if (SIMULATED && workers->started)
        return YOKE_OK;
    /* Devices join by a restart, which kept arrays would not survive. */
    const bool seek_devices = !workers->sought_devices && !runtime->pools && wants_devices(runtime, load);
    if (workers->started && !seek_devices)
        return YOKE_OK;

    const double bytes = workers_start_bytes(runtime) + (seek_devices ? driver_bytes : 0);
    YOKE_TRY(yoke_agree(runtime, cap_check(bytes, seek_devices ? "the devices" : "the workers")));
    const double begin_s = yoke_now_s();
    const struct devices devices = seek_devices ? find_devices(&runtime->environment) : (struct devices){ 0 };
    yoke_status status = YOKE_OK;
    if (!workers->started) {
        status = start(runtime, devices);
        if (status == YOKE_OK)
            note_surprises(runtime);
    } else if (!ranks_min(devices.cuda + devices.opencl == 0)) {
        workers_stop(runtime);
        status = start(runtime, devices);
    }
    workers->sought_devices = seek_devices && status == YOKE_OK;
    runtime->init_s += yoke_now_s() - begin_s;
    return status;
}

void workers_stop(yoke_runtime *runtime)
{
    if (!runtime->workers.started)
        return;
    environment_default("STARPU_HETEROPRIO_DATA_FILE", "/dev/null");
    trace_arm(runtime);
    starpu_resume();
    blas_close(runtime);
    devices_close(runtime);
    ranks_stop_transfers();
    starpu_shutdown();
    environment_restore();
    runtime->workers.started = false;
}
