#include "placement.h"
#include "ranks.h"
#include "time_model.h"

#include <hwloc.h>
#include <hwloc/glibc-sched.h>

#include <limits.h>
#include <omp.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>

/* The cores' worth of time that a container may use. More workers than that would be stopped in turns. */
static int quota_in_cores(void)
{
    char limit[64];
    FILE *file = fopen("/sys/fs/cgroup/cpu.max", "re");
    const bool read = file && fgets(limit, sizeof limit, file);
    if (file)
        fclose(file);
    if (!read)
        return INT_MAX;
    char *end;
    const long quota = strtol(limit, &end, 10), period = strtol(end, NULL, 10);
    return quota > 0 && period > 0 ? yoke_divide_up(quota, period) : INT_MAX;
}

static void name_processor(hwloc_topology_t topology, char name[YOKE_NAME_BYTES])
{
    hwloc_obj_t package = hwloc_get_obj_by_type(topology, HWLOC_OBJ_PACKAGE, 0);
    /* Virtual machines often hide the model's name, so its numbers are kept too. */
    const char *const keys[] = { "CPUModel", "CPUFamilyNumber", "CPUModelNumber", "CPUPart" };
    int length = 0;
    for (size_t i = 0; package && i < sizeof keys / sizeof *keys; i++) {
        const char *value = hwloc_obj_get_info_by_name(package, keys[i]);
        if (value)
            length += snprintf(name + length, YOKE_NAME_BYTES - length, "%.*s ", i ? 5 : 44, value);
    }
    if (length == 0)
        snprintf(name, YOKE_NAME_BYTES, "processor");
}

static hwloc_obj_t next_core(hwloc_topology_t topology, hwloc_const_cpuset_t set, hwloc_obj_t core)
{
    const int depth = hwloc_get_type_or_below_depth(topology, HWLOC_OBJ_CORE);
    return hwloc_get_next_obj_covering_cpuset_by_depth(topology, set, depth, core);
}

static int count_cores(hwloc_topology_t topology, hwloc_const_cpuset_t set)
{
    int count = 0;
    for (hwloc_obj_t core = NULL; (core = next_core(topology, set, core));)
        count++;
    return count;
}

/* Takes part `part` of `parts` of the cores in `set`. Where there are more parts than cores, they share. */
static void take_cores(hwloc_topology_t topology, hwloc_const_cpuset_t set, int part, int parts, int threads_per_core,
                       struct placement *placement)
{
    const int cores = count_cores(topology, set);
    const int first = cores * part / parts, end = yoke_max(first + 1, cores * (part + 1) / parts);
    hwloc_obj_t core = NULL;
    for (int i = 0; i < end && (core = next_core(topology, set, core)); i++) {
        hwloc_obj_t unit = NULL;
        int threads = 0;
        while (i >= first && threads < threads_per_core && placement->slots < STARPU_MAXCPUS &&
               (unit = hwloc_get_next_obj_inside_cpuset_by_type(topology, core->cpuset, HWLOC_OBJ_PU, unit))) {
            if (hwloc_bitmap_isset(set, unit->os_index)) {
                placement->processors[placement->slots++] = unit->logical_index;
                threads++;
            }
        }
    }
}

static void divide_node(hwloc_topology_t topology, const cpu_set_t *bindings, int threads_per_core,
                        struct placement *placement)
{
    const cpu_set_t *own = &bindings[placement->node_rank];
    cpu_set_t used = *own;
    int part = 0, parts = 1;
    for (int rank = 0; rank < placement->node_ranks; rank++) {
        CPU_OR(&used, &used, &bindings[rank]);
        if (rank != placement->node_rank && CPU_EQUAL(own, &bindings[rank])) {
            part += rank < placement->node_rank;
            parts++;
        }
    }
    hwloc_cpuset_t set = hwloc_bitmap_alloc();
    hwloc_cpuset_from_glibc_sched_affinity(topology, set, own, sizeof *own);
    take_cores(topology, set, part, parts, threads_per_core, placement);
    hwloc_cpuset_from_glibc_sched_affinity(topology, set, &used, sizeof used);
    placement->node_cores = count_cores(topology, hwloc_topology_get_allowed_cpuset(topology));
    placement->idle_node_cores = placement->node_cores - count_cores(topology, set);
    placement->quota_cores = quota_in_cores();
    placement->slots = yoke_max(1, yoke_min(placement->slots, placement->quota_cores / placement->node_ranks));

    hwloc_bitmap_zero(set);
    for (int slot = 0; slot < placement->slots; slot++)
        hwloc_bitmap_set(set, hwloc_get_obj_by_type(topology, HWLOC_OBJ_PU, placement->processors[slot])->os_index);
    hwloc_cpuset_to_glibc_sched_affinity(topology, set, &placement->cores, sizeof placement->cores);
    time_model_find_levels(topology, set, &placement->levels);
    hwloc_bitmap_free(set);
}

/* Under OMP_PROC_BIND, the OpenMP library narrows the main thread's binding to one place as it loads. */
static void add_openmp_places(cpu_set_t *set)
{
    for (int place = 0; place < omp_get_num_places(); place++) {
        int processors[CPU_SETSIZE];
        omp_get_place_proc_ids(place, processors);
        for (int i = 0; i < omp_get_place_num_procs(place); i++)
            CPU_SET(processors[i], set);
    }
}

yoke_status placement_find(const struct environment *environment, struct placement *placement)
{
    *placement = (struct placement){ 0 };
    placement->node_rank = ranks_on_node(&placement->node_ranks);

    hwloc_topology_t topology = NULL;
    const bool loaded = hwloc_topology_init(&topology) == 0 && hwloc_topology_load(topology) == 0;
    cpu_set_t own;
    CPU_ZERO(&own);
    if (loaded && (!environment->keeps_binding || sched_getaffinity(0, sizeof own, &own) != 0))
        hwloc_cpuset_to_glibc_sched_affinity(topology, hwloc_topology_get_allowed_cpuset(topology), &own, sizeof own);

    add_openmp_places(&own);

    int count;
    cpu_set_t *bindings = ranks_gather(&own, 1, sizeof own, true, &count);
    const bool found = loaded && bindings;
    if (found) {
        divide_node(topology, bindings, environment->threads_per_core, placement);
        name_processor(topology, placement->processor_name);
    }
    free(bindings);
    if (topology)
        hwloc_topology_destroy(topology);
    return found ? YOKE_OK : YOKE_FAIL(YOKE_FAILED, "hwloc cannot read this machine's topology");
}
