/* Server-sent events, to a reader at the other end of a socket pair. */
#include "server/feeds.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cmocka.h>

enum { FEED = 7 };

typedef struct stage {
    rt_node node;
    int awake, reader;
    uint64_t closed;
} stage;

static void note_closed(rt_node *node, uint64_t feed)
{
    assert_int_equal(((stage *)node)->closed, 0);
    ((stage *)node)->closed = feed;
}

static int open_feed(void **state)
{
    stage *at = *state = RT_NEW(stage, 1);
    at->awake = eventfd(1, 0);
    at->node.http = rt_http_create(&at->node, at->awake);
    int ends[2];
    assert_int_equal(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends), 0);
    at->reader = ends[0];
    assert_true(rt_feeds_open(rt_http_feeds(at->node.http), FEED, ends[1],
                              rt_bytes_of_text("a: b\r\n"), note_closed));
    return 0;
}

static int clean_up(void **state)
{
    stage *at = *state;
    rt_http_destroy(at->node.http);
    close(at->awake);
    close(at->reader);
    free(at);
    return 0;
}

static void serve_until_closed(stage *at)
{
    while (!at->closed)
        rt_http_wait(at->node.http);
    assert_int_equal(at->closed, FEED);
}

static void line_breaks_in_data_cannot_forge_an_event(void **state)
{
    stage *at = *state;
    rt_http_send_numbered_event(at->node.http, FEED, 11, "a\r\n\revent: b\n");
    rt_http_send_numbered_event(at->node.http, FEED, 12, "");
    while (rt_http_feed_backlog(at->node.http, FEED) > 0)
        rt_http_wait(at->node.http);
    char heard[1024] = "";
    assert_true(read(at->reader, heard, sizeof heard - 1) > 0);
    assert_string_equal(
        strstr(heard, "a: b"),
        "a: b\r\n\r\nid: 11\ndata: a\ndata: \ndata: event: b\ndata: \n\nid: 12\ndata: \n\n");
}

static void a_reader_that_leaves_is_reported(void **state)
{
    stage *at = *state;
    shutdown(at->reader, SHUT_WR);
    serve_until_closed(at);
    rt_http_send_numbered_event(at->node.http, FEED, 1, "harmless");
}

static void a_reader_that_stalls_is_closed_at_a_bounded_backlog(void **state)
{
    stage *at = *state;
    char data[16384] = "";
    memset(data, 'x', sizeof data - 1);
    size_t most = 0;
    for (int i = 0; i < 1000 && !at->closed; i++) {
        rt_http_send_numbered_event(at->node.http, FEED, 1, data);
        size_t backlog = rt_http_feed_backlog(at->node.http, FEED);
        most = RT_MAX(most, backlog);
        rt_http_wait(at->node.http);
    }
    assert_in_range(most, RT_MAX_FEED_BACKLOG_BYTES, RT_MAX_FEED_BACKLOG_BYTES + 2 * sizeof data);
    serve_until_closed(at);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup_teardown(line_breaks_in_data_cannot_forge_an_event, open_feed,
                                        clean_up),
        cmocka_unit_test_setup_teardown(a_reader_that_leaves_is_reported, open_feed, clean_up),
        cmocka_unit_test_setup_teardown(a_reader_that_stalls_is_closed_at_a_bounded_backlog,
                                        open_feed, clean_up),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
