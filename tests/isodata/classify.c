/* ISODATA against a plain implementation. An argument sets the rows of a tile. */
#include "../fixture.h"
#include "plain.h"

#include <math.h>
#include <stdatomic.h>
#include <string.h>

enum { READERS = 2 };

struct scene {
    yoke_image image;
    int64_t count;
    double *values; /* pixel by pixel */
    char *pixels;
    uint8_t *valid, *truth, *labels;
    bool masked;
    /* For the callbacks, which run on threads where an assertion cannot. */
    atomic_int busy[READERS];
    atomic_long rows_read;
    int64_t rows_written, bad_row;
};

static double uniform(void)
{
    return drand48();
}

static double normal(void)
{
    const double radius = sqrt(-2 * log(1 - uniform()));
    return radius * cos(2 * M_PI * uniform());
}

#define STORE(type) (*(type *)to = (type)value)

static void set(struct scene *scene, int64_t pixel, int band, double value)
{
    const yoke_image image = scene->image;
    void *to = scene->pixels + ((pixel / image.columns * image.bands + band) * image.columns + pixel % image.columns) *
                                   yoke_pixel_bytes(image.type);
    double *stored = &scene->values[pixel * image.bands + band];
    switch (image.type) {
    case YOKE_PIXEL_UINT8:
        *stored = STORE(uint8_t);
        break;
    case YOKE_PIXEL_INT8:
        *stored = STORE(int8_t);
        break;
    case YOKE_PIXEL_UINT16:
        *stored = STORE(uint16_t);
        break;
    case YOKE_PIXEL_INT16:
        *stored = STORE(int16_t);
        break;
    case YOKE_PIXEL_UINT32:
        *stored = STORE(uint32_t);
        break;
    case YOKE_PIXEL_INT32:
        *stored = STORE(int32_t);
        break;
    case YOKE_PIXEL_FLOAT32:
        *stored = STORE(float);
        break;
    default:
        *stored = STORE(double);
    }
}

/* Normal clusters about random centres, with `sd` as a share of the type's range. With no clusters, uniform noise. */
static struct scene *make_scene(yoke_image image, int clusters, double sd)
{
    static const double lowest[] = { 0, -128, 0, -32768, 0, -0x1p31, -1e-3, 1e6 };
    static const double range[] = { 255, 255, 65535, 65535, 0x1p32 - 1, 0x1p32 - 1, 5e-3, 1e4 };
    const int64_t count = image.rows * image.columns;
    struct scene *scene = malloc(sizeof *scene);
    *scene = (struct scene){ .image = image,
                             .count = count,
                             .values = calloc(count * image.bands, sizeof(double)),
                             .pixels = calloc(count * image.bands, yoke_pixel_bytes(image.type)),
                             .valid = malloc(count),
                             .truth = malloc(count),
                             .labels = malloc(count),
                             .bad_row = -1 };
    srand48(count + image.bands);
    memset(scene->valid, 1, count);
    for (int64_t i = 0; i < count; i++)
        scene->truth[i] = (uint8_t)(uniform() * clusters);
    for (int band = 0; band < image.bands; band++) {
        double centres[UINT8_MAX];
        for (int i = 0; i < UINT8_MAX; i++)
            centres[i] = 0.1 + 0.8 * uniform();
        for (int64_t i = 0; i < count; i++) {
            const double share = clusters ? centres[scene->truth[i]] + sd * normal() : uniform();
            set(scene, i, band, lowest[image.type] + range[image.type] * fmin(fmax(share, 0), 1));
        }
    }
    return scene;
}

static void mask(struct scene *scene)
{
    scene->masked = true;
    for (int64_t i = 0; i < scene->count; i++)
        scene->valid[i] = i < 200 || uniform() < 0.1 ? 0 : 255;
}

static void free_scene(struct scene *scene)
{
    free(scene->values);
    free(scene->pixels);
    free(scene->valid);
    free(scene->truth);
    free(scene->labels);
    free(scene);
}

static void assert_near(double value, double expected, double tolerance)
{
    if (!(fabs(value - expected) <= tolerance))
        fail_msg("%.17g is not %.17g", value, expected);
}

static void compare_classes(const struct plain *plain, const yoke_isodata_result *result, bool exact)
{
    for (int i = 0; i < result->classes; i++) {
        const struct plain_class *expected = &plain->of[i + 1];
        assert_int_equal(result->counts[i], expected->count);
        for (int band = 0; band < plain->bands; band++) {
            const double size = fabs(expected->mean[band]) + expected->sd[band];
            assert_near(result->means[i * plain->bands + band], expected->mean[band], exact ? 0 : 1e-12 * size);
            assert_near(result->sds[i * plain->bands + band], expected->sd[band], 1e-7 * size);
        }
    }
}

