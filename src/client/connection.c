/* Getting a link to the server and keeping one: dialing, falling back, and dialing again. */
#include "client/core.h"

#include "base/text.h"

enum {
    FIRST_JOIN_US = 15000000,
    REJOIN_LOBBY_US = 60000000,
    FAREWELL_US = 2000000,
    UDP_ANSWER_US = 1500000,
    ONE_OF_MANY_PATHS_US = 2500000,
    DIAL_US = 8000000,
    STALL_US = DIAL_US + 1000000, /* longer than any wait that dialing asks for */
    TICKED_SILENCE_US = 2000000,
    JOIN_PAUSE_US = 100000, /* times the square of the rounds that have failed */
    RESUME_PAUSE_US = 20000,
    MAX_PAUSE_US = 2000000,
    QUICK_REDIRECTS = 8,
    STUCK_SENDS = 5,
    MAX_BURST_PACKETS = 32,
    MAX_CHUNK_BYTES = 16384,
    MAX_HELD_BYTES = 512 * 1024,
    MAX_UNIT_BYTES = 2 * RT_MAX_STATE_BYTES - 1,
};

bool rt_has_datagrams(const rt_client *client)
{
    return RT_HAS_UDP && client->connection.transport == RT_TRANSPORT_UDP;
}

static bool is_stream(const rt_client *client, int32_t path)
{
    return !rt_has_datagrams(client) && path != RT_CHANNEL_PATH;
}

/* With a WebSocket's own header. */
static size_t wire_bytes(const rt_client *client, int32_t path, size_t size, size_t mask_bytes)
{
    return is_stream(client, path) ? size + mask_bytes + (size < 126 ? 2 : 4) : size;
}

/* UDP tries all addresses at once; a WebSocket has a turn for each. */
static uint32_t ways(const rt_wire *wire)
{
    return RT_HAS_UDP ? wire->has_udp + (wire->has_websocket ? wire->paths : 0) : 1;
}

static void fail(rt_connection *connection, const char *detail)
{
    if (!connection->failed)
        RT_SET_TEXT(connection->failure, detail);
    connection->failed = true;
}

static void redirect(rt_connection *connection, uint32_t place)
{
    fail(connection, "the server is moving the room, or starting again");
    connection->place = place;
    connection->redirected = true;
}

static void link_up(rt_client *client)
{
    rt_connection *connection = &client->connection;
    connection->stage = RT_LINK_JOINING;
    rt_link_init(&connection->link, rt_has_datagrams(client), MAX_UNIT_BYTES, client->now_us);
    if (connection->known_rtt_us)
        connection->link.path.rtt_us = connection->known_rtt_us;
    rt_session_join(client);
}

/* ---- Receiving ---- */

static bool take_unit(void *context, const rt_unit *unit)
{
    rt_client *client = context;
    rt_notice notice;
    bool is_notice = unit->kind == RT_UNIT_NOTICE && rt_read_notice(unit->body, &notice);
    if (is_notice && notice.kind == RT_NOTICE_REDIRECT) {
        rt_nodes_go_to(&client->connection.nodes, notice.bytes);
        redirect(&client->connection, notice.number % RT_ROUTES);
        return false;
    }
    if (is_notice && notice.kind == RT_NOTICE_NODES) {
        rt_nodes_take_spares(&client->connection.nodes, notice.bytes);
        return true;
    }
    const rt_wire *wire = &client->connection.wire;
    if (is_notice && notice.kind == RT_NOTICE_CHANNEL && wire->has_channel)
        wire->send(wire->context, RT_SIGNAL_PATH, notice.bytes);
    if (unit->kind != RT_UNIT_CLOSE)
        return rt_session_receive(client, unit);
    rt_reason reason;
    char detail[RT_MAX_DETAIL_BYTES + 1];
    if (!rt_read_close(unit->body, &reason, detail))
        return false;
    /* A timeout ends the connection; every other reason ends the stay. */
    if (reason == RT_REASON_TIMEOUT)
        fail(&client->connection, detail);
    else if (reason == RT_REASON_BAD_TICKET && client->ever_said_goodbye)
        rt_client_close(client, RT_REASON_LEFT, "");
    else
        rt_client_close(client, reason, detail);
    return false;
}

