/* The table entries of the scheme's codelets, with their work estimates, and the workspace that they share. */
#include "tasks.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* ---- Workspaces ---- */

static int64_t padded(size_t bytes)
{
    return yoke_divide_up((int64_t)bytes, META_ALIGNMENT) * META_ALIGNMENT;
}

/* One line holds the best move, and the workspace has one more for each desk, to be aligned with. */
int64_t meta_desk_bytes(const yoke_meta_problem *problem)
{
    return 2 * padded(sizeof(yoke_meta_move)) + padded(problem->state_bytes) + padded(problem->scratch_bytes) +
           padded(problem->length * sizeof(int32_t));
}

struct meta_desk meta_desk_of(const yoke_meta_problem *problem, void *workspace, int member)
{
    char *desk = (char *)workspace + -(uintptr_t)workspace % META_ALIGNMENT + member * meta_desk_bytes(problem);
    char *state = desk + padded(sizeof(yoke_meta_move)), *scratch = state + padded(problem->state_bytes);
    return (struct meta_desk){ (void *)desk, state, scratch, (void *)(scratch + padded(problem->scratch_bytes)) };
}

yoke_status meta_split(const yoke_task *task, int64_t count, yoke_part *part, void *context)
{
    const struct meta_args *args = task->args;
    const int64_t threads = yoke_min(args->threads, task->team_size);
    return yoke_team_split(task, count, yoke_max(1, yoke_divide_up(count, threads)), part, context);
}

/* ---- Copying ---- */

static int64_t common_begin(const yoke_task *task)
{
    return yoke_max(task->shape[0].first_row, task->shape[1].first_row);
}

static int64_t common_end(const yoke_task *task)
{
    return yoke_min(task->shape[0].first_row + task->shape[0].rows, task->shape[1].first_row + task->shape[1].rows);
}

static double copy_work(const yoke_task *task)
{
    return 1000 + 4.0 * (double)((common_end(task) - common_begin(task)) * task->shape[0].columns);
}

static yoke_status copy(const yoke_task *task)
{
    for (int64_t row = common_begin(task); row < common_end(task); row++)
        memcpy(meta_row(task, 1, row - task->shape[1].first_row), meta_row(task, 0, row - task->shape[0].first_row),
               task->shape[0].columns * sizeof(int64_t));
    return YOKE_OK;
}

const yoke_codelet meta_copy = {
    .name = "meta_copy", .access = { YOKE_READ, YOKE_READ_WRITE }, .work = copy_work, .host = { copy }
};
const yoke_codelet meta_copy_first = {
    .name = "meta_copy_first", .access = { YOKE_READ, YOKE_WRITE }, .work = copy_work, .host = { copy }
};

/* ---- A problem's codelets ---- */

static double make_work(const yoke_task *task)
{
    return meta_tally(task->args, task->shape[2].first_row, task->shape[2].rows).make_work;
}

static double improve_work(const yoke_task *task)
{
    const struct meta_args *args = task->args;
    return args->descent_work * (double)meta_tally(args, task->shape[1].first_row, task->shape[1].rows).improved;
}

static double include_work(const yoke_task *task)
{
    const struct meta_args *args = task->args;
    const int64_t kept = task->shape[2].rows, distances = args->options->parameters.diverse ? kept : 1;
    return (double)(task->shape[1].rows + kept) * (200 + (double)(distances * args->problem->length));
}

/* Initialize's estimate of a descent is a guess, whereas later ones are measured, so they are modelled apart. */
static uint32_t kind(const yoke_task *task)
{
    const struct meta_args *args = task->args;
    return (args->iteration > 0) + 2 * (uint32_t)args->threads;
}

static const yoke_meta_search *search_for(const yoke_task *task, yoke_isa isa)
{
    const struct meta_args *args = task->args;
    while (!args->problem->search[isa])
        isa--;
    return args->problem->search[isa];
}

#define DEFINE_BUILDS(suffix, isa)                                                                                     \
    static yoke_status make_##suffix(const yoke_task *task)                                                            \
    {                                                                                                                  \
        return meta_make(task, search_for(task, isa));                                                                 \
    }                                                                                                                  \
    static yoke_status improve_##suffix(const yoke_task *task)                                                         \
    {                                                                                                                  \
        return meta_improve(task, search_for(task, isa));                                                              \
    }

DEFINE_BUILDS(generic, YOKE_ISA_GENERIC)
DEFINE_BUILDS(avx2, YOKE_ISA_AVX2)
DEFINE_BUILDS(avx512, YOKE_ISA_AVX512)

struct entry {
    struct meta_codelets codelets;
    char problem[META_NAME_BYTES + 1];
    char make[YOKE_NAME_BYTES], improve[YOKE_NAME_BYTES], descend[YOKE_NAME_BYTES], include[YOKE_NAME_BYTES];
    struct entry *next;
};

static void describe(struct entry *entry, const yoke_meta_problem *problem)
{
    snprintf(entry->problem, sizeof entry->problem, "%s", problem->name);
    snprintf(entry->make, sizeof entry->make, "meta_%s_make", problem->name);
    snprintf(entry->improve, sizeof entry->improve, "meta_%s_improve", problem->name);
    snprintf(entry->descend, sizeof entry->descend, "meta_%s_descend", problem->name);
    snprintf(entry->include, sizeof entry->include, "meta_%s_include", problem->name);
    entry->codelets = (struct meta_codelets){
        .make = { .name = entry->make,
                  .access = { YOKE_READ, YOKE_READ, YOKE_WRITE, YOKE_SCRATCH },
                  .args_bytes = sizeof(struct meta_args),
                  .work = make_work,
                  .kind = kind,
                  .host = { make_generic, make_avx2, make_avx512 } },
        .improve = { .name = entry->improve,
                     .access = { YOKE_READ, YOKE_READ_WRITE, YOKE_SCRATCH },
                     .args_bytes = sizeof(struct meta_args),
                     .work = improve_work,
                     .kind = kind,
                     .host = { improve_generic, improve_avx2, improve_avx512 } },
        .include = { .name = entry->include,
                     .access = { YOKE_READ, YOKE_READ, YOKE_READ_WRITE, YOKE_WRITE, YOKE_SCRATCH },
                     .args_bytes = sizeof(struct meta_args),
                     .work = include_work,
                     .kind = kind,
                     .host = { meta_include } },
    };
    entry->codelets.descend = entry->codelets.improve;
    entry->codelets.descend.name = entry->descend;
    entry->codelets.improve.program = problem->program;
    entry->codelets.improve.device = problem->program ? meta_improve_on_device : NULL;
}

/* A process has one runtime at a time, and one thread uses it, so the list needs no lock. */
yoke_status meta_codelets_for(const yoke_meta_problem *problem, const struct meta_codelets **codelets)
{
    static struct entry *entries;
    struct entry *entry = entries;
    while (entry && (strcmp(entry->problem, problem->name) != 0 || entry->codelets.improve.program != problem->program))
        entry = entry->next;
    if (!entry) {
        if (!(entry = malloc(sizeof *entry)))
            return YOKE_FAIL(YOKE_FAILED, "out of memory");
        describe(entry, problem);
        entry->next = entries;
        entries = entry;
    }
    *codelets = &entry->codelets;
    return YOKE_OK;
}
