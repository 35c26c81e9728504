/* The mapping problem's instance and state. This file is C, CUDA and OpenCL C at once.
 *
 * Times, volumes and links are whole numbers held in doubles, and all loads stay below 2^51. Their sums and products
 * are therefore exact, in any order and whether fused or not.
 */
#ifndef YOKE_MAPPING_STATE_H
#define YOKE_MAPPING_STATE_H

#include "meta_move.h"

/* A cost is the makespan in grains, followed by so many bits that prefer low and even loads among equal makespans. */
enum { MAPPING_TIE_BITS = 24, MAPPING_GRAIN = 1 << 15 };

/* The tasks whose transfers are numbered together. */
enum { MAPPING_STRIP = 16 };

/* The arrays of struct mapping follow it, in their order there. */
struct mapping_instance {
    int64_t tasks, processors;
    int64_t ends;  /* of messages: each is listed under both its tasks */
    int64_t block; /* tasks swap processors within blocks of so many */
    double time_unit;
};

struct mapping {
    int64_t tasks, processors, block;
    YOKE_GLOBAL const double *time; /* these tables have a row for each processor */
    YOKE_GLOBAL const double *link;
    YOKE_GLOBAL const double *volume; /* by end */
    YOKE_GLOBAL const int32_t *first_end, *partner;

    YOKE_GLOBAL int32_t *home;
    YOKE_GLOBAL double *load;
    YOKE_GLOBAL double *traffic; /* the volume between a task and the tasks on a processor */
    YOKE_GLOBAL double *burden;  /* a task's time on a processor, with that of its messages from there */
    YOKE_GLOBAL double *home_burden, *home_traffic; /* those at a task's home, so that a scan need not gather them */
};

YOKE_INLINE struct mapping mapping_view(YOKE_GLOBAL const void *instance, YOKE_GLOBAL int32_t *solution,
                                        YOKE_GLOBAL void *state)
{
    YOKE_GLOBAL const struct mapping_instance *head = (YOKE_GLOBAL const struct mapping_instance *)instance;
    struct mapping m;

    m.tasks = head->tasks;
    m.processors = head->processors;
    m.block = head->block;
    m.time = (YOKE_GLOBAL const double *)(head + 1);
    m.link = m.time + m.processors * m.tasks;
    m.volume = m.link + m.processors * m.processors;
    m.first_end = (YOKE_GLOBAL const int32_t *)(m.volume + head->ends);
    m.partner = m.first_end + m.tasks + 1;
    m.home = solution;
    m.load = (YOKE_GLOBAL double *)state;
    m.traffic = m.load + m.processors;
    m.burden = m.traffic + m.processors * m.tasks;
    m.home_burden = m.burden + m.processors * m.tasks;
    m.home_traffic = m.home_burden + m.tasks;
    return m;
}

/* The moves of the first neighbourhood, in which the last strip counts in full. */
YOKE_INLINE int64_t mapping_transfers(int64_t tasks, int64_t processors)
{
    return yoke_divide_up(tasks, MAPPING_STRIP) * MAPPING_STRIP * processors;
}

#endif
