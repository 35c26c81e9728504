/* A whole step in one launch, or two of donor cell. A group marches along axis 0. Its threads keep their own cells of
 * the last few planes in registers and show them to their neighbours in the group's memory, so the grid is read and
 * written once. The second pass trails the first. */
#ifndef MPDATA_DEVICE_MARCH_H
#define MPDATA_DEVICE_MARCH_H

#include "device_lines.h"

/* The planes in the group's memory. Those of velocities and fluxes are indexed by axis, from 1. A thread finds its high
 * faces with the next threads. Those at the rim of the patch, whose results are of no use, then look into a row that
 * follows each plane and is never written. */
enum {
    FIELD_PLANE,
    COURANT_PLANE = FIELD_PLANE,
    AGAIN_PLANE = 3, /* the field before a second step of donor cell */
    DONOR_PLANES,
    FLUX_PLANE = 2,
    SUM_PLANE = FLUX_PLANE + 3, /* from axis 0 */
    DENSITY_PLANE = SUM_PLANE + 3,
    PASSED_PLANE, /* two, by the parity of the plane */
    CORRECTED_PLANES = PASSED_PLANE + 2
};

enum { PLANE_DOUBLES = MPDATA_THREADS + MPDATA_LANES };

/* ---- Donor cell ---- */

/* A cell's Courant numbers and density. */
struct flow {
    double low[3], high[3], density;
};

/* A pass along a line: the field in the cell that comes next, and the flux through its low face across axis 0. */
struct donor {
    double psi, inflow;
};

/* `mine` points to the thread's place in the first plane of the group's memory. */
YOKE_INLINE struct flow find_flow(const struct line *line, YOKE_LOCAL const double *mine, struct reads reads,
                                  const struct flow *before)
{
    struct flow flow = { { before->high[0] }, { reads.of[MPDATA_COURANT] }, reads.of[MPDATA_DENSITY] };
    EACH_PATCH_AXIS (axis, line->form.dimensions) {
        flow.low[axis] = reads.of[MPDATA_COURANT + axis];
        flow.high[axis] = mine[(COURANT_PLANE + axis) * PLANE_DOUBLES + thread_step(line->form, axis)];
    }
    return flow;
}

YOKE_INLINE double drained(const struct line *line, double psi, double outflow, double density)
{
    return psi - (line->form.has_density ? mpdata_quotient(outflow, density) : outflow);
}

/* Returns the cell after the pass, and moves on to the one `above`. Its neighbours are around `shown`. */
YOKE_INLINE double donor_pass(const struct line *line, struct donor *donor, double above, const struct flow *flow,
                              YOKE_LOCAL const double *shown)
{
    const double psi = donor->psi, through = mpdata_flux(flow->high[0], psi, above);
    double outflow = through - donor->inflow;
    EACH_PATCH_AXIS (axis, line->form.dimensions)
        outflow += mpdata_flux(flow->high[axis], psi, shown[line->up[axis]]) -
                   mpdata_flux(flow->low[axis], shown[line->down[axis]], psi);
    donor->psi = above;
    donor->inflow = through;
    return drained(line, psi, outflow, flow->density);
}

/* ---- The corrective pass ---- */

/* A cell after the donor-cell pass. */
struct passed {
    double psi, density;
    double low[3], sum[3]; /* Courant numbers: of its low faces, and of both */
};

YOKE_INLINE struct passed passed_cell(double psi, const struct flow *flow)
{
    struct passed cell = { psi, flow->density };
    YOKE_UNROLL_FULLY
    for (int axis = 0; axis < 3; axis++) {
        cell.low[axis] = flow->low[axis];
        cell.sum[axis] = flow->low[axis] + flow->high[axis];
    }
    return cell;
}

/* Corrections trail the donor-cell pass by a plane. */
struct trail {
    struct passed cell;
    double below[3];     /* the field a plane before `cell`: on this line, and on those down axes 1 and 2 */
    double flux_0;       /* through its low face */
    double psi, density; /* of the cell before, which only waits for its neighbours' fluxes */
    double outflow;
};

