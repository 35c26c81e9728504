/* Outputs appear whole or not at all. */
#include "apps/io/output.h"
#include "apps/io/csv.h"
#include "scratch.h"

#include <fcntl.h>
#include <glob.h>
#include <math.h>
#include <sys/stat.h>

static size_t temporaries(void)
{
    glob_t found = { 0 };
    const size_t count = glob(".yoke*", 0, NULL, &found) == 0 ? found.gl_pathc : 0;
    globfree(&found);
    return count;
}

static yoke_status put_text(FILE *stream, const void *text)
{
    fputs(text, stream);
    return YOKE_OK;
}

static yoke_status give_up(FILE *stream, const void *text)
{
    fputs(text, stream);
    return YOKE_FAIL(YOKE_FAILED, "gave up");
}

static yoke_status be_interrupted(const char *temporary, const void *text)
{
    put_file(temporary, text);
    assert_int_equal(temporaries(), 1);
    yoke_output_abandon();
    assert_int_equal(temporaries(), 0);
    return YOKE_FAIL(YOKE_FAILED, "gave up");
}

static void a_failure_keeps_the_old_file(void **state)
{
    (void)state;
    put_file("out", "old");
    assert_ok(yoke_output_check("out"));
    assert_fails(yoke_output_write("out", give_up, "new"), YOKE_FAILED, "gave up");
    assert_int_equal(temporaries(), 0);
    assert_fails(yoke_output_write_by_name("out", be_interrupted, "new"), YOKE_FAILED, "gave up");
    assert_string_equal(file_text("out"), "old");
}

static void links_and_permissions_stay_and_side_files_go(void **state)
{
    (void)state;
    struct stat status;
    assert_int_equal(mkdir("maps", 0700) || symlink("real", "maps/link"), 0);
    assert_ok(yoke_output_write("maps/link", put_text, "old"));
    assert_int_equal(chmod("maps/real", 0640), 0);
    put_file("maps/real.aux.xml", "statistics");
    assert_ok(yoke_output_write("maps/link", put_text, "new"));
    assert_string_equal(file_text("maps/real"), "new");
    assert_true(stat("maps/real", &status) == 0 && (status.st_mode & ACCESSPERMS) == 0640);
    assert_int_not_equal(access("maps/real.aux.xml", F_OK), 0);
}

static void an_open_file_is_appended_to(void **state)
{
    (void)state;
    put_file("log", "old ");
    assert_int_equal(dup2(open("log", O_WRONLY | O_APPEND), 9), 9);
    assert_ok(yoke_output_write("/dev/fd/9", put_text, "new"));
    assert_string_equal(file_text("log"), "old new");
}

static void bad_places_are_named(void **state)
{
    (void)state;
    assert_fails(yoke_output_check("nowhere/out"), YOKE_INVALID, "nowhere/out: no such directory");
    assert_fails(yoke_output_check("."), YOKE_INVALID, "Is a directory");
    if (yoke_output_is_stream("/dev/full"))
        assert_fails(yoke_output_write("/dev/full", put_text, "new"), YOKE_FAILED, "No space left");
}

static void csv_headers_stay_text(void **state)
{
    (void)state;
    const double *values[] = { (double[]){ 1.5, NAN }, (double[]){ -2, 3 } };
    assert_ok(yoke_csv_write("out", 2, (const char *[]){ "a,\"b\"", "=1+1" }, values, 2));
    assert_string_equal(file_text("out"), "\"a,\"\"b\"\"\",\"'=1+1\"\n1.5,-2\nNA,3\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        SCRATCH_TEST(a_failure_keeps_the_old_file), SCRATCH_TEST(links_and_permissions_stay_and_side_files_go),
        SCRATCH_TEST(an_open_file_is_appended_to),  SCRATCH_TEST(bad_places_are_named),
        SCRATCH_TEST(csv_headers_stay_text),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
