/* The mapping problem's instance, and its callbacks outside the local search. */
#include "mapping.h"

#include "mapping_state.h"

#include <stdlib.h>
#include <string.h>

YOKE_META_DECLARE_SEARCHES(mapping_search);
extern const yoke_program mapping_improve_program;

#define MOST_VALUE 1e100 /* keeps all sums of products finite */

enum { LOAD_BITS = 50, LINK_BITS = 22, SWAP_BLOCK = 256, SWAP_ROWS = 8, DEVICE_THREADS = 128 };

/* ---- Making mappings ---- */

static struct mapping view_of(const yoke_meta_element *element)
{
    return mapping_view(element->instance, element->solution, element->state);
}

static bool can_run(const struct mapping *m, int64_t task, int64_t processor)
{
    return isfinite(m->time[processor * m->tasks + task]);
}

static int32_t draw_processor(const struct mapping *m, yoke_meta_random *random, int64_t task)
{
    int32_t processor = yoke_meta_draw(random, (int32_t)m->processors);
    while (!can_run(m, task, processor))
        processor = yoke_meta_draw(random, (int32_t)m->processors);
    return processor;
}

/* The task's time on a processor, with that of its messages to the tasks placed so far. */
static double partial_burden(const struct mapping *m, int64_t task, int64_t processor)
{
    double burden = m->time[processor * m->tasks + task];
    for (int end = m->first_end[task]; end < m->first_end[task + 1]; end++)
        if (m->home[m->partner[end]] >= 0)
            burden += m->volume[end] * m->link[processor * m->processors + m->home[m->partner[end]]];
    return burden;
}

/* The processor that best trades its load against the task's burden there, which counts `thrift` times. */
static int32_t best_processor(const struct mapping *m, int64_t task, double thrift)
{
    int32_t best = 0;
    double lowest = INFINITY;
    for (int32_t processor = 0; processor < m->processors; processor++) {
        const double score = m->load[processor] + thrift * partial_burden(m, task, processor);
        best = score < lowest ? processor : best;
        lowest = fmin(score, lowest);
    }
    return best;
}

enum { UNSEEN = -1, QUEUED = -2 };

/* Places a task, and queues its partners that are still unseen. */
static void place(const struct mapping *m, int64_t task, int32_t processor, int32_t *queue, int64_t *queued)
{
    m->load[processor] += partial_burden(m, task, processor);
    m->home[task] = processor;
    for (int end = m->first_end[task]; end < m->first_end[task + 1]; end++) {
        const int32_t partner = m->partner[end], there = m->home[partner];
        if (there >= 0)
            m->load[there] += m->volume[end] * m->link[processor * m->processors + there];
        if (there == UNSEEN) {
            m->home[partner] = QUEUED;
            queue[(*queued)++] = partner;
        }
    }
}

/* Spreads through the graph of messages from random tasks, so that most tasks find some partners placed. */
static void construct(const yoke_meta_element *element, yoke_meta_random *random, int greed)
{
    const struct mapping m = view_of(element);
    int32_t *roots = element->scratch, *queue = roots + m.tasks;
    const double thrift = 1 + yoke_meta_draw(random, (int32_t)(m.tasks / m.processors) + 2);
    const int strays = greed ? (int)((100 - greed) * yoke_min(m.tasks, 20)) : (int)(100 * m.tasks);

    memset(m.load, 0, (size_t)m.processors * sizeof *m.load);
    for (int32_t task = 0; task < m.tasks; task++) {
        const int32_t at = yoke_meta_draw(random, task + 1);
        roots[task] = at < task ? roots[at] : task;
        roots[at] = task;
        m.home[task] = UNSEEN;
    }
    for (int64_t placed = 0, queued = 0, root = 0; placed < m.tasks; placed++) {
        for (; placed == queued; root++)
            if (m.home[roots[root]] == UNSEEN)
                queue[queued++] = roots[root];
        const int32_t task = queue[placed];
        const bool stray = yoke_meta_draw(random, (int32_t)(100 * m.tasks)) < strays;
        place(&m, task, stray ? draw_processor(&m, random, task) : best_processor(&m, task, thrift), queue, &queued);
    }
}

