/* What the files of the sem problem share: the instance, and a model that is being changed. */
#ifndef STRUCTURE_MODEL_H
#define STRUCTURE_MODEL_H

#include "../sem/sem.h"
#include "structure.h"

enum { STRUCTURE_INTERCEPT }; /* the variable that is a term of every equation */

struct structure {
    int64_t rows, exogenous, equations, variables;
    int64_t factor_bytes;
    double penalty;
    double term_price;                           /* exp(penalty / rows) */
    double scales[YOKE_STRUCTURE_MAX_EQUATIONS]; /* of the endogenous variables, which balance I - B */
    double floors[YOKE_STRUCTURE_MAX_VARIABLES]; /* a term must add more than this to the projections' squares */
    double tables[];                             /* the compressed variables, a column each, and the packed factor */
};

/* A fitted equation is a row of `variables` compressed residuals, and then its row of I - B. */
static inline int64_t structure_fit_length(const struct structure *instance)
{
    return instance->variables + instance->equations;
}

/* A view of an element, and the parts of its scratch space. */
struct structure_model {
    const struct structure *instance;
    const yoke_sem_factor *factor;
    int32_t *pattern;
    void *table;   /* room for that of structure_table.h */
    double *fits;  /* of each equation: the element's state */
    double *basis; /* as many fits, made orthonormal */
    double *trial; /* one fit */
    double *estimates;
    int64_t *terms;
    yoke_sem_equation *equations;
    yoke_sem_verdict *verdicts;
    int32_t *copy; /* room for a pattern */
};

static inline int32_t *structure_row_of(const struct structure_model *model, int64_t equation)
{
    return model->pattern + equation * model->instance->variables;
}

static inline double *structure_fit_of(const struct structure_model *model, int64_t equation)
{
    return model->fits + equation * structure_fit_length(model->instance);
}

size_t structure_instance_bytes(const struct structure *instance);
size_t structure_scratch_bytes(const struct structure *instance);
struct structure_model structure_model_of(const yoke_meta_element *element);

/* Estimates an equation of the pattern into `fit`. Returns its number of terms, or -1 if it cannot be estimated. */
int64_t structure_fit(const struct structure_model *model, int64_t equation, double *fit);

/* The first equation that the zeros leave unidentified, or -1. */
int64_t structure_unidentified(const struct structure_model *model);

/* The cost from the fits, of which the trial stands for that of equation `tried`, unless that is -1. */
int64_t structure_criterion(const struct structure_model *model, int64_t tried);

/* The `cost` callback, which leaves the fits in the state. */
int64_t structure_cost(const yoke_meta_element *element);

#endif
