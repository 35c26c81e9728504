/* The factored data, and what the library's files share. */
#ifndef SEM_FACTOR_H
#define SEM_FACTOR_H

#include "sem.h"
#include "staircase.h"

struct yoke_sem_factor {
    int64_t rows;
    struct sem_sizes sizes;
    yoke_isa isa;     /* for the work outside tasks */
    double *triangle; /* zero below each column's end, with room for a whole number of groups */
    struct sem_variable variables[];
};

/* Two task graphs that leave T in rank 0's `triangle`: by bands of rows for data of at most
 * YOKE_SEM_NARROW_COLUMNS, and by blocks of columns for wider ones. Collective. */
yoke_status sem_factor_bands(yoke_runtime *runtime, const yoke_sem_data *data, yoke_sem_factor *factor);
yoke_status sem_factor_blocks(yoke_runtime *runtime, const yoke_sem_data *data, yoke_sem_factor *factor);

/* The same on the calling thread, as one band and with the generic kernel. */
yoke_status sem_factor_here(const yoke_sem_data *data, yoke_sem_factor *factor);

yoke_status sem_check_variables(int64_t exogenous, int64_t endogenous);

/* Checks an equation, and lists its terms in rising order. */
yoke_status sem_sort_terms(const yoke_sem_equation *equation, int64_t variables, int32_t *sorted);

#endif
