#include "environment.h"
#include "files.h"
#include "simulation.h"
#include "variant.h"

#include <starpu.h>

#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

/* An empty variable counts as unset. */
static const char *text_of(const char *name)
{
    const char *text = getenv(name);
    return text && *text ? text : NULL;
}

/* Leaves *value as it is if the variable is unset. */
static yoke_status read_count(const char *name, int least, int most, int *value)
{
    const char *text = text_of(name);
    if (!text)
        return YOKE_OK;
    char *end;
    errno = 0;
    const long number = strtol(text, &end, 10);
    if (*end || errno || number < least || number > most)
        return YOKE_FAIL(YOKE_INVALID, "%s is \"%s\"; it takes a whole number from %d to %d", name, text, least, most);
    *value = (int)number;
    return YOKE_OK;
}

static yoke_status read_counts(struct environment *environment)
{
    int keeps_binding = 1, opencl_on_cpus = 0, unused;
    const struct {
        const char *name;
        int least, most, *value;
    } counts[] = {
        { "STARPU_NCPUS", 0, STARPU_MAXCPUS, &environment->cpus },
        { "STARPU_NCPU", 0, STARPU_MAXCPUS, &environment->cpus },
        { "STARPU_NCUDA", 0, STARPU_MAXCPUS, &environment->cuda_devices },
        { "STARPU_NOPENCL", 0, STARPU_MAXCPUS, &environment->opencl_devices },
        { "YOKE_NMIC", 0, STARPU_MAXCPUS, &environment->mic_workers },
        { "YOKE_TEAM", 1, STARPU_MAXCPUS, &environment->team_size },
        { "STARPU_NTHREADS_PER_CORE", 1, 8, &environment->threads_per_core },
        { "STARPU_CALIBRATE", 0, 2, &environment->calibrate },
        { "STARPU_WORKERS_GETBIND", 0, 1, &keeps_binding },
        { "STARPU_OPENCL_ON_CPUS", 0, 1, &opencl_on_cpus },
        { "STARPU_RESERVE_NCPU", 0, STARPU_MAXCPUS, &unused },
        { "STARPU_NWORKER_PER_CUDA", 1, MOST_STREAMS, &environment->streams },
        { "STARPU_LIMIT_CUDA_MEM", 0, INT_MAX, &environment->cuda_limit_mb },
        { "STARPU_LIMIT_OPENCL_MEM", 0, INT_MAX, &unused },
        { "STARPU_LIMIT_CPU_MEM", 0, INT_MAX, &unused },
        { "STARPU_WORKERS_NOBIND", 0, 1, &unused },
        { "STARPU_BUS_CALIBRATE", 0, 1, &unused },
        { "STARPU_FXT_TRACE", 0, 1, &unused },
        { "STARPU_SILENT", 0, 1, &unused },
    };
    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++)
        YOKE_TRY(read_count(counts[i].name, counts[i].least, counts[i].most, counts[i].value));
    environment->keeps_binding = keeps_binding;
    environment->opencl_on_cpus = opencl_on_cpus;
    return YOKE_OK;
}

/* StarPU would take lws for a name that it does not know. A policy from STARPU_SCHED_LIB is checked once loaded. */
static yoke_status read_scheduler(const char **scheduler)
{
    const char *name = text_of("STARPU_SCHED");
    *scheduler = name ? name : "dmda";
    if (text_of("STARPU_SCHED_LIB"))
        return YOKE_OK;
    struct starpu_sched_policy **const policies = starpu_sched_get_predefined_policies();
    for (int i = 0; policies[i]; i++)
        if (strcmp(policies[i]->policy_name, *scheduler) == 0)
            return YOKE_OK;
    yoke_set_error_message("STARPU_SCHED is \"%.64s\"; the schedulers are", name);
    for (int i = 0; policies[i]; i++)
        yoke_set_error_message("%s%s %s", yoke_error_message(), i ? "," : "", policies[i]->policy_name);
    return YOKE_INVALID;
}

/* The tests match the flags that the kernels are built with. They include the operating system's support. */
static yoke_isa best_isa(void)
{
#ifdef __x86_64__
    if (!__builtin_cpu_supports("avx2") || !__builtin_cpu_supports("fma") || !__builtin_cpu_supports("bmi2"))
        return YOKE_ISA_GENERIC;
    if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq") &&
        __builtin_cpu_supports("avx512vl"))
        return YOKE_ISA_AVX512;
    return YOKE_ISA_AVX2;
#else
    return YOKE_ISA_GENERIC;
#endif
}

