pkginclude_HEADERS += codelets/mpdata/mpdata.h
kernel_sources += codelets/mpdata/formulas.h codelets/mpdata/task.h codelets/mpdata/step.h
algorithm_sources += codelets/mpdata/device.c codelets/mpdata/launch.h codelets/mpdata/device_tiles.h \
    codelets/mpdata/device_lines.h codelets/mpdata/device_march.h codelets/mpdata/device_stages.h
device_programs += codelets/mpdata/mpdata_step.program.c
algorithm_sources += codelets/mpdata/mpdata.c codelets/mpdata/courant.c codelets/mpdata/codelets.c \
    codelets/mpdata/codelets.h codelets/mpdata/sweep.c codelets/mpdata/sweep.h codelets/mpdata/transfer.c \
    codelets/mpdata/transfer.h codelets/mpdata/pipeline.c codelets/mpdata/pipeline.h
kernel_sources += codelets/mpdata/step_kernel.c codelets/mpdata/survey_kernel.c codelets/mpdata/survey.h \
    codelets/mpdata/survey_task.h
device_programs += codelets/mpdata/mpdata_survey.program.c

include apps/mpdata/local.mk
include tests/mpdata/local.mk
include tests/mpdata/library.mk
