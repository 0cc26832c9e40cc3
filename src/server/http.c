#include "server/http.h"

#include "base/memory.h"
#include "net/files.h"
#include "net/idlers.h"
#include "net/streams.h"
#include "net/websocket.h"
#include "server/feeds.h"
#include "server/pages.h"
#include "server/words.h"

#include <fcntl.h>
#include <libwebsockets.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum {
    CHUNK_BYTES = 65536,
    MAX_HEADER_BYTES = 16384,
    HEADER_LINK_BYTES = 4096, /* the library adds some to each header that it does not know */
    MAX_HEAD_BYTES = 8192,    /* of an answer */
    MAX_REPEATED_ENDS = 8,
    BODY_WITHIN_S = 30,
    ANSWER_WITHIN_S = 120,
    CHUNK_WITHIN_S = 30
};

struct rt_http {
    rt_node *node;
    uint64_t last_request;
    RT_ARRAY(struct lws *) unanswered;
    struct lws_context *context;
    struct lws_vhost *host;
    rt_feeds feeds;
    rt_idlers idlers; /* all but the feeds, by when they last asked or took something */
    rt_http_sockets *sockets;
};

typedef struct exchange {
    uint64_t request;
    rt_method method;
    bool is_head, is_whole, has_begun, has_file, has_cache_rule;
    uint32_t ends; /* of its body, as the library has reported them */
    bool has_left; /* its socket has become a feed */
    char *path;
    rt_queue body, headers;
    size_t body_size;
    rt_page page; /* with a status of 0 until it is answered */
    int file;
    size_t sent;
} exchange;

static rt_http *http_of(struct lws *connection)
{
    return lws_context_user(lws_get_context(connection));
}

/* The library forgets a connection's socket before it tells of its end. */
static int socket_of(struct lws *connection)
{
    return (int)((intptr_t)lws_get_opaque_user_data(connection) - 1);
}

static void note_progress(struct lws *connection)
{
    rt_idlers_add(&http_of(connection)->idlers, lws_get_socket_fd(connection));
}

/* NULL if it has gone. */
static struct lws **find_unanswered(const rt_http *http, uint64_t request)
{
    for (uint32_t i = http->unanswered.count; i-- > 0;)
        if (((const exchange *)lws_wsi_user(http->unanswered.items[i]))->request == request)
            return &http->unanswered.items[i];
    return NULL;
}

static struct lws *take_unanswered(rt_http *http, uint64_t request)
{
    struct lws **place = find_unanswered(http, request);
    if (!place)
        return NULL;
    struct lws *connection = *place;
    *place = http->unanswered.items[--http->unanswered.count];
    return connection;
}

static void forget(struct lws *connection, exchange *answer)
{
    take_unanswered(http_of(connection), answer->request);
    if (answer->has_file)
        close(answer->file);
    free(answer->path);
    free(answer->body.data);
    free(answer->headers.data);
    free(answer->page.body);
    *answer = (exchange){0};
}

char *rt_http_header(const rt_http_request *request, const char *name)
{
    char key[64];
    char value[MAX_HEADER_BYTES];
    int key_size = snprintf(key, sizeof key, "%s:", name);
    enum lws_token_indexes token = 0;
    while (token < WSI_TOKEN_COUNT &&
           !(lws_token_to_string(token) && strcmp((char *)lws_token_to_string(token), key) == 0))
        token++;
    int size = token < WSI_TOKEN_COUNT
                   ? lws_hdr_copy(request->connection, value, sizeof value, token)
                   : lws_hdr_custom_copy(request->connection, value, sizeof value, key, key_size);
    if (size <= 0)
        return NULL;
    const char *start = value + strspn(value, " \t");
    return rt_duplicate(start, strlen(start));
}

char *rt_http_query_pair(const rt_http_request *request, uint32_t place)
{
    char pair[MAX_HEADER_BYTES];
    int size = lws_hdr_copy_fragment(request->connection, pair, sizeof pair,
                                     WSI_TOKEN_HTTP_URI_ARGS, (int)place);
    return size < 0 ? NULL : rt_duplicate(pair, strlen(pair));
}

char *rt_http_argument(const rt_http_request *request, const char *name)
{
    size_t size = strlen(name);
    char *pair;
    for (uint32_t i = 0; (pair = rt_http_query_pair(request, i)); i++) {
        if (strncmp(pair, name, size) == 0 && pair[size] == '=')
            return memmove(pair, pair + size + 1, strlen(pair + size));
        free(pair);
    }
    return NULL;
}

