AC_PREREQ([2.69])
AC_INIT([Yoke], [0.1.0], [], [yoke])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIR([m4])
AC_CONFIG_HEADERS([config.h])
AC_CANONICAL_HOST
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

YOKE_SIMULATION_OPTION
YOKE_SANITIZERS_OPTION
: "${CFLAGS=-O2 -g}"
AC_PROG_CC
AC_OPENMP
AS_IF([test "$ac_cv_prog_c_openmp" = unsupported], [AC_MSG_ERROR([$CC has no OpenMP])])
AM_PROG_AR
LT_INIT([disable-static])
PKG_PROG_PKG_CONFIG
PKG_INSTALLDIR
AC_PATH_PROG([PYTHON], [python3], [false])
YOKE_KERNEL_FLAGS

dnl The man pages come from running the programs.
AC_PATH_PROG([HELP2MAN], [help2man])
have_manuals=no
AS_IF([test -n "$HELP2MAN" && test "$cross_compiling,$enable_simulation,$enable_sanitizers" = no,no,no],
    [have_manuals=yes])
AM_CONDITIONAL([HAVE_MANUALS], [test "$have_manuals" = yes])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
WARNING_CFLAGS="-Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wno-psabi"
AS_IF([test "$enable_werror" = yes], [WARNING_CFLAGS="$WARNING_CFLAGS -Werror"])
AC_SUBST([WARNING_CFLAGS])

YOKE_STARPU
YOKE_REQUIRE([HWLOC], [hwloc >= 2.1], [Debian has it in libhwloc-dev])
YOKE_REQUIRE([JANSSON], [jansson], [Debian has it in libjansson-dev])
YOKE_REQUIRE([GSL], [gsl], [Debian has it in libgsl-dev])
YOKE_REQUIRE([PNG], [libpng], [Debian has it in libpng-dev])
YOKE_REQUIRE([ZLIB], [zlib], [Debian has it in zlib1g-dev])
AC_CHECK_LIB([gif], [EGifPutExtensionLeader], [:], [AC_MSG_ERROR([there is no giflib 5; Debian has it in libgif-dev])])
YOKE_REQUIRE([OPENBLAS], [openblas], [Debian has it in libopenblas-dev])
YOKE_SONAME([OPENBLAS], [openblas], [dgeqrf_])
YOKE_SOBOL_TABLE
YOKE_OPTIONAL([GDAL], [gdal], [gdal >= 3], [GeoTIFF and vector layers])
YOKE_SONAME([GDAL], [gdal], [GDALAllRegister])
YOKE_OPTIONAL([NETCDF], [netcdf], [netcdf >= 4.6], [netCDF files])
YOKE_SONAME([NETCDF], [netcdf], [nc_open])
YOKE_OPTIONAL([CMOCKA], [cmocka], [cmocka], [the unit tests])
YOKE_SIMULATION_LINKING
YOKE_MPI
YOKE_OPENCL
YOKE_CUDA
YOKE_STARPU_HAS([STARPU_USE_FXT], [have_traces])

AC_CONFIG_FILES([Makefile yoke.pc yoke-cli.pc])
AC_OUTPUT

AC_MSG_NOTICE([

  Yoke $PACKAGE_VERSION, to be installed under $prefix

  StarPU      $($PKG_CONFIG --modversion starpu-1.4)
  simulation  $enable_simulation
  sanitizers  $enable_sanitizers
  MPI         $have_mpi
  CUDA        $have_cuda
  OpenCL      $have_opencl
  traces      $have_traces
  GDAL        $have_gdal
  netCDF      $have_netcdf
  man pages   $have_manuals
  unit tests  $have_cmocka
])
