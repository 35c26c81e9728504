pkginclude_HEADERS += codelets/isodata/isodata.h
algorithm_sources += codelets/isodata/isodata.c codelets/isodata/classes.c codelets/isodata/classes.h \
    codelets/isodata/windows.c codelets/isodata/windows.h codelets/isodata/assign.c codelets/isodata/assign.h \
    codelets/isodata/assign_task.h
kernel_sources += codelets/isodata/assign_kernel.c codelets/isodata/search.h
device_programs += codelets/isodata/isodata_assign.program.c

include apps/isodata/local.mk
include tests/isodata/local.mk