bool rt_http_bears(const rt_http_request *request, const char *token)
{
    static const char scheme[] = "Bearer ";
    char value[256];
    if (lws_hdr_copy(request->connection, value, sizeof value, WSI_TOKEN_HTTP_AUTHORIZATION) <= 0 ||
        strncasecmp(value, scheme, strlen(scheme)) != 0)
        return false;
    char *place;
    const char *given = strtok_r(value + strlen(scheme), " \t", &place);
    return given && strlen(given) == strlen(token) &&
           sodium_memcmp(given, token, strlen(token)) == 0;
}

static rt_origin origin_of(const rt_http_request *request)
{
    return rt_origin_of(request->connection, &http_of(request->connection)->node->proxies);
}

uint64_t rt_http_network(const rt_http_request *request)
{
    return origin_of(request).network;
}

rt_subnet rt_http_address(const rt_http_request *request)
{
    return origin_of(request).address;
}

bool rt_http_is_confidential(const rt_http_request *request)
{
    return origin_of(request).is_confidential;
}

/* While it does not read, the library does not write either. */
static void set_reading(struct lws *connection, bool reads)
{
    lws_rx_flow_control(connection, LWS_RXFLOW_REASON_USER_BOOL |
                                        LWS_RXFLOW_REASON_FLAG_PROCESS_NOW |
                                        (reads ? LWS_RXFLOW_REASON_APPLIES_ENABLE
                                               : LWS_RXFLOW_REASON_APPLIES_DISABLE));
}

void rt_http_answer(rt_http *http, uint64_t request, rt_page page)
{
    struct lws *connection = take_unanswered(http, request);
    if (!connection) {
        free(page.body);
        return;
    }
    ((exchange *)lws_wsi_user(connection))->page = page;
    set_reading(connection, true);
    rt_http_sockets_want_write(http->sockets, connection);
}

void rt_http_answer_file(rt_http *http, uint64_t request, const char *type, int file, size_t size)
{
    struct lws **place = find_unanswered(http, request);
    if (!place) {
        close(file);
        return;
    }
    exchange *answer = lws_wsi_user(*place);
    answer->has_file = true;
    answer->file = file;
    rt_http_answer(http, request, (rt_page){200, type, .size = size});
}

static void add_header(exchange *answer, const char *name, const char *value)
{
    answer->has_cache_rule |= strcmp(name, "cache-control") == 0;
    rt_queue_push(&answer->headers, rt_bytes_of_text(name));
    rt_queue_push(&answer->headers, rt_bytes_of_text(": "));
    for (const uint8_t *at = (const uint8_t *)value; *at; at++)
        *rt_queue_extend(&answer->headers, 1) = *at < ' ' || *at == 0x7f ? ' ' : *at;
    rt_queue_push(&answer->headers, rt_bytes_of_text("\r\n"));
}

void rt_http_add_header(rt_http *http, uint64_t request, const char *name, const char *value)
{
    struct lws **place = find_unanswered(http, request);
    if (place)
        add_header(lws_wsi_user(*place), name, value);
}

static void strike_off(struct lws *connection)
{
    rt_http *http = http_of(connection);
    int socket = socket_of(connection);
    if (socket >= 0 && rt_http_sockets_remove(http->sockets, connection, socket))
        rt_idlers_remove(&http->idlers, socket);
}

/* The library shuts down what it closes, so it must be left with something else. */
static bool take_socket_away(struct lws *connection)
{
    int stand_in = eventfd(0, EFD_CLOEXEC);
    if (stand_in < 0)
        return false;
    strike_off(connection);
    dup3(stand_in, lws_get_socket_fd(connection), O_CLOEXEC);
    close(stand_in);
    return true;
}

bool rt_http_open_feed(rt_http *http, const rt_http_request *request, rt_feed_closed *closed)
{
    exchange *answer = lws_wsi_user(request->connection);
    int socket = rt_feeds_have_room(&http->feeds)
                     ? fcntl(lws_get_socket_fd(request->connection), F_DUPFD_CLOEXEC, 0)
                     : -1;
    answer->has_left = socket >= 0 && take_socket_away(request->connection);
    if (answer->has_left)
        return rt_feeds_open(&http->feeds, request->id, socket, rt_queue_from(&answer->headers, 0),
                             closed);
    if (socket >= 0)
        close(socket);
    rt_http_answer(http, request->id, rt_error_page(503, "too many live streams are open"));
    return false;
}

