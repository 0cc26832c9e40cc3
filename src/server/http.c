#include "server/http.h"

#include "base/memory.h"
#include "net/streams.h"
#include "server/pages.h"

#include <fcntl.h>
#include <libwebsockets.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { CHUNK_BYTES = 16384, MAX_HEADER_BYTES = 16384, ANSWER_WITHIN_S = 120, CHUNK_WITHIN_S = 30 };

struct rt_http {
    rt_node *node;
    uint64_t last_request;
    RT_ARRAY(struct lws *) unanswered;
    struct lws_context *context;
    struct lws_vhost *host;
    struct lws_http_mount mounts[RT_MAX_GAMES];
    char mount_points[RT_MAX_GAMES][sizeof "/games/" + RT_MAX_NAME_BYTES];
};

typedef struct exchange {
    uint64_t request;
    bool is_head, has_begun;
    rt_page page; /* with a status of 0 until it is answered */
    size_t sent;
} exchange;

static rt_http *http_of(struct lws *connection)
{
    return lws_context_user(lws_get_context(connection));
}

/* NULL if it has gone. */
static struct lws *take_unanswered(rt_http *http, uint64_t request)
{
    for (uint32_t i = 0; i < http->unanswered.count; i++) {
        struct lws *connection = http->unanswered.items[i];
        if (((const exchange *)lws_wsi_user(connection))->request == request) {
            http->unanswered.items[i] = http->unanswered.items[--http->unanswered.count];
            return connection;
        }
    }
    return NULL;
}

static void forget(struct lws *connection, exchange *answer)
{
    take_unanswered(http_of(connection), answer->request);
    free(answer->page.body);
    *answer = (exchange){0};
}

