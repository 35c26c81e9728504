/* The line of cells along axis 0 that a thread of a marching kernel follows, and how it reads them. */
#ifndef MPDATA_DEVICE_LINES_H
#define MPDATA_DEVICE_LINES_H

#include "device_tiles.h"

/* What is fixed when a kernel is compiled. */
struct form {
    int dimensions, iterations;
    bool has_density;
};

struct line {
    struct form form;
    int at[3], end;      /* where it begins, and the plane at which its results end */
    int down[3], up[3];  /* to the neighbours' threads; 0 at the edge of the window or the patch */
    bool inner[3];       /* its low face */
    bool needed, yields; /* a patch may overhang the target, and then its last threads rest */
};

/* To the next thread along axis 1 or 2. */
YOKE_INLINE int thread_step(struct form form, int axis)
{
    return form.dimensions == 3 && axis == 1 ? MPDATA_LANES : 1;
}

YOKE_INLINE struct line find_line(const mpdata_launch *launch, struct form form)
{
    struct line line = { form };
    const int margin = launch->passes;
    uint32_t group = (uint32_t)yoke_group();
    line.needed = line.yields = true;
    EACH_PATCH_AXIS (turn, form.dimensions) {
        const int axis = form.dimensions - turn, step = thread_step(form, axis);
        const int patch = mpdata_patch(form.dimensions, axis), place = yoke_thread() / step % patch;
        const int at =
            launch->target.begin[axis] + group % launch->groups[axis] * (patch - 2 * margin) + place - margin;
        line.at[axis] = wrapped(&launch->window, axis, at);
        line.inner[axis] = is_inner_face(&launch->window, axis, at);
        line.down[axis] = place > 0 && line.inner[axis] ? -step : 0;
        line.up[axis] = place < patch - 1 && is_inner_face(&launch->window, axis, at + 1) ? step : 0;
        line.needed &= at < launch->target.end[axis] + margin;
        line.yields &= place >= margin && place < patch - margin && at < launch->target.end[axis];
        group /= launch->groups[axis];
    }
    line.at[0] = launch->target.begin[0] + group * launch->planes;
    line.end = min(line.at[0] + launch->planes, launch->target.end[0]);
    return line;
}

/* Within the tile's rows, a line's entries are evenly spaced, also where it runs through the halo. */
struct tracks {
    reading first[MPDATA_INPUTS];
    uint32_t step[MPDATA_INPUTS];
    int plane; /* to be read next, as wrapped() gives it */
};

YOKE_INLINE bool is_given(struct form form, int input)
{
    return input < form.dimensions || input == MPDATA_FIELD || (input == MPDATA_DENSITY && form.has_density);
}

YOKE_INLINE bool is_in_slot(const struct task *task, int input)
{
    return input == MPDATA_FIELD && task->args->launch.from != MPDATA_TILE;
}

YOKE_INLINE struct tracks find_tracks(const struct task *task, const struct line *line, int plane)
{
    const mpdata_launch *launch = &task->args->launch;
    struct tracks tracks = { { 0 }, { 0 }, wrapped(&launch->window, 0, plane) };
    YOKE_UNROLL_FULLY
    for (int input = 0; input < MPDATA_INPUTS; input++) {
        int at[3] = { 0 };
        EACH_PATCH_AXIS (axis, line->form.dimensions)
            at[axis] = clamped(&launch->window, input, axis, line->at[axis]);
        const yoke_extent *extent = &task->args->extent[input];
        const yoke_shape tile = held_by(task, input);
        const int64_t pencils = at[1] < 0 || at[1] >= tile.columns ? 2 * extent->depth.columns : tile.stride;
        tracks.first[input] = is_in_slot(task, input) ? slot_at(task, launch->from, at) : input_at(task, input, at);
        tracks.step[input] = is_in_slot(task, input) ? launch->window.stride[0] : (uint32_t)(pencils * extent->pencil);
    }
    return tracks;
}

/* What the march reads for one plane: the far entries along axis 0, and the low faces along the others. */
struct reads {
    double of[MPDATA_INPUTS];
};

YOKE_INLINE reading on_track(const struct tracks *tracks, int input, int row)
{
    return tracks->first[input] + (int64_t)row * tracks->step[input];
}

/* For a row that may lie beyond the tile's. */
YOKE_INLINE reading near_track(const struct task *task, const struct line *line, const struct tracks *tracks, int input,
                               int row)
{
    const mpdata_window *window = &task->args->launch.window;
    row = clamped(window, input, 0, row);
    if (is_in_slot(task, input) || (row >= 0 && row < held_by(task, input).rows))
        return on_track(tracks, input, row);
    return in_halo(task, input, row, clamped(window, input, 1, yoke_opaque(line->at[1]))) +
           (line->form.dimensions == 3 ? clamped(window, input, 2, yoke_opaque(line->at[2])) : 0);
}

YOKE_INLINE struct reads read_next_plane(const struct task *task, const struct line *line, struct tracks *tracks)
{
    const mpdata_window *window = &task->args->launch.window;
    const int near = tracks->plane, far = window->wraps[0] && near + 1 == window->box.end[0] ? 0 : near + 1;
    reading at[MPDATA_INPUTS];
    if (near >= 0 && far < (int)task->shapes->of[MPDATA_NEXT].rows) {
        YOKE_UNROLL_FULLY
        for (int input = 0; input < MPDATA_INPUTS; input++)
            at[input] = on_track(tracks, input, input == MPDATA_COURANT || input == MPDATA_FIELD ? far : near);
    } else {
        YOKE_UNROLL_FULLY
        for (int input = 0; input < MPDATA_INPUTS; input++)
            at[input] =
                near_track(task, line, tracks, input, input == MPDATA_COURANT || input == MPDATA_FIELD ? far : near);
    }
    tracks->plane = far;
    struct reads reads;
    YOKE_UNROLL_FULLY
    for (int input = 0; input < MPDATA_INPUTS; input++)
        reads.of[input] = is_given(line->form, input) && line->needed ? *at[input] : 1;
    return reads;
}

#endif
