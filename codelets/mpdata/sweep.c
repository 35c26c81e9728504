/* The windows of a tile, and the pipeline of stages that moves through each. */
#include "sweep.h"

#include <unistd.h>

enum {
    LONGEST_ROW = 1536,
    BAND_DOUBLES = 512,
    DOUBLES_AHEAD = 512, /* between a prefetch and its copy */
    ROW_COST = 32,       /* of starting a row, in entries */
};

struct sweep {
    mpdata_kernels kernels;
    struct mpdata_pipeline pipeline;
    int64_t cuts[3]; /* windows along each axis */
};

/* ---- Windows ---- */

/* A window along one axis, in cells from the corner of the tile. */
struct span {
    int64_t begin, end; /* of the results */
    int64_t margin;
    int64_t low, high; /* the cells at open edges, or far away */
    int64_t origin;    /* the first entry held */
    bool wraps;        /* it holds a whole period, and needs no margin */
};

struct window {
    const yoke_task *task;
    const struct mpdata_pipeline *pipeline;
    mpdata_kernels kernels;
    struct span spans[3];
    double *memory;
    int64_t pitch, plane_doubles, band_rows;
    _Alignas(MPDATA_LINE * sizeof(double)) int64_t inner_along[LONGEST_ROW];
    struct mpdata_queue queue;
};

/* The cells that are still needed with `spent` of the margin gone. Faces begin with the cell before. */
static int64_t span_begin(const struct span *span, int spent, bool faces)
{
    return span->margin == 0 ? span->begin : yoke_max(span->begin - span->margin + spent, span->low) - faces;
}

static int64_t span_end(const struct span *span, int spent)
{
    return span->margin == 0 ? span->end : yoke_min(span->end + span->margin - spent, span->high + 1);
}

/* The entry that stands for `index`. */
static int64_t span_fold(const struct span *span, int64_t index, bool faces)
{
    if (span->wraps)
        return yoke_wrap(index, span->end);
    return yoke_max(span->low - faces, yoke_min(index, span->high));
}

static struct span make_span(const yoke_task *task, const struct sweep *sweep, int side, int64_t number)
{
    const struct mpdata_args *args = task->args;
    const int axis = sweep->pipeline.axes[side];
    const yoke_shape tile = task->shape[MPDATA_FIELD];
    const int64_t cells = mpdata_tile_cells(task, axis), first = axis == 0   ? tile.first_row
                                                                 : axis == 1 ? tile.first_column
                                                                             : 0;
    struct span span = { .begin = cells * number / sweep->cuts[side],
                         .end = cells * (number + 1) / sweep->cuts[side],
                         .low = args->open[axis] ? -first : INT64_MIN / 2,
                         .high = args->open[axis] ? args->size[axis] - 1 - first : INT64_MAX / 2 };
    span.wraps = side >= args->dimensions ||
                 (side == WINDOW_ROWS && !args->open[axis] && span.end - span.begin == args->size[axis]);
    span.margin = span.wraps ? 0 : sweep->pipeline.margin;
    span.origin = span_begin(&span, 1, true);
    return span;
}

static int64_t row_offset(const struct window *window, int64_t row, bool faces)
{
    const struct span *rows = &window->spans[WINDOW_ROWS];
    return (span_fold(rows, row, faces) - rows->origin) * window->pitch;
}

static double *plane_of(const struct window *window, int number, int64_t plane)
{
    const struct mpdata_ring *ring = &window->pipeline->rings[number];
    const struct span *planes = &window->spans[WINDOW_PLANES];
    const uint32_t age = (uint32_t)(span_fold(planes, plane, ring->faces) - planes->origin);
    return window->memory + (ring->first + age % (uint32_t)ring->planes) * window->plane_doubles;
}

/* A row has an entry beyond each open edge, which repeats the edge's cell. */
static int64_t row_end(const struct span *along)
{
    return yoke_min(along->end + along->margin, along->high + 2);
}

/* ---- Reading and writing ---- */

static void finish_transfers(struct window *window)
{
    struct mpdata_queue *queue = &window->queue;
    window->kernels.transfer(queue, true);
    queue->count = queue->copied = 0;
    queue->ahead = (mpdata_cursor){ 0 };
}

