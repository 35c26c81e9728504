pkginclude_HEADERS += codelets/qmc/sequence.h
algorithm_sources += codelets/qmc/coordinates.h codelets/qmc/generator.h codelets/qmc/generator.c \
    codelets/qmc/sequence.c codelets/qmc/tables.h codelets/qmc/sobol_tables.c codelets/qmc/halton_tables.c
kernel_sources += codelets/qmc/fill.h codelets/qmc/fill_kernel.c codelets/qmc/sobol_kernel.c \
    codelets/qmc/halton_kernel.c

# Joe and Kuo's direction numbers: the two arrays of Boost's header, as C.
generated_sources += codelets/qmc/joe_kuo.c
codelets/qmc/joe_kuo.c: $(SOBOL_TABLE)
	$(AM_V_GEN)$(MKDIR_P) $(@D) && sed -n -e '/static const value_type sobol_.*{/,/};/!d' \
	    -e 's/.*sobol_a\[.*/const unsigned short joe_kuo_polynomials[] = {/' \
	    -e 's/.*sobol_minit\[.*/const unsigned short joe_kuo_initials[] = {/' -e p $(SOBOL_TABLE) >$@.new && mv $@.new $@
kernel_sources += codelets/qmc/mt_kernel.c codelets/qmc/mt.h codelets/qmc/mt_recurrence.h codelets/qmc/mt_jump.h \
    codelets/qmc/mt_points_kernel.c
EXTRA_DIST += codelets/qmc/halton_device.h codelets/qmc/mt_device.h

pkginclude_HEADERS += codelets/qmc/qmc.h
algorithm_sources += codelets/qmc/blocks.h codelets/qmc/points.c codelets/qmc/points_task.h codelets/qmc/integrate.c \
    codelets/qmc/integrate_estimate.c codelets/qmc/integrate_host.h codelets/qmc/integrate_task.h
kernel_sources += codelets/qmc/points_kernel.c codelets/qmc/integrate_kernel.c
device_programs += codelets/qmc/qmc_points.program.c codelets/qmc/qmc_integrate.program.c
include tests/qmc/graphs.mk

include apps/qmc/local.mk
include tests/qmc/local.mk
