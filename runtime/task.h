/* One task's way through a worker. */
#ifndef RUNTIME_TASK_H
#define RUNTIME_TASK_H

#include "array.h"
#include "model.h"

/* The cl_arg of a StarPU task. */
struct task {
    yoke_task view; /* first, so that the kernel's pointer leads back here */
    struct model *model;
    struct footprint *footprint;
    double work;
    struct tile *tiles[YOKE_MAX_TILES];
    /* Set when it runs. */
    struct worker *worker;
    double begin_s, predicted_s;
    _Alignas(max_align_t) char args[];
};

static inline const struct task *task_of(const yoke_task *view)
{
    return (const struct task *)view;
}

/* The build of the host kernels for a task that runs on a core. */
yoke_isa task_isa(const struct task *task);

/* Fills in the StarPU codelet and model of `model`, for the workers present. */
void task_describe(struct model *model);

/* Enters a task that has ended in its worker's counts, its model and the critical path. */
void task_account(struct task *task, double measured_s);

/* The epilogue of a task that may have run on a device, where the kernel ends long after its launch. */
void task_finish_on_device(void *argument);

/* Runs a task on the calling thread, once the tasks that it depends on have run. */
void task_run_here(struct task *task);

/* predict.c */

/* What the model gives for a worker of the variant that does not lag. */
double task_expected_s(const struct task *task, enum variant variant);

/* The cost function of every codelet's StarPU model. */
double task_predict_us(struct starpu_task *starpu_task, struct starpu_perfmodel_arch *arch, unsigned implementation);

#endif