/* Classifies the scene in memory, and checks everything against the plain implementation. */
static yoke_isodata_result check(yoke_runtime *runtime, struct scene *scene, yoke_isodata_options options)
{
    struct plain *plain = calloc(1, sizeof *plain);
    *plain = (struct plain){
        .pixels = scene->count, .bands = scene->image.bands, .values = scene->values, .labels = malloc(scene->count)
    };
    memcpy(plain->labels, scene->valid, scene->count);
    plain_isodata(plain, options);

    yoke_isodata_result result;
    if (yoke_isodata(runtime, &scene->image, scene->pixels, scene->masked ? scene->valid : NULL, &options,
                     scene->labels, &result))
        fail_msg("%s", yoke_error_message());
    assert_int_equal(result.classes, plain->result.classes);
    assert_int_equal(result.iterations, plain->result.iterations);
    assert_int_equal(result.valid_pixels, plain->result.valid_pixels);
    assert_int_equal(result.dropped, plain->result.dropped);
    assert_int_equal(result.merged, plain->result.merged);
    assert_int_equal(result.split, plain->result.split);
    assert_near(result.unchanged, plain->result.unchanged, 0);
    assert_near(result.inertia, plain->result.inertia, 1e-6 * plain->result.inertia);
    compare_classes(plain, &result, options.initial_means && scene->image.type < YOKE_PIXEL_FLOAT32);
    if (yoke_rank(runtime) == 0)
        assert_memory_equal(scene->labels, plain->labels, scene->count);
    free(plain->labels);
    free(plain);
    return result;
}

static void check_and_free(yoke_runtime *runtime, struct scene *scene, yoke_isodata_options options)
{
    yoke_isodata_result result = check(runtime, scene, options);
    yoke_isodata_free(&result);
    free_scene(scene);
}

static yoke_isodata_options options_of(int classes, int iterations, bool kmeans)
{
    yoke_isodata_options options = yoke_isodata_defaults();
    options.classes = classes;
    options.iterations = iterations;
    options.kmeans = kmeans;
    return options;
}

static void every_pixel_type(void **state)
{
    for (int type = YOKE_PIXEL_UINT8; type <= YOKE_PIXEL_FLOAT64; type++) {
        struct scene *scene = make_scene((yoke_image){ 131 + type, 37, 1 + (type + 2) % 7, type }, 0, 0);
        if (type % 3 == 1)
            mask(scene);
        check_and_free(*state, scene, options_of(11, 5, type % 2));
    }
}

static void extreme_shapes(void **state)
{
    check_and_free(*state, make_scene((yoke_image){ 1, 1, 1, YOKE_PIXEL_UINT8 }, 0, 0), yoke_isodata_defaults());
    check_and_free(*state, make_scene((yoke_image){ 1, 300, 2, YOKE_PIXEL_INT16 }, 0, 0), options_of(1, 3, true));
    check_and_free(*state, make_scene((yoke_image){ 2111, 3, 3, YOKE_PIXEL_UINT8 }, 0, 0), options_of(255, 2, true));
    check_and_free(*state, make_scene((yoke_image){ 70, 9, 300, YOKE_PIXEL_UINT16 }, 6, 0.1), options_of(7, 4, false));
}

/* The squares of one row add up to more than 32 bits hold, and whole stretches of it fill a tally to the brim. */
static void bright_colour_rows_are_summed_exactly(void **state)
{
    struct scene *scene = make_scene((yoke_image){ 70001, 2, 3, YOKE_PIXEL_UINT8 }, 0, 0);
    for (int64_t i = 1000; i < 3 * scene->count; i++)
        set(scene, i / 3, (int)(i % 3), UINT8_MAX);
    check_and_free(*state, scene, options_of(3, 2, true));
}

static void ties_go_to_the_lowest_class(void **state)
{
    static const double means[] = { 100, 100, 102, 100, 100, 100, 100, 102, 98, 102, 1e29, -1e29 };
    for (int iterations = 0; iterations < 3; iterations++) {
        struct scene *scene = make_scene((yoke_image){ 100, 20, 2, YOKE_PIXEL_UINT8 }, 0, 0);
        for (int64_t i = 0; i < 2 * scene->count; i++)
            set(scene, i / 2, (int)(i % 2), 97 + 8 * uniform());
        yoke_isodata_options options = options_of(6, iterations, true);
        options.initial_means = means;
        check_and_free(*state, scene, options);
    }
}

