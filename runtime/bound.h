/* The area bound: the least time in which the workers could do all the work, if tasks could be cut anywhere and had
 * no dependencies. Only where the graph waits for all its tasks, as a reduction does, must one phase follow another. */
#ifndef RUNTIME_BOUND_H
#define RUNTIME_BOUND_H

#include "variant.h"

/* All the tasks of one footprint: the time that one worker of each variant would need for them, or INFINITY. */
struct load {
    double time_s[VARIANT_COUNT];
    uintptr_t phase; /* loads that differ in this never run at the same time */
};

/* It sorts the loads by phase. */
double area_bound_s(struct load *loads, int count, const int64_t workers[VARIANT_COUNT]);

#endif