char *rt_http_argument(const rt_http_request *request, const char *name)
{
    char pair[MAX_HEADER_BYTES];
    size_t size = strlen(name);
    for (int i = 0; lws_hdr_copy_fragment(request->connection, pair, sizeof pair,
                                          WSI_TOKEN_HTTP_URI_ARGS, i) >= 0;
         i++)
        if (strncmp(pair, name, size) == 0 && pair[size] == '=')
            return rt_duplicate(pair + size + 1, strlen(pair + size + 1));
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

bool rt_http_is_confidential(const rt_http_request *request)
{
    return rt_origin_of(request->connection, &http_of(request->connection)->node->proxies)
        .is_confidential;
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
    lws_callback_on_writable(connection);
}

static int add_header(struct lws *connection, const char *name, const char *value, uint8_t **at,
                      uint8_t *end)
{
    return lws_add_http_header_by_name(connection, (const uint8_t *)name, (const uint8_t *)value,
                                       (int)strlen(value), at, end);
}

static int take_request(struct lws *connection, exchange *answer, const char *path)
{
    bool is_head = lws_hdr_total_length(connection, WSI_TOKEN_HEAD_URI) > 0;
    if (!is_head && lws_hdr_total_length(connection, WSI_TOKEN_GET_URI) == 0) {
        lws_return_http_status(connection, HTTP_STATUS_METHOD_NOT_ALLOWED, NULL);
        return -1;
    }
    char length[24] = "";
    if (lws_hdr_copy(connection, length, sizeof length, WSI_TOKEN_HTTP_CONTENT_LENGTH) != 0 &&
        strcmp(length, "0") != 0) {
        lws_return_http_status(connection, HTTP_STATUS_BAD_REQUEST, "A GET has no body.");
        return -1;
    }
    rt_http *http = http_of(connection);
    forget(connection, answer);
    *answer = (exchange){++http->last_request, .is_head = is_head};
    RT_APPEND(http->unanswered) = connection;
    lws_set_timeout(connection, PENDING_TIMEOUT_HTTP_CONTENT, ANSWER_WITHIN_S);
    rt_serve_page(http->node, &(rt_http_request){answer->request, path, connection});
    /* The library reads no more until it has answered, and would spin on what it leaves unread. */
    if (!answer->page.status)
        set_reading(connection, false);
    return 0;
}

static bool send_head(struct lws *connection, const rt_page *page)
{
    uint8_t head[LWS_PRE + 1024];
    uint8_t *at = head + LWS_PRE;
    uint8_t *end = head + sizeof head;
    return !(
        lws_add_http_common_headers(connection, page->status, page->type, page->size, &at, end) ||
        add_header(connection, "cache-control:", "no-store", &at, end) ||
        add_header(connection, "x-content-type-options:", "nosniff", &at, end) ||
        (page->is_for_any_origin &&
         add_header(connection, "access-control-allow-origin:", "*", &at, end)) ||
        (page->status == 401 && add_header(connection, "www-authenticate:", "Bearer", &at, end)) ||
        (page->status == 503 && add_header(connection, "retry-after:", "1", &at, end)) ||
        lws_finalize_write_http_header(connection, head + LWS_PRE, &at, end));
}

static bool send_chunk(struct lws *connection, exchange *answer)
{
    uint8_t chunk[LWS_PRE + CHUNK_BYTES];
    size_t size = RT_MIN(answer->page.size - answer->sent, CHUNK_BYTES);
    memcpy(chunk + LWS_PRE, answer->page.body + answer->sent, size);
    answer->sent += size;
    return lws_write(connection, chunk + LWS_PRE, size,
                     answer->sent == answer->page.size ? LWS_WRITE_HTTP_FINAL : LWS_WRITE_HTTP) >=
           0;
}

static int continue_answer(struct lws *connection, exchange *answer)
{
    if (!(answer->has_begun ? send_chunk(connection, answer)
                            : send_head(connection, &answer->page)))
        return -1;
    answer->has_begun = true;
    lws_set_timeout(connection, PENDING_TIMEOUT_HTTP_CONTENT, CHUNK_WITHIN_S);
    if (!answer->is_head && answer->sent < answer->page.size)
        return lws_callback_on_writable(connection) < 0 ? -1 : 0;
    forget(connection, answer);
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
    int socket = lws_get_socket_fd(connection);
    rt_preamble request;
    /* The library shuts down what it closes, so it must be left with something else. */
    int stand_in = eventfd(0, EFD_CLOEXEC);
    if (stand_in < 0)
        return false;
    bool passed = !worker->is_gone && restate_request(connection, &request) &&
                  rt_pass_socket(worker->chute, socket, (rt_bytes){request.bytes, request.size});
    if (passed)
        dup3(stand_in, socket, O_CLOEXEC);
    close(stand_in);
    return passed;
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

static int on_event(struct lws *connection, enum lws_callback_reasons reason, void *user, void *in,
                    size_t size)
{
    exchange *answer = user;
    switch (reason) {
    case LWS_CALLBACK_HTTP:
        return take_request(connection, answer, in);
    case LWS_CALLBACK_HTTP_WRITEABLE:
        return answer && answer->page.status ? continue_answer(connection, answer) : 0;
    case LWS_CALLBACK_HTTP_DROP_PROTOCOL:
    case LWS_CALLBACK_CLOSED_HTTP:
        if (answer)
            forget(connection, answer);
        return 0;
    case LWS_CALLBACK_HTTP_CONFIRM_UPGRADE:
        return on_upgrade(connection);
    default:
        return lws_callback_http_dummy(connection, reason, user, in, size);
    }
}

static const struct lws_http_mount *mount_games(rt_http *http)
{
    /* For what the library does not know. */
    static const struct lws_protocol_vhost_options other = {.name = "*",
                                                            .value = "application/octet-stream"};
    static const struct lws_protocol_vhost_options module = {&other, NULL, ".mjs",
                                                             "text/javascript"};
    static const struct lws_protocol_vhost_options types = {&module, NULL, ".wasm",
                                                            "application/wasm"};
    const struct lws_http_mount *first = NULL;
    for (uint32_t game = 0; game < http->node->desc->game_count; game++) {
        const char *folder = http->node->desc->games[game].web_dir;
        if (!folder)
            continue;
        char *point = http->mount_points[game];
        snprintf(point, sizeof http->mount_points[game], "/games/%s",
                 rt_node_game_name(http->node, game));
        http->mounts[game] = (struct lws_http_mount){.mount_next = first,
                                                     .mountpoint = point,
                                                     .mountpoint_len = (uint8_t)strlen(point),
                                                     .origin = folder,
                                                     .origin_protocol = LWSMPRO_FILE,
                                                     .def = "index.html",
                                                     .extra_mimetypes = &types};
        first = &http->mounts[game];
    }
    return first;
}

rt_http *rt_http_create(rt_node *node, int watched)
{
    static const struct lws_protocols protocols[] = {
        {.name = "http",
         .callback = on_event,
         .per_session_data_size = sizeof(exchange),
         .tx_packet_size = 65536},
        {.name = "watched", .callback = lws_callback_http_dummy},
        {0}};
    rt_http *http = RT_NEW(rt_http, 1);
    http->node = node;
    lws_set_log_level(0, NULL);
    struct lws_context_creation_info info = {.port = CONTEXT_PORT_NO_LISTEN_SERVER,
                                             .protocols = protocols,
                                             .mounts = mount_games(http),
                                             .user = http,
                                             .gid = -1,
                                             .uid = -1,
                                             .pt_serv_buf_size = 65536,
                                             .max_http_header_data = MAX_HEADER_BYTES,
                                             .options = LWS_SERVER_OPTION_EXPLICIT_VHOSTS};
    http->context = lws_create_context(&info);
    http->host = http->context ? lws_create_vhost(http->context, &info) : NULL;
    if (http->host && lws_adopt_descriptor_vhost(http->host, LWS_ADOPT_RAW_FILE_DESC,
                                                 (lws_sock_file_fd_type){.filefd = dup(watched)},
                                                 "watched", NULL))
        return http;
    rt_http_destroy(http);
    return NULL;
}

void rt_http_destroy(rt_http *http)
{
    if (!http)
        return;
    if (http->context)
        lws_context_destroy(http->context);
    free(http->unanswered.items);
    free(http);
}

void rt_http_adopt(rt_http *http, int socket)
{
    lws_adopt_socket_vhost(http->host, socket);
}

void rt_http_wait(rt_http *http)
{
    lws_service(http->context, 0);
}