/* Queues `rows` runs like `run`. Where they interleave in the tile, each prefetches a part of what they all cover. */
static void queue_rows(struct window *window, mpdata_run run, mpdata_stretch rows, bool reading)
{
    struct mpdata_queue *queue = &window->queue;
    const int64_t hint_step = rows.stride == 1 ? run.count : rows.stride;
    const int64_t to_step = reading ? window->pitch : rows.stride, from_step = reading ? rows.stride : window->pitch;
    const double *hint = reading ? run.from : run.to;
    for (int64_t row = 0; row < rows.count; row++) {
        if (queue->count == MPDATA_MOST_RUNS)
            finish_transfers(window);
        queue->runs[queue->count++] = (mpdata_run){ .to = run.to + row * to_step,
                                                    .from = run.from + row * from_step,
                                                    .to_stride = run.to_stride,
                                                    .from_stride = run.from_stride,
                                                    .count = run.count,
                                                    .hint = hint + row * hint_step };
    }
}

static void read_plane(struct window *window, int input, int64_t plane)
{
    const int *axes = window->pipeline->axes;
    const struct span *spans = window->spans;
    const int along = axes[WINDOW_ALONG], across = axes[WINDOW_ROWS];
    int64_t begin[3], end[3], at[3];
    for (int side = 0; side < 3; side++) {
        const int axis = axes[side];
        const bool faces = input == MPDATA_COURANT + axis;
        begin[axis] = (side == WINDOW_PLANES ? plane : spans[side].origin) + faces;
        end[axis] = (side == WINDOW_ALONG ? row_end(&spans[side]) - faces : span_end(&spans[side], 0)) + faces;
        /* The high face of the margin's last cell is beyond the halo, and no result depends on it. */
        end[axis] = yoke_min(end[axis], spans[side].end + spans[side].margin + spans[side].wraps);
        at[axis] = begin[axis];
    }
    if (at[axes[WINDOW_PLANES]] >= end[axes[WINDOW_PLANES]])
        return;

    for (mpdata_stretch rows = { 0 }; at[across] < end[across]; at[across] += rows.count) {
        double *to = plane_of(window, input, plane) + (at[across] - begin[across]) * window->pitch;
        for (at[along] = begin[along]; at[along] < end[along];) {
            const double *from = mpdata_entry(window->task, input, at);
            const mpdata_stretch run =
                mpdata_stretch_from(window->task, input, at, from, along, end[along] - at[along]);
            rows = mpdata_stretch_from(window->task, input, at, from, across, end[across] - at[across]);
            queue_rows(window, (mpdata_run){ to, from, 1, run.stride, run.count, NULL }, rows, true);
            to += run.count;
            at[along] += run.count;
        }
    }
}

static void write_plane(struct window *window, int64_t plane)
{
    const int *axes = window->pipeline->axes;
    const struct span *along = &window->spans[WINDOW_ALONG], *rows = &window->spans[WINDOW_ROWS];
    const int64_t pencil = mpdata_tile_cells(window->task, 2);
    const int64_t strides[3] = { window->task->shape[MPDATA_NEXT].stride * pencil, pencil, 1 };
    const int64_t stride = strides[axes[WINDOW_ALONG]], row_stride = strides[axes[WINDOW_ROWS]];
    const double *from = plane_of(window, window->pipeline->output, plane) + row_offset(window, rows->begin, false) +
                         (along->begin - along->origin);
    double *to = (double *)window->task->data[MPDATA_NEXT] + plane * strides[axes[WINDOW_PLANES]] +
                 rows->begin * row_stride + along->begin * stride;
    queue_rows(window, (mpdata_run){ to, from, stride, 1, along->end - along->begin, NULL },
               (mpdata_stretch){ rows->end - rows->begin, row_stride }, false);
}

/* ---- Moving through a window ---- */

/* A mask for the high face of a cell. */
static int64_t inner_face(const struct span *span, int64_t cell)
{
    return cell < span->low || cell == span->high ? 0 : -1;
}

/* Gives the finished rows of a field their entries beyond open edges. */
static void repeat_edges(const struct window *window, const struct mpdata_band *band)
{
    const struct span *along = &window->spans[WINDOW_ALONG];
    double *rows = band->of[OPERAND_RESULT].plane[1] + band->rows.faces[1];
    if (along->origin < along->low)
        for (int64_t i = 0; i < band->length; i += window->pitch)
            rows[i] = rows[i + 1];
    if (row_end(along) > along->high + 1)
        for (int64_t i = along->high - along->origin; i < band->length; i += window->pitch)
            rows[i + 1] = rows[i];
}

/* How many rows from `row` on can form a band. One at an edge has other neighbours than the rest, and goes alone. */
static int64_t rows_in_band(const struct window *window, int64_t row, int64_t end)
{
    const struct span *rows = &window->spans[WINDOW_ROWS];
    const int64_t low = rows->wraps ? 0 : rows->low, high = rows->wraps ? rows->end - 1 : rows->high;
    return row <= low || row >= high ? 1 : yoke_min(window->band_rows, yoke_min(end, high) - row);
}

