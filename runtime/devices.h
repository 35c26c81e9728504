/* Devices of either kind: finding them, and loading device programs on them. */
#ifndef RUNTIME_DEVICES_H
#define RUNTIME_DEVICES_H

#include "runtime.h"

/* The node's devices of this variant; 0 if the build lacks it. */
int devices_count(const struct environment *environment, enum variant variant);

/* What tiles are registered as. */
struct starpu_data_interface_ops *devices_tile_interface(void);

/* Readies the device workers, and fills in workers.hardware for their variants. */
void devices_open(yoke_runtime *runtime);

/* Loads the program on every device worker that lacks it. A failure becomes the job's. */
void devices_load(yoke_runtime *runtime, const yoke_program *program);

void devices_close(yoke_runtime *runtime);

#endif
