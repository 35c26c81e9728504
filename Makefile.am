ACLOCAL_AMFLAGS = -I m4

AM_CPPFLAGS = -D_GNU_SOURCE -I$(srcdir)/runtime $(simulation_cppflags)
AM_CFLAGS = $(C_FLAGS) $(WARNING_CFLAGS)
AM_LDFLAGS = -pthread -Wl,--as-needed $(relative_run_path) $(RUN_PATHS)

# The fragments below add to these.
bin_PROGRAMS =
bin_SCRIPTS =
check_PROGRAMS =
check_LTLIBRARIES =
pkglibexec_PROGRAMS =
noinst_LTLIBRARIES =
pkginclude_HEADERS =
TESTS =
CLEANFILES =
EXTRA_DIST = .clang-format .clang-tidy ruff.toml README.md CHANGELOG.md LICENSE docs perfmodels samples tools
algorithm_sources =
generated_sources =
kernel_sources =
device_programs =
other_device_programs =
algorithm_cflags =
algorithm_libs =

lib_LTLIBRARIES = libyoke.la
pkgconfig_DATA = yoke.pc

include runtime/local.mk
include codelets/local.mk
include apps/local.mk
include tests/local.mk
include tools/local.mk
include examples/local.mk

# In the build for simulation, every program is a shared object that smpirun loads once for each rank. StarPU
# brings the real main(), which starts the rank. Only the runtime, which does all the work there, is optimised.
if SIMULATION
simulation_cppflags = -DYOKE_GENERIC_KERNELS_ONLY -Dmain=starpu_main
AM_CFLAGS += -fPIC -Wno-missing-prototypes
AM_LDFLAGS += -Wc,-shared -Wl,-z,defs,-Bsymbolic,-u,main,-u,_starpu_mpi_simgrid_init
# The runtime replaces these of SimGrid, which only StarPU calls.
AM_LDFLAGS += -Wl,-u,sg_mutex_lock,-u,MPI_Wait
runtime_libruntime_la_CFLAGS += -O2
else
# The libraries are also found relative to what needs them, so that an installation can move.
relative_run_path = -Wl,-rpath,\$$ORIGIN/$$(realpath -ms --relative-to='$(bindir)' '$(libdir)')
endif

install-simulated: config.h
	$(MAKE) $(AM_MAKEFLAGS) install-binPROGRAMS bindir='$(pkglibexecdir)/simulated'
.PHONY: install-simulated

libyoke_la_SOURCES = $(algorithm_sources)
nodist_libyoke_la_SOURCES = $(device_programs) $(generated_sources)
libyoke_la_CFLAGS = $(AM_CFLAGS) $(algorithm_cflags)
libyoke_la_LIBADD = runtime/libruntime.la $(kernel_libraries) $(algorithm_libs) -lm
libyoke_la_LDFLAGS = $(AM_LDFLAGS) $(OPENMP_CFLAGS) -version-info 1:0:0 -export-symbols-regex '^yoke_'

# A device file NAME.cu becomes NAME.program.c.
SUFFIXES = .cu .program.c
.cu.program.c:
	$(AM_V_GEN)$(MKDIR_P) $(@D) && $(srcdir)/tools/yoke-embed -I$(srcdir) -I$(srcdir)/runtime \
	    --nvcc '$(NVCC_COMMAND) $(NVCC_WARNINGS)' --depends $@.d $< $@
all_device_programs = $(device_programs) $(other_device_programs)
$(all_device_programs): $(srcdir)/tools/yoke-embed
-include $(all_device_programs:=.d)
EXTRA_DIST += $(all_device_programs:.program.c=.cu)
CLEANFILES += $(generated_sources) $(all_device_programs) $(all_device_programs:=.d)
