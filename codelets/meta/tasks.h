/* The scheme's codelets. A batch is the elements that one iteration makes, as the rows that meta_move.h describes. */
#ifndef META_TASKS_H
#define META_TASKS_H

#include "meta.h"

enum { META_ALIGNMENT = 64, META_NAME_BYTES = 32 };

/* The arguments of every task. The pointers are to the caller's structs, on the rank that runs it. */
struct meta_args {
    yoke_meta_descent descent;
    const yoke_meta_problem *problem;
    const yoke_meta_options *options;
    int64_t iteration;
    int64_t members;     /* of the reference set, which has fewer than its rows while there are few distinct ones */
    double descent_work; /* expected of improving one element */
    double deadline_s;   /* by yoke_now_s(), or 0 */
    int threads;
};
_Static_assert(sizeof(struct meta_args) == sizeof(yoke_meta_arguments), "a device takes the same arguments");

/* What Include tells every rank. A row follows, which is the best element. */
enum { META_REPORT_MEMBERS, META_REPORT_EFFORT, META_REPORT_FIELDS };

/* Each problem has its own codelets, so that it has its own models. */
struct meta_codelets {
    yoke_codelet make;    /* instance, reference set, batch, workspace */
    yoke_codelet improve; /* instance, batch, workspace */
    yoke_codelet descend; /* the same for cores alone */
    yoke_codelet include; /* instance, whole batch, reference set, report, workspace */
};

/* They last as long as the process, since a runtime keeps the address of every codelet that it has seen. */
yoke_status meta_codelets_for(const yoke_meta_problem *problem, const struct meta_codelets **codelets);

/* Copies the rows that two tiles of differently tiled batches have in common. The second variant begins a tile. */
extern const yoke_codelet meta_copy, meta_copy_first;

/* ---- Rows and workspaces ---- */

static inline int64_t meta_row_words(const yoke_meta_problem *problem)
{
    return YOKE_META_FIELDS + yoke_divide_up(problem->length, 2);
}

static inline int64_t *meta_row(const yoke_task *task, int tile, int64_t row)
{
    return (int64_t *)task->data[tile] + row * task->shape[tile].stride;
}

static inline int32_t *meta_solution(int64_t *row)
{
    return (int32_t *)(row + YOKE_META_FIELDS);
}

/* One thread's part of the workspace. */
struct meta_desk {
    yoke_meta_move *best;
    void *state, *scratch;
    int32_t *trial;
};

int64_t meta_desk_bytes(const yoke_meta_problem *problem);
struct meta_desk meta_desk_of(const yoke_meta_problem *problem, void *workspace, int member);

/* Divides `count` items among at most the task's `threads`. */
yoke_status meta_split(const yoke_task *task, int64_t count, yoke_part *part, void *context);

/* ---- Initialize, Select and Combine ---- */

/* How some rows of a batch are made. It depends on no data. */
struct meta_tally {
    int64_t improved;
    double make_work;
};

int64_t meta_batch_size(const yoke_meta_parameters *parameters, int64_t iteration);
struct meta_tally meta_tally(const struct meta_args *args, int64_t first, int64_t count);
yoke_status meta_make(const yoke_task *task, const yoke_meta_search *search);

/* ---- Improve ---- */

yoke_meta_descent meta_descent_of(const yoke_meta_problem *problem);
int64_t meta_device_groups(const yoke_meta_descent *descent, int64_t rows);
yoke_status meta_improve(const yoke_task *task, const yoke_meta_search *search);
yoke_kernel meta_improve_on_device;

/* ---- Include ---- */

int64_t meta_include_bytes(const struct meta_args *args, int64_t batch_size);
yoke_kernel meta_include;

/* ---- Checks ---- */

yoke_status meta_check_problem(const yoke_meta_problem *problem);
yoke_status meta_check_options(const yoke_meta_options *options);

#endif