static void run_stage(struct window *window, const struct mpdata_stage *stage, int64_t plane)
{
    const struct mpdata_args *args = window->task->args;
    const struct span *planes = &window->spans[WINDOW_PLANES], *rows = &window->spans[WINDOW_ROWS];
    if (plane < span_begin(planes, stage->lag, stage->faces) || plane >= span_end(planes, stage->lag))
        return;

    struct mpdata_band band;
    band.kind = stage->kind;
    band.queue = &window->queue;
    band.inner_along = window->inner_along;
    band.inner[WINDOW_PLANES] = inner_face(planes, plane);
    for (int operand = 0; operand < OPERAND_COUNT; operand++)
        for (int i = 0; i < 3 && stage->rings[operand] != MPDATA_ABSENT; i++)
            band.of[operand].plane[i] = plane_of(window, stage->rings[operand], plane + i - 1);

    const bool cells = !window->pipeline->rings[stage->rings[OPERAND_RESULT]].faces;
    /* Where rows wrap, a stage that corrects needs the fluxes of the last row before it begins the first. */
    const bool primes = rows->wraps && args->dimensions == 3 && stage->faces && cells;
    const int64_t begin = span_begin(rows, stage->lag, stage->faces) - primes, end = span_end(rows, stage->lag);
    for (int64_t row = begin; row < end;) {
        const int64_t count = rows_in_band(window, row, end);
        band.length = count * window->pitch;
        band.inner[WINDOW_ROWS] = inner_face(rows, row);
        for (int i = 0; i < 3; i++) {
            band.rows.cells[i] = row_offset(window, row + i - 1, false);
            band.rows.faces[i] = row_offset(window, row + i - 1, true);
        }
        row += count;
        window->kernels.compute(args, &band);
        window->kernels.transfer(&window->queue, false);
        if (cells)
            repeat_edges(window, &band);
    }
}

static void move_through(struct window *window)
{
    const struct mpdata_args *args = window->task->args;
    const struct mpdata_pipeline *pipeline = window->pipeline;
    const struct span *planes = &window->spans[WINDOW_PLANES];
    const int64_t behind = !planes->wraps; /* in 1-D there is one plane, and no stage waits for another */
    const int64_t end = planes->end + planes->margin;

    for (int64_t front = planes->origin - 1; front <= end; front++) {
        if (front - 1 - planes->margin >= planes->begin)
            write_plane(window, front - 1 - planes->margin);
        for (int input = 0; input < MPDATA_INPUTS && front + 1 < span_end(planes, 0); input++)
            if (mpdata_has_input(*args, input))
                read_plane(window, input, front + 1);
        for (int i = 0; i < pipeline->stage_count && front >= planes->origin && front < end; i++)
            run_stage(window, &pipeline->stages[i], front - behind * pipeline->stages[i].lag);
        finish_transfers(window);
    }
}

static int64_t whole_lines(int64_t doubles)
{
    return yoke_divide_up(doubles, MPDATA_LINE) * MPDATA_LINE;
}

static void lay_out(struct window *window)
{
    const struct mpdata_args *args = window->task->args;
    const struct span *along = &window->spans[WINDOW_ALONG], *rows = &window->spans[WINDOW_ROWS];
    const int64_t row_count = span_end(rows, 0) - rows->origin;
    window->pitch = whole_lines(row_end(along) - along->origin);
    /* An odd number of lines spreads the planes over the sets of the cache. */
    window->plane_doubles = (window->pitch * row_count) | MPDATA_LINE;
    window->band_rows = yoke_max(1, BAND_DOUBLES / window->pitch);
    memset(window->inner_along, 0xff, window->band_rows * window->pitch * sizeof *window->inner_along);
    for (int64_t row = 0; row < window->band_rows; row++) {
        int64_t *inner = window->inner_along + row * window->pitch;
        inner[0] = inner_face(along, along->origin);
        if (along->high < row_end(along))
            inner[along->high - along->origin] = 0;
    }
    const bool interleaved = window->pipeline->axes[WINDOW_ALONG] != args->dimensions - 1;
    window->queue.lead = (int)(1 + yoke_divide_up(DOUBLES_AHEAD, window->pitch) + (interleaved ? row_count : 0));
}

