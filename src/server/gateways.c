/* The supervisor's gateways: their ports, their trunks, and replacing those that die. */
#include "server/node.h"

#include "base/text.h"
#include "server/gateway.h"
#include "server/log.h"
#include "server/trunk.h"

#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

enum { LOOK_MS = 250, GOODBYE_MS = 500, RESTART_PAUSE_US = 200000 };

typedef struct rt_gateway {
    const rt_dialect_port *port;
    uint32_t game;
    rt_listeners listeners, dispatcher;
    rt_process process;
    rt_gateway_board *board;
    int chute; /* -1 while there is no process */
} rt_gateway;

static const char *name_of(const rt_dialect_port *port)
{
    return port->dialect == RT_DIALECT_DIMENSION ? "dimension" : "json-arrays";
}

static void lay_trunk(rt_node *node, uint32_t number, uint32_t route)
{
    int ends[2];
    rt_trunk_label label = {0, (uint8_t)number, (uint8_t)route};
    if (node->gateways[number].chute < 0 ||
        socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) != 0)
        return;
    rt_crew_pass_socket(node, route, (rt_passing){ends[0], true, label});
    /* This chute carries nothing else, and only a gateway that has hung leaves it full. */
    rt_pass_socket(node->gateways[number].chute, ends[1], RT_BYTES_OF(label));
    close(ends[1]);
}

void rt_gateways_lay_trunks(rt_node *node, uint32_t route)
{
    for (uint32_t number = 0; number < node->gateway_count; number++)
        lay_trunk(node, number, route);
}

static bool start_gateway(rt_node *node, uint32_t number, bool pauses)
{
    rt_gateway *gateway = &node->gateways[number];
    int chute[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, chute) != 0)
        return false;
    *gateway->board = (rt_gateway_board){.stats = gateway->board->stats};
    gateway->board->stats.connections = 0;
    rt_gateway_desc desc = {gateway->port,
                            &gateway->listeners,
                            &gateway->dispatcher,
                            rt_find_library(node, rt_lobby_game(node->lobby, gateway->game)->code),
                            node->desc->advertised_host,
                            node->proxies,
                            node->worker_count,
                            chute[1],
                            gateway->board,
                            node->key.public_key};
    int kept[1 + 2 * RT_MAX_LISTENERS] = {chute[1]};
    uint32_t count = 1;
    for (uint32_t i = 0; i < gateway->listeners.count; i++)
        kept[count++] =
            gateway->listeners.routes ? gateway->listeners.udp[0][i] : gateway->listeners.tcp[i];
    for (uint32_t i = 0; i < gateway->dispatcher.count; i++)
        kept[count++] = gateway->dispatcher.tcp[i];
    gateway->process.id = rt_fork(kept, count);
    if (gateway->process.id == 0) {
        prctl(PR_SET_NAME, "roomtick-gate");
        if (pauses)
            usleep(RESTART_PAUSE_US);
        int status = rt_gateway_run(&desc);
        fflush(NULL);
        _exit(status);
    }
    if (gateway->process.id < 0)
        usleep(RESTART_PAUSE_US);
    close(chute[1]);
    gateway->chute = chute[0];
    rt_watch_file(node->poller, EPOLL_CTL_ADD, chute[0], EPOLLRDHUP,
                  rt_tag(RT_SOURCE_GATEWAY, number));
    return true;
}

/* `how` becomes why it could not start, if it said. */
static void end_gateway(const rt_node *node, rt_gateway *gateway, rt_error *how)
{
    rt_process_reap(&gateway->process, how->text);
    epoll_ctl(node->poller, EPOLL_CTL_DEL, gateway->chute, NULL);
    close(gateway->chute);
    gateway->chute = -1;
    if (*gateway->board->failure.text)
        rt_fail(how, RT_ERROR_INVALID, "cannot start: %.700s", gateway->board->failure.text);
}

static rt_result open_ports(const rt_node *node, rt_gateway *gateway, rt_error *error)
{
    const rt_dialect_port *port = gateway->port;
    const rt_edition *edition = rt_lobby_find_game(node->lobby, rt_bytes_of_text(port->game));
    bool is_udp = port->dialect == RT_DIALECT_DIMENSION;
    if (!edition)
        return rt_fail(error, RT_ERROR_INVALID, "that game is not being run");
    if (node->desc->refuses_guests)
        return rt_fail(error, RT_ERROR_INVALID,
                       "its clients are guests, and this server takes none");
    gateway->game = edition->game;
    rt_result result =
        is_udp ? rt_listen_for_datagrams(&gateway->listeners, node->desc->host, port->port, error)
               : rt_listen(&gateway->listeners, node->desc->host, port->port, 0, error);
    if (result == RT_OK && port->has_dispatcher && !is_udp)
        result = rt_listen(&gateway->dispatcher, node->desc->host, port->dispatcher_port, 0, error);
    return result;
}

