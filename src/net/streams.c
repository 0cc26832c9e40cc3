#include "net/streams.h"

#include "base/heap.h"
#include "net/idlers.h"
#include "net/listen.h"
#include "net/websocket.h"

#include <netinet/in.h>
#include <netinet/tcp.h>
#include <stdlib.h>
#include <sys/epoll.h>

enum {
    READ_BYTES = 128, /* each connection has a buffer of this size, and an input is far smaller */
    MAX_READS_AT_ONCE = 64,
    OWNER_BYTES = 640, /* about; it is loaded while the kernel reads */
    /* Past this the kernel takes no more, so a slow client's backlog stays where frames can still
     * be skipped. */
    UNSENT_BYTES = 16384,
    MAX_HEADER_BYTES = 16384,
    MAX_SITE_BYTES = 320,
    TIDY_EVERY_US = 1000000,
    SPARE_PART = 16, /* of the open files: for refusing, and for loading code */
};

typedef struct stream {
    struct lws *connection;
    void *owner;
    bool closing, watching_writes;
} stream;

struct rt_streams {
    struct lws_context *context;
    int poller;
    rt_proxies proxies;
    rt_stream_callbacks on;
    RT_ARRAY(stream) by_socket;
    rt_idlers ownerless;
    uint32_t file_limit;
    uint64_t tidy_us;
    rt_bytes writing;
    size_t read_bytes;
};

rt_origin rt_origin_of(struct lws *connection, const rt_proxies *proxies)
{
    static const char scheme_header[] = "x-forwarded-proto:";
    struct sockaddr_in6 peer = {0};
    if (getpeername(lws_get_socket_fd(connection), (struct sockaddr *)&peer,
                    &(socklen_t){sizeof peer}) != 0)
        return (rt_origin){.network = RT_UNKNOWN_NETWORK};
    rt_origin origin = {rt_subnet_of(&peer), rt_network_of(&peer), false};
    if (!rt_is_proxy(proxies, &peer))
        return origin;
    char value[MAX_HEADER_BYTES];
    int size = lws_hdr_copy(connection, value, sizeof value, WSI_TOKEN_X_FORWARDED_FOR);
    if (size != 0)
        origin.address = rt_forwarded_address(size > 0 ? value : "");
    origin.network = rt_subnet_network(&origin.address);
    bool used_tls = lws_hdr_custom_copy(connection, value, sizeof value, scheme_header,
                                        sizeof scheme_header - 1) > 0 &&
                    strcasecmp(value + strspn(value, " \t"), "https") == 0;
    origin.is_confidential =
        used_tls || (rt_network_of(&peer) == RT_THIS_MACHINE && origin.network == RT_THIS_MACHINE);
    return origin;
}

bool rt_is_from_allowed_page(struct lws *connection, const rt_proxies *proxies)
{
    if (proxies->origins.count == 0 || lws_hdr_total_length(connection, WSI_TOKEN_ORIGIN) == 0)
        return true;
    char origin[MAX_SITE_BYTES] = "";
    char host[MAX_SITE_BYTES] = "";
    lws_hdr_copy(connection, origin, sizeof origin, WSI_TOKEN_ORIGIN);
    lws_hdr_copy(connection, host, sizeof host, WSI_TOKEN_HOST);
    return rt_origins_allow(proxies->origins, origin, host);
}

static void disown(rt_streams *streams, stream *state)
{
    if (state->owner)
        rt_idlers_add(&streams->ownerless, (int)(state - streams->by_socket.items));
    state->owner = NULL;
}

static int on_writable(rt_streams *streams, const stream *state)
{
    if (streams->writing.size > 0 || !state->closing)
        return rt_websocket_write(state->connection, &streams->writing,
                                  streams->on.text ? LWS_WRITE_TEXT : LWS_WRITE_BINARY);
    lws_close_reason(state->connection, LWS_CLOSE_STATUS_NORMAL, NULL, 0);
    return -1;
}

static void enrol(rt_streams *streams, struct lws *connection)
{
    int socket = lws_get_socket_fd(connection);
    while (streams->by_socket.count <= (uint32_t)socket)
        RT_APPEND(streams->by_socket) = (stream){0};
    lws_set_opaque_user_data(connection,
                             (char *)1 + socket); /* NOLINT(performance-no-int-to-ptr) */
    streams->by_socket.items[socket] = (stream){.connection = connection};
    rt_idlers_add(&streams->ownerless, socket);
    epoll_ctl(streams->poller, EPOLL_CTL_ADD, socket,
              &(struct epoll_event){.events = EPOLLIN, .data.u64 = (uint64_t)socket});
}

