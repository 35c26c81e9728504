/* Fields of doubles on a structured grid that is divided over a 2-D array of ranks. Between calls a field stays where
 * its tasks ran, on the devices too, so a flow model moves it only when it needs the values. stencil.h gives codelets
 * their view of a field.
 *
 * Axes 0 and 1 are cut into tiles. The tile setting is a tile's most cells along each of them.
 */
#ifndef YOKE_FIELD_H
#define YOKE_FIELD_H

#include <yoke/yoke.h>

#ifdef __cplusplus
extern "C" {
#endif

enum { YOKE_MAX_DIMENSIONS = 3 };

typedef struct yoke_grid yoke_grid;
typedef struct yoke_field yoke_field;

/* Cells of a grid. Axes beyond its dimensions have size 1. Memory is in C order: the last axis is the fastest. */
typedef struct {
    int64_t first[YOKE_MAX_DIMENSIONS], size[YOKE_MAX_DIMENSIONS];
} yoke_box;

/* `sweeps` is roughly how many passes over the grid are to come. It decides whether devices are started, and whether
 * the fields live on them or on the cores. Collective. */
yoke_status yoke_grid_create(yoke_runtime *runtime, int dimensions, const int64_t size[], double sweeps,
                             yoke_grid **result);

/* Frees the grid and its fields, without fetching them. yoke_close() does so for any that are left. Collective. */
void yoke_grid_free(yoke_grid *grid);

yoke_runtime *yoke_grid_runtime(const yoke_grid *grid);
int yoke_grid_dimensions(const yoke_grid *grid);
yoke_box yoke_grid_box(const yoke_grid *grid);    /* all cells */
yoke_box yoke_grid_region(const yoke_grid *grid); /* this rank's cells; may be none */

/* A field on the faces across an axis has one more entry along it: entry i lies between cells i - 1 and i. On a
 * periodic axis the last face is the first one again, and its entry is not read. */
typedef enum { YOKE_FACES_0, YOKE_FACES_1, YOKE_FACES_2, YOKE_CELLS } yoke_place;

typedef enum {
    YOKE_WHOLE, /* rank 0's memory holds the whole grid, and that of the others is ignored */
    /* Each rank's memory holds its region. With faces that is again one more entry, which is neither read nor written
     * where the next region has it too. */
    YOKE_REGION,
} yoke_holding;

/* The field is a view of `memory`, whose present values it takes. The memory stays the caller's, must outlive the
 * field, and is undefined from a call that writes the field until yoke_field_fetch(). If it is NULL, the field starts
 * as zeros and cannot be fetched. Collective. */
yoke_status yoke_field_create(yoke_grid *grid, yoke_place place, yoke_holding holding, double *memory,
                              yoke_field **result);

/* Frees the field without fetching it. It may be NULL. Collective. */
void yoke_field_free(yoke_field *field);

/* The caller has changed the memory, which is now right throughout. Collective. */
yoke_status yoke_field_refresh(yoke_field *field);

/* Brings the memory up to date. Collective. */
yoke_status yoke_field_fetch(yoke_field *field);

yoke_grid *yoke_field_grid(const yoke_field *field);
yoke_place yoke_field_place(const yoke_field *field);

#ifdef __cplusplus
}
#endif

#endif
