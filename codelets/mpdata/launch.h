/* What the host tells a device kernel. This file is C, CUDA and OpenCL C at once.
 *
 * A task works on its window: the tile and as much around it as its steps can reach. A window either closes on itself
 * along an axis, or ends in open edges. Where those are not the grid's own, what they spoil never reaches the tile. */
#ifndef MPDATA_LAUNCH_H
#define MPDATA_LAUNCH_H

#include <yoke/pencil.h>

/* Cells from `begin` up to `end`, counted from the corner of the tile. */
typedef struct {
    int32_t begin[3], end[3];
} mpdata_box;

/* The scratch space is a row of slots, each of which holds an array over the window. */
typedef struct {
    mpdata_box box;
    int64_t slot_doubles;
    int32_t last_face[3]; /* that the inputs hold */
    uint32_t stride[3];
    int32_t wraps[3];
    int32_t unused;
} mpdata_window;

enum { MPDATA_GATHER, MPDATA_DONOR, MPDATA_ANTIDIFFUSE, MPDATA_SHARE, MPDATA_LIMIT, MPDATA_CORRECT };
enum { MPDATA_TILE = -1 }; /* in place of a slot: the task's own input or output */

typedef struct {
    mpdata_window window;
    mpdata_box target; /* the cells to compute */
    int32_t from, to;  /* slots of the field */

    /* For a marching kernel. Each pass costs a patch a cell on either side. */
    int32_t passes, planes;
    uint32_t groups[3], unused;

    /* For a kernel of one stage. Velocities take a slot for each axis, and shares take two. */
    int32_t stage;
    int32_t start, density, velocity, corrective, shares;
} mpdata_launch;

/* A group of a marching kernel has a thread for each cell of a patch across axis 0, and follows it for some planes. */
enum { MPDATA_THREADS = 512, MPDATA_LANES = 32, MPDATA_STAGE_THREADS = 256 };

YOKE_INLINE int mpdata_patch(int dimensions, int axis)
{
    return dimensions == 2 ? MPDATA_THREADS : axis == 2 ? MPDATA_LANES : MPDATA_THREADS / MPDATA_LANES;
}

#endif