/* Half of the pixels lie within a billionth of a border, far from the image's centre. */
static void near_ties_follow_double_precision(void **state)
{
    static const double means[] = { 1000, 3, 1001, 3, -1000, 0 };
    struct scene *scene = make_scene((yoke_image){ 100, 20, 2, YOKE_PIXEL_FLOAT64 }, 0, 0);
    for (int64_t i = 0; i < scene->count; i++) {
        set(scene, i, 0, i % 2 ? -1000 + normal() : 1000.5 + normal() * pow(10, -9 * uniform()));
        set(scene, i, 1, 5 * normal());
    }
    yoke_isodata_options options = options_of(3, 0, true);
    options.initial_means = means;
    check_and_free(*state, scene, options);
}

/* Repeated means leave gaps among the labels that can win. Each pixel lies about halfway between two means. */
static void near_ties_between_any_two_classes(void **state)
{
    enum { CLASSES = 23, MOST_BANDS = 61 };
    for (int bands = 1; bands <= MOST_BANDS; bands += 20) {
        double means[CLASSES * MOST_BANDS];
        for (int i = 0; i < CLASSES * bands; i++) {
            const int label = i / bands + 1;
            means[i] = (label >= 5 && label <= 9) || label == 15 ? means[i % bands] : 100 * normal();
        }
        struct scene *scene = make_scene((yoke_image){ 100, 9, bands, YOKE_PIXEL_FLOAT64 }, 0, 0);
        for (int64_t i = 0; i < scene->count; i++) {
            const double *a = means + i % CLASSES * bands, *b = means + i / CLASSES % CLASSES * bands;
            const double share = 0.5 + normal() * pow(10, -9 * uniform());
            for (int band = 0; band < bands; band++)
                set(scene, i, band, a[band] + share * (b[band] - a[band]));
        }
        yoke_isodata_options options = options_of(CLASSES, 0, true);
        options.initial_means = means;
        check_and_free(*state, scene, options);
    }
}

static void values_that_are_no_measurements_are_left_out(void **state)
{
    static const double holes[] = { NAN, INFINITY, -INFINITY, -3.4e38, 9.97e36 };
    struct scene *scene = make_scene((yoke_image){ 90, 31, 3, YOKE_PIXEL_FLOAT32 }, 4, 0.05);
    for (int64_t i = 0; i < scene->count; i += 7) {
        set(scene, i, (int)(i % 3), holes[i % 5]);
        scene->valid[i] = 0;
    }
    check_and_free(*state, scene, options_of(6, 5, false));
}

static void given_thresholds_drop_merge_and_split(void **state)
{
    struct scene *scene = make_scene((yoke_image){ 97, 53, 3, YOKE_PIXEL_UINT8 }, 12, 0.04);
    yoke_isodata_options options = options_of(9, 8, false);
    options.min_pixels = 120;
    options.merge_distance = 25;
    options.split_sd = 10;
    options.max_classes = 16;
    yoke_isodata_result result = check(*state, scene, options);
    assert_true(result.dropped > 0 && result.merged > 0 && result.split > 0);
    assert_in_range(result.classes, 10, 16);
    yoke_isodata_free(&result);
    free_scene(scene);
}

static void defaults_recover_mixtures(void **state)
{
    for (int clusters = 3; clusters <= 15; clusters += 4) {
        struct scene *scene = make_scene((yoke_image){ 120, 40 + clusters, 5, YOKE_PIXEL_UINT16 }, clusters, 0.01);
        yoke_isodata_result result = check(*state, scene, yoke_isodata_defaults());
        assert_int_equal(result.classes, clusters);
        int cluster_of[UINT8_MAX + 1] = { 0 };
        for (int64_t i = 0; i < scene->count && yoke_rank(*state) == 0; i++) {
            int *cluster = &cluster_of[scene->labels[i]];
            *cluster = *cluster ? *cluster : scene->truth[i] + 1;
            assert_int_equal(*cluster, scene->truth[i] + 1);
        }
        yoke_isodata_free(&result);
        free_scene(scene);
    }
}

/* ---- Callbacks ---- */

static yoke_status read_rows(void *context, int reader, int64_t first_row, int64_t rows, void *pixels, uint8_t *valid)
{
    struct scene *scene = context;
    const int64_t columns = scene->image.columns;
    const size_t row_bytes = columns * scene->image.bands * yoke_pixel_bytes(scene->image.type);
    if (first_row <= scene->bad_row && scene->bad_row < first_row + rows)
        return YOKE_FAIL(YOKE_INVALID, "a damaged row");
    if (reader >= READERS || scene->busy[reader]++)
        return YOKE_FAIL(YOKE_FAILED, "reader %d is not free", reader);
    memcpy(pixels, scene->pixels + first_row * row_bytes, rows * row_bytes);
    memcpy(valid, scene->valid + first_row * columns, rows * columns);
    scene->rows_read += rows;
    scene->busy[reader]--;
    return YOKE_OK;
}

