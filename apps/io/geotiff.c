#include "formats.h"
#include "gdal_api.h"
#include "output.h"

#include <limits.h>
#include <math.h>

enum { STRIP_CELLS = 1 << 15, TILE_SIDE = 256 /* GDAL's default */ };

struct job {
    const char *path;
    int64_t columns, rows;
    int band_count;
    GDALDataType type;
    char **options;
    yoke_status (*fill)(GDALDatasetH dataset, const void *content); /* need not pass on GDAL's own failures */
    const void *content;
};

static yoke_status write_file(const char *temporary, const void *content)
{
    const struct job *job = content;
    if (job->columns > INT_MAX || job->rows > INT_MAX)
        return YOKE_FAIL(YOKE_INVALID, "%s: a GeoTIFF has at most %d rows and columns; write .npy", job->path, INT_MAX);
    YOKE_TRY(gdal_enter());
    gdal.GDALRegister_GTiff();
    GDALDatasetH dataset = gdal.GDALCreate(gdal.GDALGetDriverByName("GTiff"), temporary, (int)job->columns,
                                           (int)job->rows, job->band_count, job->type, job->options);
    const yoke_status filled = dataset ? job->fill(dataset, job->content) : YOKE_OK;
    if (dataset)
        gdal.GDALClose(dataset);
    gdal_leave();
    if (!dataset || gdal_failed())
        return YOKE_FAIL(YOKE_FAILED, "cannot write %s: %s", job->path, gdal_message());
    return filled;
}

/* ---- Bands of doubles ---- */

/* Whole strips can be written from the raster's own memory, so their height divides the number of rows. */
static int64_t strip_rows(const yoke_raster_file *raster)
{
    int64_t rows = 1 + STRIP_CELLS / raster->columns;
    while (raster->rows % rows != 0)
        rows--;
    return rows;
}

/* Strips go straight to the file and GDAL's cache holds no copy of the raster. */
static yoke_status fill_bands(GDALDatasetH dataset, const void *content)
{
    const yoke_raster_file *raster = content;
    double transform[6] = { raster->x_min,
                            (raster->x_max - raster->x_min) / (double)raster->columns,
                            0,
                            raster->y_max,
                            0,
                            (raster->y_min - raster->y_max) / (double)raster->rows };
    gdal.GDALSetGeoTransform(dataset, transform);
    if (raster->crs_wkt || raster->lonlat)
        gdal.GDALSetProjection(dataset, raster->crs_wkt ? raster->crs_wkt : SRS_WKT_WGS84_LAT_LONG);
    for (int i = 0; i < raster->band_count; i++) {
        GDALRasterBandH band = gdal.GDALGetRasterBand(dataset, i + 1);
        gdal.GDALSetDescription(band, raster->bands[i].name);
        gdal.GDALSetRasterNoDataValue(band, NAN);
    }
    const int64_t height = strip_rows(raster);
    for (int i = 0; i < raster->band_count; i++)
        for (int strip = 0; strip < raster->rows / height && !gdal_failed(); strip++)
            if (gdal.GDALWriteBlock(gdal.GDALGetRasterBand(dataset, i + 1), 0, strip,
                                    (void *)(raster->bands[i].values + strip * height * raster->columns)) != CE_None)
                gdal.CPLError(CE_Failure, CPLE_FileIO, "strip %d was not written", strip + 1);
    return YOKE_OK;
}

yoke_status geotiff_write(const char *path, const void *content)
{
    const yoke_raster_file *raster = content;
    char height[32];
    snprintf(height, sizeof height, "BLOCKYSIZE=%d", (int)strip_rows(raster));
    char *options[] = { "INTERLEAVE=BAND", height, "BIGTIFF=IF_NEEDED", NULL };
    const struct job job = { path,        raster->columns, raster->rows, raster->band_count,
                             GDT_Float64, options,         fill_bands,   raster };
    return yoke_output_write_by_name(path, write_file, &job);
}

/* ---- Classes ---- */

/* A GeoTIFF holds either a transform or control points. */
static void copy_georeferencing(GDALDatasetH from, GDALDatasetH to)
{
    double transform[6];
    const bool has_transform = gdal.GDALGetGeoTransform(from, transform) == CE_None;
    if (has_transform)
        gdal.GDALSetGeoTransform(to, transform);
    if (!has_transform && gdal.GDALGetGCPCount(from) > 0)
        gdal.GDALSetGCPs2(to, gdal.GDALGetGCPCount(from), gdal.GDALGetGCPs(from), gdal.GDALGetGCPSpatialRef(from));
    else if (gdal.GDALGetSpatialRef(from))
        gdal.GDALSetSpatialRef(to, gdal.GDALGetSpatialRef(from));

    static const char *const domains[] = { "RPC", "GEOLOCATION" };
    for (size_t i = 0; i < sizeof domains / sizeof *domains; i++)
        if (gdal.GDALGetMetadata(from, domains[i]))
            gdal.GDALSetMetadata(to, gdal.GDALGetMetadata(from, domains[i]), domains[i]);
}

static void set_colours(GDALRasterBandH band, int class_count)
{
    uint8_t palette[256][3];
    classes_palette(class_count, palette);
    GDALColorTableH table = gdal.GDALCreateColorTable(GPI_RGB);
    for (int i = 0; i <= class_count; i++)
        gdal.GDALSetColorEntry(table, i, &(GDALColorEntry){ palette[i][0], palette[i][1], palette[i][2], 255 });
    gdal.GDALSetRasterColorTable(band, table);
    gdal.GDALDestroyColorTable(table);
}

static bool put_tiles(void *band, const yoke_class_map *map, int64_t first_row, int64_t rows, const uint8_t *labels)
{
    if (gdal.GDALRasterIOEx(band, GF_Write, 0, (int)first_row, (int)map->columns, (int)rows, (void *)labels,
                            (int)map->columns, (int)rows, GDT_Byte, 0, 0, NULL) != CE_None ||
        gdal.GDALFlushRasterCache(band) != CE_None)
        gdal.CPLError(CE_Failure, CPLE_FileIO, "row %d was not written", (int)first_row + 1);
    return !gdal_failed();
}

static yoke_status fill_classes(GDALDatasetH dataset, const void *content)
{
    const yoke_class_map *map = content;
    if (map->image && map->image->dataset)
        copy_georeferencing(map->image->dataset, dataset);
    GDALRasterBandH band = gdal.GDALGetRasterBand(dataset, 1);
    gdal.GDALSetDescription(band, "class");
    gdal.GDALSetRasterNoDataValue(band, 0);
    set_colours(band, map->class_count);
    return classes_each_window(map, TILE_SIDE, put_tiles, band);
}

/* Every reader knows Deflate, and its lowest level already packs labels well. */
yoke_status geotiff_write_classes(const char *path, const void *content)
{
    const yoke_class_map *map = content;
    char *options[] = { "TILED=YES", "COMPRESS=DEFLATE", "ZLEVEL=1", "NUM_THREADS=ALL_CPUS", "BIGTIFF=IF_SAFER", NULL };
    const struct job job = { path, map->columns, map->rows, 1, GDT_Byte, options, fill_classes, map };
    return yoke_output_write_by_name(path, write_file, &job);
}
