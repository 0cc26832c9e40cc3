#include "replay/theatre.h"

#include "base/text.h"
#include "net/listen.h"
#include "net/now.h"
#include "net/sdk.h"
#include "net/websocket.h"
#include "schema/generate.h"

#include <netinet/tcp.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

enum { STATUS_EVERY_US = 100000, MAX_SOCKETS = 256, MAX_COMMAND_BYTES = 1024 };

/* The controls are part of the program, so that they are wherever it is. */
#define EMBED(name, file)                                                                    \
    extern const char name[];                                                                \
    __asm__(".pushsection .rodata\n" #name ": .incbin \"../web/replay/" file "\"\n.byte 0\n" \
            ".popsection")
EMBED(rt_controls_page, "index.html");
EMBED(rt_controls_script, "controls.js");

typedef struct theatre {
    const rt_theatre_desc *desc;
    struct lws_context *context;
    struct lws_vhost *host;
    lws_sorted_usec_list_t timer;
    uint64_t advanced_us, status_us;
    uint32_t status_number;
} theatre;

/* A WebSocket without a watcher is that of the controls. */
typedef struct session {
    rt_bytes body; /* of an HTTP answer that has not been sent */
    rt_watcher *watcher;
    uint32_t status_number;
} session;

static volatile sig_atomic_t is_stopping;

static theatre *theatre_of(struct lws *connection)
{
    return lws_context_user(lws_get_context(connection));
}

static bool has_path(struct lws *connection, const char *wanted)
{
    char path[32];
    return lws_hdr_copy(connection, path, sizeof path, WSI_TOKEN_GET_URI) > 0 &&
           strcmp(path, wanted) == 0;
}

/* Any site that is open in the browser may dial a WebSocket on loopback. */
static bool is_from_own_page(struct lws *connection)
{
    char origin[300], host[300];
    if (lws_hdr_total_length(connection, WSI_TOKEN_ORIGIN) == 0)
        return true;
    if (lws_hdr_copy(connection, origin, sizeof origin, WSI_TOKEN_ORIGIN) <= 0 ||
        lws_hdr_copy(connection, host, sizeof host, WSI_TOKEN_HOST) <= 0)
        return false;
    const char *authority = strstr(origin, "://");
    return authority && strcmp(authority + strlen("://"), host) == 0;
}

static rt_bytes copy_of(const char *text)
{
    return (rt_bytes){rt_duplicate(text, strlen(text)), strlen(text)};
}

/* Gives its media type, or NULL if there is none at that path. Release `body` with free(). */
static const char *find_file(const rt_theatre_desc *desc, const char *path, rt_bytes *body)
{
    char module[sizeof "/sdk/games/.js" + RT_MAX_NAME_BYTES];
    snprintf(module, sizeof module, "/sdk/games/%s.js", desc->schema->game);
    if (strcmp(path, "/") == 0) {
        *body = copy_of(rt_controls_page);
        return "text/html";
    }
    if (strcmp(path, "/controls.js") == 0)
        *body = copy_of(rt_controls_script);
    else if (strcmp(path, module) == 0)
        *body = rt_bytes_of_text(rt_generate_js(desc->schema));
    else if (strncmp(path, "/sdk/", strlen("/sdk/")) != 0 ||
             !rt_read_sdk_file(path + strlen("/sdk/"), body))
        return NULL;
    return strstr(path, ".wasm") ? "application/wasm" : "text/javascript";
}

static void forget_body(session *visit)
{
    free((void *)visit->body.data);
    visit->body = (rt_bytes){0};
}

static int begin_answer(struct lws *connection, session *visit)
{
    char path[64];
    forget_body(visit);
    const char *type = lws_hdr_copy(connection, path, sizeof path, WSI_TOKEN_GET_URI) > 0
                           ? find_file(theatre_of(connection)->desc, path, &visit->body)
                           : NULL;
    if (!type) {
        lws_return_http_status(connection, HTTP_STATUS_NOT_FOUND, NULL);
        return -1;
    }
    uint8_t head[LWS_PRE + 512], *at = head + LWS_PRE, *end = head + sizeof head;
    if (lws_add_http_common_headers(connection, HTTP_STATUS_OK, type, visit->body.size, &at, end) ||
        lws_finalize_write_http_header(connection, head + LWS_PRE, &at, end))
        return -1;
    return lws_callback_on_writable(connection) < 0;
}

