#include "points.h"

#include "formats.h"
#include "output.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

/* Lists of names, each between spaces, in the form that is_among() gives them. */
static const char longitudes[] = " lon long lng longitude decimallongitude londd ";
static const char latitudes[] = " lat latitude decimallatitude latdd ";
static const char eastings[] = " x easting east xcoord coordx coordsx1 pointx utmx xutm geometryx ";
static const char northings[] = " y northing north ycoord coordy coordsx2 pointy utmy yutm geometryy ";
static const char values[] = " z value val ";
static const char labels[] = " id fid gid objectid ogcfid index ";

/* Only letters and digits count, in any case, up to a unit in brackets: "X_Coord (m)" is xcoord. */
static bool is_among(const char *name, const char *list)
{
    char key[YOKE_NAME_BYTES] = " ";
    size_t length = 1;
    for (const char *end = name + yoke_column_name_length(name); name < end && length < sizeof key - 2; name++)
        if (isalnum((unsigned char)*name))
            key[length++] = (char)tolower((unsigned char)*name);
    key[length] = ' ';
    return strstr(list, key) != NULL;
}

static bool is_coordinate(const char *name)
{
    return is_among(name, eastings) || is_among(name, northings) || is_among(name, longitudes) ||
           is_among(name, latitudes);
}

/* Returns the one column not yet chosen that has a name in `list`, or, without a list, that could hold measurements.
 * Returns -1 if there is none and -2 if there are several. */
static int only_column(const yoke_column *columns, int count, const int chosen[AXES], const char *list)
{
    int found = -1;
    for (int i = 0; i < count; i++) {
        const char *name = columns[i].name;
        const bool fits = list ? is_among(name, list)
                               : columns[i].numeric && name[0] && !is_among(name, labels) && !is_coordinate(name);
        if (fits && i != chosen[AXIS_X] && i != chosen[AXIS_Y] && i != chosen[AXIS_Z])
            found = found == -1 ? i : -2;
    }
    return found;
}

static void choose_by_name(const yoke_column *columns, int count, int chosen[AXES])
{
    const char *lists[AXES][2] = { { eastings, longitudes }, { northings, latitudes }, { values, NULL } };

    /* A lone x beside lon and lat, such as R's column X of row numbers, is no coordinate. */
    const bool planar = (chosen[AXIS_X] >= 0 ? !is_among(columns[chosen[AXIS_X]].name, longitudes)
                                             : only_column(columns, count, chosen, eastings) != -1) &&
                        (chosen[AXIS_Y] >= 0 ? !is_among(columns[chosen[AXIS_Y]].name, latitudes)
                                             : only_column(columns, count, chosen, northings) != -1);
    const bool has_degrees =
        only_column(columns, count, chosen, longitudes) != -1 || only_column(columns, count, chosen, latitudes) != -1;
    for (int axis = 0; axis < AXES; axis++)
        for (int i = axis != AXIS_Z && !planar && has_degrees; i < 2 && chosen[axis] == -1; i++)
            chosen[axis] = only_column(columns, count, chosen, lists[axis][i]);
}

/* Without names, exactly three numeric columns are x, y and z. */
static void choose_by_position(const yoke_column *columns, int count, int chosen[AXES])
{
    int numeric = 0;
    for (int i = 0; i < count; i++)
        numeric += columns[i].numeric;
    for (int axis = 0; axis < AXES && numeric == AXES; axis++)
        for (int i = 0; i < count && chosen[axis] < 0; i++)
            if (columns[i].numeric && i != chosen[AXIS_X] && i != chosen[AXIS_Y] && i != chosen[AXIS_Z])
                chosen[axis] = i;
}