rt_feeds *rt_http_feeds(const rt_http *http)
{
    return (rt_feeds *)&http->feeds;
}

static int serve_request(struct lws *connection, exchange *answer)
{
    rt_http *http = http_of(connection);
    note_progress(connection);
    rt_http_sockets_set_phase(http->sockets, connection, RT_HTTP_ANSWERING);
    answer->is_whole = true;
    answer->request = ++http->last_request;
    RT_APPEND(http->unanswered) = connection;
    lws_set_timeout(connection, PENDING_TIMEOUT_HTTP_CONTENT, ANSWER_WITHIN_S);
    *rt_queue_extend(&answer->body, 1) = 0;
    rt_route(http->node, &(rt_http_request){answer->request, answer->method, answer->path,
                                            .body = {answer->body.data, answer->body_size},
                                            .connection = connection});
    if (answer->has_left)
        return -1;
    /* The library reads no more until it has answered, and would spin on what it leaves unread. */
    if (!answer->page.status)
        set_reading(connection, false);
    return 0;
}

static int refuse(struct lws *connection, unsigned status, const char *why)
{
    lws_return_http_status(connection, status, why);
    return -1;
}

static bool has_header(struct lws *connection, enum lws_token_indexes token)
{
    return lws_hdr_total_length(connection, token) > 0;
}

static int take_head(struct lws *connection, exchange *answer, const char *path)
{
    forget(connection, answer);
    answer->is_head = has_header(connection, WSI_TOKEN_HEAD_URI);
    if (has_header(connection, WSI_TOKEN_POST_URI))
        answer->method = RT_POST;
    else if (has_header(connection, WSI_TOKEN_OPTIONS_URI))
        answer->method = RT_OPTIONS;
    else if (!answer->is_head && !has_header(connection, WSI_TOKEN_GET_URI))
        return refuse(connection, HTTP_STATUS_METHOD_NOT_ALLOWED, NULL);
    char length[24] = "0";
    if (has_header(connection, WSI_TOKEN_HTTP_TRANSFER_ENCODING))
        return refuse(connection, HTTP_STATUS_LENGTH_REQUIRED, "Send a Content-Length.");
    if (has_header(connection, WSI_TOKEN_HTTP_CONTENT_LENGTH))
        lws_hdr_copy(connection, length, sizeof length, WSI_TOKEN_HTTP_CONTENT_LENGTH);
    uint64_t size = rt_number_in(length);
    if (size == UINT64_MAX || (size > 0 && answer->method != RT_POST))
        return refuse(connection, HTTP_STATUS_BAD_REQUEST,
                      "Only a POST has a body, whose length is a number.");
    if (size > RT_MAX_BODY_BYTES)
        return refuse(connection, HTTP_STATUS_REQ_ENTITY_TOO_LARGE, "A body is at most 64 KiB.");
    answer->path = rt_duplicate(path, strlen(path));
    answer->body_size = size;
    if (size == 0)
        return serve_request(connection, answer);
    lws_set_timeout(connection, PENDING_TIMEOUT_HTTP_CONTENT, BODY_WITHIN_S);
    return 0;
}

static int take_body(exchange *answer, rt_bytes piece)
{
    if (piece.size == 0)
        return 0;
    if (answer->is_whole || rt_queue_size(&answer->body) + piece.size > answer->body_size)
        return -1;
    rt_queue_push(&answer->body, piece);
    return 0;
}

/* The library reports the end of an empty body more than once, and that of any body again and
 * again while other bytes follow it. */
static int end_body(struct lws *connection, exchange *answer)
{
    if (answer->is_whole)
        return ++answer->ends > MAX_REPEATED_ENDS ? -1 : 0;
    return rt_queue_size(&answer->body) == answer->body_size ? serve_request(connection, answer)
                                                             : -1;
}