static bool write_whole(struct lws *connection, rt_bytes bytes, enum lws_write_protocol kind)
{
    uint8_t *padded = RT_NEW(uint8_t, LWS_PRE + bytes.size);
    memcpy(padded + LWS_PRE, bytes.data, bytes.size);
    bool good = lws_write(connection, padded + LWS_PRE, bytes.size, kind) >= 0;
    free(padded);
    return good;
}

static int finish_answer(struct lws *connection, session *visit)
{
    bool is_written = write_whole(connection, visit->body, LWS_WRITE_HTTP_FINAL);
    forget_body(visit);
    return !is_written || lws_http_transaction_completed(connection);
}

static int write_status(struct lws *connection, session *visit)
{
    const theatre *house = theatre_of(connection);
    if (visit->status_number == house->status_number)
        return 0;
    visit->status_number = house->status_number;
    json_t *status = rt_show_status(house->desc->show);
    json_object_set_new(status, "hasPage", json_boolean(house->desc->web_dir));
    char *text = json_dumps(status, JSON_COMPACT);
    bool good = text && write_whole(connection, rt_bytes_of_text(text), LWS_WRITE_TEXT);
    free(text);
    json_decref(status);
    return !good;
}

static int write_frames(struct lws *connection, rt_watcher *watcher)
{
    rt_bytes pending = rt_watcher_pending(watcher);
    size_t size = pending.size;
    if (size == 0)
        return 0;
    int outcome = rt_websocket_write(connection, &pending, LWS_WRITE_BINARY);
    rt_watcher_sent(watcher, size);
    lws_callback_on_writable(connection);
    return outcome;
}

static void advance(lws_sorted_usec_list_t *timer)
{
    theatre *house = RT_CONTAINER(timer, theatre, timer);
    uint64_t now_us = rt_now_us();
    uint64_t wait_us = rt_show_advance(house->desc->show, now_us - house->advanced_us);
    house->advanced_us = now_us;
    if (now_us >= house->status_us + STATUS_EVERY_US) {
        house->status_us = now_us;
        house->status_number++;
    }
    lws_callback_on_writable_all_protocol(house->context,
                                          lws_vhost_name_to_protocol(house->host, "theatre"));
    /* Sockets get their turn even when the rules cannot keep up. */
    int64_t left_us = (int64_t)(now_us + RT_MIN(wait_us, STATUS_EVERY_US) - rt_now_us());
    lws_sul_schedule(house->context, 0, timer, advance, RT_MAX(left_us, 1000));
}

static void take_command(theatre *house, rt_bytes text)
{
    json_t *command = json_loadb((const char *)text.data, text.size, 0, NULL);
    advance(&house->timer);
    rt_show_command(house->desc->show, command);
    json_decref(command);
    house->status_number++;
}

static int on_event(struct lws *connection, enum lws_callback_reasons reason, void *user, void *in,
                    size_t size)
{
    session *visit = user;
    switch (reason) {
    case LWS_CALLBACK_HTTP:
        return begin_answer(connection, visit);
    case LWS_CALLBACK_HTTP_WRITEABLE:
        return visit && visit->body.size > 0 ? finish_answer(connection, visit) : 0;
    case LWS_CALLBACK_HTTP_DROP_PROTOCOL:
    case LWS_CALLBACK_CLOSED_HTTP:
        if (visit)
            forget_body(visit);
        return 0;
    case LWS_CALLBACK_FILTER_PROTOCOL_CONNECTION:
        return !is_from_own_page(connection) ||
               !(has_path(connection, "/connect") || has_path(connection, "/controls"));
    case LWS_CALLBACK_ESTABLISHED:
        if (has_path(connection, "/connect"))
            visit->watcher = rt_watcher_create(theatre_of(connection)->desc->show);
        return 0;
    case LWS_CALLBACK_RECEIVE:
        if (visit->watcher)
            return !rt_watcher_receive(visit->watcher, (rt_bytes){in, size});
        take_command(theatre_of(connection), (rt_bytes){in, size});
        return 0;
    case LWS_CALLBACK_SERVER_WRITEABLE:
        return visit->watcher ? write_frames(connection, visit->watcher)
                              : write_status(connection, visit);
    case LWS_CALLBACK_CLOSED:
        if (visit->watcher)
            rt_watcher_destroy(visit->watcher);
        visit->watcher = NULL;
        return 0;
    default:
        return lws_callback_http_dummy(connection, reason, user, in, size);
    }
}