/* Takes the body, and gives what the callback must. */
static int send_page(struct lws *connection, char *body)
{
    if (!body) {
        lws_return_http_status(connection, HTTP_STATUS_NOT_FOUND, NULL);
        return -1;
    }
    size_t size = strlen(body);
    uint8_t *padded = rt_allocate(1, LWS_PRE + MAX_HEADER_BYTES + size);
    uint8_t *start = padded + LWS_PRE;
    uint8_t *at = start;
    uint8_t *end = start + MAX_HEADER_BYTES;
    if (!lws_add_http_common_headers(connection, HTTP_STATUS_OK, "application/json", size, &at,
                                     end) &&
        !lws_add_http_header_by_token(connection, WSI_TOKEN_CONNECTION, (const uint8_t *)"close", 5,
                                      &at, end) &&
        !lws_finalize_write_http_header(connection, start, &at, end))
        lws_write(connection, memcpy(start, body, size + 1), size, LWS_WRITE_HTTP_FINAL);
    free(padded);
    free(body);
    return -1;
}

static int on_event(struct lws *connection, enum lws_callback_reasons reason, void *user, void *in,
                    size_t size)
{
    (void)user;
    intptr_t socket = (intptr_t)lws_get_opaque_user_data(connection) - 1;
    rt_streams *streams = lws_context_user(lws_get_context(connection));
    if (reason == LWS_CALLBACK_SERVER_NEW_CLIENT_INSTANTIATED)
        enrol(streams, connection);
    if (socket < 0 || streams->by_socket.items[socket].connection != connection)
        return 0;
    stream *state = &streams->by_socket.items[socket];
    switch (reason) {
    case LWS_CALLBACK_HTTP_CONFIRM_UPGRADE:
        if (rt_is_from_allowed_page(connection, &streams->proxies))
            return 0;
        lws_return_http_status(connection, HTTP_STATUS_FORBIDDEN,
                               "This site is not an allowed origin.");
        return -1;
    case LWS_CALLBACK_ESTABLISHED:
        rt_idlers_remove(&streams->ownerless, (int)socket);
        state->owner = streams->on.opened(streams->on.context, (int)socket,
                                          rt_origin_of(connection, &streams->proxies).network);
        return 0;
    case LWS_CALLBACK_RECEIVE:
        streams->read_bytes += size;
        if (state->owner && streams->on.text && !lws_frame_is_binary(connection))
            streams->on.text(state->owner, (rt_bytes){in, size}, lws_is_final_fragment(connection));
        else if (state->owner && streams->on.data)
            streams->on.data(streams->on.context, state->owner, (rt_bytes){in, size});
        return 0;
    case LWS_CALLBACK_SERVER_WRITEABLE:
        return on_writable(streams, state);
    case LWS_CALLBACK_HTTP:
        if (streams->on.page)
            return send_page(connection, streams->on.page(streams->on.context, in));
        lws_return_http_status(connection, HTTP_STATUS_BAD_REQUEST,
                               "This address takes WebSockets only.");
        return -1;
    case LWS_CALLBACK_CLOSED:
    case LWS_CALLBACK_WSI_DESTROY:
        if (state->owner)
            streams->on.closed(state->owner);
        disown(streams, state);
        if (reason == LWS_CALLBACK_WSI_DESTROY) {
            rt_idlers_remove(&streams->ownerless, (int)socket);
            *state = (stream){0};
        }
        return 0;
    default:
        return 0;
    }
}

rt_streams *rt_streams_create(int poller, rt_proxies proxies, rt_stream_callbacks callbacks)
{
    static const struct lws_protocols protocols[] = {
        {.name = "roomtick",
         .callback = on_event,
         .rx_buffer_size = READ_BYTES,
         .tx_packet_size = 2 * (size_t)RT_MAX_WEBSOCKET_WRITE_BYTES},
        {0}};
    rt_streams *streams = RT_NEW(rt_streams, 1);
    *streams = (rt_streams){.poller = poller,
                            .proxies = proxies,
                            .on = callbacks,
                            .ownerless = rt_idlers_create(),
                            .file_limit = rt_file_limit(),
                            .tidy_us = RT_NEVER};
    lws_set_log_level(0, NULL);
    streams->context = lws_create_context(
        &(struct lws_context_creation_info){.port = CONTEXT_PORT_NO_LISTEN_SERVER,
                                            .protocols = protocols,
                                            .user = streams,
                                            .gid = -1,
                                            .uid = -1,
                                            .max_http_header_data = MAX_HEADER_BYTES,
                                            .retry_and_idle_policy = &rt_no_pings});
    if (streams->context)
        return streams;
    free(streams);
    return NULL;
}

/* Watches for room in the kernel's buffer only while something waits for it. True if it does. */
static bool watch_writes(rt_streams *streams, int socket)
{
    stream *state = &streams->by_socket.items[socket];
    bool wanted = state->connection && lws_partial_buffered(state->connection);
    if (state->connection && wanted != state->watching_writes)
        epoll_ctl(streams->poller, EPOLL_CTL_MOD, socket,
                  &(struct epoll_event){.events = EPOLLIN | (wanted ? EPOLLOUT : 0),
                                        .data.u64 = (uint64_t)socket});
    state->watching_writes = wanted;
    return wanted;
}

