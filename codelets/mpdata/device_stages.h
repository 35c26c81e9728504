/* Any scheme, as a launch for each stage. A thread has one entry of the window: a cell and its low faces. */
#ifndef MPDATA_DEVICE_STAGES_H
#define MPDATA_DEVICE_STAGES_H

#include "device_tiles.h"

struct entry {
    int at[3];
    int64_t down[3], up[3], high[3]; /* to the neighbouring cells, and to the high faces */
    writing slots;                   /* its place in the first slot */
    bool is_cell, is_target;
};

YOKE_INLINE struct entry find_entry(const struct task *task, uint32_t index)
{
    const mpdata_launch *launch = &task->args->launch;
    const mpdata_window *window = &launch->window;
    struct entry entry = { { 0 } };
    entry.slots = task->scratch + index;
    entry.is_cell = entry.is_target = true;
    EACH_AXIS (axis, task->args->dimensions) {
        const int64_t stride = window->stride[axis];
        const int at = window->box.begin[axis] + index / window->stride[axis];
        index %= window->stride[axis];
        entry.at[axis] = at;
        entry.down[axis] = (fold(window, MPDATA_FIELD, axis, at - 1) - at) * stride;
        entry.up[axis] = (fold(window, MPDATA_FIELD, axis, at + 1) - at) * stride;
        entry.high[axis] = window->wraps[axis] ? entry.up[axis] : stride;
        entry.is_cell &= at < window->box.end[axis];
        entry.is_target &= at >= launch->target.begin[axis] && at < launch->target.end[axis];
    }
    return entry;
}

YOKE_INLINE writing in_slot(const struct mpdata_args *args, const struct entry *entry, int slot)
{
    return entry->slots + slot * args->launch.window.slot_doubles;
}

YOKE_INLINE double density_of(const struct mpdata_args *args, const struct entry *entry, int64_t offset)
{
    return args->has_density ? in_slot(args, entry, args->launch.density)[offset] : 1;
}

YOKE_INLINE void gather(const struct task *task, const struct entry *entry, int input, int slot)
{
    int at[3] = { 0 };
    EACH_AXIS (axis, task->args->dimensions) {
        at[axis] = fold(&task->args->launch.window, input, axis, entry->at[axis]);
    }
    *in_slot(task->args, entry, slot) = *input_at(task, input, at);
}

struct fluxes {
    double low, high;
};

YOKE_INLINE struct fluxes fluxes_along(const struct mpdata_args *args, const struct entry *entry, int axis)
{
    const bool donor = args->launch.stage == MPDATA_DONOR, infinite = args->infinite && !donor;
    reading psi = in_slot(args, entry, args->launch.from);
    reading velocity = in_slot(args, entry, (donor ? args->launch.velocity : args->launch.corrective) + axis);
    const struct fluxes fluxes = { mpdata_corrective_flux(velocity[0], psi[entry->down[axis]], psi[0], infinite),
                                   mpdata_corrective_flux(velocity[entry->high[axis]], psi[0], psi[entry->up[axis]],
                                                          infinite) };
    return fluxes;
}

YOKE_INLINE double advected(const struct mpdata_args *args, const struct entry *entry)
{
    double outflow = 0;
    EACH_AXIS (axis, args->dimensions) {
        const struct fluxes fluxes = fluxes_along(args, entry, axis);
        outflow += fluxes.high - fluxes.low;
    }
    return *in_slot(args, entry, args->launch.from) - mpdata_quotient(outflow, density_of(args, entry, 0));
}

