#include "server/http.h"

#include "base/memory.h"

#include <fcntl.h>
#include <libwebsockets.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { CHUNK_BYTES = 16384, MAX_HEADER_BYTES = 16384 };

struct rt_http {
    const rt_node *node;
    struct lws_context *context;
    struct lws_vhost *host;
    struct lws_http_mount mounts[RT_MAX_GAMES];
    char mount_points[RT_MAX_GAMES][sizeof "/games/" + RT_MAX_NAME_BYTES];
};

typedef struct exchange {
    rt_page page;
    size_t sent;
} exchange;

static void forget(exchange *answer)
{
    free(answer->page.body);
    *answer = (exchange){0};
}

static int add_header(struct lws *connection, const char *name, const char *value, uint8_t **at,
                      uint8_t *end)
{
    return lws_add_http_header_by_name(connection, (const uint8_t *)name, (const uint8_t *)value,
                                       (int)strlen(value), at, end);
}

static int begin_answer(struct lws *connection, exchange *answer, const char *path)
{
    bool is_head = lws_hdr_total_length(connection, WSI_TOKEN_HEAD_URI) > 0;
    if (!is_head && lws_hdr_total_length(connection, WSI_TOKEN_GET_URI) == 0) {
        lws_return_http_status(connection, HTTP_STATUS_METHOD_NOT_ALLOWED, NULL);
        return -1;
    }
    const rt_http *http = lws_context_user(lws_get_context(connection));
    forget(answer);
    answer->page = rt_make_page(http->node, path);
    uint8_t head[LWS_PRE + 1024];
    uint8_t *at = head + LWS_PRE;
    uint8_t *end = head + sizeof head;
    if (lws_add_http_common_headers(connection, answer->page.status, answer->page.type,
                                    answer->page.size, &at, end) ||
        add_header(connection, "cache-control:", "no-store", &at, end) ||
        (strncmp(path, "/api/", 5) == 0 &&
         add_header(connection, "access-control-allow-origin:", "*", &at, end)) ||
        lws_finalize_write_http_header(connection, head + LWS_PRE, &at, end))
        return -1;
    if (is_head)
        return lws_http_transaction_completed(connection) ? -1 : 0;
    lws_callback_on_writable(connection);
    return 0;
}

static int continue_answer(struct lws *connection, exchange *answer)
{
    uint8_t chunk[LWS_PRE + CHUNK_BYTES];
    size_t size = RT_MIN(answer->page.size - answer->sent, CHUNK_BYTES);
    memcpy(chunk + LWS_PRE, answer->page.body + answer->sent, size);
    answer->sent += size;
    bool is_last = answer->sent == answer->page.size;
    if (lws_write(connection, chunk + LWS_PRE, size,
                  is_last ? LWS_WRITE_HTTP_FINAL : LWS_WRITE_HTTP) < 0)
        return -1;
    if (!is_last)
        return lws_callback_on_writable(connection) < 0 ? -1 : 0;
    forget(answer);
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
    const rt_node *node = ((const rt_http *)lws_context_user(lws_get_context(connection)))->node;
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
        return begin_answer(connection, answer, in);
    case LWS_CALLBACK_HTTP_WRITEABLE:
        return answer && answer->page.body ? continue_answer(connection, answer) : 0;
    case LWS_CALLBACK_HTTP_DROP_PROTOCOL:
    case LWS_CALLBACK_CLOSED_HTTP:
        if (answer)
            forget(answer);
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

rt_http *rt_http_create(const rt_node *node, int watched)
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
    if (http && http->context)
        lws_context_destroy(http->context);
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
