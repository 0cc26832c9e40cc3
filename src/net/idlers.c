#include "net/idlers.h"

#include "net/address.h"
#include "net/listen.h"

#include <netinet/in.h>
#include <sodium.h>
#include <stdlib.h>
#include <sys/socket.h>

uint32_t rt_most_idlers(void)
{
    return RT_MIN(rt_file_limit() / 4, RT_MAX_IDLERS);
}

rt_idlers rt_idlers_create(void)
{
    rt_idlers idlers = {.most = rt_most_idlers()};
    randombytes_buf(&idlers.tenants.seed, sizeof idlers.tenants.seed);
    return idlers;
}

void rt_idlers_free(rt_idlers *idlers)
{
    for (uint32_t socket = 0; socket < idlers->by_socket.count; socket++)
        rt_idlers_remove(idlers, (int)socket);
    free((void *)idlers->by_socket.items);
    rt_tenants_free(&idlers->tenants);
}

bool rt_idlers_holds(const rt_idlers *idlers, int socket)
{
    return (uint32_t)socket < idlers->by_socket.count && idlers->by_socket.items[socket];
}

void rt_idlers_add(rt_idlers *idlers, int socket)
{
    if (rt_idlers_holds(idlers, socket)) {
        rt_tenants_renew(&idlers->tenants, idlers->by_socket.items[socket]);
        return;
    }
    while (idlers->by_socket.count <= (uint32_t)socket)
        RT_APPEND(idlers->by_socket) = NULL;
    struct sockaddr_in6 peer = {0};
    bool is_known = getpeername(socket, (struct sockaddr *)&peer, &(socklen_t){sizeof peer}) == 0;
    idlers->by_socket.items[socket] = rt_tenants_add(
        &idlers->tenants, is_known ? rt_network_of(&peer) : RT_UNKNOWN_NETWORK, socket);
}

void rt_idlers_remove(rt_idlers *idlers, int socket)
{
    if (rt_idlers_holds(idlers, socket))
        rt_tenants_remove(&idlers->tenants, &idlers->by_socket.items[socket]);
}

int rt_idlers_first(const rt_idlers *idlers)
{
    return idlers->tenants.count ? (int)rt_tenants_first_to_go(&idlers->tenants) : -1;
}

int rt_idlers_in_the_way(const rt_idlers *idlers)
{
    return idlers->tenants.count >= idlers->most ? rt_idlers_first(idlers) : -1;
}
