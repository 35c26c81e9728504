/* A pass over the image, which gives each pixel the label of the nearest mean and sums up the classes. */
#ifndef ISODATA_ASSIGN_H
#define ISODATA_ASSIGN_H

#include "assign_task.h"
#include "classes.h"
#include "windows.h"

/* The means of one pass, as the kernels take them. */
struct table {
    int candidates;
    float nearest, farthest;
    yoke_array *means, *weights;
};

struct assigner {
    struct windows windows;
    struct classes classes;
    struct assign_args args;
    int passes;
    struct table tables[2]; /* of this pass and the one before, in turn */
    yoke_array *sums, *scratch;
    int64_t sum_words, *totals, *changes;
    double *means;           /* where a table is put together */
    isodata_weight *weights; /* likewise */
    int64_t moved;           /* pixels, in the latest pass with SUM_MOVES */
};

double isodata_work_per_pixel(int bands, int classes);

/* Needs the image and its source in `windows`, and the `bands` and `capacity` of `classes`. For use in `prepare`. */
yoke_status isodata_prepare(yoke_runtime *runtime, struct assigner *assigner, int classes);

/* The first pass, which gives all valid pixels label 1 and so measures the image. Collective. */
yoke_status isodata_survey(struct assigner *assigner);

/* Assigns the pixels to the live classes, and updates the classes' counts, centroids and sds. SUM_MOVES builds on the
 * pass before. A `last` pass writes the labels. Collective. */
yoke_status isodata_assign(struct assigner *assigner, int summing, bool last);

#endif