YOKE_INLINE double corrective_flux(const struct line *line, bool infinite, double courant, double left, double right,
                                   const mpdata_transverse *across, double densities)
{
    const double velocity = mpdata_antidiffusive(courant, mpdata_magnitude(left, infinite),
                                                 mpdata_magnitude(right, infinite), across, line->form.dimensions - 1,
                                                 line->form.has_density ? mpdata_quotient(2, densities) : 1, infinite);
    return mpdata_corrective_flux(velocity, left, right, infinite);
}

/* Through the face between the trail's cell, whose plane is `here`, and `ahead`, whose plane is `above`. */
YOKE_INLINE double flux_ahead(const struct line *line, bool infinite, const struct trail *trail,
                              const struct passed *ahead, YOKE_LOCAL const double *here, YOKE_LOCAL const double *above)
{
    mpdata_transverse across[2];
    EACH_PATCH_AXIS (axis, line->form.dimensions) {
        const int up = line->up[axis], down = line->down[axis];
        across[axis - 1].courant = trail->cell.sum[axis] + ahead->sum[axis];
        across[axis - 1].above = magnitudes(here[up], above[up], infinite);
        across[axis - 1].below = magnitudes(here[down], above[down], infinite);
    }
    return corrective_flux(line, infinite, ahead->low[0], trail->cell.psi, ahead->psi, across,
                           trail->cell.density + ahead->density);
}

/* Through the low face of the trail's cell across axis 1 or 2. */
YOKE_INLINE double flux_aside(const struct line *line, bool infinite, int axis, const struct trail *trail,
                              YOKE_LOCAL const double *mine, YOKE_LOCAL const double *here,
                              YOKE_LOCAL const double *above)
{
    const int left = line->down[axis], other = 3 - axis;
    mpdata_transverse across[2];
    across[0].courant = mine[SUM_PLANE * PLANE_DOUBLES + left] + trail->cell.sum[0];
    across[0].above = magnitudes(above[left], above[0], infinite);
    across[0].below = magnitudes(trail->below[axis], trail->below[0], infinite);
    if (line->form.dimensions == 3) {
        const int up = line->up[other], down = line->down[other];
        across[1].courant = mine[(SUM_PLANE + other) * PLANE_DOUBLES + left] + trail->cell.sum[other];
        across[1].above = magnitudes(here[left + up], here[up], infinite);
        across[1].below = magnitudes(here[left + down], here[down], infinite);
    }
    return corrective_flux(line, infinite, trail->cell.low[axis], here[left], trail->cell.psi, across,
                           mine[DENSITY_PLANE * PLANE_DOUBLES + left] + trail->cell.density);
}

/* Shows the neighbours what they need for their fluxes, and returns the finished cell two planes behind `ahead`. */
YOKE_INLINE double show_and_finish(const struct line *line, const struct trail *trail, double ahead, int plane,
                                   YOKE_LOCAL double *mine)
{
    double outflow = trail->outflow;
    mine[(PASSED_PLANE + (plane & 1)) * PLANE_DOUBLES] = ahead;
    if (line->form.has_density)
        mine[DENSITY_PLANE * PLANE_DOUBLES] = trail->cell.density;
    EACH_AXIS (axis, line->form.dimensions) {
        YOKE_LOCAL const double *flux = mine + (FLUX_PLANE + axis) * PLANE_DOUBLES;
        mine[(SUM_PLANE + axis) * PLANE_DOUBLES] = trail->cell.sum[axis];
        if (axis > 0)
            outflow += flux[thread_step(line->form, axis)] - flux[0];
    }
    return drained(line, trail->psi, outflow, trail->density);
}

