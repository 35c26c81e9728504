#include "codelets.h"

#include "step.h"
#include "survey_task.h"

#include <string.h>

YOKE_DECLARE_HOST_KERNELS(mpdata_survey_flow);
YOKE_DECLARE_HOST_KERNELS(mpdata_survey_field);
extern const yoke_program mpdata_survey_program;

static double cells_of(const yoke_task *task, int tile)
{
    const struct mpdata_args *args = task->args;
    return (double)(task->shape[tile].rows * task->shape[tile].columns * args->size[2]);
}

/* Of a launch whose threads take a few cells each. */
static int64_t groups_for(const yoke_task *task, int tile, int64_t most)
{
    return yoke_min(yoke_divide_up((int64_t)cells_of(task, tile), (int64_t)4 * MPDATA_SURVEY_THREADS), most);
}

#define READS_INPUTS                                                                                                   \
    YOKE_READ, YOKE_READ, YOKE_READ, YOKE_READ, YOKE_READ, YOKE_READ, YOKE_READ, YOKE_READ, YOKE_READ, YOKE_READ

/* ---- Steps ---- */

double mpdata_cell_work(const struct mpdata_args *args)
{
    return args->dimensions * (10 + (args->iterations - 1) * (args->limited ? 50 : 25));
}

static double step_work(const yoke_task *task)
{
    const struct mpdata_args *args = task->args;
    return cells_of(task, MPDATA_FIELD) * args->steps * mpdata_cell_work(args);
}

/* A lone step cannot share the cost of reading its inputs. */
static uint32_t step_kind(const yoke_task *task)
{
    const struct mpdata_args *args = task->args;
    return (uint32_t)(args->dimensions << 5 | (args->steps > 1) << 4 | (args->iterations > 1) << 3 |
                      args->limited << 2 | args->infinite << 1 | args->has_density);
}

const yoke_codelet mpdata_step = {
    .name = "mpdata_step",
    .access = { READS_INPUTS, YOKE_WRITE, YOKE_SCRATCH },
    .args_bytes = sizeof(struct mpdata_args),
    .work = step_work,
    .kind = step_kind,
    .host = YOKE_HOST_KERNELS(mpdata_step),
    .program = &mpdata_step_program,
    .device = mpdata_step_on_device,
};

/* ---- Surveys ---- */

static double flow_work(const yoke_task *task)
{
    return 20 * ((const struct mpdata_args *)task->args)->dimensions * cells_of(task, MPDATA_FIELD);
}

static yoke_status survey_flow_on_device(const yoke_task *task)
{
    return yoke_launch(task, "mpdata_survey_flow", groups_for(task, MPDATA_FIELD, MPDATA_SLOTS), MPDATA_SURVEY_THREADS);
}

const yoke_codelet mpdata_survey_flow = {
    .name = "mpdata_survey_flow",
    .access = { READS_INPUTS, YOKE_WRITE },
    .args_bytes = sizeof(struct mpdata_args),
    .work = flow_work,
    .host = YOKE_HOST_KERNELS(mpdata_survey_flow),
    .program = &mpdata_survey_program,
    .device = survey_flow_on_device,
};

static double pass_work(const yoke_task *task)
{
    return 8 * cells_of(task, 0);
}

static yoke_status survey_field_on_device(const yoke_task *task)
{
    return yoke_launch(task, "mpdata_survey_field", groups_for(task, MPDATA_SURVEYED, MPDATA_SLOTS),
                       MPDATA_SURVEY_THREADS);
}

const yoke_codelet mpdata_survey_field = {
    .name = "mpdata_survey_field",
    .access = { [MPDATA_SURVEYED] = YOKE_READ, [MPDATA_FIELD_REPORT] = YOKE_WRITE },
    .args_bytes = sizeof(struct mpdata_args),
    .work = pass_work,
    .host = YOKE_HOST_KERNELS(mpdata_survey_field),
    .program = &mpdata_survey_program,
    .device = survey_field_on_device,
};

/* ---- Copying ---- */

static yoke_status copy_rows(const yoke_task *task, yoke_share share, void *context)
{
    (void)context;
    const yoke_shape from = task->shape[0], to = task->shape[1];
    const int64_t pencil = ((const struct mpdata_args *)task->args)->size[2];
    const int64_t joined = from.stride == from.columns && to.stride == to.columns ? share.end - share.begin : 1;
    for (int64_t row = share.begin; row < share.end; row += joined)
        memcpy((double *)task->data[1] + row * to.stride * pencil,
               (const double *)task->data[0] + row * from.stride * pencil,
               joined * from.columns * pencil * sizeof(double));
    return YOKE_OK;
}

static yoke_status copy_on_host(const yoke_task *task)
{
    return yoke_team_split(task, task->shape[0].rows, 1, copy_rows, NULL);
}

static yoke_status copy_on_device(const yoke_task *task)
{
    return yoke_launch(task, "mpdata_copy", groups_for(task, 0, INT32_MAX), MPDATA_SURVEY_THREADS);
}

const yoke_codelet mpdata_copy = {
    .name = "mpdata_copy",
    .access = { YOKE_READ, YOKE_WRITE },
    .args_bytes = sizeof(struct mpdata_args),
    .work = pass_work,
    .host = { copy_on_host },
    .program = &mpdata_survey_program,
    .device = copy_on_device,
};