static void offer_write(rt_streams *streams, int socket)
{
    struct lws *connection = streams->by_socket.items[socket].connection;
    if (connection) {
        lws_callback_on_writable(connection);
        rt_websocket_service(streams->context, socket, POLLOUT);
    }
}

/* A new file gets the lowest free number, so that tells how many there are at the least. */
uint32_t rt_streams_places_left(const rt_streams *streams, int socket)
{
    uint32_t places = streams->file_limit - streams->file_limit / SPARE_PART;
    return places - RT_MIN((uint32_t)socket, places);
}

static int in_the_way(const rt_streams *streams, int newcomer)
{
    return rt_streams_places_left(streams, newcomer) ? rt_idlers_in_the_way(&streams->ownerless)
                                                     : rt_idlers_first(&streams->ownerless);
}

/* Its request may have come, and only be waiting for its turn. */
static void make_way(rt_streams *streams, int newcomer)
{
    int socket = in_the_way(streams, newcomer);
    if (socket < 0)
        return;
    rt_streams_service(streams, socket, EPOLLIN);
    if (rt_idlers_holds(&streams->ownerless, socket))
        rt_websocket_service(streams->context, socket, POLLHUP); /* any other close lingers */
}

void rt_streams_adopt(rt_streams *streams, int socket, rt_bytes request)
{
    make_way(streams, socket);
    setsockopt(socket, IPPROTO_TCP, TCP_NOTSENT_LOWAT, &(int){UNSENT_BYTES}, sizeof(int));
    /* If this fails, the library closes the socket. */
    if (!lws_adopt_socket_readbuf(streams->context, socket, (const char *)request.data,
                                  request.size))
        return;
    /* It reads the request a piece at a time, and the poller will never tell of it. */
    const stream *state = &streams->by_socket.items[socket];
    for (int i = 0; request.size > 0 && i < MAX_READS_AT_ONCE && state->connection && !state->owner;
         i++)
        rt_websocket_service(streams->context, socket, POLLIN);
}

bool rt_streams_service(rt_streams *streams, int socket, uint32_t events)
{
    /* The event may be the last of some other socket, which has closed since the poll. */
    if ((uint32_t)socket >= streams->by_socket.count)
        return false;
    stream *state = &streams->by_socket.items[socket];
    rt_prefetch(state->owner, OWNER_BYTES);
    if (events & EPOLLOUT && state->watching_writes) {
        offer_write(streams, socket);
        if (!watch_writes(streams, socket) && state->owner)
            streams->on.writable(state->owner);
    }
    for (int i = 0; events & ~EPOLLOUT && state->connection; i++) {
        if (i == MAX_READS_AT_ONCE)
            return true;
        streams->read_bytes = 0;
        rt_websocket_service(streams->context, socket,
                             events & (EPOLLHUP | EPOLLERR) ? POLLIN | POLLHUP : POLLIN);
        /* What was no message may want an answer from the library: a ping, a close, a handshake. */
        if (streams->read_bytes == 0 && i == 0 && !state->watching_writes) {
            offer_write(streams, socket);
            watch_writes(streams, socket);
        }
        if (streams->read_bytes < READ_BYTES / 2)
            break;
    }
    return false;
}

bool rt_streams_send(rt_streams *streams, int socket, rt_bytes bytes)
{
    enum { TRIES = 3 }; /* the library answers a ping before it calls back */
    stream *state = &streams->by_socket.items[socket];
    streams->writing = bytes;
    for (int i = 0; i < TRIES && streams->writing.size > 0; i++)
        offer_write(streams, socket);
    /* It is closing or stuck. Nothing may follow a gap in the stream; the client will resume. */
    if (streams->writing.size > 0 && state->connection)
        lws_set_timeout(state->connection, PENDING_TIMEOUT_CLOSE_SEND, LWS_TO_KILL_SYNC);
    streams->writing.size = 0;
    return !watch_writes(streams, socket);
}

void rt_streams_close(rt_streams *streams, int socket)
{
    stream *state = &streams->by_socket.items[socket];
    disown(streams, state);
    state->closing = true;
    if (state->watching_writes) {
        lws_set_timeout(state->connection, PENDING_TIMEOUT_CLOSE_SEND, LWS_TO_KILL_SYNC);
        return;
    }
    /* Once to ask for the close, and once for the library to write it. */
    offer_write(streams, socket);
    offer_write(streams, socket);
}

void rt_streams_copy_host(const rt_streams *streams, int socket, char *host, int capacity)
{
    if (lws_hdr_copy(streams->by_socket.items[socket].connection, host, capacity, WSI_TOKEN_HOST) <=
        0)
        *host = '\0';
}

uint64_t rt_streams_tidy(rt_streams *streams, uint64_t now_us)
{
    if (now_us >= streams->tidy_us)
        lws_service(streams->context, -1);
    if (streams->ownerless.tenants.count == 0)
        streams->tidy_us = RT_NEVER;
    else if (streams->tidy_us == RT_NEVER || now_us >= streams->tidy_us)
        streams->tidy_us = now_us + TIDY_EVERY_US;
    return streams->tidy_us;
}
