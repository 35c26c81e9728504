/* The runtime under SimGrid. StarPU's schedulers and transfers run as ever, but a task only takes the time that its
 * model gives, and tiles have no memory.
 *
 * All ranks are in one process, each with its own copy of the program's variables but with one environment. Their
 * threads are SimGrid's actors, which take turns on one real thread and change over only within calls to StarPU or
 * SimGrid. So no real lock may be held across such a call, and nothing may wait by spinning.
 *
 * The functions exist only in the build for simulation: call them under `if (SIMULATED)`.
 */
#ifndef RUNTIME_SIMULATION_H
#define RUNTIME_SIMULATION_H

#include "config.h"

#include "runtime.h"

#ifdef YOKE_SIMULATION
enum { SIMULATED = true };
#else
enum { SIMULATED = false };
#endif

/* simulation/machine.c */

double simulation_now_s(void);

/* What placement_find() is to a real node. */
yoke_status simulation_place(const struct environment *environment, struct placement *placement);

int simulation_count_gpus(void);
void simulation_name_gpu(char name[YOKE_NAME_BYTES]);

/* simulation/tiles.c */

/* Once StarPU has started: all that it allocates is one block of zeros. */
yoke_status simulation_fold_memory(void);

struct starpu_data_interface_ops *simulation_tile_interface(void);

/* simulation/tasks.c */

struct task;

/* The time that a task takes on a worker, for the scheduler and for SimGrid alike. */
double simulation_task_us(struct starpu_task *starpu_task, struct starpu_perfmodel_arch *arch, unsigned implementation);

/* The epilogue of every task, which enters it in the accounts. */
void simulation_finish_task(void *argument);

/* Stands in for a kernel that the submitting thread runs itself. */
void simulation_run_here(const struct task *task);

#endif