/* Gives where it ends, or NULL if it does not fit. */
static uint8_t *write_head(struct lws *connection, exchange *answer, uint8_t *at, uint8_t *end)
{
    const rt_page *page = &answer->page;
    if (!answer->has_cache_rule)
        add_header(answer, "cache-control", "no-store");
    add_header(answer, "x-content-type-options", "nosniff");
    if (page->status == 401)
        add_header(answer, "www-authenticate", "Bearer");
    if (page->status == 503)
        add_header(answer, "retry-after", "1");
    if (answer->method == RT_POST)
        add_header(answer, "connection", "close");
    rt_bytes added = rt_queue_from(&answer->headers, 0);
    bool has_no_body = page->status == 204 || page->status == 304;
    if ((has_no_body ? lws_add_http_header_status(connection, page->status, &at, end)
                     : lws_add_http_common_headers(connection, page->status, page->type, page->size,
                                                   &at, end)) ||
        added.size > (size_t)(end - at))
        return NULL;
    at = mempcpy(at, added.data, added.size);
    return lws_finalize_http_header(connection, &at, end) ? NULL : at;
}

/* The first has the head too, so a short answer is one packet. */
static bool send_chunk(struct lws *connection, exchange *answer)
{
    uint8_t padded[LWS_PRE + CHUNK_BYTES];
    uint8_t *chunk = padded + LWS_PRE;
    uint8_t *at =
        answer->has_begun ? chunk : write_head(connection, answer, chunk, chunk + MAX_HEAD_BYTES);
    if (!at)
        return false;
    answer->has_begun = true;
    answer->sent = answer->is_head ? answer->page.size : answer->sent;
    size_t size = RT_MIN(answer->page.size - answer->sent, (size_t)(chunk + CHUNK_BYTES - at));
    if (answer->has_file && !rt_read_all(answer->file, answer->sent, at, size))
        return false;
    if (!answer->has_file && size > 0)
        memcpy(at, answer->page.body + answer->sent, size);
    answer->sent += size;
    return lws_write(connection, chunk, (size_t)(at - chunk) + size,
                     answer->sent == answer->page.size ? LWS_WRITE_HTTP_FINAL : LWS_WRITE_HTTP) >=
           0;
}

static int continue_answer(struct lws *connection, exchange *answer)
{
    rt_http_sockets *sockets = http_of(connection)->sockets;
    if (!send_chunk(connection, answer))
        return -1;
    note_progress(connection);
    lws_set_timeout(connection, PENDING_TIMEOUT_HTTP_CONTENT, CHUNK_WITHIN_S);
    if (answer->sent < answer->page.size) {
        rt_http_sockets_want_write(sockets, connection);
        return 0;
    }
    /* The library loses its place in what follows a POST. */
    if (answer->method == RT_POST)
        return -1;
    forget(connection, answer);
    rt_http_sockets_set_phase(sockets, connection, RT_HTTP_LISTENING);
    return lws_http_transaction_completed(connection) ? -1 : 0;
}

/* The library has taken the request apart. False if it does not fit. */
static bool restate_request(struct lws *connection, rt_preamble *request)
{
    FILE *out = fmemopen(request->bytes, sizeof request->bytes, "w");
    if (!out)
        return false;
    fputs("GET /connect HTTP/1.1\r\n", out);
    for (enum lws_token_indexes token = 0; token < WSI_TOKEN_COUNT; token++) {
        char value[MAX_HEADER_BYTES];
        const char *name = (const char *)lws_token_to_string(token);
        if (name && *name != ':' && strchr(name, ':') &&
            lws_hdr_copy(connection, value, sizeof value, token) > 0)
            fprintf(out, "%s %s\r\n", name, value);
    }
    fputs("\r\n", out);
    request->size = (size_t)ftell(out);
    return fclose(out) == 0 && request->size < sizeof request->bytes;
}

/* A proxy may send a WebSocket's request over a connection that has carried others, where the
 * doorman no longer looks. */
static bool pass_to_worker(struct lws *connection)
{
    const rt_node *node = http_of(connection)->node;
    char argument[sizeof "to=65535"];
    const char *place = lws_get_urlarg_by_name(connection, "to=", argument, sizeof argument);
    const rt_crew_member *worker =
        &node->workers[rt_lobby_route(node->lobby, place ? (uint32_t)strtoul(place, NULL, 10) : 0)];
    rt_preamble request;
    return !worker->is_gone && restate_request(connection, &request) &&
           rt_pass_socket(worker->chute, lws_get_socket_fd(connection),
                          (rt_bytes){request.bytes, request.size}) &&
           take_socket_away(connection);
}

