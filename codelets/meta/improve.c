/* Improve: a descent through the problem's neighbourhoods. meta_device.h has the same loop for a device's group. */
#include "tasks.h"

#include <string.h>

/* A launch has enough groups to fill a GPU, unless their states would take too much of its memory. */
enum { MOST_GROUPS = 2048, MOST_STATE_WORDS = 1 << 25 };

yoke_meta_descent meta_descent_of(const yoke_meta_problem *problem)
{
    const int64_t line_words = META_ALIGNMENT / sizeof(int64_t);
    yoke_meta_descent descent = {
        .cost_work = llround(problem->cost_work),
        .state_words = line_words * yoke_divide_up((int64_t)problem->device_state_bytes, META_ALIGNMENT),
    };
    int64_t end = 0;
    for (int i = 0; i < YOKE_META_NEIGHBOURHOODS; i++) {
        const yoke_meta_neighbourhood given = problem->neighbourhoods[i];
        const double move_work = problem->search[0]->best_move ? given.move_work : problem->cost_work;
        const int64_t window = problem->window_moves[i] ? yoke_min(problem->window_moves[i], given.moves) : given.moves;
        if (given.moves == 0)
            continue;
        descent.ends[descent.neighbourhoods] = end += given.moves;
        descent.windows[descent.neighbourhoods] = window;
        descent.scan_work[descent.neighbourhoods++] = llround((double)window * move_work);
    }
    return descent;
}

/* ---- On the host ---- */

struct scan {
    const yoke_meta_search *search;
    yoke_meta_element element;
    int64_t first_move;
};

/* For a problem without `best_move`. */
static yoke_meta_move try_each_move(const struct scan *scan, struct meta_desk desk, int64_t length, int64_t begin,
                                    int64_t end)
{
    const yoke_meta_element trial = { scan->element.instance, desk.trial, desk.state, desk.scratch,
                                      scan->element.cost };
    yoke_meta_move best = yoke_meta_stay(trial.cost);
    for (int64_t move = begin; move < end; move++) {
        memcpy(trial.solution, scan->element.solution, length * sizeof *trial.solution);
        scan->search->apply(&trial, move);
        best = yoke_meta_better(best, scan->search->cost(&trial), move);
    }
    return best;
}

static yoke_status scan_moves(const yoke_task *task, yoke_share share, void *context)
{
    const struct scan *scan = context;
    const struct meta_args *args = task->args;
    const struct meta_desk desk = meta_desk_of(args->problem, task->data[2], share.member);
    const int64_t begin = scan->first_move + share.begin, end = scan->first_move + share.end;
    yoke_meta_element element = scan->element;

    element.scratch = desk.scratch;
    *desk.best = scan->search->best_move ? scan->search->best_move(&element, begin, end)
                                         : try_each_move(scan, desk, args->problem->length, begin, end);
    return YOKE_OK;
}

/* The second level of parallelism. On one level, `member` scans all the moves. */
static yoke_meta_move best_move(const yoke_task *task, struct scan *scan, int64_t moves, int member)
{
    const struct meta_args *args = task->args;
    const int threads = (int)yoke_min(args->threads, task->team_size);
    if (threads == 1) {
        scan_moves(task, (yoke_share){ 0, moves, member }, scan);
        return *meta_desk_of(args->problem, task->data[2], member).best;
    }

    yoke_meta_move best = yoke_meta_stay(scan->element.cost);
    for (int i = 0; i < threads; i++)
        *meta_desk_of(args->problem, task->data[2], i).best = best;
    meta_split(task, moves, scan_moves, scan);
    for (int i = 0; i < threads; i++) {
        const yoke_meta_move own = *meta_desk_of(args->problem, task->data[2], i).best;
        best = yoke_meta_better(best, own.cost, own.index);
    }
    return best;
}

/* The search ends with this iteration, so its descents need not be finished. */
static bool is_cut_short(const struct meta_args *args)
{
    const volatile sig_atomic_t *stop = args->options->limits.stop;
    return (stop && *stop) || (args->deadline_s > 0 && yoke_now_s() >= args->deadline_s);
}

static void descend(const yoke_task *task, const yoke_meta_search *search, int64_t *row, int member)
{
    const struct meta_args *args = task->args;
    const yoke_meta_descent *descent = &args->descent;
    const struct meta_desk desk = meta_desk_of(args->problem, task->data[2], member);
    struct scan scan = { search, { task->data[0], meta_solution(row), desk.state, desk.scratch, 0 }, 0 };
    int64_t intensity = row[YOKE_META_INTENSITY];

    scan.element.cost = search->cost(&scan.element);
    row[YOKE_META_EFFORT] += descent->cost_work;
    for (yoke_meta_window window = yoke_meta_next_window(descent, (yoke_meta_window){ 0 });
         window.kind < descent->neighbourhoods && intensity > 0 && !is_cut_short(args);
         window = yoke_meta_next_window(descent, window)) {
        scan.first_move = window.begin;
        const yoke_meta_move best = best_move(task, &scan, window.end - window.begin, member);

        row[YOKE_META_EFFORT] += descent->scan_work[window.kind];
        if (best.cost < scan.element.cost) {
            search->apply(&scan.element, best.index);
            scan.element.cost = best.cost;
            intensity--;
            window.gained = true;
        }
    }
    row[YOKE_META_COST] = scan.element.cost;
}

static yoke_status improve_rows(const yoke_task *task, yoke_share share, void *search)
{
    for (int64_t i = share.begin; i < share.end; i++)
        if (meta_row(task, 1, i)[YOKE_META_INTENSITY] > 0)
            descend(task, search, meta_row(task, 1, i), share.member);
    return YOKE_OK;
}

yoke_status meta_improve(const yoke_task *task, const yoke_meta_search *search)
{
    const struct meta_args *args = task->args;
    if (args->threads > 1)
        return improve_rows(task, (yoke_share){ 0, task->shape[1].rows, 0 }, (void *)search);
    return yoke_team_split(task, task->shape[1].rows, 1, improve_rows, (void *)search);
}

/* ---- On a device ---- */

int64_t meta_device_groups(const yoke_meta_descent *descent, int64_t rows)
{
    return yoke_min(yoke_min(rows, MOST_GROUPS), yoke_divide_up(MOST_STATE_WORDS, descent->state_words + 1));
}

yoke_status meta_improve_on_device(const yoke_task *task)
{
    const struct meta_args *args = task->args;
    return yoke_launch(task, "meta_improve", meta_device_groups(&args->descent, task->shape[1].rows),
                       args->problem->device_threads);
}