static void read_link(rt_client *client, int32_t path, rt_bytes bytes)
{
    rt_connection *connection = &client->connection;
    rt_link *link = &connection->link;
    if (!(path == RT_CHANNEL_PATH
              ? rt_link_receive_from_channel(link, bytes, client->now_us, take_unit, client)
              : rt_link_receive(link, bytes, client->now_us, take_unit, client)) &&
        !connection->failed)
        rt_client_close(client, RT_REASON_MALFORMED, "the server broke the protocol");
}

static void receive_datagram(rt_client *client, int32_t path, rt_bytes packet)
{
    rt_connection *connection = &client->connection;
    rt_dialer *dialer = &connection->dialer;
    if (connection->stage == RT_LINK_DIALING) {
        rt_reason reason = rt_dialer_receive(dialer, &connection->wire, path, packet);
        if (reason == RT_REASON_TIMEOUT)
            redirect(connection, connection->place);
        else if (reason != RT_REASON_NONE)
            rt_client_close(
                client, reason,
                reason == RT_REASON_WRONG_KEY      ? "the server's key is not the one in the URL"
                : reason == RT_REASON_INCOMPATIBLE ? "the server speaks another protocol version"
                                                   : "the server takes no more connections");
        else if (dialer->stage == RT_DIAL_DONE)
            link_up(client);
        return;
    }
    uint8_t space[RT_MAX_DATAGRAM_BYTES];
    rt_bytes plain;
    if (rt_dialer_is_reset(dialer, packet))
        fail(connection, "the server has forgotten the connection");
    else if (packet.data[0] >= RT_PACKET_SEALED &&
             rt_seal_open(&dialer->seal, &connection->link, packet, space, &plain))
        read_link(client, path, plain);
}

static void receive(rt_client *client, int32_t path, rt_bytes bytes)
{
    rt_connection *connection = &client->connection;
    if (connection->failed || client->reason != RT_REASON_NONE)
        return;
    client->stats.bytes_down += wire_bytes(client, path, bytes.size, 0);
    if (rt_has_datagrams(client))
        receive_datagram(client, path, bytes);
    else if (connection->stage >= RT_LINK_JOINING)
        read_link(client, path, bytes);
}

void rt_client_wire_opened(rt_client *client, uint64_t now_us)
{
    client->now_us = now_us;
    if (client->connection.stage == RT_LINK_DIALING)
        link_up(client);
}

void rt_client_wire_data(rt_client *client, uint64_t now_us, int32_t path, rt_bytes bytes)
{
    rt_connection *connection = &client->connection;
    client->now_us = now_us;
    if (connection->stage == RT_LINK_DOWN || bytes.size == 0)
        return;
    if (path == RT_SIGNAL_PATH) {
        connection->link.expects_tunnel = true;
        rt_put_notice(&connection->link, (rt_notice){RT_NOTICE_CHANNEL, .bytes = bytes});
    } else if (rt_shaper_is_active(&connection->incoming, &connection->conditions)) {
        rt_shaper_put(&connection->incoming, &connection->conditions, is_stream(client, path), path,
                      bytes, now_us);
    } else {
        receive(client, path, bytes);
    }
}

void rt_client_wire_failed(rt_client *client, uint64_t now_us, const char *detail)
{
    rt_connection *connection = &client->connection;
    if (connection->stage == RT_LINK_DOWN || connection->failed)
        return;
    /* One that opened has met a server, whose worker may just have died. */
    connection->refusals +=
        !rt_nodes_is_elsewhere(connection->nodes) && connection->stage == RT_LINK_DIALING;
    fail(connection, detail);
    /* What the server said before it hung up may still be on its pretended way. */
    if (connection->incoming.held.count > 0 && !rt_has_datagrams(client)) {
        connection->failed = false;
        rt_shaper_put(&connection->incoming, &connection->conditions, true, 0, rt_bytes_of_text(""),
                      now_us);
    }
}

void rt_connection_receive_held(rt_client *client)
{
    rt_connection *connection = &client->connection;
    for (const rt_held_packet *packet;
         (packet = rt_shaper_peek(&connection->incoming, client->now_us));) {
        if (packet->size == 0)
            connection->failed = true;
        else
            receive(client, packet->path, (rt_bytes){packet->bytes, packet->size});
        rt_shaper_drop(&connection->incoming);
    }
}

/* ---- Dialing ---- */

