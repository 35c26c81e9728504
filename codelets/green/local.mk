pkginclude_HEADERS += codelets/green/green.h
algorithm_sources += codelets/green/green.c codelets/green/plan.c codelets/green/survey.c codelets/green/plan.h \
    codelets/green/task.h
kernel_sources += codelets/green/sum_kernel.c codelets/green/formulas.h codelets/green/special.h \
    codelets/green/coefficients.h codelets/green/real.h
device_programs += codelets/green/green_sum.program.c

include apps/green/local.mk
include tests/green/local.mk
