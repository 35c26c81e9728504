include apps/io/local.mk

# The frame is installed, so that users' own programs get the same options and reports. It carries libfiles.la, whose
# record of the write in progress must exist only once in a process.
lib_LTLIBRARIES += libyoke-cli.la
pkginclude_HEADERS += apps/cli/cli.h apps/io/npy.h apps/io/output.h
pkgconfig_DATA += yoke-cli.pc
libyoke_cli_la_SOURCES = apps/cli/main.c apps/cli/options.c apps/cli/values.c apps/cli/outputs.c apps/cli/report.c \
    apps/cli/course.c apps/cli/digest.c apps/cli/console.c apps/cli/memory.c apps/cli/tuning.c apps/cli/tuning_file.c \
    apps/cli/tuning_points.c \
    apps/cli/frame.h
libyoke_cli_la_CFLAGS = $(program_cflags)
libyoke_cli_la_LIBADD = apps/io/libfiles.la libyoke.la $(JANSSON_LIBS) -lm
libyoke_cli_la_LDFLAGS = $(AM_LDFLAGS) -version-info 1:0:0 -export-symbols-regex '^yoke_'

program_cflags = $(AM_CFLAGS) $(JANSSON_CFLAGS)
program_libs = libyoke-cli.la libyoke.la $(JANSSON_LIBS) -lm

include apps/fit/local.mk
include apps/info/local.mk