static yoke_status compare_rows(void *context, int64_t first_row, int64_t rows, const uint8_t *labels)
{
    struct scene *scene = context;
    if (first_row != scene->rows_written ||
        memcmp(labels, scene->labels + first_row * scene->image.columns, rows * scene->image.columns) != 0)
        return YOKE_FAIL(YOKE_FAILED, "wrong labels from row %d", (int)first_row);
    scene->rows_written += rows;
    return YOKE_OK;
}

static yoke_status stream(yoke_runtime *runtime, struct scene *scene, int64_t memory_bytes, yoke_isodata_result *result)
{
    const yoke_isodata_io io = { .read = read_rows,
                                 .write = compare_rows,
                                 .context = scene,
                                 .readers = READERS,
                                 .row_multiple = 4,
                                 .memory_bytes = memory_bytes };
    const yoke_isodata_options options = options_of(4, 4, false);
    scene->rows_read = scene->rows_written = 0;
    return yoke_isodata_stream(runtime, &scene->image, &io, &options, result);
}

static void check_stream(yoke_runtime *runtime, struct scene *scene, int64_t memory_bytes,
                         const yoke_isodata_result *expected)
{
    yoke_isodata_result result;
    if (stream(runtime, scene, memory_bytes, &result))
        fail_msg("%s", yoke_error_message());
    assert_int_equal(result.streamed, memory_bytes > 0);
    assert_int_equal(scene->rows_written, yoke_rank(runtime) == 0 ? scene->image.rows : 0);
    if (!result.streamed)
        assert_in_range(scene->rows_read, 1, scene->image.rows - (yoke_rank_count(runtime) > 1));
    assert_int_equal(result.classes, expected->classes);
    assert_near(result.unchanged, expected->unchanged, 0);
    assert_near(result.inertia, expected->inertia, 0);
    assert_memory_equal(result.counts, expected->counts, result.classes * sizeof *result.counts);
    assert_memory_equal(result.means, expected->means, sizeof(double) * result.classes * scene->image.bands);
    yoke_isodata_free(&result);
}

static void streaming_changes_no_bit(void **state)
{
    for (int wide = 0; wide < 2; wide++) {
        struct scene *scene =
            make_scene((yoke_image){ wide ? 350 : 1100, 71, 2, wide ? YOKE_PIXEL_FLOAT32 : YOKE_PIXEL_UINT8 }, 7, 0.1);
        mask(scene);
        yoke_isodata_result expected = check(*state, scene, options_of(4, 4, false));
        check_stream(*state, scene, 0, &expected);
        check_stream(*state, scene, 60000, &expected);
        check_stream(*state, scene, 5000, &expected);
        yoke_isodata_free(&expected);
        free_scene(scene);
    }
}

static void assert_refused(yoke_status status, const char *words)
{
    assert_int_equal(status, YOKE_INVALID);
    assert_non_null(strstr(yoke_error_message(), words));
}

static void bad_input_is_refused_on_every_rank(void **state)
{
    struct scene *scene = make_scene((yoke_image){ 100, 50, 2, YOKE_PIXEL_UINT8 }, 0, 0);
    yoke_isodata_result result;
    yoke_isodata_options options = options_of(256, 1, true);
    assert_refused(yoke_isodata(*state, &scene->image, scene->pixels, NULL, &options, NULL, &result), "classes is 256");
    options = options_of(1, 1, true);
    options.initial_means = (const double[]){ 1, NAN };
    assert_refused(yoke_isodata(*state, &scene->image, scene->pixels, NULL, &options, NULL, &result), "band 2");
    assert_refused(stream(*state, scene, 100, &result), "memory limit");
    scene->bad_row = 49;
    assert_refused(stream(*state, scene, 0, &result), "damaged");
    scene->bad_row = -1;
    memset(scene->valid, 0, scene->count);
    assert_refused(stream(*state, scene, 0, &result), "no pixel");
    free_scene(scene);
}

static yoke_settings settings;

static int open_with_tile(void **state)
{
    return yoke_open(&settings, (yoke_runtime **)state);
}

int main(int argc, char **argv)
{
    settings.tile = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_pixel_type),
        cmocka_unit_test(extreme_shapes),
        cmocka_unit_test(bright_colour_rows_are_summed_exactly),
        cmocka_unit_test(ties_go_to_the_lowest_class),
        cmocka_unit_test(near_ties_follow_double_precision),
        cmocka_unit_test(near_ties_between_any_two_classes),
        cmocka_unit_test(values_that_are_no_measurements_are_left_out),
        cmocka_unit_test(given_thresholds_drop_merge_and_split),
        cmocka_unit_test(defaults_recover_mixtures),
        cmocka_unit_test(streaming_changes_no_bit),
        cmocka_unit_test(bad_input_is_refused_on_every_rank),
    };
    return cmocka_run_group_tests(tests, open_with_tile, close_runtime);
}
