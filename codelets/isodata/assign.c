#include "assign.h"

#include <string.h>

_Static_assert((int)PIXEL_I16 == YOKE_PIXEL_INT16 && (int)PIXEL_F64 == YOKE_PIXEL_FLOAT64,
               "the two lists of types agree");

/* ---- The codelet ---- */

YOKE_DECLARE_HOST_KERNELS(isodata_assign);
extern const yoke_program isodata_assign_program;

double isodata_work_per_pixel(int bands, int classes)
{
    return classes * (bands + 5.0) / 12 + bands;
}

static double assign_work(const yoke_task *task)
{
    const struct assign_args *args = task->args;
    return (double)(args->rows * args->columns) * isodata_work_per_pixel(args->bands, args->candidates);
}

static uint32_t assign_kind(const yoke_task *task)
{
    const struct assign_args *args = task->args;
    return (uint32_t)(args->bands << 17 | args->candidates << 9 | args->calm << 6 | args->type << 3 |
                      args->summing << 1);
}

static const char *device_kernel(const struct assign_args *args)
{
    if (args->type == PIXEL_U8)
        return args->bands == COLOUR_BANDS ? "isodata_assign_colour" : "isodata_assign_u8";
    return args->type == PIXEL_U16 ? "isodata_assign_u16" : "isodata_assign_any";
}

static yoke_status assign_on_device(const yoke_task *task)
{
    enum { FULL_DEVICE_GROUPS = 1024 };
    const struct assign_args *args = task->args;
    const int64_t patches = yoke_divide_up(args->rows, PATCH_ROWS) * yoke_divide_up(args->columns, PATCH_COLUMNS);
    const int64_t groups = yoke_max(yoke_divide_up(patches, GROUP_PATCHES), yoke_min(patches, FULL_DEVICE_GROUPS));
    if (args->first_sums)
        YOKE_TRY(yoke_launch_clear(task, TILE_SUMS));
    return yoke_launch(task, device_kernel(args), groups, PATCH_COLUMNS);
}

/* A tile that a task only writes need not be brought to its worker. */
#define ASSIGN_CODELET(codelet_name, labels, sums)                                                                     \
    {                                                                                                                  \
        .name = (codelet_name), .access = { YOKE_READ, YOKE_READ, YOKE_READ, (labels), (sums), YOKE_SCRATCH },         \
        .args_bytes = sizeof(struct assign_args), .work = assign_work, .kind = assign_kind,                            \
        .host = YOKE_HOST_KERNELS(isodata_assign), .program = &isodata_assign_program, .device = assign_on_device      \
    }

static const yoke_codelet first_codelet = ASSIGN_CODELET("isodata_assign_first", YOKE_WRITE, YOKE_WRITE);
static const yoke_codelet assign_codelet = ASSIGN_CODELET("isodata_assign", YOKE_READ_WRITE, YOKE_WRITE);
static const yoke_codelet ring_codelet = ASSIGN_CODELET("isodata_assign_ring", YOKE_READ_WRITE, YOKE_READ_WRITE);

/* ---- Preparing ---- */

static yoke_status share_zeros(yoke_runtime *runtime, int64_t count, size_t element_bytes, yoke_array **array)
{
    const void *memory = yoke_allocate(runtime, count, element_bytes);
    return memory ? yoke_array_share(runtime, memory, count, element_bytes, array) : YOKE_FAILED;
}

