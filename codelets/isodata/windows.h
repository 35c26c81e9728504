/* The image as windows of whole rows, and the tasks that read and write them.
 *
 * Windows are dealt to the ranks in turn. Each lies in a slot, which is a tile of pixels and a tile of labels. The
 * first windows are resident and have a slot each, and the others share a ring of slots. Before a pass has labelled
 * them, the labels tell which pixels are valid.
 */
#ifndef ISODATA_WINDOWS_H
#define ISODATA_WINDOWS_H

#include "isodata.h"

#include <yoke/graph.h>

struct windows {
    yoke_image image;
    /* The caller's memory, or else its callbacks. */
    const void *given_pixels;
    const uint8_t *given_valid;
    uint8_t *given_labels;
    yoke_isodata_io io;

    yoke_runtime *runtime;
    int64_t rows, count, resident, ring; /* rows of a window, and numbers of windows */
    bool loaded;                         /* the resident windows are in their slots */
    bool on_gpu; /* they stay on a GPU if there is one; the user's own tiles are left to the scheduler */
    yoke_array *pixels, *labels;
    yoke_array *peaks;                   /* the largest magnitude that each slot has held */
    yoke_array *readers, *writer, *gate; /* tiles by which callbacks take turns */
    double *read_s, write_s;
};

/* Pixels of more than 16 bits are summed in fixed point, for which their largest magnitude must be known. */
static inline bool isodata_is_wide(yoke_pixel_type type)
{
    return type > YOKE_PIXEL_INT16;
}

/* Chooses the windows and makes their arrays. A slot needs `sum_bytes` more for its sums. */
yoke_status isodata_plan_windows(struct windows *windows, double work_per_pixel, int64_t sum_bytes);

int64_t isodata_slot(const struct windows *windows, int64_t window);
int64_t isodata_window_rows(const struct windows *windows, int64_t window);

/* This rank's next window after `window`, or their count if there is none. Start from -1. */
int64_t isodata_next_own(const struct windows *windows, int64_t window);

/* Whether all pixels are valid without a look at them. The labels then have no contents before the first pass. */
bool isodata_all_valid(const struct windows *windows);

/* Submits what brings one of this rank's windows into its slot, unless it is there. */
void isodata_load(struct windows *windows, int64_t window);

/* The largest magnitude of a valid pixel, from a pass of its own. Collective. */
yoke_status isodata_find_peak(struct windows *windows, double *peak);

/* Submits the writing of a window's labels, if there is a callback for it. Collective, in the order of the windows. */
void isodata_write(struct windows *windows, int64_t window);

#endif
