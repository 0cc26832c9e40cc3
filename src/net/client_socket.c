/* The native client's sockets. */
#include "net/native.h"

#include "base/heap.h"
#include "base/text.h"
#include "link/units.h"
#include "net/now.h"
#include "net/system.h"

#include <errno.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>

enum { MAX_DATAGRAMS_AT_ONCE = 1024, WEBSOCKET_POLL_US = 1000 };

static void close_socket(rt_native *native, uint32_t path)
{
    if (native->sockets[path] >= 0)
        rt_socket_close(native->sockets[path]);
    native->sockets[path] = -1;
}

/* The wire has failed once every path has. */
static void lose_path(rt_native *native, uint32_t path, int cause)
{
    close_socket(native, path);
    for (uint32_t i = 0; i < native->paths; i++)
        if (native->sockets[i] >= 0)
            return;
    char why[RT_CAUSE_TEXT_BYTES];
    rt_cause_text(cause, why);
    rt_error error;
    rt_fail(&error, RT_ERROR_SYSTEM, "%s port %u: %s", native->url.host, native->url.port, why);
    rt_client_wire_failed(native->client, rt_now_us(), error.text);
}

static int open_socket(const rt_native *native, uint32_t path, int *cause)
{
    char port[8];
    snprintf(port, sizeof port, "%u", native->url.port);
    struct addrinfo hints = {.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV,
                             .ai_socktype = SOCK_DGRAM};
    struct addrinfo *address;
    if (getaddrinfo(native->addresses[path], port, &hints, &address) != 0)
        return -1;
    int opened = rt_udp_socket(address->ai_family);
    if (opened < 0 || connect(opened, address->ai_addr, address->ai_addrlen) != 0) {
        *cause = rt_socket_cause();
        if (opened >= 0)
            rt_socket_close(opened);
        opened = -1;
    }
    freeaddrinfo(address);
    return opened;
}

static void open_wire(void *context, rt_transport transport, uint32_t path, uint32_t place)
{
    rt_native *native = context;
    native->open = transport;
    if (transport == RT_TRANSPORT_WEBSOCKET) {
        rt_websocket_open(native, path, place);
        return;
    }
    native->sockets_opened++;
    int cause = 0;
    for (path = 0; path < native->paths; path++)
        native->sockets[path] = open_socket(native, path, &cause);
    if (native->sockets[0] < 0)
        lose_path(native, 0, cause);
}

static void shut_wire(void *context)
{
    rt_native *native = context;
    if (native->open == RT_TRANSPORT_WEBSOCKET)
        rt_websocket_shut(native);
    for (uint32_t path = 0; path < native->paths; path++)
        close_socket(native, path);
    native->open = RT_TRANSPORT_ANY;
}

static bool send_wire(void *context, int32_t only, rt_bytes bytes)
{
    rt_native *native = context;
    if (native->open == RT_TRANSPORT_WEBSOCKET)
        return rt_websocket_send(native, bytes);
    for (uint32_t path = 0; path < native->paths; path++) {
        if (only != RT_EVERY_PATH && (uint32_t)only != path)
            close_socket(native, path);
        else if (native->sockets[path] >= 0 &&
                 send(native->sockets[path], (const char *)bytes.data, bytes.size, 0) < 0 &&
                 !rt_cause_passes(rt_socket_cause()))
            lose_path(native, path, rt_socket_cause());
    }
    return true;
}

void rt_native_receive(rt_native *native)
{
    if (native->open == RT_TRANSPORT_WEBSOCKET) {
        rt_websocket_receive(native);
        return;
    }
    for (uint32_t path = 0; path < native->paths; path++)
        for (int i = 0; i < MAX_DATAGRAMS_AT_ONCE && native->sockets[path] >= 0; i++) {
            uint8_t packet[RT_MAX_DATAGRAM_BYTES + 1];
            ssize_t size = recv(native->sockets[path], (char *)packet, sizeof packet, 0);
            if (size < 0 && rt_cause_passes(rt_socket_cause()))
                break;
            if (size < 0)
                lose_path(native, path, rt_socket_cause());
            else
                rt_client_wire_data(native->client, rt_now_us(), (int32_t)path,
                                    (rt_bytes){packet, (size_t)size});
        }
}

uint64_t rt_native_deadline(const rt_native *native)
{
    uint64_t deadline = rt_client_deadline(native->client);
    if (native->open != RT_TRANSPORT_WEBSOCKET || !rt_websocket_needs_polling(native))
        return deadline;
    uint64_t soon = rt_now_us() + WEBSOCKET_POLL_US;
    return RT_MIN(deadline, soon);
}

static bool is_loopback(const struct sockaddr *address)
{
    if (address->sa_family == AF_INET6)
        return IN6_IS_ADDR_LOOPBACK(&((const struct sockaddr_in6 *)address)->sin6_addr);
    return ntohl(((const struct sockaddr_in *)address)->sin_addr.s_addr) >> 24 == 127;
}

/* Keeps up to two addresses of each family, in the resolver's order. */
static rt_result look_up(rt_native *native, bool *all_loopback, rt_error *error)
{
    struct addrinfo *found;
    int status =
        getaddrinfo(native->url.host, NULL, &(struct addrinfo){.ai_socktype = SOCK_DGRAM}, &found);
    if (status != 0)
        return rt_fail(error, RT_ERROR_SYSTEM, "%s: %s", native->url.host, gai_strerror(status));
    uint32_t kept[2] = {0};
    *all_loopback = true;
    for (const struct addrinfo *address = found; address; address = address->ai_next)
        if (kept[address->ai_family == AF_INET6]++ < RT_MAX_PATHS / 2 &&
            getnameinfo(address->ai_addr, address->ai_addrlen, native->addresses[native->paths],
                        RT_ADDRESS_TEXT_BYTES, NULL, 0, NI_NUMERICHOST) == 0) {
            native->paths++;
            *all_loopback &= is_loopback(address->ai_addr);
        }
    freeaddrinfo(found);
    return native->paths ? RT_OK
                         : rt_fail(error, RT_ERROR_SYSTEM, "%s has no address", native->url.host);
}

