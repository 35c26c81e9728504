#include "windows.h"

#include "assign_task.h"

#include <string.h>

/* A slot's low sums hold 2^31 terms, which limits both a window and the pixels that pass through a slot of the ring.
 * A ring of 8 slots on each rank keeps readers ahead of the workers. */
enum { MAX_WINDOW_BYTES = 1 << 29, MAX_SLOT_PIXELS = 1 << 30, RING_SLOTS = 8 };

/* ---- Tasks ---- */

struct window_args {
    struct windows *windows;
    int64_t first_row, rows;
    int reader;
    bool first_in_slot;
};

enum { LOAD_PIXELS, LOAD_LABELS, LOAD_PEAK, LOAD_TURN };

/* Leaves out the pixels of a row that are no measurements, and returns the largest magnitude among the others. */
static inline __attribute__((always_inline)) double screen_row(const void *pixels, int type, int bands, int64_t columns,
                                                               uint8_t *valid)
{
    double peak = 0;
    for (int band = 0; band < bands; band++)
        for (int64_t i = 0; i < columns; i++)
            if (!(fabs(isodata_pixel(pixels, type, band * columns + i)) < 1e30))
                valid[i] = 0;
    for (int band = 0; band < bands; band++) {
        for (int64_t i = 0; i < columns; i++) {
            const double magnitude = fabs(isodata_pixel(pixels, type, band * columns + i));
            if (__builtin_expect(magnitude > peak && valid[i], 0))
                peak = magnitude;
        }
    }
    return peak;
}

static void screen(const yoke_task *task)
{
    const struct window_args *args = task->args;
    const yoke_image *image = &args->windows->image;
    double *peak = task->data[LOAD_PEAK];
    *peak = args->first_in_slot ? 0 : *peak;
    for (int64_t row = 0; row < args->rows && isodata_is_wide(image->type); row++) {
        const char *pixels =
            (char *)task->data[LOAD_PIXELS] + row * image->columns * image->bands * yoke_pixel_bytes(image->type);
        uint8_t *valid = (uint8_t *)task->data[LOAD_LABELS] + row * image->columns;
        *peak = fmax(*peak, image->type == YOKE_PIXEL_FLOAT32
                                ? screen_row(pixels, PIXEL_F32, image->bands, image->columns, valid)
                                : screen_row(pixels, image->type, image->bands, image->columns, valid));
    }
}

static yoke_status load_kernel(const yoke_task *task)
{
    const struct window_args *args = task->args;
    const struct windows *windows = args->windows;
    const int64_t columns = windows->image.columns;
    if (windows->given_valid)
        memmove(task->data[LOAD_LABELS], windows->given_valid + args->first_row * columns, args->rows * columns);
    else
        memset(task->data[LOAD_LABELS], 1, args->rows * columns);
    if (windows->io.read) {
        const double begin_s = yoke_now_s();
        YOKE_TRY(windows->io.read(windows->io.context, args->reader, args->first_row, args->rows,
                                  task->data[LOAD_PIXELS], task->data[LOAD_LABELS]));
        windows->read_s[args->reader] += yoke_now_s() - begin_s;
    }
    screen(task);
    return YOKE_OK;
}

static yoke_status write_kernel(const yoke_task *task)
{
    const struct window_args *args = task->args;
    struct windows *windows = args->windows;
    const double begin_s = yoke_now_s();
    YOKE_TRY(windows->io.write(windows->io.context, args->first_row, args->rows, task->data[0]));
    windows->write_s += yoke_now_s() - begin_s;
    return YOKE_OK;
}

static double window_work(const yoke_task *task)
{
    return 8.0 * (double)((const struct window_args *)task->args)->rows * (double)task->shape[0].columns;
}

static const yoke_codelet read_codelet = {
    .name = "isodata_read",
    .access = { YOKE_WRITE, YOKE_WRITE, YOKE_READ_WRITE, YOKE_READ_WRITE },
    .args_bytes = sizeof(struct window_args),
    .work = window_work,
    .host = { load_kernel },
};

static const yoke_codelet screen_codelet = {
    .name = "isodata_screen",
    .access = { YOKE_READ, YOKE_WRITE, YOKE_READ_WRITE },
    .args_bytes = sizeof(struct window_args),
    .work = window_work,
    .host = { load_kernel },
};

static const yoke_codelet write_codelet = {
    .name = "isodata_write",
    .access = { YOKE_READ, YOKE_READ_WRITE, YOKE_READ },
    .args_bytes = sizeof(struct window_args),
    .work = window_work,
    .host = { write_kernel },
};

/* ---- Planning ---- */

