/* The embedded server and native clients, over real sockets on loopback. */
#include "echo.h"

#include <roomtick/server.h>

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>
#include <ftw.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static void echo(rt_room *room, rt_seat seat, const Up *message)
{
    static Down answer;
    memcpy(&answer, message, sizeof answer);
    Down_send(room, rt_to_seat(seat), &answer);
}

static void flood(rt_room *room, rt_seat seat, const Flood *message)
{
    (void)message;
    rt_every(room, 30, 0, (uint32_t)seat);
}

static void send_more(rt_room *room, int32_t tag, uint32_t seat)
{
    (void)tag;
    static const Down large = {.data.count = 1 << 20};
    Down_send(room, rt_to_seat(seat), &large);
}

RT_GAME(.timer = send_more, .on_Up = echo, .on_Flood = flood)

static struct {
    pid_t pid;
    bool was_stopped;
    char url[400];
    char data_dir[32];
} server;

static void tell_url(const char *url, void *pipe_end)
{
    if (write(*(int *)pipe_end, url, strlen(url)) < 0)
        abort();
}

static int start_server(void **state)
{
    (void)state;
    int ends[2];
    memset(&server, 0, sizeof server);
    RT_SET_TEXT(server.data_dir, "/tmp/roomtick-XXXXXX");
    if (!mkdtemp(server.data_dir) || pipe(ends) != 0)
        return -1;
    (void)fflush(NULL);
    server.pid = fork();
    if (server.pid == 0) {
        rt_server_desc desc = {.games = &(rt_served_game){.game = &rt_this_game},
                               .game_count = 1,
                               .host = "127.0.0.1",
                               .any_port = true,
                               .hang_ms = 60000,
                               .data_dir = server.data_dir,
                               .ready = tell_url,
                               .user = &ends[1]};
        _exit(rt_serve(&desc, NULL));
    }
    close(ends[1]);
    ssize_t size = read(ends[0], server.url, sizeof server.url - 1);
    close(ends[0]);
    return size > 0 ? 0 : -1;
}

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *place)
{
    (void)status, (void)kind, (void)place;
    return remove(path);
}

static int stop_server(void **state)
{
    (void)state;
    int status = -1;
    if (!server.was_stopped)
        kill(server.pid, SIGINT);
    waitpid(server.pid, &status, 0);
    return status || nftw(server.data_dir, remove_entry, 8, FTW_DEPTH | FTW_PHYS) ? -1 : 0;
}

static Up sent;
static int echoes;

static void on_message(rt_client *client, uint32_t type, const void *message)
{
    (void)client;
    echoes += type == Down_TYPE && memcmp(message, &sent, sizeof sent) == 0;
}

#define WAIT_UNTIL(client, condition)                                            \
    for (time_t began = time(NULL); !(condition); rt_client_wait((client), 100)) \
    assert_true(time(NULL) < began + 60)

static rt_client *join(const char *url, rt_transport transport)
{
    rt_client_desc desc = {
        .url = url, .schema = ECHO_SCHEMA, .transport = transport, .on.message = on_message};
    rt_client *client = rt_connect(&desc, NULL);
    assert_non_null(client);
    WAIT_UNTIL(client, rt_client_status(client) != RT_STATUS_CONNECTING);
    return client;
}

static void mebibytes_cross_whole_on_both_transports(void **state)
{
    (void)state;
    sent.data.count = 1 << 20;
    for (uint32_t i = 0; i < sent.data.count; i++)
        sent.data.items[i] = (uint8_t)(i * 2654435761U >> 24);
    for (rt_transport transport = RT_TRANSPORT_UDP; transport <= RT_TRANSPORT_WEBSOCKET;
         transport++) {
        rt_client *client = join(server.url, transport);
        echoes = 0;
        for (int i = 0; i < 6; i++)
            assert_int_equal(Up_post(client, &sent), RT_OK);
        WAIT_UNTIL(client, echoes == 6 || rt_client_status(client) == RT_STATUS_CLOSED);
        assert_int_equal(echoes, 6);
        assert_int_equal(rt_client_get_stats(client).resumes, 0);
        rt_client_leave(client);
        WAIT_UNTIL(client, rt_client_status(client) == RT_STATUS_CLOSED);
        assert_int_equal(rt_client_reason(client, NULL), RT_REASON_LEFT);
        rt_client_destroy(client);
    }
}

