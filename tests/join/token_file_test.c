/* The file in which a native client keeps its guest. */
#include "join/hall.h"

#include <sys/stat.h>
#include <unistd.h>

static char folder[] = "/tmp/roomtick-token-XXXXXX";
static char path[sizeof folder + 8];

/* It is never polled before it is done, so it dials nobody. */
static rt_client *connect_with(const char *file, rt_error *error)
{
    return rt_connect(
        &(rt_client_desc){.url = "http://127.0.0.1:1", .game = "meet", .token_file = file}, error);
}

static const char *token_in(const rt_client *client)
{
    return (const char *)client->join.texts[RT_JOIN_TOKEN].data;
}

static void save(const char *before, const char *token, const char *after)
{
    FILE *file = fopen(path, "w");
    require(file, "cannot write %s", path);
    fprintf(file, "%s%s%s", before, token, after);
    fclose(file);
}

TEST(a_new_guest_is_kept_for_its_owner_alone_and_read_however_it_was_saved)
{
    open_hall((rt_sim_desc){.seed = 1}, "");
    const visitor *guest = SEAT(0);
    rt_client *first = connect_with(path, NULL);
    assert_string_equal(token_in(first), "");
    /* As if it had been that guest, and had been closed. */
    free((void *)token_in(first));
    first->join.texts[RT_JOIN_TOKEN].data = rt_duplicate(token_of(guest), RT_GUEST_SECRET_BYTES);
    first->was_seated = true;
    first->status = RT_STATUS_CLOSED;
    rt_client_poll(first);
    rt_client_destroy(first);
    struct stat status;
    assert_int_equal(stat(path, &status), 0);
    assert_int_equal(status.st_mode & 0777, 0600);

    static const char *const around[][2] = {
        {"", ""}, {"\xef\xbb\xbf", "\r\n"}, {"\n\t ", " \r\n\r\n"}};
    for (size_t i = 0; i <= RT_LENGTH(around); i++) {
        if (i > 0)
            save(around[i - 1][0], token_of(guest), around[i - 1][1]);
        rt_client *later = connect_with(path, NULL);
        assert_string_equal(token_in(later), token_of(guest));
        assert_string_equal(player_of(SEAT(.token = token_in(later))), player_of(guest));
        rt_client_destroy(later);
    }
}

TEST(a_file_that_cannot_be_read_is_an_error_and_not_a_new_guest)
{
    rt_error error;
    assert_null(connect_with(folder, &error));
    assert_contains(error.text, folder);
}

int main(void)
{
    if (!mkdtemp(folder))
        return 1;
    snprintf(path, sizeof path, "%s/token", folder);
    const struct CMUnitTest tests[] = {
        HALL_TEST(a_new_guest_is_kept_for_its_owner_alone_and_read_however_it_was_saved),
        HALL_TEST(a_file_that_cannot_be_read_is_an_error_and_not_a_new_guest),
    };
    int failures = cmocka_run_group_tests(tests, NULL, NULL);
    unlink(path);
    rmdir(folder);
    return failures;
}