yoke_status isodata_prepare(yoke_runtime *runtime, struct assigner *assigner, int classes)
{
    const yoke_image *image = &assigner->windows.image;
    const int bands = image->bands, capacity = assigner->classes.capacity;
    const int room = (capacity / CANDIDATE_MULTIPLE + 1) * CANDIDATE_MULTIPLE; /* for label 0 too, or for fillers */
    const int64_t values = (int64_t)room * bands, weights = isodata_weight_index(bands, room, 0);
    const int64_t words = assigner->sum_words = isodata_record(bands, capacity + 1, 0);
    assigner->args = (struct assign_args){
        .columns = image->columns, .bands = bands, .type = image->type, .sum_scale = 1, .square_scale = 1, .scale = 1
    };
    assigner->windows.runtime = runtime;
    YOKE_TRY(isodata_plan_windows(&assigner->windows, isodata_work_per_pixel(bands, classes),
                                  words * (int64_t)sizeof(int64_t)));
    YOKE_TRY(yoke_array_partials(assigner->windows.labels, words, sizeof(int64_t), &assigner->sums));
    YOKE_TRY(yoke_array_share(runtime, NULL, yoke_team_size(runtime) * isodata_scratch_words(bands, words),
                              sizeof(int64_t), &assigner->scratch));
    for (int i = 0; i < 2; i++) {
        YOKE_TRY(share_zeros(runtime, values, sizeof(double), &assigner->tables[i].means));
        YOKE_TRY(share_zeros(runtime, weights, sizeof(isodata_weight), &assigner->tables[i].weights));
    }
    double *tables = yoke_allocate(runtime, 4 * values, sizeof(double));
    assigner->weights = yoke_allocate(runtime, weights, sizeof(isodata_weight));
    assigner->totals = yoke_allocate(runtime, 2 * words, sizeof(int64_t));
    if (!tables || !assigner->weights || !assigner->totals)
        return YOKE_FAILED;
    assigner->changes = assigner->totals + words;
    assigner->means = tables;
    assigner->classes.means = tables + values;
    assigner->classes.centroids = tables + 2 * values;
    assigner->classes.sds = tables + 3 * values;
    return YOKE_OK;
}

/* ---- From means to a table ---- */

/* A mean that repeats an earlier one loses every tie, and would only make every pixel of that one a close call. */
static bool is_repeated(const struct classes *classes, int label)
{
    const double *mean = isodata_row(classes, classes->means, label);
    for (int other = 1; other < label; other++)
        if (classes->live[other] &&
            memcmp(isodata_row(classes, classes->means, other), mean, classes->bands * sizeof *mean) == 0)
            return true;
    return false;
}

static isodata_weight *weight_of(const struct assigner *assigner, int candidate, int item)
{
    return &assigner->weights[isodata_weight_index(assigner->args.bands, candidate, item)];
}

/* Gives a candidate the same distance from every pixel. */
static void place_at(const struct assigner *assigner, int candidate, float distance)
{
    weight_of(assigner, candidate, WEIGHT_NORM)->value = distance;
    for (int band = 0; band < assigner->args.bands; band++)
        weight_of(assigner, candidate, WEIGHT_BANDS + band)->value = 0;
}

static void set_loser(const struct assigner *assigner, int candidate)
{
    place_at(assigner, candidate, ISODATA_FAR);
    for (int band = 0; band < assigner->args.bands; band++)
        assigner->means[isodata_index(assigner->args.bands, candidate, band)] = INFINITY;
}

static void set_class(const struct assigner *assigner, struct table *table, int candidate, const double *mean)
{
    const int bands = assigner->args.bands;
    double norm = 0;
    for (int band = 0; band < bands; band++) {
        const double centred = (mean[band] - assigner->weights[band].value) * assigner->args.scale;
        weight_of(assigner, candidate, WEIGHT_BANDS + band)->value = (float)(-2 * centred);
        norm += centred * centred;
        assigner->means[isodata_index(bands, candidate, band)] = mean[band];
    }
    weight_of(assigner, candidate, WEIGHT_NORM)->value = (float)norm;
    if (norm > ISODATA_FAR / 0x1p20) /* all means this far away tie, which leaves the choice to double precision */
        place_at(assigner, candidate, ISODATA_FAR / 0x1p20F);
    table->nearest = fminf(table->nearest, weight_of(assigner, candidate, WEIGHT_NORM)->value);
    table->farthest = fmaxf(table->farthest, weight_of(assigner, candidate, WEIGHT_NORM)->value);
    table->candidates = candidate + 1;
}