static rt_result aim_at(rt_native *native, const rt_url *url, rt_wire *wire, rt_error *error)
{
    bool all_loopback = false;
    native->url = *url;
    native->paths = 0;
    if (look_up(native, &all_loopback, error) != RT_OK)
        return RT_ERROR_INVALID;
    bool has_udp = native->transport != RT_TRANSPORT_WEBSOCKET && (wire->has_key || all_loopback);
    bool has_websocket = native->transport != RT_TRANSPORT_UDP && rt_websocket_is_built;
    if (!has_udp && !has_websocket)
        return rt_fail(
            error, RT_ERROR_INVALID, "%s",
            native->transport == RT_TRANSPORT_WEBSOCKET
                ? "this client was built without libwebsockets"
                : "UDP to another machine needs the URL with #key=..., as the server prints it");
    wire->paths = native->paths;
    wire->has_udp = has_udp;
    wire->has_websocket = has_websocket;
    return RT_OK;
}

/* All the nodes of a cluster have one key, so the program's stands. */
static bool aim_wire(void *context, const char *text, rt_wire *wire)
{
    rt_native *native = context;
    rt_native before = *native;
    rt_url url = native->own_url;
    bool is_good = (!*text || rt_url_parse(&url, text, NULL) == RT_OK) &&
                   aim_at(native, &url, wire, NULL) == RT_OK;
    if (!is_good)
        *native = before;
    return is_good;
}

rt_result rt_native_init(rt_native *native, const rt_url *url, rt_transport transport,
                         rt_wire *wire, rt_error *error)
{
    *native = (rt_native){.own_url = *url, .transport = transport};
    memset(native->sockets, 0xff, sizeof native->sockets);
    *wire = (rt_wire){
        native, .has_key = url->has_key, .open = open_wire, shut_wire, send_wire, free, aim_wire};
    memcpy(wire->key, url->key, sizeof wire->key);
    RT_ASSERT(sodium_init() >= 0 && rt_sockets_start(), "libsodium or the sockets cannot start");
    randombytes_buf(&wire->nonce, sizeof wire->nonce);
    return aim_at(native, url, wire, error);
}

/* A file that is missing or empty is written once the server has made a guest. */
static rt_result read_token(rt_native *native, const char *path, char token[RT_MAX_TOKEN_BYTES + 1],
                            rt_error *error)
{
    if (strlen(path) >= sizeof native->token_file)
        return rt_fail(error, RT_ERROR_INVALID, "the path of the token's file is too long");
    FILE *file = fopen(path, "r");
    if (!file && errno != ENOENT)
        return rt_fail(error, RT_ERROR_SYSTEM, "%s: %s", path, strerror(errno));
    size_t size = 0;
    for (int byte; file && size < RT_MAX_TOKEN_BYTES && (byte = fgetc(file)) != EOF;)
        if (byte > ' ' && byte < 128)
            token[size++] = (char)byte;
    token[size] = '\0';
    int failure = file && ferror(file) ? errno : 0;
    if (file)
        fclose(file);
    if (failure)
        return rt_fail(error, RT_ERROR_SYSTEM, "%s: %s", path, strerror(failure));
    if (size == 0)
        RT_SET_TEXT(native->token_file, path);
    return RT_OK;
}

static void keep_token(rt_native *native)
{
    const char *token = rt_client_token(native->client);
    if (!*native->token_file || !*token)
        return;
    FILE *file = rt_create_private_file(native->token_file);
    bool written = file && fprintf(file, "%s\n", token) > 0;
    if (!file || fclose(file) != 0 || !written)
        fprintf(stderr, "roomtick: the guest's token cannot be kept in %s: %s\n",
                native->token_file, strerror(errno));
    native->token_file[0] = '\0';
}

rt_client *rt_connect(const rt_client_desc *desc, rt_error *error)
{
    rt_native *native = RT_NEW(rt_native, 1);
    rt_wire wire;
    rt_url url;
    char token[RT_MAX_TOKEN_BYTES + 1];
    rt_client_desc whole = *desc;
    bool reads_token = desc->token_file && !desc->token;
    whole.token = reads_token ? token : desc->token;
    if (rt_url_parse(&url, desc->url, error) == RT_OK &&
        rt_native_init(native, &url, desc->transport, &wire, error) == RT_OK &&
        (!reads_token || read_token(native, desc->token_file, token, error) == RT_OK))
        native->client = rt_client_create(&whole, &wire, error);
    if (native->client)
        return native->client;
    free(native);
    return NULL;
}

rt_status rt_client_poll(rt_client *client)
{
    rt_native_receive(rt_client_wire_context(client));
    rt_status status = rt_client_update(client, rt_now_us());
    keep_token(rt_client_wire_context(client));
    return status;
}

rt_status rt_client_wait(rt_client *client, uint32_t timeout_ms)
{
    const rt_native *native = rt_client_wire_context(client);
    uint64_t now_us = rt_now_us();
    uint64_t deadline = rt_native_deadline(native);
    if (deadline > now_us && rt_client_status(client) != RT_STATUS_CLOSED)
        rt_sockets_wait(native->sockets,
                        (int)RT_MIN((deadline - now_us + 999) / 1000, RT_MIN(timeout_ms, 60000)));
    return rt_client_poll(client);
}
