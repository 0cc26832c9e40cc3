#include "server/feeds.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

enum { CHUNK_BYTES = 32768 };

static rt_feed *find(rt_feeds *feeds, uint64_t id)
{
    for (rt_feed *feed = feeds->places; feed < feeds->places + RT_MAX_FEEDS; feed++)
        if (feed->id == id)
            return feed;
    return NULL;
}

static rt_feed *find_open(const rt_http *http, uint64_t id)
{
    rt_feed *feed = id ? find(rt_http_feeds(http), id) : NULL;
    return feed && !feed->is_closing ? feed : NULL;
}

static void push(rt_feed *feed, const char *text)
{
    rt_queue_push(&feed->unsent, rt_bytes_of_text(text));
}

bool rt_feeds_have_room(rt_feeds *feeds)
{
    return find(feeds, 0) != NULL;
}

bool rt_feeds_open(rt_feeds *feeds, uint64_t id, int socket, rt_bytes headers,
                   rt_feed_closed *closed)
{
    /* If this fails, the library closes the socket. */
    struct lws *connection = lws_adopt_descriptor_vhost(
        feeds->host, LWS_ADOPT_SOCKET, (lws_sock_file_fd_type){.sockfd = socket}, "feed", NULL);
    if (!connection)
        return false;
    rt_feed *feed = find(feeds, 0);
    *feed = (rt_feed){id, connection, socket, closed, .is_closing = false};
    lws_set_opaque_user_data(connection, feed);
    push(feed, "HTTP/1.1 200 OK\r\ncontent-type: text/event-stream\r\ncache-control: no-store\r\n"
               "x-content-type-options: nosniff\r\nx-accel-buffering: no\r\nconnection: close\r\n");
    rt_queue_push(&feed->unsent, headers);
    push(feed, "\r\n");
    rt_http_sockets_add(feeds->sockets, connection);
    rt_http_sockets_want_write(feeds->sockets, connection);
    return true;
}

void rt_http_send_numbered_event(rt_http *http, uint64_t feed, uint64_t number, const char *data)
{
    rt_feed *to = find_open(http, feed);
    if (!to)
        return;
    if (rt_queue_size(&to->unsent) > RT_MAX_FEED_BACKLOG_BYTES) {
        to->is_closing = true;
        lws_set_timeout(to->connection, PENDING_TIMEOUT_CLOSE_SEND, LWS_TO_KILL_ASYNC);
        return;
    }
    char id[32];
    snprintf(id, sizeof id, "id: %" PRIu64 "\n", number);
    push(to, id);
    for (bool has_more = true; has_more;) {
        size_t size = strcspn(data, "\r\n");
        push(to, "data: ");
        rt_queue_push(&to->unsent, (rt_bytes){(const uint8_t *)data, size});
        push(to, "\n");
        has_more = data[size] != '\0';
        data += size + (data[size] == '\r' && data[size + 1] == '\n' ? 2 : 1);
    }
    push(to, "\n");
    rt_http_sockets_want_write(rt_http_feeds(http)->sockets, to->connection);
}

size_t rt_http_feed_backlog(const rt_http *http, uint64_t feed)
{
    const rt_feed *found = find_open(http, feed);
    return found ? rt_queue_size(&found->unsent) : 0;
}

static int send_some(const rt_feeds *feeds, rt_feed *feed)
{
    uint8_t chunk[LWS_PRE + CHUNK_BYTES];
    rt_bytes unsent = rt_queue_from(&feed->unsent, 0);
    size_t size = RT_MIN(unsent.size, CHUNK_BYTES);
    if (size == 0)
        return 0;
    memcpy(chunk + LWS_PRE, unsent.data, size);
    rt_queue_drop(&feed->unsent, size);
    if (lws_write(feed->connection, chunk + LWS_PRE, size, LWS_WRITE_RAW) < 0)
        return -1;
    if (size < unsent.size)
        rt_http_sockets_want_write(feeds->sockets, feed->connection);
    return 0;
}

int rt_feeds_on_event(struct lws *connection, enum lws_callback_reasons reason, void *user,
                      void *in, size_t size)
{
    (void)user, (void)in, (void)size;
    rt_feed *feed = lws_get_opaque_user_data(connection);
    const rt_feeds *feeds = rt_http_feeds(lws_context_user(lws_get_context(connection)));
    if (feed && reason == LWS_CALLBACK_RAW_WRITEABLE)
        return send_some(feeds, feed);
    if (feed && reason == LWS_CALLBACK_RAW_CLOSE) {
        rt_http_sockets_remove(feeds->sockets, connection, feed->socket);
        rt_feed gone = *feed;
        *feed = (rt_feed){0};
        free(gone.unsent.data);
        lws_set_opaque_user_data(connection, NULL);
        if (gone.closed && !feeds->is_ending)
            gone.closed(feeds->node, gone.id);
    }
    return 0;
}
