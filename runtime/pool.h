/* The arrays and memory that a job made, which are freed together. */
#ifndef RUNTIME_POOL_H
#define RUNTIME_POOL_H

#include "runtime.h"

/* Ends a job's use of the pool: brings back the arrays that are wanted, or all of them, and forgets its paths. */
void pool_settle(yoke_pool *pool, bool all);

/* The sum of array_pending_bytes(). */
double pool_pending_bytes(const yoke_pool *pool);

/* This too needs the workers running. */
void pool_empty(yoke_pool *pool);

#endif