/* Makes the labels from `first_label` on the run of candidates from `first` on. */
static void set_run(const struct assigner *assigner, struct table *table, int first, int first_label)
{
    const struct classes *classes = &assigner->classes;
    for (int i = 0; i < LABEL_RUN; i++) {
        const int label = first_label + i;
        weight_of(assigner, first + i, WEIGHT_LABEL)->label = label & LABEL_MASK;
        if (label <= classes->capacity && classes->live[label] && !YOKE_OUTCOME(is_repeated(classes, label), false))
            set_class(assigner, table, first + i, isodata_row(classes, classes->means, label));
        else
            set_loser(assigner, first + i);
    }
}

/* A run in which none can win is overwritten by the next. */
static void fill_table(struct assigner *assigner, struct table *table)
{
    int end = 0;
    table->candidates = 0;
    table->nearest = ISODATA_FAR;
    table->farthest = 0;
    for (int label = 1; label <= assigner->classes.capacity; label += LABEL_RUN) {
        set_run(assigner, table, end, label);
        end += end < table->candidates ? LABEL_RUN : 0;
    }
    for (; end % CANDIDATE_MULTIPLE; end++)
        set_loser(assigner, end);
    yoke_array_update(table->means, assigner->means);
    yoke_array_update(table->weights, assigner->weights);
}

/* ---- From sums to classes ---- */

/* Adds sums, and carries from their low words so that those cannot overflow. */
static void add_records(void *into, const void *from, int64_t count)
{
    int64_t *sum = into;
    const int64_t *term = from;
    for (int64_t i = 0; i < count; i += RECORD_WORDS) {
        for (int64_t low = i + SUM_LOW, high = i + SUM_HIGH; low <= i + SQUARE_LOW; low++, high++) {
            sum[high] += term[high] + (sum[low] >> 32) + (term[low] >> 32);
            sum[low] = (sum[low] & 0xffffffff) + (term[low] & 0xffffffff);
        }
    }
}

/* The sum, or the sum of squares, of the record at `words`. */
static __int128 total(const int64_t *words, int low)
{
    return (__int128)words[low + SUM_HIGH] * ((int64_t)1 << 32) + words[low];
}

static void measure_classes(struct assigner *assigner)
{
    struct classes *classes = &assigner->classes;
    const int bands = classes->bands;
    for (int label = 1; label <= classes->capacity; label++) {
        classes->counts[label] = (int64_t)total(assigner->totals + isodata_record(bands, label, bands), SUM_LOW);
        const double count = fmax((double)classes->counts[label], 1);
        for (int band = 0; band < bands; band++) {
            const int64_t *record = assigner->totals + isodata_record(bands, label, band);
            const long double mean = (long double)total(record, SUM_LOW) / count / assigner->args.sum_scale;
            const long double square = (long double)total(record, SQUARE_LOW) / count / assigner->args.square_scale;
            isodata_row(classes, classes->centroids, label)[band] =
                (double)total(record, SUM_LOW) / count / assigner->args.sum_scale;
            isodata_row(classes, classes->sds, label)[band] = sqrt(fmax((double)(square - mean * mean), 0));
        }
    }
}

/* ---- Passes ---- */

static void submit_assignment(struct assigner *assigner, int64_t window, const struct table *table, int summing,
                              bool first_sums)
{
    const struct windows *windows = &assigner->windows;
    const int64_t slot = isodata_slot(windows, window);
    struct assign_args args = assigner->args;
    args.rows = isodata_window_rows(windows, window);
    args.candidates = table->candidates;
    args.nearest = table->nearest;
    args.farthest = table->farthest;
    args.summing = summing;
    args.all_valid = !windows->loaded && isodata_all_valid(windows);
    args.first_sums = first_sums;
    const int64_t pixels = windows->image.rows * windows->image.columns;
    args.calm =
        summing == SUM_MOVES ? (int32_t)yoke_min(ilogb((double)(pixels + 1) / (double)(assigner->moved + 1)), 7) : 0;
    const yoke_codelet *codelet = args.all_valid ? &first_codelet : first_sums ? &assign_codelet : &ring_codelet;
    yoke_submit(windows->runtime, &(yoke_call){ codelet, &args,
                                                .tiles = { { windows->pixels, slot },
                                                           { table->means, 0 },
                                                           { table->weights, 0 },
                                                           { windows->labels, slot },
                                                           { assigner->sums, slot },
                                                           { assigner->scratch, 0 } },
                                                .on_gpu = windows->on_gpu });
}