void rt_connection_shut(rt_client *client)
{
    rt_connection *connection = &client->connection;
    if (connection->stage != RT_LINK_DOWN)
        connection->wire.shut(connection->wire.context);
    connection->stage = RT_LINK_DOWN;
    connection->failed = connection->blocked = connection->redirected = connection->is_heard =
        connection->fell_silent = false;
    rt_link_free(&connection->link);
    rt_shaper_clear(&connection->incoming);
    rt_shaper_clear(&connection->outgoing);
}

static void say_goodbye(rt_client *client);

void rt_connection_free(rt_client *client)
{
    rt_connection *connection = &client->connection;
    if (connection->stage >= RT_LINK_JOINING)
        say_goodbye(client);
    rt_connection_shut(client);
    if (connection->wire.destroy)
        connection->wire.destroy(connection->wire.context);
    free(connection->packet.data);
    free(connection->nodes);
}

static void dial(rt_client *client)
{
    rt_connection *connection = &client->connection;
    rt_wire *wire = &connection->wire;
    rt_nodes_aim(connection->nodes, wire);
    connection->way %= ways(wire);
    connection->transport = RT_HAS_UDP && wire->has_udp && connection->way == 0
                                ? RT_TRANSPORT_UDP
                                : RT_TRANSPORT_WEBSOCKET;
    connection->stage = RT_LINK_DIALING;
    connection->dial_us = client->now_us;
    connection->attempts++;
    if (rt_has_datagrams(client)) {
        rt_dialer_start(&connection->dialer, wire, connection->place);
        connection->dialer.rtt_us = connection->known_rtt_us;
    }
    wire->open(wire->context, connection->transport,
               rt_has_datagrams(client) ? 0 : connection->way - wire->has_udp, connection->place);
}

static void drop(rt_client *client)
{
    rt_connection *connection = &client->connection;
    bool was_seated = connection->stage == RT_LINK_SEATED;
    bool was_waiting = connection->is_heard;
    bool redirected = connection->redirected;
    /* A node that says nothing may be gone, and any other knows where its rooms are now. */
    if (connection->fell_silent && (was_seated || was_waiting))
        rt_nodes_try_next(connection->nodes);
    if (redirected && rt_has_datagrams(client))
        rt_connection_flush(client);
    if (connection->link.latest_rtt_us)
        connection->known_rtt_us = connection->link.path.rtt_us;
    rt_connection_shut(client);
    rt_session_deliver(client, true);
    if (was_seated) {
        rt_clock_interrupt(&client->clock);
        client->awaits_frame = true;
        connection->attempts = connection->refusals = connection->redirects = 0;
        connection->give_up_us = client->now_us + (uint64_t)client->hold_ms * 1000 + RT_SILENCE_US;
        client->status = client->status == RT_STATUS_PLAYING ? RT_STATUS_RESUMING : client->status;
    } else if (was_waiting) {
        connection->attempts = connection->refusals = connection->redirects = 0;
        connection->give_up_us = client->now_us + REJOIN_LOBBY_US;
    } else if (redirected && ++connection->redirects <= QUICK_REDIRECTS) {
        connection->attempts = connection->refusals = 0;
    } else if (redirected || !rt_nodes_try_next(connection->nodes)) {
        connection->way = (connection->way + 1) % ways(&connection->wire);
    }
    uint32_t rounds = connection->attempts / ways(&connection->wire);
    uint64_t pause_us =
        (uint64_t)rounds * rounds * (client->was_seated ? RESUME_PAUSE_US : JOIN_PAUSE_US);
    connection->dial_us = client->now_us + RT_MIN(pause_us, MAX_PAUSE_US);
    if (client->said_goodbye && !connection->farewell_us)
        connection->farewell_us = client->now_us + FAREWELL_US;
    if (!client->was_seated && client->status != RT_STATUS_WAITING &&
        connection->refusals >= ways(&connection->wire))
        rt_client_close(client, RT_REASON_UNREACHABLE, connection->failure);
}

