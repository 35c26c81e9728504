/* What the files of yoke-isodata share. */
#ifndef ISODATA_PROGRAM_H
#define ISODATA_PROGRAM_H

#include "../io/image.h"

#include "../cli/cli.h"

enum { ISODATA_MAX_READERS = 8 };

/* Where the pixels come from: a file, or a formula of their position. */
struct isodata_source {
    yoke_image shape;
    const char *path; /* NULL for a random image */
    uint64_t seed;
    yoke_image_choice choice;
    yoke_image_file files[ISODATA_MAX_READERS]; /* one for each reader; all but the first are opened on first use */
};

/* The labels on rank 0, between computing and writing: in memory, or else in a file that has no name. */
struct isodata_labels {
    int64_t columns, rows;
    uint8_t *memory;
    FILE *file;
};

struct isodata_state {
    struct isodata_source source;
    void *pixels; /* the whole of a random image, if it fits in memory; otherwise `io` reads windows */
    yoke_isodata_io io;
    yoke_isodata_options method;
    double *initial_means;
    struct isodata_labels labels;
    yoke_isodata_result result;
};

/* source.c */
yoke_status isodata_open_source(const yoke_runtime *runtime, struct isodata_source *source);
void isodata_close_source(struct isodata_source *source);
void isodata_generate(const struct isodata_source *source, int64_t first_row, int64_t rows,
                      char *pixels); /* at random */
yoke_status isodata_read_window(struct isodata_source *source, int reader, int64_t first_row, int64_t rows,
                                void *pixels, uint8_t *valid);
int isodata_band_number(const struct isodata_source *source, int band); /* in the file, from 1 */

/* memory.c: divides `limit_bytes`, or what is available if that is 0, and makes a random image if it fits. Collective.
 */
yoke_status isodata_plan_memory(yoke_runtime *runtime, int64_t limit_bytes, struct isodata_state *state);

/* labels.c */
void isodata_spool_beside(const char *path); /* proposes a place for the file; the first proposal stands */
yoke_status isodata_open_labels(const yoke_image *shape, bool in_memory, struct isodata_labels *labels);
void isodata_close_labels(struct isodata_labels *labels);
yoke_status isodata_put_labels(const struct isodata_labels *labels, int64_t first_row, int64_t rows,
                               const uint8_t *from);
yoke_status isodata_get_labels(const void *store, int64_t first_row, int64_t rows, uint8_t *to);

/* signatures.c */
extern const yoke_output isodata_signatures_output;
/* Fills initial_means, which has room for the most classes, and sets their number. */
yoke_status isodata_read_means(const char *path, struct isodata_state *state);

/* output.c */
extern const yoke_output isodata_map_output;
void isodata_describe(yoke_case *run);

/* reference.c: compares sampled labels with the nearest mean in plain double arithmetic. */
yoke_status isodata_check(yoke_case *run);

#endif