/* Some processors get all the tasks that the second parent gives them, which keeps partners together. */
static void combine(const yoke_meta_element *element, yoke_meta_random *random, const int32_t *first,
                    const int32_t *second)
{
    const struct mapping m = view_of(element);
    bool *taken = element->scratch;
    for (int64_t processor = 0; processor < m.processors; processor++)
        taken[processor] = yoke_meta_draw(random, (int32_t)m.processors) == 0;
    taken[yoke_meta_draw(random, (int32_t)m.processors)] = true;
    for (int64_t task = 0; task < m.tasks; task++)
        m.home[task] = taken[second[task]] ? second[task] : first[task];
}

/* Sends a few tasks elsewhere with some of their partners, or now and then lets two processors trade all tasks. */
static void mutate(const yoke_meta_element *element, yoke_meta_random *random)
{
    const struct mapping m = view_of(element);
    if (yoke_meta_draw(random, (int32_t)(4 + m.tasks / 16)) == 0) {
        const int32_t one = yoke_meta_draw(random, (int32_t)m.processors);
        const int32_t other = yoke_meta_draw(random, (int32_t)m.processors);
        for (int64_t task = 0; task < m.tasks; task++)
            if ((m.home[task] == one || m.home[task] == other) && can_run(&m, task, one + other - m.home[task]))
                m.home[task] = one + other - m.home[task];
        return;
    }
    for (int changes = 2 + yoke_meta_draw(random, 3); changes > 0; changes--) {
        const int32_t task = yoke_meta_draw(random, (int32_t)m.tasks), to = draw_processor(&m, random, task);
        m.home[task] = to;
        for (int end = m.first_end[task]; end < m.first_end[task + 1]; end++)
            if (yoke_meta_draw(random, 3) == 0 && can_run(&m, m.partner[end], to))
                m.home[m.partner[end]] = to;
    }
}

/* ---- The model ---- */

static double link_of(const yoke_mapping_model *model, int64_t from, int64_t to)
{
    if (from == to)
        return 0;
    return model->links ? model->links[from * model->processors + to] : 1;
}

double yoke_mapping_loads(const yoke_mapping_model *model, const int32_t *solution, double *loads)
{
    double makespan = 0;
    memset(loads, 0, (size_t)model->processors * sizeof *loads);
    for (int64_t task = 0; task < model->tasks; task++)
        loads[solution[task]] += model->times[task * model->processors + solution[task]];
    for (int64_t i = 0; i < model->message_count; i++) {
        const int32_t from = solution[model->messages[i].from], to = solution[model->messages[i].to];
        loads[from] += model->messages[i].volume * link_of(model, from, to);
        loads[to] += model->messages[i].volume * link_of(model, from, to);
    }
    for (int64_t processor = 0; processor < model->processors; processor++)
        makespan = fmax(makespan, loads[processor]);
    return makespan;
}

static bool in_range(double value)
{
    return value >= 0 && value <= MOST_VALUE;
}

struct extent {
    double slowest_link, fastest_link;
    double messages; /* the time of all of them over the slowest link */
    double makespan; /* no mapping that gives each task its fastest processor takes longer */
};

static yoke_status survey_links(const yoke_mapping_model *model, struct extent *extent)
{
    for (int64_t from = 0; from < model->processors; from++) {
        for (int64_t to = 0; to < from; to++) {
            const double link = link_of(model, from, to);
            if (!in_range(link) || link != link_of(model, to, from))
                return YOKE_FAIL(YOKE_INVALID,
                                 "the link between processors %lld and %lld takes %g one way and %g the other; give "
                                 "one time from 0 to %g",
                                 (long long)to + 1, (long long)from + 1, link_of(model, to, from), link, MOST_VALUE);
            extent->slowest_link = fmax(extent->slowest_link, link);
            extent->fastest_link = fmin(extent->fastest_link, link);
        }
    }
    for (int64_t i = 0; i < model->message_count; i++) {
        const yoke_mapping_message message = model->messages[i];
        if (yoke_min(message.from, message.to) < 0 || yoke_max(message.from, message.to) >= model->tasks ||
            !in_range(message.volume))
            return YOKE_FAIL(YOKE_INVALID, "message %lld needs two of the %lld tasks and a volume from 0 to %g",
                             (long long)i + 1, (long long)model->tasks, MOST_VALUE);
        extent->messages += message.from == message.to ? 0 : message.volume * extent->slowest_link;
    }
    return YOKE_OK;
}

