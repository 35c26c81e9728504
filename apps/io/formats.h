/* Private: what points.c, raster.c and classes.c share with the files of single formats. */
#ifndef YOKE_IO_FORMATS_H
#define YOKE_IO_FORMATS_H

#include "classes.h"
#include "config.h"
#include "output.h"
#include "points.h"
#include "raster.h"
#include "table.h"

#include <stdio.h>

enum { AXIS_X, AXIS_Y, AXIS_Z, AXES };

/* Completes `chosen`, where it is -1 or `wanted` overrides it, and records the choice in `points`. */
yoke_status points_choose(const char *path, const yoke_column *columns, int count, const yoke_point_columns *wanted,
                          int chosen[AXES], yoke_point_file *points);

/* Leaves NaN where a value is missing. The caller frees the points, also after a failure. */
yoke_status layer_read(const char *path, const yoke_point_columns *wanted, yoke_point_file *points);

/* The writers of one kind of map. Without `csv`, it cannot go to a stream either. */
struct map_formats {
    yoke_status (*geotiff)(const char *path, const void *content);
    yoke_writer *png, *npy, *csv;
};

#ifdef HAVE_GDAL
#define WITH_GDAL(function) function
#else
#define WITH_GDAL(function) NULL
#endif

/* Fails unless this build writes the format of `path`. */
yoke_status formats_check(const char *path, const struct map_formats *formats);
yoke_status formats_write(const char *path, const struct map_formats *formats, const void *content);

/* The content is a yoke_raster_file, and a yoke_class_map. */
yoke_status geotiff_write(const char *path, const void *content);
yoke_status geotiff_write_classes(const char *path, const void *content);

/* The colour of each label. No data is white. */
void classes_palette(int class_count, uint8_t palette[256][3]);

/* Passes the labels to `visit`, so many rows at a time, until it returns false. */
typedef bool classes_visitor(void *context, const yoke_class_map *map, int64_t first_row, int64_t rows,
                             const uint8_t *labels);
yoke_status classes_each_window(const yoke_class_map *map, int64_t rows, classes_visitor *visit, void *context);

/* A yoke_writer of a yoke_raster_file. */
yoke_status map_put(FILE *stream, const void *content);

#endif
