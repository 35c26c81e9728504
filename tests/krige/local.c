/* Local kriging against brute force, on seeded random points. */
#include "plain.h"

enum { MAX_POINTS = 4000, MAX_CELLS = 20000 };
static const double TOLERANCE = 1e-9;

static yoke_runtime *runtime;
static double x[MAX_POINTS], y[MAX_POINTS], z[MAX_POINTS], prediction[MAX_CELLS], variance[MAX_CELLS];

struct problem {
    yoke_points points;
    yoke_variogram variogram;
    yoke_neighbourhood neighbourhood;
    yoke_raster raster;
};

struct estimate {
    double prediction, variance;
};

struct neighbour {
    double distance;
    int64_t point;
};

static int nearer_first(const void *left, const void *right)
{
    const struct neighbour *a = left, *b = right;

    return a->distance < b->distance || (a->distance == b->distance && a->point < b->point) ? -1 : 1;
}

/* Sorts all the points but `left_out` by their distance from a place, and kriges from the first ones. */
static struct estimate brute_force(const struct problem *problem, double at_x, double at_y, int64_t left_out)
{
    static struct neighbour near[MAX_POINTS];
    static double near_x[MAX_POINTS], near_y[MAX_POINTS], near_z[MAX_POINTS];
    const yoke_neighbourhood limits = problem->neighbourhood;
    yoke_points chosen = { 0, near_x, near_y, near_z, problem->points.lonlat };
    struct estimate estimate = { NAN, NAN };
    int64_t count = 0;

    for (int64_t i = 0; i < problem->points.count; i++) {
        near[count] = (struct neighbour){ plain_distance(&problem->points, NULL, i, at_x, at_y), i };
        count += i != left_out && (limits.radius == 0 || near[count].distance <= limits.radius);
    }
    qsort(near, count, sizeof *near, nearer_first);
    for (; chosen.count < count && chosen.count < limits.count; chosen.count++) {
        near_x[chosen.count] = x[near[chosen.count].point];
        near_y[chosen.count] = y[near[chosen.count].point];
        near_z[chosen.count] = z[near[chosen.count].point];
    }
    if (count > 0)
        plain_krige(&chosen, &problem->variogram, &(yoke_raster){ at_x, at_y, at_x, at_y, 1, 1 }, &estimate.prediction,
                    &estimate.variance);
    return estimate;
}

/* Points in the square from 0 to 100, under a raster that juts out and is no whole number of patches. */
static struct problem scatter(int count, int64_t neighbours)
{
    srand48(count + neighbours % 1000);
    for (int i = 0; i < count; i++) {
        x[i] = 100 * drand48();
        y[i] = 100 * drand48();
        z[i] = sin(x[i] / 9) + drand48();
    }
    return (struct problem){ { count, x, y, z, false },
                             { .model = YOKE_SPHERICAL, .nugget = 0.1, .psill = 0.9, .range = 40 },
                             { .count = neighbours },
                             { -10, -5, 110, 105, 131, 71 } };
}

static yoke_status krige(const struct problem *problem)
{
    return yoke_krige(runtime, &problem->points, &problem->variogram, &problem->neighbourhood, &problem->raster,
                      prediction, variance);
}

/* The cells that this rank has been given. */
static int64_t cell_count(const struct problem *problem)
{
    return yoke_rank(runtime) == 0 ? problem->raster.rows * problem->raster.columns : 0;
}

/* Brute force is slow, so it checks only one cell in `step`. */
static void compare_map(const struct problem *problem, int step)
{
    const yoke_raster raster = problem->raster;
    const double width = (raster.x_max - raster.x_min) / (double)raster.columns;
    const double height = (raster.y_max - raster.y_min) / (double)raster.rows;

    for (int64_t cell = 0; cell < cell_count(problem); cell++) {
        assert_false(variance[cell] < 0);
        if (cell % step != 0)
            continue;

        const int64_t row = cell / raster.columns, column = cell % raster.columns;
        const struct estimate expected = brute_force(problem, raster.x_min + ((double)column + 0.5) * width,
                                                     raster.y_max - ((double)row + 0.5) * height, -1);
        if (isnan(expected.prediction)) {
            assert_true(isnan(prediction[cell]) && isnan(variance[cell]));
            continue;
        }
        assert_near(prediction[cell], expected.prediction, TOLERANCE);
        assert_near(variance[cell], expected.variance, TOLERANCE);
    }
}

static void check_map(struct problem problem, int step)
{
    if (krige(&problem) != YOKE_OK)
        fail_msg("%s", yoke_error_message());
    compare_map(&problem, step);
}

