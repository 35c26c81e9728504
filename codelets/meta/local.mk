# The scheme.
pkginclude_HEADERS += codelets/meta/meta.h codelets/meta/meta_move.h codelets/meta/meta_device.h
algorithm_sources += codelets/meta/meta.c codelets/meta/options.c codelets/meta/tasks.c codelets/meta/tasks.h \
    codelets/meta/make.c codelets/meta/improve.c codelets/meta/include.c
include tests/meta/scheme.mk

# The hub problem.
pkginclude_HEADERS += codelets/meta/hub.h
algorithm_sources += codelets/meta/hub.c codelets/meta/hub_breed.c codelets/meta/hub_breed.h codelets/meta/hub_instance.h
kernel_sources += codelets/meta/hub_kernel.c codelets/meta/hub_moves.h
device_programs += codelets/meta/hub_improve.program.c

# The mapping and pumps problems.
pkginclude_HEADERS += codelets/meta/mapping.h codelets/meta/pumps.h
algorithm_sources += codelets/meta/mapping.c codelets/meta/mapping_state.h codelets/meta/pumps.c \
    codelets/meta/pumps_model.c codelets/meta/pumps_model.h codelets/meta/pumps_state.h
kernel_sources += codelets/meta/mapping_kernel.c codelets/meta/mapping_moves.h codelets/meta/pumps_kernel.c \
    codelets/meta/pumps_moves.h
device_programs += codelets/meta/mapping_improve.program.c codelets/meta/pumps_improve.program.c

# The sem problem.
pkginclude_HEADERS += codelets/meta/structure.h
algorithm_sources += codelets/meta/structure.c codelets/meta/structure_model.c codelets/meta/structure_model.h
kernel_sources += codelets/meta/structure_kernel.c codelets/meta/structure_table.h

# The program and the tests.
include apps/meta/local.mk
include tests/meta/local.mk
