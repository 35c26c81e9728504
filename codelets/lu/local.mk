pkginclude_HEADERS += codelets/lu/lu.h
algorithm_sources += codelets/lu/factor.h codelets/lu/tiling.h codelets/lu/graph.h codelets/lu/step.h \
    codelets/lu/tasks.h codelets/lu/factor.c codelets/lu/matrix.c codelets/lu/substitute.c codelets/lu/tasks.c
algorithm_sources += codelets/lu/driver.h codelets/lu/elements.h codelets/lu/passes.h codelets/lu/stored.h codelets/lu/attempt.c \
    codelets/lu/condition.c codelets/lu/hpl.c codelets/lu/solve.c codelets/lu/stored.c
kernel_sources += codelets/lu/passes_kernel.c
device_programs += codelets/lu/lu_move.program.c codelets/lu/lu_passes.program.c

include apps/lu/local.mk
include tests/lu/local.mk
