/* The host kernel. It sorts each batch of pairs by rule, so that the lanes of a vector need the same terms. */
#include "formulas.h"
#include "green.h"

#include <string.h>

enum { BATCH = 2048 };

struct place {
    int32_t row, column;
};

static const yoke_green_point *source_of(const yoke_task *task, struct place place)
{
    const struct green_args *args = task->args;
    return (const yoke_green_point *)task->data[GREEN_SOURCES] + (args->matrix ? place.row : place.column);
}

static const yoke_green_point *observer_of(const yoke_task *task, struct place place)
{
    return (const yoke_green_point *)task->data[GREEN_OBSERVERS] + place.column;
}

static const struct green_rule *rule_of(const yoke_task *task, struct place place)
{
    const struct green_args *args = task->args;
    const double dz = observer_of(task, place)->z - source_of(task, place)->z;
    return (const struct green_rule *)task->data[GREEN_RULES] + green_class(args->class_base, dz);
}

static int count_lanes(green_mask mask, int count)
{
    return green_any(mask) ? __builtin_popcount(yoke_mask_bits(mask) & ((1U << count) - 1)) : 0;
}

/* Lanes beyond `count` repeat the last pair. */
static void sum_vector(const yoke_task *task, struct green_rule rule, const struct place *places, int count,
                       int64_t census[GREEN_COUNTS])
{
    const struct green_args *args = task->args;
    yoke_green_value *values = task->data[GREEN_VALUES];
    double xs[YOKE_F64_LANES], ys[YOKE_F64_LANES], zs[YOKE_F64_LANES];
    double x[YOKE_F64_LANES], y[YOKE_F64_LANES], z[YOKE_F64_LANES];

    YOKE_UNROLL_FULLY
    for (int lane = 0; lane < YOKE_F64_LANES; lane++) {
        const struct place place = places[yoke_min(lane, count - 1)];
        const yoke_green_point *source = source_of(task, place), *observer = observer_of(task, place);
        xs[lane] = source->x;
        ys[lane] = source->y;
        zs[lane] = source->z;
        x[lane] = observer->x;
        y[lane] = observer->y;
        z[lane] = observer->z;
    }
    const green_pair pair = { { yoke_f64_load(xs), yoke_f64_load(x) },
                              { yoke_f64_load(ys), yoke_f64_load(y) },
                              { yoke_f64_load(zs), yoke_f64_load(z) },
                              green_abs(yoke_f64_load(z) - yoke_f64_load(zs)) };
    census[GREEN_INVALID] += count_lanes(~green_is_valid(*args, pair), count);
    census[GREEN_COINCIDENT] += count_lanes(green_coincides(*args, pair), count);

    const green_complex value = green_evaluate(*args, rule, task->data[GREEN_MODES], pair);
    for (int lane = 0; lane < count; lane++)
        values[places[lane].row * task->shape[GREEN_VALUES].stride + places[lane].column] =
            (yoke_green_value){ value.re[lane], value.im[lane] };
}

static void sum_batch(const yoke_task *task, int64_t first, int count, int64_t census[GREEN_COUNTS])
{
    const int64_t columns = task->shape[GREEN_VALUES].columns;
    struct place places[BATCH], sorted[BATCH], place = { (int32_t)(first / columns), (int32_t)(first % columns) };
    uint8_t leaders[BATCH];
    int next[GREEN_CLASSES + 1] = { 0 };

    for (int i = 0; i < count; i++) {
        leaders[i] = (uint8_t)rule_of(task, place)->leader;
        next[leaders[i] + 1]++;
        places[i] = place;
        if (++place.column == columns)
            place = (struct place){ place.row + 1, 0 };
    }
    for (int leader = 0; leader < GREEN_CLASSES; leader++)
        next[leader + 1] += next[leader];
    for (int i = 0; i < count; i++)
        sorted[next[leaders[i]]++] = places[i];

    for (int begin = 0, end; begin < count; begin = end) {
        const struct green_rule rule = *rule_of(task, sorted[begin]);
        end = next[rule.leader];
        census[rule.method] += end - begin;
        census[GREEN_TERMS] += (int64_t)(end - begin) * (rule.modes + rule.images);
        for (int i = begin; i < end; i += YOKE_F64_LANES)
            sum_vector(task, rule, sorted + i, (int)yoke_min(end - i, YOKE_F64_LANES), census);
    }
}

static yoke_status sum_share(const yoke_task *task, yoke_share share, void *context)
{
    const struct green_args *args = task->args;
    const unsigned mode = yoke_flush_subnormals();
    int64_t census[GREEN_COUNTS] = { 0 }, *joint = context;

    for (int64_t first = share.begin; first < share.end; first += BATCH)
        sum_batch(task, first, (int)yoke_min(share.end - first, BATCH), census);
    yoke_restore_subnormals(mode);
    for (int i = 0; i < GREEN_COUNTS && args->first_mode == 0; i++)
        __atomic_fetch_add(&joint[i], census[i], __ATOMIC_RELAXED);
    return YOKE_OK;
}

YOKE_HOST_KERNEL(green_sum)
{
    const yoke_shape tile = task->shape[GREEN_VALUES];
    int64_t *census = memset(task->data[GREEN_CENSUS], 0, GREEN_COUNTS * sizeof *census);
    return yoke_team_split(task, tile.rows * tile.columns, YOKE_F64_LANES, sum_share, census);
}