/* When the present stage has lasted too long. */
static uint64_t patience_us(const rt_client *client)
{
    const rt_connection *connection = &client->connection;
    const rt_wire *wire = &connection->wire;
    uint64_t pretended = (uint64_t)connection->conditions.rtt_ms * 1000;
    if (connection->stage == RT_LINK_DIALING && rt_has_datagrams(client))
        return connection->dial_us + pretended +
               (connection->dialer.stage == RT_DIAL_KNOCKING ? UDP_ANSWER_US : DIAL_US);
    if (connection->stage == RT_LINK_DIALING)
        return connection->dial_us +
               ((wire->paths > 1 || connection->nodes) &&
                        connection->attempts <=
                            ways(wire) + (connection->nodes ? RT_MAX_SPARE_NODES : 0)
                    ? ONE_OF_MANY_PATHS_US
                    : DIAL_US);
    const rt_link *link = &connection->link;
    /* The queue speaks every two seconds, but a list only when it changes. */
    if (connection->stage == RT_LINK_JOINING)
        return link->heard_us + (connection->is_heard && client->join.how == RT_WATCH_ROOMS
                                     ? RT_SILENCE_US
                                     : DIAL_US);
    if (client->theirs->tick_hz == 0)
        return link->heard_us + RT_SILENCE_US;
    return link->heard_us + TICKED_SILENCE_US +
           4 * ((uint64_t)link->path.rtt_us + 1000000 / client->theirs->tick_hz);
}

/* A program that stalls while it dials, to load a level perhaps, has not given the server its
 * chance. One that does so every time still gives up in the end. */
static void excuse_stall(rt_client *client)
{
    rt_connection *connection = &client->connection;
    bool stalled = client->now_us > connection->maintained_us + STALL_US;
    connection->maintained_us = client->now_us;
    if (!stalled || connection->stage == RT_LINK_SEATED || connection->is_heard ||
        connection->attempts > ways(&connection->wire))
        return;
    rt_connection_shut(client);
    connection->refusals = 0;
    connection->give_up_us = RT_MAX(connection->give_up_us, client->now_us + FIRST_JOIN_US);
}

/* When a client without a seated link may close as LEFT. A JOIN is waited for, as it may take a
 * seat. */
static uint64_t leaves_us(const rt_client *client)
{
    bool is_done = client->leaving && client->outbox.count == 0;
    return is_done && client->connection.stage < RT_LINK_JOINING ? client->connection.farewell_us
                                                                 : RT_NEVER;
}

void rt_connection_maintain(rt_client *client)
{
    rt_connection *connection = &client->connection;
    if (!connection->give_up_us)
        connection->give_up_us = client->now_us + FIRST_JOIN_US;
    if (client->reason != RT_REASON_NONE)
        return;
    excuse_stall(client);
    if (connection->stage != RT_LINK_DOWN && client->now_us >= patience_us(client)) {
        connection->fell_silent = !connection->failed;
        fail(connection, "the server does not answer");
    }
    if (connection->failed)
        drop(client);
    if (connection->stage == RT_LINK_SEATED)
        return;
    if (rt_is_cancelling(client) && connection->stage == RT_LINK_JOINING)
        say_goodbye(client);
    if (rt_is_cancelling(client) || client->now_us >= leaves_us(client))
        rt_client_close(client, RT_REASON_LEFT, "");
    else if (client->now_us >= connection->give_up_us && connection->stage == RT_LINK_DOWN)
        rt_client_close(client, client->was_seated ? RT_REASON_TIMEOUT : RT_REASON_UNREACHABLE,
                        connection->failure);
    if (client->reason == RT_REASON_NONE && connection->stage == RT_LINK_DOWN &&
        client->now_us >= connection->dial_us)
        dial(client);
}

/* ---- Sending ---- */

static bool transmit(rt_client *client, int32_t path, rt_bytes bytes)
{
    rt_connection *connection = &client->connection;
    if (!rt_shaper_is_active(&connection->outgoing, &connection->conditions)) {
        if (!connection->wire.send(connection->wire.context, path, bytes))
            return false;
    } else if (connection->outgoing.held_bytes < MAX_HELD_BYTES) {
        rt_shaper_put(&connection->outgoing, &connection->conditions, is_stream(client, path), path,
                      bytes, client->now_us);
    } else {
        return false;
    }
    client->stats.bytes_up += wire_bytes(client, path, bytes.size, 4);
    return true;
}