static void check_validation(struct problem problem)
{
    double count = 0, errors = 0, squares = 0, squared_zs = 0;
    yoke_validation outcome;

    for (int64_t i = 0; i < problem.points.count; i++) {
        const struct estimate others = brute_force(&problem, x[i], y[i], i);
        const double error = z[i] - others.prediction;

        if (isnan(error))
            continue;
        count++;
        errors += error;
        squares += error * error;
        squared_zs += error * error / others.variance;
    }
    assert_int_equal(
        yoke_krige_validate(runtime, &problem.points, &problem.variogram, &problem.neighbourhood, &outcome), YOKE_OK);
    assert_int_equal(outcome.count, count);
    assert_near(outcome.mean_error, errors / count, TOLERANCE);
    assert_near(outcome.rmse, sqrt(squares / count), TOLERANCE);
    assert_near(outcome.mean_squared_z, squared_zs / count, TOLERANCE);
}

static void check_refusal(struct problem problem, const char *words)
{
    assert_refused(krige(&problem), words);
}

#define TEST(name) static void name(void **state __attribute__((unused)))

TEST(any_number_of_neighbours)
{
    const int counts[] = { 1, 2, 5, 10, 11, 32, 33, 64, 200 };

    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++) {
        struct problem problem = scatter(300, counts[i]);

        problem.raster.rows = counts[i] > 25 ? 5 : 71;
        check_map(problem, 13 + counts[i] / 2);
    }
}

TEST(fewer_points_than_neighbours)
{
    for (int count = 1; count < 10; count += 2)
        check_map(scatter(count, 10), 7);
}

TEST(more_points_than_cells)
{
    struct problem problem = scatter(MAX_POINTS, 10);

    problem.raster.columns = 19;
    problem.raster.rows = 9;
    check_map(problem, 1);
}

TEST(every_model)
{
    const yoke_variogram models[] = { { YOKE_EXPONENTIAL, 0, 2, 30, 0, 0, 0 },
                                      { YOKE_GAUSSIAN, 0.1, 1, 20, 0, 0, 0 },
                                      { YOKE_MATERN, 0.1, 1, 10, 1.5, 0, 0 },
                                      { YOKE_MATERN, 0, 1, 10, 0.8, 0, 0 },
                                      { YOKE_SPHERICAL, 0.2, 1, 60, 0, 40, 0.3 } };

    for (size_t i = 0; i < sizeof models / sizeof *models; i++) {
        struct problem problem = scatter(150, 10);

        problem.variogram = models[i];
        check_map(problem, 23);
    }
}

TEST(radius_with_and_without_a_count)
{
    const int64_t counts[] = { 3, 10, YOKE_ALL_NEIGHBOURS };

    for (size_t i = 0; i < sizeof counts / sizeof *counts; i++) {
        struct problem problem = scatter(300, counts[i]);

        problem.neighbourhood.radius = 9;
        check_map(problem, 7);
        assert_true(yoke_rank(runtime) > 0 || isnan(prediction[0]));
        problem.neighbourhood.radius = 4;
        check_validation(problem);
    }
}

TEST(collinear_points)
{
    const struct problem problem = scatter(200, 10);

    memcpy(y, x, sizeof y);
    check_map(problem, 11);
    memset(x, 0, sizeof x);
    check_map(problem, 11);
}

TEST(tight_clusters_at_utm_offsets)
{
    const double east = 712345, north = 9876543;
    struct problem problem = scatter(900, 10);

    for (int i = 0; i < problem.points.count; i++) {
        x[i] = east + 30 * (i % 3) + x[i] * pow(0.03, 1 + i % 3);
        y[i] = north + 20 * (i % 3) + y[i] * pow(0.03, 1 + i % 3);
    }
    problem.raster = (yoke_raster){ east - 20, north - 20, east + 108, north + 76, 128, 96 };
    check_map(problem, 29);
    check_validation(problem);
}

/* A shuffled lattice of 16 x 16 points, with a cell on each point and cells halfway between. */
static struct problem lattice(int64_t neighbours)
{
    struct problem problem = scatter(256, neighbours);

    for (int i = 0; i < problem.points.count; i++) {
        const div_t node = div(i * 101 % 256, 16);

        x[i] = 4 * node.rem;
        y[i] = 4 * node.quot;
    }
    problem.raster = (yoke_raster){ -0.5, -0.5, 66.5, 66.5, 67, 67 };
    return problem;
}

TEST(ties_go_to_the_earlier_point)
{
    struct problem problem = lattice(10);

    check_map(problem, 3);
    check_validation(problem);
    check_map(lattice(1), 3);
    problem.neighbourhood = (yoke_neighbourhood){ .count = 3, .radius = 4 };
    check_map(problem, 3);
}

TEST(exact_at_the_points)
{
    struct problem problem = lattice(10);

    problem.variogram.azimuth_deg = 70;
    problem.variogram.ratio = 0.3;
    assert_int_equal(krige(&problem), YOKE_OK);
    for (int i = 0; i < problem.points.count && yoke_rank(runtime) == 0; i++) {
        const int64_t cell = (66 - (int64_t)y[i]) * 67 + (int64_t)x[i];

        assert_true(prediction[cell] == z[i] && variance[cell] == 0);
    }
}