/* Rounds to the file's blocks: up if that many rows are affordable, or else to a fraction of a block. */
static int64_t aligned_rows(int64_t rows, int64_t multiple, int64_t most)
{
    if (multiple <= most)
        return yoke_min(yoke_divide_up(rows, multiple), most / multiple) * multiple;
    return yoke_divide_up(multiple, yoke_divide_up(multiple, most));
}

/* A GPU takes a pass over its whole share in less time than a few tasks and their sums cost, so it gets one window,
 * unless cores must first read or screen the pixels. */
static int64_t suitable_rows(const struct windows *windows, double work_per_pixel)
{
    const yoke_image *image = &windows->image;
    const int64_t gpus = yoke_workforce_of(windows->runtime).gpus;
    if (gpus > 0 && isodata_all_valid(windows))
        return yoke_tuned_tile(windows->runtime, yoke_divide_up(image->rows, gpus), 1);
    return yoke_tile_size(windows->runtime, image->rows, work_per_pixel * (double)image->columns, 1);
}

static yoke_status choose_windows(struct windows *windows, double work_per_pixel, int64_t sum_bytes)
{
    const yoke_image *image = &windows->image;
    const int ranks = yoke_rank_count(windows->runtime);
    const int64_t row_bytes = image->columns * (image->bands * (int64_t)yoke_pixel_bytes(image->type) + 1);
    const int64_t memory = windows->io.memory_bytes > 0 ? windows->io.memory_bytes : INT64_MAX;
    if (row_bytes > MAX_WINDOW_BYTES)
        return YOKE_FAIL(YOKE_INVALID, "a row of the image takes %.0f MB, and at most %d MB are supported",
                         (double)row_bytes / 1e6, MAX_WINDOW_BYTES / 1000000);
    const int64_t fewest_slots = yoke_divide_up(image->rows * image->columns, MAX_SLOT_PIXELS);
    const int64_t least_bytes = fewest_slots * (row_bytes + sum_bytes), ring = yoke_max(RING_SLOTS, fewest_slots);
    if (memory < least_bytes)
        return YOKE_FAIL(YOKE_INVALID, "the memory limit is too low: this image needs at least %.0f kB",
                         ceil((double)least_bytes / 1e3));

    const double largest_bytes = fmin(MAX_WINDOW_BYTES, yoke_workforce_of(windows->runtime).gpu_bytes / 4);
    const int64_t affordable = yoke_min((int64_t)largest_bytes, memory / ring - sum_bytes) / row_bytes;
    const int64_t most = yoke_max(1, yoke_min(affordable, yoke_divide_up(image->rows, ranks)));
    const int64_t fewest = 8 * sum_bytes / row_bytes; /* so that the sums stay small beside the pixels */
    const int64_t wanted = yoke_max(fewest, suitable_rows(windows, work_per_pixel));
    const int64_t multiple = windows->io.row_multiple < image->rows / 2 ? yoke_max(windows->io.row_multiple, 1) : 1;
    windows->rows = aligned_rows(wanted, multiple, most);
    windows->resident = windows->count = yoke_divide_up(image->rows, windows->rows);

    const int64_t slots = memory / (windows->rows * row_bytes + sum_bytes);
    const double filled_ranks = yoke_effective_ranks(windows->runtime); /* when the heaviest rank is full */
    if ((double)slots * filled_ranks < (double)windows->count) {
        windows->ring = (int64_t)((double)yoke_min(slots, ring) * filled_ranks);
        windows->resident = (int64_t)((double)slots * filled_ranks) - windows->ring;
    }
    return YOKE_OK;
}

/* An array of doubles that start as 0, each a tile. */
static yoke_status create_cells(yoke_runtime *runtime, int64_t count, yoke_ownership ownership, yoke_array **array)
{
    const yoke_layout layout = { .rows = count,
                                 .columns = 1,
                                 .element_bytes = sizeof(double),
                                 .tile_rows = 1,
                                 .ownership = ownership,
                                 .memory = yoke_allocate(runtime, count, sizeof(double)) };
    return layout.memory ? yoke_array_create(runtime, &layout, array) : YOKE_FAILED;
}

