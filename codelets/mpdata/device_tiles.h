/* How the device kernels reach their tiles and slots. */
#ifndef MPDATA_DEVICE_TILES_H
#define MPDATA_DEVICE_TILES_H

#include "formulas.h"
#include "task.h"

#include <yoke/device.h>

typedef YOKE_GLOBAL const double *reading;
typedef YOKE_GLOBAL double *writing;

/* Loops over the axes have fixed bounds and are unrolled, so that their arrays stay in registers. */
#define EACH_AXIS_FROM(first, axis, dimensions)                                                                        \
    YOKE_UNROLL_FULLY                                                                                                  \
    for (int axis = (first); axis < 3; axis++)                                                                         \
        if (axis < (dimensions))
#define EACH_AXIS(axis, dimensions) EACH_AXIS_FROM(0, axis, dimensions)
#define EACH_PATCH_AXIS(axis, dimensions) EACH_AXIS_FROM(1, axis, dimensions)

#define STEP_PARAMETERS                                                                                                \
    struct mpdata_args args, yoke_shapes shapes, reading courant_0, reading courant_1, reading courant_2,              \
        reading density, reading field, reading halo_0, reading halo_1, reading halo_2, reading density_halo,          \
        reading field_halo, writing next, writing scratch

/* Makes a `struct task` of them. */
#define STEP_TASK                                                                                                      \
    {                                                                                                                  \
        &args, &shapes, { courant_0, courant_1, courant_2, density, field },                                           \
            { halo_0, halo_1, halo_2, density_halo, field_halo }, next, scratch                                        \
    }

struct task {
    const struct mpdata_args *args;
    const yoke_shapes *shapes;
    reading tile[MPDATA_INPUTS], halo[MPDATA_INPUTS];
    writing next, scratch;
};

/* An index comes into the window in two stages, of which one has an effect. */
YOKE_INLINE int wrapped(const mpdata_window *window, int axis, int index)
{
    const int end = window->box.end[axis];
#pragma unroll 1
    while (window->wraps[axis] && (index < 0 || index >= end))
        index = index < 0 ? index + end : index - end;
    return index;
}

YOKE_INLINE int clamped(const mpdata_window *window, int input, int axis, int index)
{
    const int last = input == MPDATA_COURANT + axis ? window->last_face[axis] : window->box.end[axis] - 1;
    return max(window->box.begin[axis], min(index, last));
}

YOKE_INLINE int fold(const mpdata_window *window, int input, int axis, int index)
{
    return clamped(window, input, axis, wrapped(window, axis, index));
}

YOKE_INLINE yoke_shape held_by(const struct task *task, int input)
{
    return yoke_surrounded(task->args->extent[input], task->shapes->of[input]);
}

YOKE_INLINE reading in_halo(const struct task *task, int input, int64_t row, int64_t column)
{
    const yoke_extent *extent = &task->args->extent[input];
    return task->halo[input] + yoke_halo_index(held_by(task, input), extent->depth, row, column) * extent->pencil;
}

/* For indices that fold() gave, which spares the tests of yoke_pencil_at(). */
YOKE_INLINE reading input_at(const struct task *task, int input, const int at[3])
{
    const yoke_shape tile = held_by(task, input);
    if (at[0] < 0 || at[0] >= tile.rows || at[1] < 0 || at[1] >= tile.columns)
        return in_halo(task, input, at[0], at[1]) + at[2];
    return task->tile[input] + (at[0] * tile.stride + at[1]) * task->args->extent[input].pencil + at[2];
}

YOKE_INLINE writing slot_at(const struct task *task, int slot, const int at[3])
{
    const mpdata_window *window = &task->args->launch.window;
    int64_t offset = slot * window->slot_doubles;
    YOKE_UNROLL_FULLY
    for (int axis = 0; axis < 3; axis++)
        offset += (int64_t)(at[axis] - window->box.begin[axis]) * window->stride[axis];
    return task->scratch + offset;
}

YOKE_INLINE writing output_at(const struct task *task, const int at[3])
{
    if (task->args->launch.to != MPDATA_TILE)
        return slot_at(task, task->args->launch.to, at);
    return task->next + (at[0] * task->shapes->of[MPDATA_NEXT].stride + at[1]) * task->args->size[2] + at[2];
}

/* Whether the low face of cell `index` lies between two cells of the window. Corrections cross no others. */
YOKE_INLINE bool is_inner_face(const mpdata_window *window, int axis, int index)
{
    return window->wraps[axis] || (index > window->box.begin[axis] && index < window->box.end[axis]);
}

YOKE_INLINE double magnitudes(double left, double right, bool infinite)
{
    return mpdata_magnitude(left, infinite) + mpdata_magnitude(right, infinite);
}

#endif