TEST(duplicates_count_once_with_their_mean)
{
    struct problem problem = scatter(100, 10);

    for (int i = 0; i < 50; i++) {
        x[100 + i] = x[i];
        y[100 + i] = y[i];
        z[100 + i] = z[i] + 2;
    }
    problem.points.count = 150;
    assert_int_equal(krige(&problem), YOKE_OK);
    for (int i = 0; i < 50; i++)
        z[i] += 1;
    problem.points.count = 100;
    compare_map(&problem, 17);
}

TEST(near_duplicates_stay_tame_without_a_nugget)
{
    for (yoke_variogram_model model = YOKE_SPHERICAL; model <= YOKE_MATERN; model++) {
        struct problem problem = scatter(200, 10);

        for (int i = 0; i < 100; i++) {
            x[100 + i] = nextafter(x[i], 0) + (i % 2) * pow(10, -(i % 13));
            y[100 + i] = y[i];
        }
        problem.variogram = (yoke_variogram){ .model = model, .psill = 1, .range = 40, .kappa = 3 };
        assert_int_equal(krige(&problem), YOKE_OK);
        for (int64_t cell = 0; cell < cell_count(&problem); cell++)
            assert_true(fabs(prediction[cell]) < 5 && variance[cell] >= 0);
    }
}

TEST(the_whole_earth_and_the_date_line)
{
    struct problem problem = scatter(300, 10);

    for (int i = 0; i < problem.points.count; i++) {
        x[i] = 3.6 * x[i] - 180;
        y[i] = 1.8 * y[i] - 90;
    }
    y[0] = 90;
    problem.points.lonlat = true;
    problem.variogram = (yoke_variogram){ .model = YOKE_EXPONENTIAL, .nugget = 0.1, .psill = 1, .range = 2000 };
    problem.raster = (yoke_raster){ -180, -91, 180, 89, 90, 90 };
    check_map(problem, 17);
    check_validation(problem);
    problem.raster = (yoke_raster){ 150, -40, 210, 40, 70, 70 };
    problem.neighbourhood.radius = 1500;
    check_map(problem, 17);

    problem.variogram = (yoke_variogram){ .model = YOKE_GAUSSIAN, .psill = 1, .range = 20000 };
    problem.neighbourhood = (yoke_neighbourhood){ .count = 30 };
    problem.points.count = 30;
    check_refusal(problem, "not a valid covariance");
}

TEST(a_crowd_that_few_cells_reach_is_refused)
{
    struct problem problem = scatter(1100, YOKE_ALL_NEIGHBOURS);

    for (int i = 0; i < problem.points.count; i++) {
        x[i] = 33 + x[i] / 1000;
        y[i] = 71 + y[i] / 1000;
    }
    problem.neighbourhood.radius = 1.1;
    check_refusal(problem, "shorten the radius");
}

TEST(bad_requests_are_refused)
{
    struct problem problem = scatter(MAX_POINTS, 2000);

    check_refusal(problem, "up to 1024");
    problem.neighbourhood = (yoke_neighbourhood){ .count = YOKE_ALL_NEIGHBOURS, .radius = 50 };
    check_refusal(problem, "shorten the radius");
    problem.neighbourhood.radius = NAN;
    check_refusal(problem, "the radius is");
    check_refusal(scatter(9, -1), "number of neighbours");

    problem = scatter(9, 10);
    problem.points.lonlat = true;
    check_refusal(problem, "beyond a pole");
    problem.raster.x_max = problem.raster.x_min;
    check_refusal(problem, "spans x");
    problem.raster.rows = INT64_MAX;
    check_refusal(problem, "a side");
}

/* The environment chooses the variant, and an argument the tile size. */
int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_number_of_neighbours),
        cmocka_unit_test(fewer_points_than_neighbours),
        cmocka_unit_test(more_points_than_cells),
        cmocka_unit_test(every_model),
        cmocka_unit_test(radius_with_and_without_a_count),
        cmocka_unit_test(collinear_points),
        cmocka_unit_test(tight_clusters_at_utm_offsets),
        cmocka_unit_test(ties_go_to_the_earlier_point),
        cmocka_unit_test(exact_at_the_points),
        cmocka_unit_test(duplicates_count_once_with_their_mean),
        cmocka_unit_test(near_duplicates_stay_tame_without_a_nugget),
        cmocka_unit_test(the_whole_earth_and_the_date_line),
        cmocka_unit_test(a_crowd_that_few_cells_reach_is_refused),
        cmocka_unit_test(bad_requests_are_refused),
    };
    const yoke_settings settings = { .tile = argc > 1 ? strtol(argv[1], NULL, 10) : 0 };
    const int failures = yoke_open(&settings, &runtime) == YOKE_OK ? cmocka_run_group_tests(tests, NULL, NULL) : 1;

    return yoke_close(runtime) != YOKE_OK || failures > 0;
}
