/* Which cores of its node a rank uses. */
#ifndef RUNTIME_PLACEMENT_H
#define RUNTIME_PLACEMENT_H

#include "environment.h"

#include <yoke/time_model.h>

#include <starpu.h>

#include <sched.h>

struct placement {
    int node_rank, node_ranks;
    int slots;                           /* threads that this rank can keep busy: as a rule, its cores */
    unsigned processors[STARPU_MAXCPUS]; /* hwloc's logical number of each slot's processing unit */
    cpu_set_t cores;                     /* the same units, as the system numbers them */
    int node_cores, idle_node_cores;     /* those that the job may use, and those of them that no rank is bound to */
    int quota_cores;                     /* the cores' worth of time that the container may use, or INT_MAX */
    yoke_numa_model levels;              /* of the slots, without costs */
    char processor_name[YOKE_NAME_BYTES];
};

/* Keeps the binding that the process was started with, and divides it among the ranks that have the same one.
 * Collective. */
yoke_status placement_find(const struct environment *environment, struct placement *placement);

#endif
