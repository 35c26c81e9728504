/* The launches of a step task on a device. */
#include "step.h"

#include <stdio.h>

/* Whether one launch takes a whole step, or two of donor cell. */
static bool marches(const struct mpdata_args *args)
{
    return args->dimensions > 1 && (args->iterations == 1 || (args->iterations == 2 && !args->limited));
}

static mpdata_box cells_of(const struct mpdata_args *args, yoke_shape tile)
{
    return (mpdata_box){ .end = { (int32_t)tile.rows, (int32_t)tile.columns, (int32_t)args->size[2] } };
}

/* Slots have room for the last face along each axis that does not wrap. */
static mpdata_window find_window(const struct mpdata_args *args, yoke_shape tile)
{
    const int64_t first[3] = { tile.first_row, tile.first_column, 0 };
    const int64_t margin = (int64_t)args->steps * mpdata_reach(*args);
    mpdata_window window = { .box = cells_of(args, tile), .slot_doubles = 1 };
    for (int axis = args->dimensions - 1; axis >= 0; axis--) {
        const int64_t cells = window.box.end[axis], beyond = args->size[axis] - first[axis] - cells;
        const bool open = args->open[axis], wraps = !open && cells == args->size[axis];
        if (!wraps) {
            window.box.begin[axis] -= (int32_t)(open ? yoke_min(margin, first[axis]) : margin);
            window.box.end[axis] += (int32_t)(open ? yoke_min(margin, beyond) : margin);
        }
        window.wraps[axis] = wraps;
        window.last_face[axis] = (int32_t)yoke_min(window.box.end[axis], cells + margin - 1);
        window.stride[axis] = (uint32_t)window.slot_doubles;
        window.slot_doubles *= window.box.end[axis] - window.box.begin[axis] + !wraps;
    }
    return window;
}

/* The first slot of each array of the stages. Those of the field come before them. */
enum { FIELD_SLOTS = 3 };
struct slots {
    int courant, density, corrective[2], shares, count;
};

static struct slots lay_out(const struct mpdata_args *args)
{
    struct slots slots = { .courant = FIELD_SLOTS };
    slots.density = slots.courant + args->dimensions;
    slots.corrective[0] = slots.density + (args->has_density != 0);
    slots.corrective[1] = slots.corrective[0] + (args->iterations > 1) * args->dimensions;
    slots.shares = slots.corrective[1] + (args->iterations > 2) * args->dimensions;
    slots.count = slots.shares + (args->limited ? 2 : 0);
    return slots;
}

int64_t mpdata_device_scratch(struct mpdata_args args, yoke_shape tile)
{
    const mpdata_box cells = cells_of(&args, tile);
    const int64_t margin = (int64_t)args.steps * mpdata_reach(args);
    int64_t doubles = marches(&args) ? yoke_min((args.steps * args.iterations - 1) / 2, 2) : lay_out(&args).count;
    for (int axis = 0; axis < args.dimensions; axis++)
        doubles *= cells.end[axis] + 1 + (cells.end[axis] < args.size[axis] ? 2 * margin : 0);
    return doubles;
}

/* A group spends a few planes on starting, so it takes many, unless that would leave too few groups to fill a GPU. */
static int64_t divide_target(mpdata_launch *launch, int dimensions)
{
    enum { FEWEST_PLANES = 8, MOST_PLANES = 128, ENOUGH_GROUPS = 1024 };
    int64_t patches = 1;
    for (int axis = 1; axis < dimensions; axis++) {
        const int yield = mpdata_patch(dimensions, axis) - 2 * launch->passes;
        launch->groups[axis] = (uint32_t)yoke_divide_up(launch->target.end[axis] - launch->target.begin[axis], yield);
        patches *= launch->groups[axis];
    }
    const int64_t rows = launch->target.end[0] - launch->target.begin[0];
    const int64_t most = yoke_max(FEWEST_PLANES, yoke_min(rows * patches / ENOUGH_GROUPS, MOST_PLANES));
    launch->groups[0] = (uint32_t)yoke_divide_up(rows, most);
    launch->planes = (int32_t)yoke_divide_up(rows, launch->groups[0]);
    return patches * launch->groups[0];
}

static yoke_status march(const yoke_task *task, struct mpdata_args *args)
{
    char kernel[YOKE_NAME_BYTES];
    snprintf(kernel, sizeof kernel, "mpdata_march_%d%d%d", args->dimensions, args->iterations, args->has_density != 0);
    mpdata_launch *launch = &args->launch;
    launch->to = MPDATA_TILE;
    for (int left = args->steps * args->iterations; left > 0;) {
        launch->passes = (int32_t)yoke_min(left, 2);
        left -= launch->passes;
        launch->from = launch->to;
        launch->to = left == 0 ? MPDATA_TILE : launch->from == 0;
        launch->target = left == 0 ? cells_of(args, task->shape[MPDATA_NEXT]) : launch->window.box;
        const int64_t groups = divide_target(launch, args->dimensions);
        YOKE_TRY(yoke_launch_with(task, args, kernel, groups, MPDATA_THREADS));
    }
    return YOKE_OK;
}

static yoke_status run_stage(const yoke_task *task, struct mpdata_args *args, int stage)
{
    const int64_t groups = yoke_divide_up(args->launch.window.slot_doubles, MPDATA_STAGE_THREADS);
    args->launch.stage = stage;
    return yoke_launch_with(task, args, "mpdata_stage", groups, MPDATA_STAGE_THREADS);
}

/* The passes of a step alternate between the two slots that do not hold its start, which the limiter needs. */
static yoke_status run_pass(const yoke_task *task, struct mpdata_args *args, struct slots slots, int pass, bool last)
{
    mpdata_launch *launch = &args->launch;
    launch->from = launch->to;
    if (pass == 0)
        launch->start = launch->from;
    launch->to = last ? MPDATA_TILE : (launch->start + 1 + pass % 2) % FIELD_SLOTS;
    launch->target = last ? cells_of(args, task->shape[MPDATA_NEXT]) : launch->window.box;
    launch->velocity = pass < 2 ? slots.courant : slots.corrective[pass % 2];
    launch->corrective = slots.corrective[(pass + 1) % 2];
    if (pass == 0)
        return run_stage(task, args, MPDATA_DONOR);
    YOKE_TRY(run_stage(task, args, MPDATA_ANTIDIFFUSE));
    if (args->limited) {
        YOKE_TRY(run_stage(task, args, MPDATA_SHARE));
        YOKE_TRY(run_stage(task, args, MPDATA_LIMIT));
    }
    return run_stage(task, args, MPDATA_CORRECT);
}

static yoke_status run_stages(const yoke_task *task, struct mpdata_args *args)
{
    const struct slots slots = lay_out(args);
    args->launch.velocity = slots.courant;
    args->launch.density = slots.density;
    args->launch.shares = slots.shares;
    YOKE_TRY(run_stage(task, args, MPDATA_GATHER));
    for (int step = 0; step < args->steps; step++)
        for (int pass = 0; pass < args->iterations; pass++)
            YOKE_TRY(run_pass(task, args, slots, pass, step == args->steps - 1 && pass == args->iterations - 1));
    return YOKE_OK;
}

yoke_status mpdata_step_on_device(const yoke_task *task)
{
    struct mpdata_args args = *(const struct mpdata_args *)task->args;
    args.launch = (mpdata_launch){ .window = find_window(&args, task->shape[MPDATA_NEXT]) };
    return marches(&args) ? march(task, &args) : run_stages(task, &args);
}