static yoke_status read_isa(struct environment *environment)
{
    environment->best_isa = SIMULATED ? YOKE_ISA_AVX512 : best_isa(); /* YOKE_NMIC then speaks for the platform */
    const yoke_isa best_for_cpu = yoke_min(environment->best_isa, YOKE_ISA_AVX2);
    const char *name = text_of("YOKE_CPU_ISA");
    if (!name || strcasecmp(name, isa_name(best_for_cpu)) == 0)
        environment->cpu_isa = best_for_cpu;
    else if (strcasecmp(name, isa_name(YOKE_ISA_GENERIC)) == 0)
        environment->cpu_isa = YOKE_ISA_GENERIC;
    else
        return YOKE_FAIL(YOKE_INVALID, "YOKE_CPU_ISA is \"%.64s\"; on this processor it takes %s", name,
                         best_for_cpu == YOKE_ISA_AVX2 ? "generic or avx2" : "only generic");
    return YOKE_OK;
}

/* Yoke's kernels are the faster ones with AVX-512. In a mix they give each variant its own speed, which OpenBLAS, with
 * one kernel for the process, cannot. */
static yoke_status read_blas(struct environment *environment)
{
    const char *name = text_of("YOKE_BLAS");
    if (name && strcasecmp(name, "yoke") != 0 && strcasecmp(name, "openblas") != 0)
        return YOKE_FAIL(YOKE_INVALID, "YOKE_BLAS is \"%.64s\"; it takes yoke or openblas", name);
    environment->own_blas =
        name ? strcasecmp(name, "yoke") == 0 : environment->best_isa == YOKE_ISA_AVX512 || text_of("YOKE_CPU_ISA");
    environment->own_blas |= SIMULATED; /* which loads no library */
    return YOKE_OK;
}

yoke_isa environment_host_isa(const struct environment *environment)
{
    return environment->best_isa == YOKE_ISA_AVX512 && environment->mic_workers ? YOKE_ISA_AVX512
                                                                                : environment->cpu_isa;
}

yoke_status yoke_host_isa(yoke_isa *isa)
{
    struct environment environment = { .mic_workers = UNSET };

    YOKE_TRY(read_count("YOKE_NMIC", 0, STARPU_MAXCPUS, &environment.mic_workers));
    YOKE_TRY(read_isa(&environment));
    *isa = SIMULATED ? YOKE_ISA_GENERIC : environment_host_isa(&environment); /* a simulation has no other build */
    return YOKE_OK;
}

static yoke_status read_weights(const char *name, const char *others, struct weights *weights)
{
    const char *text = text_of(name);
    if (!text)
        return YOKE_OK;
    weights->values = calloc(strlen(text), sizeof *weights->values);
    if (!weights->values)
        return YOKE_FAIL(YOKE_FAILED, "out of memory");
    for (const char *at = text;;) {
        char *end;
        const double weight = weights->values[weights->count++] = strtod(at, &end);
        if (!(weight > 0 && weight < 1e100) || (*end && *end != ','))
            return YOKE_FAIL(YOKE_INVALID, "%s is \"%.64s\"; it takes %spositive numbers such as 1,0.4", name, text,
                             others);
        if (!*end)
            return YOKE_OK;
        at = end + 1;
    }
}

static yoke_status read_straggler(struct straggler *straggler)
{
    const char *text = text_of("YOKE_SLOW");
    if (!text)
        return YOKE_OK;
    const char *const keys[] = { "rank=", "worker=", "factor=" };
    double values[] = { 0, UNSET, 0 };
    bool valid = true;
    for (const char *at = text; valid && *at;) {
        int key = 0;
        while (key < 3 && strncmp(at, keys[key], strlen(keys[key])) != 0)
            key++;
        char *end = NULL;
        if (key < 3)
            values[key] = strtod(at += strlen(keys[key]), &end);
        valid = key < 3 && end != at && values[key] >= 0 && values[key] <= 1e6 &&
                (key == 2 || values[key] == floor(values[key])) && (!*end || *end == ',');
        at = valid ? end + (*end == ',') : at;
    }
    if (!valid || values[2] < 1 || values[2] > 1000)
        return YOKE_FAIL(
            YOKE_INVALID,
            "YOKE_SLOW is \"%.64s\"; it takes a factor from 1 to 1000, as in worker=1,factor=3 or rank=1,factor=3",
            text);
    *straggler = (struct straggler){ (int)values[0], (int)values[1], values[2] };
    return YOKE_OK;
}