static rt_result open_gateway(rt_node *node, uint32_t number, rt_error *error)
{
    rt_gateway *gateway = &node->gateways[number];
    if (open_ports(node, gateway, error) != RT_OK)
        return RT_ERROR_INVALID;
    if (!start_gateway(node, number, false))
        return rt_fail(error, RT_ERROR_SYSTEM, "%s", strerror(errno));
    while (poll(&(struct pollfd){gateway->chute, POLLIN, 0}, 1, LOOK_MS) <= 0)
        rt_process_look(&gateway->process, 0, false);
    if (gateway->board->beat == 0) {
        end_gateway(node, gateway, error);
        return RT_ERROR_INVALID;
    }
    const char *game = rt_node_game_name(node, gateway->game);
    rt_log_line("%s speaks %s on port %u", game, name_of(gateway->port), gateway->listeners.port);
    if (gateway->dispatcher.count > 0)
        rt_log_line("%s has its dispatcher on port %u", game, gateway->dispatcher.port);
    return RT_OK;
}

rt_result rt_gateways_start(rt_node *node, rt_error *error)
{
    if (node->desc->dialect_count > RT_MAX_GATEWAYS)
        return rt_fail(error, RT_ERROR_INVALID, "a server has at most %d dialects' ports",
                       RT_MAX_GATEWAYS);
    node->gateways = RT_NEW(rt_gateway, node->desc->dialect_count + 1);
    for (uint32_t number = 0; number < node->desc->dialect_count; number++) {
        const rt_dialect_port *port = &node->desc->dialects[number];
        node->gateways[node->gateway_count++] =
            (rt_gateway){port, .board = rt_share_memory(sizeof(rt_gateway_board)), .chute = -1};
        rt_error cause;
        if (open_gateway(node, number, &cause) != RT_OK)
            return rt_fail(error, RT_ERROR_INVALID, "--%s %s:%u: %s", name_of(port), port->game,
                           port->port, cause.text);
    }
    return RT_OK;
}

void rt_gateways_replace(rt_node *node, uint32_t number)
{
    rt_gateway *gateway = &node->gateways[number];
    if (gateway->chute < 0)
        return;
    rt_error how;
    bool was_stillborn = gateway->board->beat == 0;
    end_gateway(node, gateway, &how);
    rt_log_line("the %s gateway of %s %s; %s", name_of(gateway->port),
                rt_node_game_name(node, gateway->game), how.text,
                was_stillborn ? "its port stays silent" : "its clients must connect again");
    if (was_stillborn || !start_gateway(node, number, true))
        return;
    for (uint32_t route = 1; route <= node->worker_count; route++)
        lay_trunk(node, number, route);
}

void rt_gateways_look(rt_node *node)
{
    for (rt_gateway *each = node->gateways; each < node->gateways + node->gateway_count; each++)
        rt_process_look(&each->process, each->board->beat, each->board->is_waiting);
}

void rt_gateways_stop(rt_node *node)
{
    for (uint32_t number = 0; number < node->gateway_count; number++) {
        rt_gateway *gateway = &node->gateways[number];
        if (gateway->chute >= 0) {
            shutdown(gateway->chute, SHUT_WR);
            poll(&(struct pollfd){gateway->chute, POLLRDHUP, 0}, 1, GOODBYE_MS);
            end_gateway(node, gateway, &(rt_error){""});
        }
        rt_listeners_close(&gateway->listeners);
        rt_listeners_close(&gateway->dispatcher);
    }
}

void rt_gateways_free(rt_node *node)
{
    rt_gateways_stop(node);
    for (uint32_t number = 0; number < node->gateway_count; number++)
        munmap(node->gateways[number].board, sizeof(rt_gateway_board));
    free(node->gateways);
}

rt_dialect_stats rt_gateways_stats(const rt_node *node)
{
    rt_dialect_stats sum = {0};
    for (uint32_t number = 0; number < node->gateway_count; number++) {
        const rt_dialect_stats *one = &node->gateways[number].board->stats;
        sum.connections += one->connections;
        sum.dropped += one->dropped;
        sum.resends += one->resends;
    }
    return sum;
}