static yoke_status survey(const yoke_mapping_model *model, struct extent *extent)
{
    if (model->tasks < 1 || model->processors < 1 || model->processors > YOKE_MAPPING_MOST_PROCESSORS ||
        model->tasks > YOKE_MAPPING_MOST_PAIRS / model->processors || model->message_count < 0 ||
        model->message_count > YOKE_MAPPING_MOST_MESSAGES)
        return YOKE_FAIL(YOKE_INVALID,
                         "there are %lld tasks, %lld processors and %lld messages, but the limits are 1 to %d "
                         "processors, 1 to %d for tasks times processors, and %d messages",
                         (long long)model->tasks, (long long)model->processors, (long long)model->message_count,
                         YOKE_MAPPING_MOST_PROCESSORS, YOKE_MAPPING_MOST_PAIRS, YOKE_MAPPING_MOST_MESSAGES);
    *extent = (struct extent){ .fastest_link = INFINITY };
    YOKE_TRY(survey_links(model, extent));
    extent->makespan = extent->messages;
    for (int64_t task = 0; task < model->tasks; task++) {
        double fastest = INFINITY;
        for (int64_t processor = 0; processor < model->processors; processor++) {
            const double time = model->times[task * model->processors + processor];
            if (!in_range(time) && time != INFINITY)
                return YOKE_FAIL(YOKE_INVALID, "task %lld takes %g on processor %lld; give a time from 0 to %g",
                                 (long long)task + 1, time, (long long)processor + 1, MOST_VALUE);
            fastest = fmin(fastest, time);
        }
        if (fastest == INFINITY)
            return YOKE_FAIL(YOKE_INVALID, "task %lld can run on no processor", (long long)task + 1);
        extent->makespan += fastest;
    }
    return YOKE_OK;
}

/* ---- The instance ---- */

/* The power of two that brings `value` just below 2^bits, and so keeps whole numbers exact. */
static double scale_for(double value, int bits)
{
    int exponent;
    frexp(fmax(value, 1 / MOST_VALUE), &exponent);
    return ldexp(1, bits - exponent);
}

/* A time above a known makespan cannot be part of the best mapping. Ruling it out keeps a stand-in for "never", such as
 * 1e30, from swamping the others. Returns the scale of all times. */
static double pack_times(const yoke_mapping_model *model, const struct extent *extent, double *time)
{
    double most_load = 0;
    for (int64_t processor = 0; processor < model->processors; processor++) {
        double load = extent->messages;
        for (int64_t task = 0; task < model->tasks; task++) {
            const double given = model->times[task * model->processors + processor];
            time[processor * model->tasks + task] = given > extent->makespan ? INFINITY : given;
            load += given > extent->makespan ? 0 : given;
        }
        most_load = fmax(most_load, load);
    }
    const double scale = scale_for(most_load, LOAD_BITS);
    for (int64_t i = 0; i < model->processors * model->tasks; i++)
        time[i] = rint(time[i] * scale);
    return scale;
}

