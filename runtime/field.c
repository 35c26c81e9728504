/* Fields and their halos. Each field is a kept pool with one array. */
#include "grid.h"

#include <inttypes.h>

struct yoke_field {
    yoke_grid *grid;
    yoke_pool *pool; /* which holds this struct too */
    yoke_place place;
    yoke_holding holding;
    bool has_memory; /* of the caller's */
    yoke_array *array;
    int64_t version;
    yoke_field *next;
};

/* ---- Moving ---- */

static yoke_status submit_refresh(yoke_runtime *runtime, void *context)
{
    (void)runtime;
    yoke_field *field = context;
    yoke_refresh(yoke_field_write(field));
    if (field->holding == YOKE_WHOLE)
        yoke_scatter(field->array);
    return YOKE_OK;
}

static yoke_status submit_fetch(yoke_runtime *runtime, void *context)
{
    (void)runtime;
    const yoke_field *field = context;
    if (field->holding == YOKE_WHOLE)
        yoke_gather(field->array);
    else
        yoke_fetch(field->array);
    return YOKE_OK;
}

static yoke_status move(yoke_field *field, yoke_status (*submit)(yoke_runtime *, void *))
{
    if (!field->has_memory)
        return YOKE_FAIL(YOKE_INVALID, "a field that was made without memory cannot be refreshed or fetched");
    return yoke_run(field->grid->runtime, &(yoke_job){ .submit = submit, .context = field });
}

yoke_status yoke_field_refresh(yoke_field *field)
{
    return move(field, submit_refresh);
}

yoke_status yoke_field_fetch(yoke_field *field)
{
    return move(field, submit_fetch);
}

/* ---- Fields ---- */

struct creation {
    yoke_field plan, *field;
    double *memory;
};

static yoke_status prepare(yoke_runtime *runtime, void *context)
{
    struct creation *creation = context;
    const yoke_field *plan = &creation->plan;
    YOKE_TRY(grid_check_place(plan->grid, plan->place));
    if (plan->holding != YOKE_WHOLE && plan->holding != YOKE_REGION)
        return YOKE_FAIL(YOKE_INVALID, "there is no way of holding a field numbered %d", (int)plan->holding);
    const bool holds_region = plan->holding == YOKE_REGION && yoke_grid_region(plan->grid).size[0] > 0;
    if (holds_region && plan->has_memory != (creation->memory != NULL))
        return YOKE_FAIL(YOKE_INVALID, "only one of ranks 0 and %d has memory for its region", runtime->rank);

    yoke_field *field = creation->field = yoke_allocate(runtime, 1, sizeof *field);
    if (!field)
        return YOKE_FAILED;
    *field = *plan;
    if (field->holding == YOKE_REGION || runtime->rank > 0 || !field->has_memory)
        return grid_array_over_region(field->grid, field->place, holds_region ? creation->memory : NULL, &field->array);
    yoke_layout layout = grid_layout(field->grid, field->place);
    layout.memory = creation->memory;
    return grid_array_create(field->grid, &layout, &field->array);
}

static yoke_status submit_first_values(yoke_runtime *runtime, void *context)
{
    yoke_field *field = ((struct creation *)context)->field;
    return field->has_memory ? submit_refresh(runtime, field) : YOKE_OK;
}

yoke_status yoke_field_create(yoke_grid *grid, yoke_place place, yoke_holding holding, double *memory,
                              yoke_field **result)
{
    *result = NULL;
    struct creation creation = { .plan = { .grid = grid,
                                           .place = place,
                                           .holding = holding,
                                           .has_memory = memory != NULL,
                                           .version = ++grid->last_version,
                                           .next = grid->fields } };
    creation.memory = memory;
    yoke_broadcast(grid->runtime, &creation.plan.has_memory, sizeof(bool));
    yoke_pool *pool;
    const yoke_job job = { .prepare = prepare, .submit = submit_first_values, .context = &creation, .keep = &pool };
    YOKE_TRY(yoke_run(grid->runtime, &job));
    creation.field->pool = pool;
    *result = grid->fields = creation.field;
    return YOKE_OK;
}

void yoke_field_free(yoke_field *field)
{
    if (!field)
        return;
    yoke_field **link = &field->grid->fields;
    while (*link != field)
        link = &(*link)->next;
    *link = field->next;
    yoke_pool_free(field->pool);
}

yoke_grid *yoke_field_grid(const yoke_field *field)
{
    return field->grid;
}

yoke_place yoke_field_place(const yoke_field *field)
{
    return field->place;
}

yoke_array *yoke_field_read(const yoke_field *field)
{
    return field->array;
}

yoke_array *yoke_field_write(yoke_field *field)
{
    field->version = ++field->grid->last_version;
    return field->array;
}

int64_t yoke_field_version(const yoke_field *field)
{
    return field->version;
}

/* ---- Halos ---- */

struct yoke_grid_halo {
    yoke_extent extent;
    yoke_halo *halo;   /* NULL where the grid is one tile */
    yoke_array *array; /* what the last exchange gave, or the stand-in */
    /* The field's version that it holds, or 0. A job that fails skips kernels, so that holds only until one does. */
    int64_t version, failed_jobs;
};

yoke_status yoke_grid_halo_create(const yoke_grid *grid, yoke_place place, int64_t depth, const bool periodic[],
                                  yoke_grid_halo **result)
{
    YOKE_TRY(grid_check_place(grid, place));
    if (depth < 1 || depth > yoke_grid_deepest_halo(grid))
        return YOKE_FAIL(YOKE_INVALID, "a halo of %" PRId64 " cells does not fit tiles that are %" PRId64 " thick",
                         depth, yoke_grid_deepest_halo(grid));
    yoke_grid_halo *halo = *result = yoke_allocate(grid->runtime, 1, sizeof *halo);
    if (!halo)
        return YOKE_FAILED;
    const yoke_layout layout = grid_layout(grid, place);
    const yoke_halo_layout around = { { grid->tiles->tiles_down > 1 ? depth : 0,
                                        grid->tiles->tiles_across > 1 ? depth : 0 },
                                      periodic[0],
                                      grid->dimensions > 1 && periodic[1] };
    halo->extent = (yoke_extent){ .rows = layout.rows + (around.periodic_rows ? 0 : layout.rim.rows),
                                  .columns = layout.columns + (around.periodic_columns ? 0 : layout.rim.columns),
                                  .pencil = (int64_t)(layout.element_bytes / sizeof(double)),
                                  .depth = around.depth,
                                  .periodic_rows = around.periodic_rows,
                                  .periodic_columns = around.periodic_columns };
    if (yoke_tile_count(grid->tiles) == 1)
        return yoke_array_share(grid->runtime, NULL, 0, sizeof(double), &halo->array);
    yoke_array *like;
    YOKE_TRY(grid_array_create(grid, &layout, &like));
    return yoke_halo_create(like, &around, &halo->halo);
}

yoke_extent yoke_grid_halo_extent(const yoke_grid_halo *halo)
{
    return halo->extent;
}

yoke_array *yoke_grid_halo_exchange(yoke_grid_halo *halo, yoke_array *array)
{
    halo->version = 0;
    if (halo->halo)
        halo->array = yoke_halo_exchange(halo->halo, array);
    return halo->array;
}

yoke_array *yoke_field_halo(yoke_grid_halo *halo, const yoke_field *field)
{
    const int64_t failed_jobs = field->grid->runtime->failed_jobs;
    if (halo->version != field->version || halo->failed_jobs != failed_jobs)
        yoke_grid_halo_exchange(halo, field->array);
    halo->version = field->version;
    halo->failed_jobs = failed_jobs;
    return halo->array;
}