static int on_upgrade(struct lws *connection)
{
    char path[sizeof "/connect"];
    if (lws_hdr_copy(connection, path, sizeof path, WSI_TOKEN_GET_URI) <= 0 ||
        strcmp(path, "/connect") != 0)
        lws_return_http_status(connection, HTTP_STATUS_NOT_FOUND, "The WebSocket is at /connect.");
    else if (!pass_to_worker(connection))
        lws_return_http_status(connection, HTTP_STATUS_SERVICE_UNAVAILABLE, NULL);
    return -1;
}

static int take_event(struct lws *connection, enum lws_callback_reasons reason, void *user,
                      void *in, size_t size)
{
    exchange *answer = user;
    switch (reason) {
    case LWS_CALLBACK_HTTP:
        return take_head(connection, answer, in);
    case LWS_CALLBACK_HTTP_BODY:
        return take_body(answer, (rt_bytes){in, size});
    case LWS_CALLBACK_HTTP_BODY_COMPLETION:
        return end_body(connection, answer);
    case LWS_CALLBACK_HTTP_WRITEABLE:
        return answer && answer->page.status ? continue_answer(connection, answer) : 0;
    case LWS_CALLBACK_HTTP_DROP_PROTOCOL:
    case LWS_CALLBACK_CLOSED_HTTP:
        if (answer)
            forget(connection, answer);
        return 0;
    case LWS_CALLBACK_WSI_DESTROY:
        strike_off(connection);
        return 0;
    case LWS_CALLBACK_HTTP_CONFIRM_UPGRADE:
        return on_upgrade(connection);
    default:
        return lws_callback_http_dummy(connection, reason, user, in, size);
    }
}

static int on_event(struct lws *connection, enum lws_callback_reasons reason, void *user, void *in,
                    size_t size)
{
    int outcome = take_event(connection, reason, user, in, size);
    if (outcome < 0)
        rt_http_sockets_set_phase(http_of(connection)->sockets, connection, RT_HTTP_CLOSING);
    return outcome;
}

rt_http *rt_http_create(rt_node *node, int watched)
{
    static const struct lws_protocols protocols[] = {
        {.name = "http",
         .callback = on_event,
         .per_session_data_size = sizeof(exchange),
         .tx_packet_size = 65536},
        {.name = "feed", .callback = rt_feeds_on_event},
        {0}};
    rt_http *http = RT_NEW(rt_http, 1);
    http->node = node;
    http->idlers = rt_idlers_create();
    lws_set_log_level(0, NULL);
    struct lws_context_creation_info info = {.port = CONTEXT_PORT_NO_LISTEN_SERVER,
                                             .protocols = protocols,
                                             .user = http,
                                             .gid = -1,
                                             .uid = -1,
                                             .pt_serv_buf_size = 65536,
                                             .max_http_header_data =
                                                 MAX_HEADER_BYTES + HEADER_LINK_BYTES,
                                             .options = LWS_SERVER_OPTION_EXPLICIT_VHOSTS};
    http->context = lws_create_context(&info);
    http->sockets = http->context ? rt_http_sockets_create(http->context, watched) : NULL;
    http->host = http->sockets ? lws_create_vhost(http->context, &info) : NULL;
    http->feeds = (rt_feeds){node, http->host, .sockets = http->sockets};
    if (http->host)
        return http;
    rt_http_destroy(http);
    return NULL;
}

void rt_http_destroy(rt_http *http)
{
    if (!http)
        return;
    http->feeds.is_ending = true;
    if (http->context)
        lws_context_destroy(http->context);
    free(http->unanswered.items);
    rt_http_sockets_destroy(http->sockets);
    rt_idlers_free(&http->idlers);
    free(http);
}

void rt_http_adopt(rt_http *http, int socket)
{
    int in_the_way = rt_idlers_in_the_way(&http->idlers);
    if (in_the_way >= 0)
        rt_websocket_service(http->context, in_the_way, POLLHUP); /* any other close lingers */
    struct lws *connection = lws_adopt_socket_vhost(http->host, socket);
    if (!connection)
        return;
    lws_set_opaque_user_data(connection,
                             (char *)1 + socket); /* NOLINT(performance-no-int-to-ptr) */
    rt_http_sockets_add(http->sockets, connection);
    note_progress(connection);
}

void rt_http_wait(rt_http *http)
{
    rt_http_sockets_serve(http->sockets);
}
