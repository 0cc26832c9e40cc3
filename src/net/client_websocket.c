/* The native client's WebSocket. Each has a libwebsockets context of its own, so that clients share
 * nothing and may live on different threads. */
#include "net/native.h"

#include "base/memory.h"
#include "base/text.h"
#include "net/now.h"
#include "net/websocket.h"

#include <errno.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>

enum { READ_BYTES = 4096, MAX_READS_AT_ONCE = 256 };

typedef struct rt_client_websocket {
    struct lws_context *context;
    struct lws *connection; /* once it is up */
    rt_bytes writing;
    size_t read_bytes;
    bool shutting;
} rt_client_websocket;

const bool rt_websocket_is_built = true;

static void fail(rt_native *native, const char *cause)
{
    native->websocket->connection = NULL;
    native->sockets[0] = -1;
    if (native->websocket->shutting)
        return;
    rt_error error;
    rt_fail(&error, RT_ERROR_SYSTEM, "%s port %u: %s", native->url.host, native->url.port, cause);
    rt_client_wire_failed(native->client, rt_now_us(), error.text);
}

static void fail_to_open(rt_native *native)
{
    fail(native, errno == EMFILE ? "too many files are open, and a WebSocket takes three"
                                 : "no WebSocket could be opened");
}

static int on_event(struct lws *connection, enum lws_callback_reasons reason, void *user, void *in,
                    size_t size)
{
    (void)user;
    rt_native *native = lws_context_user(lws_get_context(connection));
    rt_client_websocket *websocket = native->websocket;
    switch (reason) {
    case LWS_CALLBACK_CLIENT_ESTABLISHED:
        websocket->connection = connection;
        native->sockets[0] = lws_get_socket_fd(connection);
        native->sockets_opened++;
        rt_client_wire_opened(native->client, rt_now_us());
        return 0;
    case LWS_CALLBACK_CLIENT_RECEIVE:
        websocket->read_bytes += size;
        rt_client_wire_data(native->client, rt_now_us(), 0, (rt_bytes){in, size});
        return 0;
    case LWS_CALLBACK_CLIENT_WRITEABLE:
        return rt_websocket_write(connection, &websocket->writing, LWS_WRITE_BINARY);
    case LWS_CALLBACK_CLIENT_CONNECTION_ERROR:
        fail_to_open(native);
        return 0;
    case LWS_CALLBACK_CLIENT_CLOSED:
        fail(native, "the WebSocket was closed");
        return 0;
    default:
        return 0;
    }
}

static struct lws_context_creation_info context_info(rt_native *native, uint64_t options)
{
    static const struct lws_protocols protocols[] = {
        {.name = "roomtick",
         .callback = on_event,
         .rx_buffer_size = READ_BYTES,
         .tx_packet_size = 2 * (size_t)RT_MAX_WEBSOCKET_WRITE_BYTES},
        {0}};
    return (struct lws_context_creation_info){
        .port = CONTEXT_PORT_NO_LISTEN,
        .protocols = protocols,
        .user = native,
        .gid = -1,
        .uid = -1,
        .fd_limit_per_thread = 8,
        .retry_and_idle_policy = &rt_no_pings,
        .http_proxy_address =
            "", /* or it would take one from the environment, which UDP does not */
        .options = LWS_SERVER_OPTION_EXPLICIT_VHOSTS | options};
}

/* Each context that asks for this replaces the library's global TLS indexes, which breaks the
 * handshakes of all earlier ones and leaks their certificates. So only this one asks. */
static void start_tls(void)
{
    struct lws_context_creation_info info =
        context_info(NULL, LWS_SERVER_OPTION_DO_SSL_GLOBAL_INIT);
    lws_context_destroy(lws_create_context(&info));
}

void rt_websocket_open(rt_native *native, uint32_t path, uint32_t place)
{
    static pthread_once_t tls_started = PTHREAD_ONCE_INIT;
    const rt_url *url = &native->url;
    rt_client_websocket *websocket = native->websocket = RT_NEW(rt_client_websocket, 1);
    lws_set_log_level(0, NULL);
    if (url->tls)
        pthread_once(&tls_started, start_tls);
    struct lws_context_creation_info setup = context_info(native, 0);
    errno = 0;
    websocket->context = lws_create_context(&setup);
    setup.options |= url->tls ? LWS_SERVER_OPTION_DO_SSL_GLOBAL_INIT : 0;
    struct lws_vhost *vhost =
        websocket->context ? lws_create_vhost(websocket->context, &setup) : NULL;
    char host[sizeof url->host + 16];
    snprintf(host, sizeof host, strchr(url->host, ':') ? "[%s]:%u" : "%s:%u", url->host, url->port);
    char request[32];
    snprintf(request, sizeof request, "/connect?to=%u", place);
    struct lws_client_connect_info info = {.context = websocket->context,
                                           .vhost = vhost,
                                           .address = native->addresses[path],
                                           .port = url->port,
                                           .path = request,
                                           .host = host,
                                           .ssl_connection = url->tls ? LCCSCF_USE_SSL : 0,
                                           .alpn = "http/1.1",
                                           .retry_and_idle_policy = &rt_no_pings};
    struct lws *connecting = vhost ? lws_client_connect_via_info(&info) : NULL;
    if (!connecting) {
        fail_to_open(native);
        return;
    }
    /* Where connecting takes no time the request leaves now, and its answer wakes the owner. */
    native->sockets[0] = lws_get_socket_fd(connecting);
    native->sockets_opened++;
    lws_service(websocket->context, -1);
}

void rt_websocket_shut(rt_native *native)
{
    native->websocket->shutting = true;
    if (native->websocket->context)
        lws_context_destroy(native->websocket->context);
    free(native->websocket);
    native->websocket = NULL;
    native->sockets[0] = -1;
}

bool rt_websocket_send(rt_native *native, rt_bytes bytes)
{
    rt_client_websocket *websocket = native->websocket;
    if (!websocket->connection || lws_partial_buffered(websocket->connection))
        return false;
    websocket->writing = bytes;
    lws_callback_on_writable(websocket->connection);
    rt_websocket_service(websocket->context, native->sockets[0], POLLOUT);
    bool written = websocket->writing.size == 0;
    websocket->writing.size = 0;
    return written;
}

void rt_websocket_receive(rt_native *native)
{
    rt_client_websocket *websocket = native->websocket;
    for (int i = 0; websocket->context && i < MAX_READS_AT_ONCE; i++) {
        websocket->read_bytes = 0;
        errno = 0;
        lws_service(websocket->context, -1);
        if (websocket->read_bytes < READ_BYTES / 2)
            return;
    }
}

bool rt_websocket_needs_polling(const rt_native *native)
{
    const rt_client_websocket *websocket = native->websocket;
    return !websocket->connection || lws_partial_buffered(websocket->connection) ||
           lws_service_adjust_timeout(websocket->context, 1, 0) == 0;
}