static void flush_datagrams(rt_client *client)
{
    rt_connection *connection = &client->connection;
    rt_dialer *dialer = &connection->dialer;
    rt_bytes handshake = rt_dialer_due(dialer, client->now_us);
    if (handshake.size > 0)
        transmit(client, dialer->path, handshake);
    if (connection->stage < RT_LINK_JOINING)
        return;
    /* The server waits for its last words to be acknowledged. */
    if (client->reason != RT_REASON_NONE || connection->redirected)
        connection->link.stream->ack_due_us = 1;
    for (int i = 0; i < MAX_BURST_PACKETS; i++) {
        rt_seal_begin(&dialer->seal, &connection->packet);
        if (!rt_link_write_datagram(&connection->link, &connection->packet, client->now_us))
            break;
        transmit(client, dialer->path, rt_seal_end(&dialer->seal, &connection->packet));
    }
}

static void flush_tunnel(rt_client *client)
{
    rt_connection *connection = &client->connection;
    rt_link *link = &connection->link;
    for (int i = 0; i < MAX_BURST_PACKETS; i++) {
        connection->packet.bits = 0;
        if (!rt_link_write_datagram(link, &connection->packet, client->now_us))
            break;
        rt_bytes datagram = rt_written(&connection->packet);
        if (link->tunnel->uses_channel)
            transmit(client, RT_CHANNEL_PATH, datagram);
        /* The server cannot see that only large datagrams are lost on their way to it. */
        const rt_stream *stream = link->stream;
        if (!link->tunnel->uses_channel ||
            (stream->flights.count > 0 && stream->flights.items->sends > STUCK_SENDS))
            rt_link_wrap(link, datagram);
    }
}

static void flush_stream(rt_client *client)
{
    rt_connection *connection = &client->connection;
    while (connection->stage >= RT_LINK_JOINING && !connection->blocked) {
        rt_bytes pending = rt_link_pending(&connection->link, MAX_CHUNK_BYTES, client->now_us);
        if (pending.size == 0)
            return;
        connection->blocked = !transmit(client, 0, pending);
        if (!connection->blocked)
            rt_link_sent(&connection->link, pending.size, client->now_us);
    }
}

static void release_held(rt_connection *connection, uint64_t until_us)
{
    for (const rt_held_packet *packet;
         (packet = rt_shaper_peek(&connection->outgoing, until_us));) {
        if (!connection->wire.send(connection->wire.context, packet->path,
                                   (rt_bytes){packet->bytes, packet->size})) {
            connection->blocked = true;
            break;
        }
        rt_shaper_drop(&connection->outgoing);
    }
}

void rt_connection_flush(rt_client *client)
{
    rt_connection *connection = &client->connection;
    if (connection->stage == RT_LINK_DOWN)
        return;
    connection->blocked = false;
    if (connection->link.tunnel)
        flush_tunnel(client);
    if (rt_has_datagrams(client))
        flush_datagrams(client);
    else
        flush_stream(client);
    release_held(connection, client->now_us);
}

/* Sends what waits and a CLOSE, once, on a link that is about to be shut. */
static void say_goodbye(rt_client *client)
{
    rt_connection *connection = &client->connection;
    connection->conditions = (rt_conditions){0};
    release_held(connection, RT_NEVER);
    if (connection->stage == RT_LINK_SEATED)
        rt_mail_feed_all(&client->outbox, &connection->link);
    if (!client->said_goodbye)
        rt_put_close(&connection->link, RT_REASON_LEFT, "");
    rt_connection_flush(client);
}

uint64_t rt_connection_deadline(const rt_client *client)
{
    enum { BLOCKED_RETRY_US = 2000 };
    const rt_connection *connection = &client->connection;
    if (connection->failed)
        return 0;
    if (connection->stage == RT_LINK_DOWN)
        return RT_MIN(leaves_us(client), connection->dial_us);
    uint64_t send_us = connection->stage >= RT_LINK_JOINING ? rt_link_deadline(&connection->link)
                       : rt_has_datagrams(client)           ? connection->dialer.resend_us
                                                            : RT_NEVER;
    send_us = RT_MIN(send_us, rt_heap_next_due(&connection->outgoing.held));
    if (connection->blocked)
        send_us = client->now_us + BLOCKED_RETRY_US;
    uint64_t receive_us = RT_MIN(patience_us(client), rt_heap_next_due(&connection->incoming.held));
    return RT_MIN(RT_MIN(send_us, receive_us), leaves_us(client));
}