static int on_listener(struct lws *listener, enum lws_callback_reasons reason, void *user, void *in,
                       size_t size)
{
    (void)user, (void)in, (void)size;
    int socket = reason == LWS_CALLBACK_RAW_RX_FILE ? accept4(lws_get_socket_fd(listener), NULL,
                                                              NULL, SOCK_NONBLOCK | SOCK_CLOEXEC)
                                                    : -1;
    if (socket >= 0) {
        setsockopt(socket, IPPROTO_TCP, TCP_NODELAY, &(int){1}, sizeof(int));
        lws_adopt_socket_vhost(theatre_of(listener)->host, socket);
    }
    return 0;
}

static void note_signal(int number)
{
    is_stopping = number;
}

static void announce(const rt_theatre_desc *desc, const rt_listeners *listeners)
{
    const char *host = !desc->host || listeners->wildcard ? "localhost" : desc->host;
    char url[320];
    snprintf(url, sizeof url, strchr(host, ':') ? "http://[%s]:%u/" : "http://%s:%u/", host,
             listeners->port);
    desc->ready(url);
}

rt_result rt_theatre_run(const rt_theatre_desc *desc, rt_error *error)
{
    static const struct lws_protocols protocols[] = {
        {"theatre", on_event, sizeof(session), MAX_COMMAND_BYTES,
         .tx_packet_size = 2 * (size_t)RT_MAX_WEBSOCKET_WRITE_BYTES},
        {.name = "listener", .callback = on_listener},
        {0}};
    static const struct lws_protocol_vhost_options types[] = {
        {&types[1], NULL, ".wasm", "application/wasm"},
        {&types[2], NULL, ".mjs", "text/javascript"},
        {NULL, NULL, "*", "application/octet-stream"}};
    rt_listeners listeners;
    rt_result result = rt_listen(&listeners, desc->host, desc->port, 0, error);
    if (result != RT_OK)
        return result;

    char point[sizeof "/games/" + RT_MAX_NAME_BYTES];
    snprintf(point, sizeof point, "/games/%s", desc->schema->game);
    const struct lws_http_mount mount = {.mountpoint = point,
                                         .mountpoint_len = (uint8_t)strlen(point),
                                         .origin = desc->web_dir,
                                         .origin_protocol = LWSMPRO_FILE,
                                         .def = "index.html",
                                         .extra_mimetypes = types};
    theatre house = {desc, .advanced_us = rt_now_us()};
    struct lws_context_creation_info info = {.port = CONTEXT_PORT_NO_LISTEN_SERVER,
                                             .protocols = protocols,
                                             .mounts = desc->web_dir ? &mount : NULL,
                                             .user = &house,
                                             .gid = -1,
                                             .uid = -1,
                                             .max_http_header_data = 16384,
                                             .fd_limit_per_thread = MAX_SOCKETS,
                                             .options = LWS_SERVER_OPTION_EXPLICIT_VHOSTS};
    lws_set_log_level(0, NULL);
    house.context = lws_create_context(&info);
    house.host = house.context ? lws_create_vhost(house.context, &info) : NULL;
    bool is_open = house.host;
    for (uint32_t i = 0; is_open && i < listeners.count; i++)
        is_open = lws_adopt_descriptor_vhost(
            house.host, LWS_ADOPT_RAW_FILE_DESC,
            (lws_sock_file_fd_type){.filefd = dup(listeners.tcp[i])}, "listener", NULL);
    rt_listeners_close(&listeners);
    if (is_open) {
        signal(SIGINT, note_signal);
        signal(SIGTERM, note_signal);
        announce(desc, &listeners);
        advance(&house.timer);
    }
    while (is_open && !is_stopping)
        lws_service(house.context, 0);
    lws_sul_cancel(&house.timer);
    if (house.context)
        lws_context_destroy(house.context);
    return is_open ? RT_OK : rt_fail(error, RT_ERROR_SYSTEM, "libwebsockets cannot start");
}