YOKE_INLINE double antidiffusive(const struct mpdata_args *args, const struct entry *entry, int axis)
{
    const bool infinite = args->infinite;
    const int64_t left = entry->down[axis];
    reading psi = in_slot(args, entry, args->launch.from);
    mpdata_transverse across[2] = { { 0 } };
    EACH_AXIS (count, args->dimensions - 1) {
        const int index = count & 1, other = index + (index >= axis);
        const int64_t up = entry->up[other], down = entry->down[other], high = entry->high[other];
        reading velocity = in_slot(args, entry, args->launch.velocity + other);
        across[index].courant = (velocity[left] + velocity[left + high]) + (velocity[0] + velocity[high]);
        across[index].above = magnitudes(psi[left + up], psi[up], infinite);
        across[index].below = magnitudes(psi[left + down], psi[down], infinite);
    }
    return mpdata_antidiffusive(
        *in_slot(args, entry, args->launch.velocity + axis), mpdata_magnitude(psi[left], infinite),
        mpdata_magnitude(psi[0], infinite), across, args->dimensions - 1,
        mpdata_quotient(2, density_of(args, entry, left) + density_of(args, entry, 0)), infinite);
}

YOKE_INLINE void share(const struct mpdata_args *args, const struct entry *entry)
{
    reading psi = in_slot(args, entry, args->launch.from), start = in_slot(args, entry, args->launch.start);
    double lowest = mpdata_min(*psi, *start), highest = mpdata_max(*psi, *start), inflow = 0, outflow = 0;
    EACH_AXIS (axis, args->dimensions) {
        const int64_t down = entry->down[axis], up = entry->up[axis];
        const struct fluxes fluxes = fluxes_along(args, entry, axis);
        lowest = mpdata_min(lowest, mpdata_min(mpdata_min(psi[down], psi[up]), mpdata_min(start[down], start[up])));
        highest = mpdata_max(highest, mpdata_max(mpdata_max(psi[down], psi[up]), mpdata_max(start[down], start[up])));
        inflow += mpdata_positive(fluxes.low) - mpdata_negative(fluxes.high);
        outflow += mpdata_positive(fluxes.high) - mpdata_negative(fluxes.low);
    }
    const mpdata_shares shares = mpdata_bearable(*psi, lowest, highest, inflow, outflow, density_of(args, entry, 0));
    *in_slot(args, entry, args->launch.shares) = shares.in;
    *in_slot(args, entry, args->launch.shares + 1) = shares.out;
}

YOKE_INLINE void limit(const struct mpdata_args *args, const struct entry *entry, int axis)
{
    const int64_t down = entry->down[axis];
    reading psi = in_slot(args, entry, args->launch.from);
    reading in = in_slot(args, entry, args->launch.shares), out = in_slot(args, entry, args->launch.shares + 1);
    const mpdata_shares left = { in[down], out[down] }, right = { *in, *out };
    writing velocity = in_slot(args, entry, args->launch.corrective + axis);
    *velocity =
        mpdata_limit(*velocity, mpdata_corrective_flux(*velocity, psi[down], *psi, args->infinite), left, right);
}

YOKE_INLINE void run_stage(const struct task *task, const struct entry *entry)
{
    const struct mpdata_args *args = task->args;
    const mpdata_launch *launch = &args->launch;
    if (launch->stage == MPDATA_GATHER) {
        gather(task, entry, MPDATA_FIELD, launch->to);
        if (args->has_density)
            gather(task, entry, MPDATA_DENSITY, launch->density);
        EACH_AXIS (axis, args->dimensions) {
            gather(task, entry, MPDATA_COURANT + axis, launch->velocity + axis);
        }
    } else if (launch->stage == MPDATA_ANTIDIFFUSE) {
        EACH_AXIS (axis, args->dimensions) {
            const bool crossed = entry->is_cell && is_inner_face(&launch->window, axis, entry->at[axis]);
            *in_slot(args, entry, launch->corrective + axis) = crossed ? antidiffusive(args, entry, axis) : 0;
        }
    } else if (launch->stage == MPDATA_SHARE) {
        if (entry->is_cell)
            share(args, entry);
    } else if (launch->stage == MPDATA_LIMIT) {
        EACH_AXIS (axis, entry->is_cell ? args->dimensions : 0) {
            limit(args, entry, axis);
        }
    } else if (entry->is_target) {
        *output_at(task, entry->at) = advected(args, entry);
    }
}

#endif
