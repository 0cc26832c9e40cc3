/* Takes the place of client_websocket.c in the client that needs only libsodium. */
#include "net/native.h"

const bool rt_websocket_is_built = false;

void rt_websocket_open(rt_native *native, uint32_t path, uint32_t place)
{
    (void)place;
    (void)native;
    (void)path;
}

void rt_websocket_shut(rt_native *native)
{
    (void)native;
}

bool rt_websocket_send(rt_native *native, rt_bytes bytes)
{
    (void)native;
    (void)bytes;
    return false;
}

void rt_websocket_receive(rt_native *native)
{
    (void)native;
}

bool rt_websocket_needs_polling(const rt_native *native)
{
    (void)native;
    return false;
}