static yoke_status sweep_share(const yoke_task *task, yoke_share share, void *context)
{
    const struct sweep *sweep = context;
    double *scratch =
        (double *)task->data[MPDATA_SCRATCH] + (int64_t)share.member * MPDATA_WINDOW_DOUBLES + MPDATA_LINE;
    struct window window = { .task = task, .pipeline = &sweep->pipeline, .kernels = sweep->kernels };
    window.memory = scratch + (MPDATA_LINE - (uintptr_t)scratch / sizeof *scratch % MPDATA_LINE);
    const unsigned mode = yoke_flush_subnormals(); /* a zero background fills with them */

    for (int64_t number = share.begin; number < share.end; number++) {
        const int64_t *cuts = sweep->cuts, across = number / cuts[WINDOW_ROWS];
        window.spans[WINDOW_ROWS] = make_span(task, sweep, WINDOW_ROWS, number % cuts[WINDOW_ROWS]);
        window.spans[WINDOW_ALONG] = make_span(task, sweep, WINDOW_ALONG, across % cuts[WINDOW_ALONG]);
        window.spans[WINDOW_PLANES] = make_span(task, sweep, WINDOW_PLANES, across / cuts[WINDOW_ALONG]);
        lay_out(&window);
        move_through(&window);
    }
    yoke_restore_subnormals(mode);
    return YOKE_OK;
}

/* ---- Cutting a tile into windows ---- */

/* A core's share of the last cache, but no less than keeps the margins small. */
int32_t mpdata_window_doubles(void)
{
    int64_t share = 0;
#ifdef _SC_LEVEL3_CACHE_SIZE
    share = sysconf(_SC_LEVEL3_CACHE_SIZE) / yoke_max(1, sysconf(_SC_NPROCESSORS_ONLN)) / (int64_t)sizeof(double);
#endif
    return (int32_t)yoke_max(MPDATA_WINDOW_DOUBLES / 2, yoke_min(share, MPDATA_WINDOW_DOUBLES));
}

/* Of the windows that fit, takes the shape that makes the fewest entries, margins included. */
static void cut_across(const yoke_task *task, struct sweep *sweep)
{
    const struct mpdata_args *args = task->args;
    const struct mpdata_pipeline *pipeline = &sweep->pipeline;
    const int64_t length = mpdata_tile_cells(task, pipeline->axes[WINDOW_ALONG]);
    const int64_t rows = mpdata_tile_cells(task, pipeline->axes[WINDOW_ROWS]);
    const int64_t margins = (int64_t)2 * pipeline->margin, row_margins = args->dimensions == 3 ? margins : 0;
    const int64_t room = (args->window_doubles - 3 * MPDATA_LINE) / pipeline->plane_count - MPDATA_LINE;
    int64_t least = INT64_MAX;

    for (int64_t pitch = whole_lines(margins + 1);
         pitch <= yoke_min(LONGEST_ROW, whole_lines(length + margins)) && room / pitch > row_margins;
         pitch += MPDATA_LINE) {
        const int64_t pieces = yoke_divide_up(length, pitch - margins);
        const bool whole = rows == args->size[pipeline->axes[WINDOW_ROWS]] && rows < room / pitch; /* has no margin */
        const int64_t strips = whole ? 1 : yoke_divide_up(rows, room / pitch - row_margins);
        const int64_t cost = pieces * (pitch + ROW_COST) * (rows + (whole ? 0 : strips * row_margins));
        if (cost < least) {
            least = cost;
            sweep->cuts[WINDOW_ALONG] = pieces;
            sweep->cuts[WINDOW_ROWS] = strips;
        }
    }
}

/* A team whose members would not get even shares cuts the sweeps too. */
static void cut_windows(const yoke_task *task, struct sweep *sweep)
{
    cut_across(task, sweep);
    const int64_t windows = sweep->cuts[WINDOW_ALONG] * sweep->cuts[WINDOW_ROWS];
    const int64_t planes = mpdata_tile_cells(task, sweep->pipeline.axes[WINDOW_PLANES]);
    const bool even = windows % task->team_size == 0 || windows >= (int64_t)4 * task->team_size;
    sweep->cuts[WINDOW_PLANES] =
        even ? 1 : yoke_min(task->team_size, yoke_divide_up(planes, (int64_t)2 * sweep->pipeline.margin));
}

yoke_status mpdata_sweep(const yoke_task *task, mpdata_kernels kernels)
{
    struct sweep sweep = { .kernels = kernels };
    mpdata_build_pipeline(task->args, &sweep.pipeline);
    cut_windows(task, &sweep);
    return yoke_team_split(task, sweep.cuts[0] * sweep.cuts[1] * sweep.cuts[2], 1, sweep_share, &sweep);
}