/* Finds the corrective fluxes of the plane before `plane`, and moves the trail on. `inner` is of the face between. */
YOKE_INLINE void correct(const struct line *line, bool infinite, struct trail *trail, const struct passed *ahead,
                         int plane, bool inner, YOKE_LOCAL double *mine)
{
    YOKE_LOCAL const double *above = mine + (PASSED_PLANE + (plane & 1)) * PLANE_DOUBLES;
    YOKE_LOCAL const double *here = mine + (PASSED_PLANE + (~plane & 1)) * PLANE_DOUBLES;
    const double through = flux_ahead(line, infinite, trail, ahead, here, above), flux_0 = inner ? through : 0;
    EACH_PATCH_AXIS (axis, line->form.dimensions) {
        const double flux = flux_aside(line, infinite, axis, trail, mine, here, above);
        mine[(FLUX_PLANE + axis) * PLANE_DOUBLES] = line->inner[axis] ? flux : 0;
    }
    EACH_AXIS (axis, line->form.dimensions)
        trail->below[axis] = (inner ? here : above)[line->down[axis]];
    trail->psi = trail->cell.psi;
    trail->density = trail->cell.density;
    trail->outflow = flux_0 - trail->flux_0;
    trail->flux_0 = flux_0;
    trail->cell = *ahead;
}

/* ---- The march ---- */

YOKE_INLINE void march(const struct task *task, struct form form, YOKE_LOCAL double *planes)
{
    const mpdata_launch *launch = &task->args->launch;
    const struct line line = find_line(launch, form);
    const bool corrects = form.iterations == 2, twice = !corrects && launch->passes == 2;
    /* Three planes go by until a first pass has all that it needs. Results come `lag` planes behind it. */
    const int start = line.at[0] - 2 - launch->passes, lag = corrects ? 2 : twice;
    const int begin = launch->window.wraps[0] ? start : launch->window.box.begin[0];
    const int end = launch->window.wraps[0] ? line.end + lag : launch->window.box.end[0];
    const int origin[3] = { 0, line.at[1], line.at[2] }, zero[3] = { 0 }, one[3] = { 1 };
    writing output = output_at(task, origin);
    const uint32_t output_step = (uint32_t)(output_at(task, one) - output_at(task, zero));
    YOKE_LOCAL double *mine = planes + yoke_thread();

    struct tracks tracks = find_tracks(task, &line, start + 1);
    struct reads coming = { { 0 } };
    struct flow before = { { 0 } };
    struct donor first = { 0 }, second = { 0 };
    struct trail trail = { { 0 } };
    for (int plane = start; plane < line.end + lag; plane++) {
        const struct reads reads = coming;
        if (plane + 1 < line.end + launch->passes - 1)
            coming = read_next_plane(task, &line, &tracks); /* in flight while this plane is worked on */
        EACH_AXIS (axis, form.dimensions)
            mine[(COURANT_PLANE + axis) * PLANE_DOUBLES] = axis ? reads.of[axis] : first.psi;
        if (twice)
            mine[AGAIN_PLANE * PLANE_DOUBLES] = second.psi;
        yoke_barrier();

        const struct flow flow = find_flow(&line, mine, reads, &before);
        const double psi = donor_pass(&line, &first, reads.of[MPDATA_FIELD], &flow, mine);
        /* Beyond an open edge, a second pass sees the edge cell. */
        const struct passed ahead = passed_cell(plane < end ? psi : corrects ? trail.cell.psi : second.psi, &flow);
        double result = psi;
        if (corrects) {
            result = show_and_finish(&line, &trail, ahead.psi, plane, mine);
        } else if (twice) {
            second.psi = plane > begin ? second.psi : psi;
            result = donor_pass(&line, &second, ahead.psi, &before, mine + AGAIN_PLANE * PLANE_DOUBLES);
        }
        before = flow;
        if (line.yields && plane - lag >= line.at[0])
            output[(int64_t)(plane - lag) * output_step] = result;
        yoke_barrier();
        if (corrects && line.needed && task->args->infinite)
            correct(&line, true, &trail, &ahead, plane, plane > begin && plane < end, mine);
        else if (corrects && line.needed)
            correct(&line, false, &trail, &ahead, plane, plane > begin && plane < end, mine);
    }
}

#endif