yoke_status isodata_plan_windows(struct windows *windows, double work_per_pixel, int64_t sum_bytes)
{
    yoke_runtime *runtime = windows->runtime;
    const yoke_image *image = &windows->image;
    YOKE_TRY(choose_windows(windows, work_per_pixel, sum_bytes));
    const int64_t slots = windows->resident + windows->ring;
    windows->on_gpu = windows->ring == 0 && yoke_workforce_of(runtime).tile == 0;
    yoke_layout layout = { .rows = yoke_min(slots * windows->rows, image->rows),
                           .columns = image->columns,
                           .element_bytes = 1,
                           .tile_rows = windows->rows,
                           .ownership = YOKE_CYCLIC,
                           .memory = windows->given_labels };
    YOKE_TRY(yoke_array_create(runtime, &layout, &windows->labels));
    layout.columns *= image->bands;
    layout.element_bytes = yoke_pixel_bytes(image->type);
    layout.memory = (void *)windows->given_pixels;
    YOKE_TRY(yoke_array_create(runtime, &layout, &windows->pixels));
    YOKE_TRY(create_cells(runtime, slots, YOKE_CYCLIC, &windows->peaks));
    YOKE_TRY(create_cells(runtime, 1, YOKE_BLOCK, &windows->writer));
    YOKE_TRY(create_cells(runtime, 1, YOKE_REPLICATED, &windows->gate));
    YOKE_TRY(create_cells(runtime, windows->io.readers, YOKE_REPLICATED, &windows->readers));
    windows->read_s = yoke_allocate(runtime, windows->io.readers, sizeof(double));
    return windows->read_s ? YOKE_OK : YOKE_FAILED;
}

/* ---- Submitting ---- */

int64_t isodata_slot(const struct windows *windows, int64_t window)
{
    return window < windows->resident ? window : windows->resident + (window - windows->resident) % windows->ring;
}

int64_t isodata_next_own(const struct windows *windows, int64_t window)
{
    const int64_t slots = yoke_tile_count(windows->pixels), slot = isodata_slot(windows, window);
    int64_t next = yoke_next_own_tile(windows->pixels, slot);
    if (next == slots) { /* round the ring again, if this rank has a part of it */
        const int64_t first = yoke_next_own_tile(windows->pixels, windows->resident - 1);
        if (first == slots)
            return windows->count;
        next = first + windows->ring;
    }
    return yoke_min(window + next - slot, windows->count);
}

int64_t isodata_window_rows(const struct windows *windows, int64_t window)
{
    return yoke_min(windows->rows, windows->image.rows - window * windows->rows);
}

bool isodata_all_valid(const struct windows *windows)
{
    return !windows->io.read && !windows->given_valid && !isodata_is_wide(windows->image.type);
}

static struct window_args args_of(struct windows *windows, int64_t window)
{
    return (struct window_args){ .windows = windows,
                                 .first_row = window * windows->rows,
                                 .rows = isodata_window_rows(windows, window),
                                 .reader = (int)(window / yoke_rank_count(windows->runtime) % windows->io.readers),
                                 .first_in_slot = isodata_slot(windows, window) == window };
}

void isodata_load(struct windows *windows, int64_t window)
{
    if ((windows->loaded && window < windows->resident) || isodata_all_valid(windows))
        return;
    const struct window_args args = args_of(windows, window);
    const int64_t slot = isodata_slot(windows, window);
    yoke_submit(windows->runtime, &(yoke_call){ windows->io.read ? &read_codelet : &screen_codelet, &args,
                                                .tiles = { { windows->pixels, slot },
                                                           { windows->labels, slot },
                                                           { windows->peaks, slot },
                                                           { windows->readers, args.reader } } });
}

yoke_status isodata_find_peak(struct windows *windows, double *peak)
{
    for (int64_t window = isodata_next_own(windows, -1); window < windows->count;
         window = isodata_next_own(windows, window))
        isodata_load(windows, window);
    windows->loaded = true;
    return yoke_reduce_exact(windows->peaks, yoke_max_doubles, peak);
}

void isodata_write(struct windows *windows, int64_t window)
{
    if (!windows->io.write)
        return;
    yoke_runtime *runtime = windows->runtime;
    const struct window_args args = args_of(windows, window);
    yoke_submit(runtime, &(yoke_call){ &write_codelet, &args,
                                       .tiles = { { windows->labels, isodata_slot(windows, window) },
                                                  { windows->writer, 0 },
                                                  { windows->gate, 0 } } });
    /* Labels must not pile up on rank 0. It asks for only a few windows ahead of the writer, which holds large ones
     * back. Small ones come unasked, so all ranks wait for it too, once each has sent a few. */
    const int64_t ranks = yoke_rank_count(runtime), ahead = 2 * (int64_t)RING_SLOTS;
    if (ranks > 1 && (window + 1) % ahead == 0)
        yoke_array_update(windows->gate, &(double){ 0 });
    if (ranks > 1 && (window + 1) % (ahead * yoke_divide_up(ranks, 4)) == 0)
        yoke_agree(runtime, YOKE_OK);
}