static yoke_status read_balance(struct environment *environment)
{
    const char *split = text_of("YOKE_SPLIT");
    environment->splits = split != NULL;
    environment->splits_by_model = split && strcasecmp(split, "model") == 0;
    if (split && strcasecmp(split, "equal") != 0 && !environment->splits_by_model)
        YOKE_TRY(read_weights("YOKE_SPLIT", "\"model\", \"equal\" or ", &environment->split));
    YOKE_TRY(read_weights("YOKE_RANK_WEIGHTS", "", &environment->rank_weights));
    return read_straggler(&environment->straggler);
}

static yoke_status read_factor(const char *name, double *factor)
{
    const char *text = text_of(name);
    if (!text)
        return YOKE_OK;
    char *end;
    *factor = strtod(text, &end);
    if (*end || !(*factor >= 1.0 / YOKE_LARGEST_FACTOR && *factor <= YOKE_LARGEST_FACTOR))
        return YOKE_FAIL(YOKE_INVALID, "%s is \"%.64s\"; it takes a number such as 0.5, from 1/%d to %d", name, text,
                         YOKE_LARGEST_FACTOR, YOKE_LARGEST_FACTOR);
    return YOKE_OK;
}

static yoke_status read_choice(struct environment *environment)
{
    YOKE_TRY(read_factor("YOKE_TILE_FACTOR", &environment->tile_factor));
    YOKE_TRY(read_factor("YOKE_FUSE_FACTOR", &environment->fuse_factor));
    const char *name = text_of("YOKE_DEVICES");
    for (yoke_device_set set = 0; name && set < YOKE_DEVICE_SETS; set++)
        if (strcasecmp(name, yoke_device_set_name(set)) == 0)
            environment->device_set = (int)set;
    if (name && environment->device_set == UNSET)
        return YOKE_FAIL(YOKE_INVALID, "YOKE_DEVICES is \"%.64s\"; it takes cpu, gpu, all or auto", name);
    return YOKE_OK;
}

/* Where StarPU itself keeps models, so that its tools find ours. */
static char *model_directory(void)
{
    if (text_of("STARPU_PERF_MODEL_DIR"))
        return strdup(text_of("STARPU_PERF_MODEL_DIR"));
    const char *const homes[] = { "STARPU_HOME", "XDG_CACHE_HOME", "HOME" };
    for (size_t i = 0; i < sizeof homes / sizeof *homes; i++)
        if (text_of(homes[i]))
            return path_format("%s/.starpu/sampling", text_of(homes[i]));
    return NULL;
}

yoke_status environment_read(struct environment *environment)
{
    *environment = (struct environment){ .cpus = UNSET,
                                         .cuda_devices = UNSET,
                                         .opencl_devices = UNSET,
                                         .mic_workers = UNSET,
                                         .threads_per_core = 1,
                                         .team_size = UNSET,
                                         .streams = UNSET,
                                         .device_set = UNSET,
                                         .tile_factor = UNSET,
                                         .fuse_factor = UNSET,
                                         .calibrate = UNSET,
                                         .straggler = { UNSET, UNSET, 1 },
                                         .model_directory = model_directory() };
    YOKE_TRY(read_counts(environment));
    YOKE_TRY(read_scheduler(&environment->scheduler));
    YOKE_TRY(read_isa(environment));
    YOKE_TRY(read_blas(environment));
    locale_t callers = enter_c_locale();
    yoke_status status = read_balance(environment);
    if (status == YOKE_OK)
        status = read_choice(environment);
    if (SIMULATED && text_of("YOKE_PLATFORM_GPU_SPEED"))
        environment->gpu_in_cores = strtod(text_of("YOKE_PLATFORM_GPU_SPEED"), NULL);
    uselocale(callers);
    return status;
}

void environment_free(struct environment *environment)
{
    free(environment->model_directory);
    free(environment->split.values);
    free(environment->rank_weights.values);
}

static struct {
    const char *name;
    char *value; /* NULL: it was unset */
} overridden[32];
static int overridden_count;

void environment_override(const char *name, const char *value)
{
    const char *old = getenv(name);
    overridden[overridden_count].name = name;
    overridden[overridden_count++].value = old ? strdup(old) : NULL;
    setenv(name, value, 1);
}

void environment_default(const char *name, const char *value)
{
    if (!text_of(name))
        environment_override(name, value);
}

void environment_restore(void)
{
    while (overridden_count > 0) {
        char *old = overridden[--overridden_count].value;
        /* Simulated ranks have one environment, and the others may not have read it yet. */
        if (!SIMULATED && old)
            setenv(overridden[overridden_count].name, old, 1);
        else if (!SIMULATED)
            unsetenv(overridden[overridden_count].name);
        free(old);
    }
}
