TESTS += tests/io/arrays.py

if HAVE_CMOCKA
io_tests = tests/io/npy tests/io/number tests/io/output tests/io/pattern tests/io/points tests/io/raster \
    tests/io/volume tests/io/matrix
check_PROGRAMS += $(io_tests)
TESTS += $(io_tests)
io_test_cflags = $(AM_CFLAGS) $(CMOCKA_CFLAGS)
io_test_libs = apps/io/libfiles.la libyoke.la $(CMOCKA_LIBS) -lm

tests_io_number_SOURCES = tests/io/number.c tests/io/scratch.h
tests_io_number_CFLAGS = $(io_test_cflags)
tests_io_number_LDADD = $(io_test_libs)

tests_io_matrix_SOURCES = tests/io/matrix.c
tests_io_matrix_CFLAGS = $(io_test_cflags) $(ZLIB_CFLAGS)
tests_io_matrix_LDADD = apps/io/libmatrix.la $(io_test_libs)

tests_io_npy_SOURCES = tests/io/npy.c
tests_io_npy_CFLAGS = $(io_test_cflags)
tests_io_npy_LDADD = $(io_test_libs)

tests_io_output_SOURCES = tests/io/output.c
tests_io_output_CFLAGS = $(io_test_cflags)
tests_io_output_LDADD = $(io_test_libs)

tests_io_pattern_SOURCES = tests/io/pattern.c
tests_io_pattern_CFLAGS = $(io_test_cflags)
tests_io_pattern_LDADD = apps/io/libpatterns.la $(io_test_libs)

tests_io_points_SOURCES = tests/io/points.c
tests_io_points_CFLAGS = $(io_test_cflags)
tests_io_points_LDADD = apps/io/libgeo.la $(io_test_libs)

tests_io_raster_SOURCES = tests/io/raster.c
tests_io_raster_CFLAGS = $(io_test_cflags) $(PNG_CFLAGS) $(GDAL_CFLAGS)
tests_io_raster_LDADD = apps/io/libgeo.la $(io_test_libs) $(GDAL_LIBS)

tests_io_volume_SOURCES = tests/io/volume.c
tests_io_volume_CFLAGS = $(io_test_cflags) $(PNG_CFLAGS)
tests_io_volume_LDADD = apps/io/libvolume.la apps/io/libgeo.la $(io_test_libs)
endif