yoke_status points_choose(const char *path, const yoke_column *columns, int count, const yoke_point_columns *wanted,
                          int chosen[AXES], yoke_point_file *points)
{
    const char *const given[AXES] = { wanted->x, wanted->y, wanted->z };
    char *const names[AXES] = { points->x_name, points->y_name, points->z_name };
    bool named = false;
    for (int i = 0; i < count; i++)
        named = named || columns[i].name[0];
    for (int axis = 0; axis < AXES; axis++)
        if (given[axis])
            YOKE_TRY(yoke_column_find(path, columns, count, given[axis], &chosen[axis]));
    (named ? choose_by_name : choose_by_position)(columns, count, chosen);

    for (int axis = 0; axis < AXES; axis++) {
        if (chosen[axis] < 0) {
            char list[1024];
            yoke_column_list(columns, count, list, sizeof list);
            return YOKE_FAIL(YOKE_INVALID,
                             "%s: cannot tell which column holds %s; give --%c with a name or number from %s", path,
                             (const char *[]){ "x", "y", "the values" }[axis], "xyz"[axis], list);
        }
        if (columns[chosen[axis]].name[0])
            snprintf(names[axis], YOKE_NAME_BYTES, "%s", columns[chosen[axis]].name);
        else
            snprintf(names[axis], YOKE_NAME_BYTES, "column %d", chosen[axis] + 1);
    }
    points->lonlat = is_among(points->x_name, longitudes) && is_among(points->y_name, latitudes);
    return YOKE_OK;
}

static yoke_status read_table(const char *path, const yoke_point_columns *wanted, yoke_point_file *points)
{
    yoke_table *table;
    YOKE_TRY(yoke_table_open(path, &table));
    int chosen[AXES] = { -1, -1, -1 };
    double *read[AXES] = { NULL };
    yoke_status status =
        points_choose(path, yoke_table_columns(table), yoke_table_column_count(table), wanted, chosen, points);
    if (status == YOKE_OK)
        status = yoke_table_read(table, AXES, chosen, read, &points->count);
    points->x = read[AXIS_X];
    points->y = read[AXIS_Y];
    points->z = read[AXIS_Z];
    yoke_table_close(table);
    return status;
}

static bool is_layer(const char *path)
{
    static const char *const extensions[] = { ".gpkg", ".shp",  ".shp.zip", ".geojson", ".geojsonl", ".json",
                                              ".fgb",  ".gml",  ".kml",     ".kmz",     ".gpx",      ".sqlite",
                                              ".gdb",  ".gdb/", ".mif",     ".vrt" };
    for (size_t i = 0; i < sizeof extensions / sizeof *extensions; i++)
        if (yoke_has_extension(path, extensions[i]))
            return true;
    return false;
}

static yoke_status drop_incomplete(const char *path, yoke_point_file *points)
{
    int64_t kept = 0;
    for (int64_t i = 0; i < points->count; i++) {
        points->x[kept] = points->x[i];
        points->y[kept] = points->y[i];
        points->z[kept] = points->z[i];
        kept += isfinite(points->x[i]) && isfinite(points->y[i]) && isfinite(points->z[i]);
    }
    points->skipped = points->count - kept;
    points->count = kept;
    if (kept == 0)
        return YOKE_FAIL(YOKE_INVALID, "%s has no point with all of \"%s\", \"%s\" and \"%s\"", path, points->x_name,
                         points->y_name, points->z_name);
    return YOKE_OK;
}

yoke_status yoke_points_read(const char *path, const yoke_point_columns *columns, yoke_point_file *points)
{
    static const yoke_point_columns defaults;
    *points = (yoke_point_file){ 0 };
    yoke_status status = (is_layer(path) ? layer_read : read_table)(path, columns ? columns : &defaults, points);
    if (status == YOKE_OK)
        status = drop_incomplete(path, points);
    if (status != YOKE_OK)
        yoke_points_free(points);
    return status;
}

void yoke_points_free(yoke_point_file *points)
{
    free(points->x);
    free(points->y);
    free(points->z);
    yoke_crs_free(&points->crs);
    *points = (yoke_point_file){ 0 };
}