/* A window in the ring has lost its labels, and the means of the pass before give them back. */
static void submit_window(struct assigner *assigner, int64_t window, int summing)
{
    const bool restoring = summing == SUM_MOVES && window >= assigner->windows.resident;
    const bool first_in_slot = isodata_slot(&assigner->windows, window) == window;
    isodata_load(&assigner->windows, window);
    if (restoring)
        submit_assignment(assigner, window, &assigner->tables[(assigner->passes + 1) % 2], SUM_NONE, first_in_slot);
    submit_assignment(assigner, window, &assigner->tables[assigner->passes % 2], summing, first_in_slot && !restoring);
}

/* Nearly all pixels move when they first meet the classes, and then ever fewer. */
static int64_t usual_moves(const struct assigner *assigner)
{
    const int64_t pixels = assigner->windows.image.rows * assigner->windows.image.columns;
    const int64_t later_passes = yoke_max(assigner->passes - 2, 0);
    return pixels / (1 + 4 * later_passes);
}

yoke_status isodata_assign(struct assigner *assigner, int summing, bool last)
{
    struct windows *windows = &assigner->windows;
    fill_table(assigner, &assigner->tables[assigner->passes % 2]);
    /* The ranks take turns to be written, so each first starts on all the windows that have a slot of their own. */
    const int64_t head_start = yoke_rank_count(windows->runtime) > 1 ? windows->resident : 0;
    int64_t written = 0;
    for (int64_t window = isodata_next_own(windows, -1); window < windows->count;
         window = isodata_next_own(windows, window)) {
        while (last && window >= head_start && written < window)
            isodata_write(windows, written++);
        submit_window(assigner, window, summing);
    }
    while (last && written < windows->count)
        isodata_write(windows, written++);
    windows->loaded = true;
    assigner->passes++;

    YOKE_TRY(yoke_reduce_exact(assigner->sums, add_records, assigner->changes));
    if (summing == SUM_ALL)
        memset(assigner->totals, 0, assigner->sum_words * sizeof *assigner->totals);
    add_records(assigner->totals, assigner->changes, assigner->sum_words);
    const int64_t *moves = assigner->changes + isodata_record(assigner->args.bands, 0, assigner->args.bands);
    assigner->moved = YOKE_OUTCOME((int64_t)total(moves, SUM_LOW), usual_moves(assigner));
    measure_classes(assigner);
    return YOKE_OK;
}

static yoke_status choose_scales(struct assigner *assigner)
{
    double peak = 0;
    int exponent = 0;
    YOKE_TRY(isodata_find_peak(&assigner->windows, &peak));
    frexp(fmax(peak, 0x1p-400), &exponent);
    assigner->args.sum_scale = ldexp(1, FIXED_POINT_BITS - exponent);
    assigner->args.square_scale = ldexp(1, FIXED_POINT_BITS - 2 * exponent);
    assigner->args.scale = ldexpf(1, (int)yoke_min(-exponent, 100));
    return YOKE_OK;
}

yoke_status isodata_survey(struct assigner *assigner)
{
    struct classes *classes = &assigner->classes;
    const bool wide = isodata_is_wide(assigner->windows.image.type);
    if (wide)
        YOKE_TRY(choose_scales(assigner));
    classes->live[1] = true;
    YOKE_TRY(isodata_assign(assigner, SUM_ALL, false));
    for (int band = 0; band < classes->bands; band++) {
        const double centre = isodata_row(classes, classes->centroids, 1)[band];
        assigner->weights[band].value = (float)(wide ? centre : round(centre));
    }
    return YOKE_OK;
}
