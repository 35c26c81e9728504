# A program links the libraries that it uses, in this order, and then libyoke.la:
#   libimage.la   image.h
#   libgeo.la     points.h, crs.h, raster.h, classes.h, picture.h
#   libfiles.la   output.h, table.h, csv.h, npy.h, number.h, snapshot.h, plot.h, text.h
noinst_LTLIBRARIES += apps/io/libfiles.la apps/io/libgeo.la

apps_io_libfiles_la_SOURCES = apps/io/output.c apps/io/output.h apps/io/number.c apps/io/number.h \
    apps/io/table.c apps/io/table.h apps/io/cells.c apps/io/cells.h apps/io/layout.c \
    apps/io/csv.c apps/io/csv.h apps/io/npy.c apps/io/npy.h apps/io/snapshot.c apps/io/snapshot.h \
    apps/io/plot.c apps/io/plot.h apps/io/text.c apps/io/text.h
apps_io_libfiles_la_CFLAGS = $(AM_CFLAGS) $(ZLIB_CFLAGS)
apps_io_libfiles_la_LIBADD = $(ZLIB_LIBS)

apps_io_libgeo_la_SOURCES = apps/io/points.c apps/io/points.h apps/io/layer.c apps/io/crs.c apps/io/crs.h \
    apps/io/raster.c apps/io/raster.h apps/io/map.c apps/io/picture.c apps/io/picture.h \
    apps/io/classes.c apps/io/classes.h apps/io/formats.c apps/io/formats.h apps/io/gdal_api.h
apps_io_libgeo_la_CFLAGS = $(AM_CFLAGS) $(PNG_CFLAGS) $(GDAL_CFLAGS)
apps_io_libgeo_la_LIBADD = $(PNG_LIBS) -ldl -lm
if HAVE_GDAL
apps_io_libgeo_la_SOURCES += apps/io/gdal_api.c apps/io/geotiff.c
endif

# libpatterns.la, which goes before the others: pattern.h, life_rule.h, animation.h
noinst_LTLIBRARIES += apps/io/libpatterns.la
apps_io_libpatterns_la_SOURCES = apps/io/pattern.c apps/io/pattern.h apps/io/pattern_cells.c apps/io/pattern_text.h \
    apps/io/pattern_write.c apps/io/life_rule.c apps/io/life_rule.h apps/io/animation.c apps/io/animation.h
apps_io_libpatterns_la_LIBADD = -lgif

# Reading and masking are plain loops over whole rows, which pay for the vectoriser.
noinst_LTLIBRARIES += apps/io/libimage.la
apps_io_libimage_la_SOURCES = apps/io/image.c apps/io/image.h apps/io/image_formats.h apps/io/image_npy.c
apps_io_libimage_la_CFLAGS = $(AM_CFLAGS) $(GDAL_CFLAGS) -ftree-vectorize
if HAVE_GDAL
apps_io_libimage_la_SOURCES += apps/io/image_gdal.c
endif

# libvolume.la, which goes before libgeo.la: volume.h, axes.h
noinst_LTLIBRARIES += apps/io/libvolume.la
apps_io_libvolume_la_SOURCES = apps/io/volume.c apps/io/volume.h apps/io/axes.c apps/io/axes.h apps/io/netcdf_api.h
apps_io_libvolume_la_CFLAGS = $(AM_CFLAGS) $(NETCDF_CFLAGS)
if HAVE_NETCDF
apps_io_libvolume_la_SOURCES += apps/io/netcdf_api.c apps/io/netcdf_read.c apps/io/netcdf_write.c
endif

# libmatrix.la: matrix.h
noinst_LTLIBRARIES += apps/io/libmatrix.la
apps_io_libmatrix_la_SOURCES = apps/io/matrix.c apps/io/matrix.h apps/io/market.c apps/io/market.h \
    apps/io/matrix_table.c apps/io/matrix_table.h
apps_io_libmatrix_la_CFLAGS = $(AM_CFLAGS) $(ZLIB_CFLAGS)
apps_io_libmatrix_la_LIBADD = $(ZLIB_LIBS)

# libsystem.la, which goes before libmatrix.la: system.h
noinst_LTLIBRARIES += apps/io/libsystem.la
apps_io_libsystem_la_SOURCES = apps/io/system.c apps/io/system.h apps/io/formulas.c apps/io/zero_patterns.c