static void a_client_that_stops_reading_is_dropped_and_another_plays_on(void **state)
{
    (void)state;
    rt_client *reader = join(server.url, RT_TRANSPORT_WEBSOCKET);
    rt_client *stalled = join(server.url, RT_TRANSPORT_WEBSOCKET);
    assert_int_equal(rt_client_room(reader), rt_client_room(stalled));
    Flood_post(stalled, &(Flood){0});
    rt_client_poll(stalled);
    /* At a mebibyte a tick, this is more than its outbox and both kernels' buffers hold. */
    uint32_t updates = rt_client_get_stats(reader).updates;
    WAIT_UNTIL(reader, rt_client_get_stats(reader).updates > updates + 40);

    WAIT_UNTIL(stalled, rt_client_status(stalled) == RT_STATUS_CLOSED);
    assert_int_equal(rt_client_reason(stalled, NULL), RT_REASON_TOO_SLOW);
    assert_int_equal(rt_client_poll(reader), RT_STATUS_PLAYING);
    rt_client_destroy(stalled);
    rt_client_destroy(reader);
}

/* Where localhost names both families, nothing listens on ::1. */
static void a_name_with_a_dead_address_still_connects(void **state)
{
    (void)state;
    char url[sizeof server.url + 16];
    (void)snprintf(url, sizeof url, "http://localhost%s", strrchr(server.url, ':'));
    for (rt_transport transport = RT_TRANSPORT_UDP; transport <= RT_TRANSPORT_WEBSOCKET;
         transport++) {
        rt_client *client = join(url, transport);
        assert_int_equal(rt_client_status(client), RT_STATUS_PLAYING);
        rt_client_destroy(client);
    }
}

static void interrupting_the_server_tells_its_clients_why(void **state)
{
    (void)state;
    rt_client *clients[] = {join(server.url, RT_TRANSPORT_UDP),
                            join(server.url, RT_TRANSPORT_WEBSOCKET)};
    server.was_stopped = kill(server.pid, SIGINT) == 0;
    for (int i = 0; i < 2; i++) {
        WAIT_UNTIL(clients[i], rt_client_status(clients[i]) == RT_STATUS_CLOSED);
        assert_int_equal(rt_client_reason(clients[i], NULL), RT_REASON_SHUTDOWN);
        rt_client_destroy(clients[i]);
    }
}

static void wrong_urls_are_refused_before_anything_is_sent(void **state)
{
    (void)state;
    const char *wrong[] = {NULL,
                           "",
                           "http://",
                           "ftp://localhost",
                           "http://localhost:0",
                           "http://localhost:65536",
                           "http://[::1",
                           "http://local host",
                           "http://localhost:7666#key=short"};
    for (size_t i = 0; i < sizeof wrong / sizeof wrong[0]; i++) {
        rt_error error = {""};
        assert_null(rt_connect(&(rt_client_desc){.url = wrong[i], .schema = ECHO_SCHEMA}, &error));
        assert_non_null(strstr(error.text, "URL"));
    }
}

int main(void)
{
#define WITH_SERVER(test) cmocka_unit_test_setup_teardown(test, start_server, stop_server)
    const struct CMUnitTest tests[] = {
        WITH_SERVER(mebibytes_cross_whole_on_both_transports),
        WITH_SERVER(a_client_that_stops_reading_is_dropped_and_another_plays_on),
        WITH_SERVER(a_name_with_a_dead_address_still_connects),
        WITH_SERVER(interrupting_the_server_tells_its_clients_why),
        cmocka_unit_test(wrong_urls_are_refused_before_anything_is_sent),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