/* Links and volumes share the bits of their products. Equal links need none. */
static void pack_messages(const yoke_mapping_model *model, const struct extent *extent, double scale, double *link,
                          int64_t ends)
{
    const int64_t processors = model->processors;
    const double slowest = fmax(extent->slowest_link, 1 / MOST_VALUE);
    const double link_scale = extent->fastest_link >= slowest ? 1 / slowest : scale_for(slowest, LINK_BITS);
    double *volume = link + processors * processors;
    int32_t *first_end = (int32_t *)(volume + ends), *partner = first_end + model->tasks + 1;

    for (int64_t i = 0; i < processors * processors; i++)
        link[i] = rint(link_of(model, i / processors, i % processors) * link_scale);
    for (int64_t i = 0; i < 2 * model->message_count; i++) {
        const yoke_mapping_message message = model->messages[i / 2];
        first_end[i % 2 ? message.to : message.from] += message.from != message.to;
    }
    for (int64_t task = 0; task < model->tasks; task++)
        first_end[task + 1] += first_end[task];
    for (int64_t i = 0; i < 2 * model->message_count; i++) {
        const yoke_mapping_message message = model->messages[i / 2];
        if (message.from == message.to)
            continue;
        const int32_t end = --first_end[i % 2 ? message.to : message.from];
        partner[end] = i % 2 ? message.from : message.to;
        volume[end] = extent->messages > 0 ? rint(message.volume * (scale / link_scale)) : 0;
    }
}

double yoke_mapping_real_cost(const void *instance, int64_t cost)
{
    return (double)(cost >> MAPPING_TIE_BITS) * MAPPING_GRAIN * ((const struct mapping_instance *)instance)->time_unit;
}

static size_t instance_bytes(int64_t tasks, int64_t processors, int64_t ends)
{
    return sizeof(struct mapping_instance) +
           (size_t)(tasks * processors + processors * processors + ends + (tasks + ends) / 2 + 1) * sizeof(double);
}

yoke_status yoke_mapping_pack(const yoke_mapping_model *model, void **instance, size_t *bytes)
{
    struct extent extent;
    YOKE_TRY(survey(model, &extent));
    const int64_t tasks = model->tasks, processors = model->processors, ends = 2 * model->message_count;
    const int64_t pairs = tasks * processors, block = yoke_divide_up(tasks, yoke_divide_up(tasks, SWAP_BLOCK));
    *bytes = instance_bytes(tasks, processors, ends);
    struct mapping_instance *head = *instance = calloc(1, *bytes);
    if (!head)
        return YOKE_FAIL(YOKE_FAILED, "not enough memory for %lld tasks", (long long)tasks);

    double *time = (double *)(head + 1);
    const double scale = pack_times(model, &extent, time);
    pack_messages(model, &extent, scale, time + pairs, ends);
    *head = (struct mapping_instance){ tasks, processors, ends, block, 1 / scale };
    return YOKE_OK;
}

void yoke_mapping_pose(const void *instance, yoke_meta_problem *problem)
{
    const struct mapping_instance *head = instance;
    const int64_t tasks = head->tasks, processors = head->processors, ends = head->ends, block = head->block;
    const int64_t pairs = tasks * processors;
    const size_t state_bytes = (size_t)(processors + 2 * pairs + 2 * tasks) * sizeof(double);
    const double cost_work = 8. * (double)(pairs + ends * processors);
    *problem = (yoke_meta_problem){
        .name = "mapping",
        .instance = head,
        .instance_bytes = instance_bytes(tasks, processors, ends),
        .length = tasks,
        .state_bytes = state_bytes,
        .scratch_bytes = (size_t)yoke_max(2 * tasks, processors) * sizeof(int32_t),
        .cost_work = cost_work,
        .construct_work = 2 * cost_work,
        .neighbourhoods = { { mapping_transfers(tasks, processors), 12 },
                            { tasks * block, 16. / (double)processors },
                            { tasks * block, 8 } },
        .construct = construct,
        .combine = combine,
        .mutate = mutate,
        .search = YOKE_META_SEARCHES(mapping_search),
        .program = &mapping_improve_program,
        .device_threads = DEVICE_THREADS,
        .device_state_bytes = state_bytes,
        /* The second neighbourhood has moves for only one task in `processors`. */
        .window_moves = { MAPPING_STRIP * processors, processors * block, SWAP_ROWS * block },
    };
}
