/* The device kernels of a step. device.c chooses among them. */
#include "device_march.h"
#include "device_stages.h"

/* A name ends in the three parameters. Two groups of donor cell fit a multiprocessor. */
#define MARCH(dimensions, iterations, has_density)                                                                     \
    YOKE_KERNEL void YOKE_OCCUPANCY(MPDATA_THREADS, 2 / iterations)                                                    \
        mpdata_march_##dimensions##iterations##has_density(STEP_PARAMETERS)                                            \
    {                                                                                                                  \
        YOKE_SHARED double planes[(iterations == 1 ? DONOR_PLANES : CORRECTED_PLANES) * PLANE_DOUBLES];                \
        const struct task task = STEP_TASK;                                                                            \
        const struct form form = { dimensions, iterations, has_density };                                              \
        march(&task, form, planes);                                                                                    \
    }

MARCH(2, 1, 0)
MARCH(2, 1, 1)
MARCH(2, 2, 0)
MARCH(2, 2, 1)
MARCH(3, 1, 0)
MARCH(3, 1, 1)
MARCH(3, 2, 0)
MARCH(3, 2, 1)

YOKE_KERNEL void mpdata_stage(STEP_PARAMETERS)
{
    const struct task task = STEP_TASK;
    if (yoke_global_thread() < args.launch.window.slot_doubles) {
        const struct entry entry = find_entry(&task, (uint32_t)yoke_global_thread());
        run_stage(&task, &entry);
    }
}
