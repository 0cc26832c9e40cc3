/* The lobby's texts, and the client that stands in for a peer while it is in a room. */
#include "dialects/dimension_parts.h"

#include "base/random.h"
#include "lobby/room_code.h"

#include <stdio.h>

enum { GUESS_US = 1000000, FREE_GUESSES = 10, TWIN_MS = 2, REVERSAL_US = 10000 };

/* The peers in one room, and the code by which they know it. */
struct rt_dimension_party {
    rt_indexed by_room, by_code;
    char code[RT_DIMENSION_CODE_BYTES + 1];
    rt_stand_in *first;
    uint32_t count;
    bool has_started; /* for a game whose adapter does not say */
};

typedef enum stage { JOINING, GATHERING, REDIRECTED, ENTERED } stage;

typedef struct axis {
    int32_t direction;
    uint64_t stamp_ms, changed_us; /* of its last change */
} axis;

struct rt_stand_in {
    rt_dimension_peer *peer;
    rt_client *client;
    rt_dimension_party *party; /* NULL while JOINING */
    rt_stand_in *next;
    stage stage;
    uint32_t told_count;
    bool wants_start, is_finished;
    axis axes[2];
    rt_dimension_packet last_move;
    max_align_t memory[]; /* the adapter's */
};

static rt_stand_in *stand_in_of(const rt_client *client)
{
    return RT_CONTAINER(rt_client_user(client), rt_stand_in, memory);
}

rt_dimension_peer *rt_dimension_peer_of(const rt_client *client)
{
    return stand_in_of(client)->peer;
}

static void wake(const rt_stand_in *stand_in)
{
    const rt_client_source *clients = &stand_in->peer->dimension->desc.clients;
    clients->wake(clients->context, stand_in->client);
}

void rt_dimension_redraw_soon(const rt_dimension_peer *peer)
{
    if (peer->stand_in)
        wake(peer->stand_in);
}

static void wake_party(const rt_dimension_party *party)
{
    for (const rt_stand_in *member = party->first; member; member = member->next)
        wake(member);
}

static void tell(rt_dimension_peer *peer, const char *text, rt_topic topic)
{
    rt_dimension_insist(
        peer, (rt_dimension_packet){.type = RT_DIMENSION_UPDATE, .tail = rt_bytes_of_text(text)},
        topic);
}

/* The menu shows `code` as it is, which is the only way to say why a command failed. */
static void tell_state(rt_dimension_peer *peer, const char *code, uint32_t count)
{
    char text[64];
    snprintf(text, sizeof text, "state:%s:%u", code, count);
    tell(peer, text, RT_TOPIC_STATE);
}

/* ---- Parties ---- */

static uint64_t key_of_code(const rt_dimension *dimension, const char *code)
{
    return rt_hash(dimension->io.seed, rt_bytes_of_text(code));
}

static rt_dimension_party *find_party(const rt_dimension *dimension, const char *code)
{
    rt_indexed *found = rt_index_find(&dimension->parties_by_code, key_of_code(dimension, code));
    return found ? RT_CONTAINER(found, rt_dimension_party, by_code) : NULL;
}

static rt_dimension_party *found_party(rt_dimension *dimension, uint64_t room)
{
    static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789";
    rt_dimension_party *party = RT_NEW(rt_dimension_party, 1);
    do {
        uint64_t bits = rt_hash(dimension->io.seed, RT_BYTES_OF(dimension->codes_drawn));
        dimension->codes_drawn++;
        for (int i = 0; i < RT_DIMENSION_CODE_BYTES; i++, bits /= sizeof digits - 1)
            party->code[i] = digits[bits % (sizeof digits - 1)];
    } while (find_party(dimension, party->code));
    party->by_room.key = room;
    party->by_code.key = key_of_code(dimension, party->code);
    rt_index_add(&dimension->parties_by_room, &party->by_room);
    rt_index_add(&dimension->parties_by_code, &party->by_code);
    return party;
}

static void join_party(rt_stand_in *stand_in)
{
    rt_dimension *dimension = stand_in->peer->dimension;
    uint64_t room = rt_client_room(stand_in->client);
    rt_dimension_party *party =
        (rt_dimension_party *)rt_index_find(&dimension->parties_by_room, room);
    if (!party)
        party = found_party(dimension, room);
    wake_party(party);
    stand_in->party = party;
    stand_in->next = party->first;
    stand_in->stage = GATHERING;
    party->first = stand_in;
    party->count++;
}

static void leave_party(rt_stand_in *stand_in)
{
    rt_dimension *dimension = stand_in->peer->dimension;
    rt_dimension_party *party = stand_in->party;
    rt_stand_in **link = &party->first;
    while (*link != stand_in)
        link = &(*link)->next;
    *link = stand_in->next;
    wake_party(party);
    if (--party->count > 0)
        return;
    rt_index_remove(&dimension->parties_by_room, &party->by_room);
    rt_index_remove(&dimension->parties_by_code, &party->by_code);
    free(party);
}

/* ---- The stand-in ---- */

void rt_dimension_give_up_seat(rt_dimension_peer *peer)
{
    rt_stand_in *stand_in = peer->stand_in;
    if (!stand_in)
        return;
    if (stand_in->party)
        leave_party(stand_in);
    const rt_client_source *clients = &peer->dimension->desc.clients;
    clients->release(clients->context, stand_in->client);
    rt_dimension_withdraw(peer, RT_TOPIC_REDIRECT);
    rt_dimension_withdraw(peer, RT_TOPIC_STATE);
    peer->stand_in = NULL;
    free(stand_in);
}

static void dismiss(rt_dimension_peer *peer, const char *why)
{
    const rt_dimension_adapter *adapter = &peer->dimension->adapter;
    bool had_entered = peer->stand_in->stage == ENTERED;
    rt_dimension_give_up_seat(peer);
    rt_picture_draw(peer, NULL, NULL);
    if (had_entered && adapter->last_scene)
        rt_picture_set_scene(peer, adapter->last_scene, adapter->last_prefab);
    else
        tell_state(peer, why, 0);
}

static void redirect(rt_stand_in *stand_in)
{
    rt_dimension_peer *peer = stand_in->peer;
    const rt_dimension *dimension = peer->dimension;
    char host[RT_HOST_TEXT_BYTES];
    char text[RT_HOST_TEXT_BYTES + 32];
    dimension->io.name_host(dimension->io.context, &peer->address, host);
    snprintf(text, sizeof text, "room:%s:%u:%s", host, dimension->desc.port, stand_in->party->code);
    /* Outside its menu, a HiClient blocks the client for good. */
    rt_dimension_withdraw(peer, RT_TOPIC_GREETING);
    tell(peer, text, RT_TOPIC_REDIRECT);
    stand_in->stage = REDIRECTED;
}

static void gather(rt_stand_in *stand_in)
{
    const rt_dimension_adapter *adapter = &stand_in->peer->dimension->adapter;
    rt_dimension_party *party = stand_in->party;
    uint32_t count = adapter->count ? adapter->count(stand_in->client) : party->count;
    if (count != stand_in->told_count)
        tell_state(stand_in->peer, party->code, count);
    stand_in->told_count = count;
    if (stand_in->wants_start) {
        stand_in->wants_start = false;
        party->has_started = true;
        if (adapter->start)
            adapter->start(stand_in->client);
        wake_party(party);
    }
    if (adapter->has_started ? adapter->has_started(stand_in->client) : party->has_started)
        redirect(stand_in);
}

static void on_updated(rt_client *client)
{
    rt_stand_in *stand_in = stand_in_of(client);
    rt_dimension_peer *peer = stand_in->peer;
    if (rt_client_status(client) == RT_STATUS_CLOSED) {
        dismiss(peer, rt_reason_name(rt_client_reason(client, NULL)));
        return;
    }
    if (stand_in->stage == JOINING && rt_client_status(client) == RT_STATUS_PLAYING)
        join_party(stand_in);
    if (stand_in->stage == GATHERING && rt_client_state(client))
        gather(stand_in);
    if (stand_in->stage == ENTERED && rt_client_state(client))
        rt_picture_draw(peer, peer->dimension->adapter.draw, client);
    if (stand_in->is_finished)
        dismiss(peer, rt_reason_name(RT_REASON_LEFT));
}

static void on_message(rt_client *client, uint32_t type, const void *message)
{
    rt_dimension_peer *peer = rt_dimension_peer_of(client);
    rt_dimension *dimension = peer->dimension;
    const rt_message_type *declared = &dimension->desc.schema->messages.items[type];
    if (declared->number >= 0) {
        rt_dimension_packet packet = {
            .type = (uint8_t)declared->number,
            .tail = rt_dimension_write_fields(&dimension->fields, declared->record, message)};
        if (declared->unreliable)
            rt_dimension_send(peer, packet);
        else
            rt_dimension_insist(peer, packet, RT_TOPIC_NONE);
    }
    if (dimension->adapter.on.message)
        dimension->adapter.on.message(client, type, message);
}

static void on_confirm(rt_client *client, uint32_t type, const void *entity, rt_id launched_as)
{
    rt_dimension_peer *peer = rt_dimension_peer_of(client);
    rt_picture_rename(peer, launched_as, ((const rt_entity *)entity)->id);
    if (peer->dimension->adapter.on.confirm)
        peer->dimension->adapter.on.confirm(client, type, entity, launched_as);
}

static void take_seat(rt_dimension_peer *peer, rt_client_desc desc)
{
    const rt_dimension *dimension = peer->dimension;
    rt_stand_in *stand_in = rt_allocate(1, sizeof *stand_in + dimension->adapter.memory_bytes);
    stand_in->peer = peer;
    desc.rules = dimension->adapter.rules;
    desc.schema = desc.rules ? NULL : dimension->desc.schema->text;
    desc.on = dimension->adapter.on;
    desc.on.message = on_message;
    desc.on.confirm = on_confirm;
    desc.user = stand_in->memory;
    const rt_client_source *clients = &dimension->desc.clients;
    rt_error error;
    stand_in->client = clients->connect(clients->context, &desc, peer->network, on_updated, &error);
    if (!stand_in->client) {
        free(stand_in);
        tell_state(peer, rt_reason_name(RT_REASON_UNREACHABLE), 0);
        return;
    }
    peer->stand_in = stand_in;
    rt_picture_set_scene(peer, NULL, NULL); /* it is evidently back in its menu */
}

/* ---- Commands ---- */

static void join_by_code(rt_dimension_peer *peer, const char *code)
{
    uint64_t now_us = rt_dimension_now_us(peer);
    const rt_dimension_party *party = find_party(peer->dimension, code);
    uint32_t own_code;
    if (peer->guesses_paid_us >= now_us + (uint64_t)FREE_GUESSES * GUESS_US) {
        tell_state(peer, rt_reason_name(RT_REASON_TOO_FREQUENT), 0);
    } else if (party) {
        take_seat(peer, (rt_client_desc){.how = RT_JOIN_EXISTING, .room = party->by_room.key});
    } else if (rt_room_code_read(code, &own_code)) {
        take_seat(peer, (rt_client_desc){.how = RT_JOIN_EXISTING, .code = code});
    } else {
        peer->guesses_paid_us = RT_MAX(peer->guesses_paid_us, now_us) + GUESS_US;
        tell_state(peer, rt_reason_name(RT_REASON_UNKNOWN_ROOM), 0);
    }
}

static const char *argument_of(const char *text, const char *verb)
{
    return strncmp(text, verb, strlen(verb)) == 0 ? text + strlen(verb) : NULL;
}

static void obey_outside(rt_dimension_peer *peer, const char *text)
{
    const char *code = argument_of(text, "join=");
    if (strcmp(text, "create=pv") == 0)
        take_seat(peer, (rt_client_desc){.how = RT_JOIN_NEW, .is_private = true});
    else if (strcmp(text, "create=rd") == 0)
        take_seat(peer, (rt_client_desc){.how = RT_JOIN_NEW});
    else if (strcmp(text, "join=rd") == 0)
        take_seat(peer, (rt_client_desc){.how = RT_JOIN_OR_CREATE});
    else if (code)
        join_by_code(peer, code);
}

static void enter(rt_stand_in *stand_in)
{
    rt_dimension_peer *peer = stand_in->peer;
    stand_in->stage = ENTERED;
    rt_dimension_withdraw(peer, RT_TOPIC_REDIRECT);
    rt_picture_open(peer);
    if (peer->dimension->adapter.enter)
        peer->dimension->adapter.enter(stand_in->client);
    /* In the same breath as the scene: a client that ticks without its ship loses its flame. */
    rt_picture_draw(peer, peer->dimension->adapter.draw, stand_in->client);
}

static void end_party(rt_stand_in *stand_in)
{
    const rt_dimension_adapter *adapter = &stand_in->peer->dimension->adapter;
    const char *why = rt_reason_name(RT_REASON_ROOM_CLOSED);
    rt_dimension_party *party = stand_in->party;
    if (party && adapter->end)
        adapter->end(stand_in->client);
    for (rt_stand_in *member = party ? party->first : stand_in, *next; member; member = next) {
        next = member->next;
        dismiss(member->peer, why);
    }
}

/* False for a text that is not the lobby's. */
static bool obey_inside(rt_stand_in *stand_in, const char *text)
{
    const char *code = argument_of(text, "join=");
    if (code && stand_in->stage == REDIRECTED && strcmp(code, stand_in->party->code) == 0)
        enter(stand_in);
    else if (code || argument_of(text, "create="))
        stand_in->told_count = 0; /* it is reminded of the room that it is in */
    else if (argument_of(text, "start="))
        stand_in->wants_start = true;
    else if (argument_of(text, "end="))
        end_party(stand_in);
    else if (!argument_of(text, "leave="))
        return false;
    else if (stand_in->stage <= GATHERING)
        dismiss(stand_in->peer, rt_reason_name(RT_REASON_LEFT));
    return true;
}

void rt_dimension_take_event(rt_dimension_peer *peer, uint8_t kind, const char *text)
{
    rt_stand_in *stand_in = peer->stand_in;
    bool is_command = kind == RT_DIMENSION_ROOM_COMMAND;
    if (!stand_in) {
        if (is_command)
            obey_outside(peer, text);
        return;
    }
    wake(stand_in);
    if (is_command && obey_inside(stand_in, text))
        return;
    if (stand_in->stage == ENTERED && peer->dimension->adapter.event)
        peer->dimension->adapter.event(stand_in->client, kind, text);
}

void rt_dimension_return_to_menu(rt_dimension_peer *peer)
{
    rt_picture_set_scene(peer, NULL, NULL);
    if (peer->stand_in && peer->stand_in->stage >= REDIRECTED) {
        rt_dimension_give_up_seat(peer);
        rt_picture_draw(peer, NULL, NULL);
    } else if (peer->stand_in) {
        peer->stand_in->told_count = 0;
        wake(peer->stand_in);
    }
}

/* While a ship is being replaced the client may hold two, and each reports every key. */
static bool is_twin(const rt_dimension_packet *move, const rt_dimension_packet *last)
{
    return move->id != last->id &&
           move->stamp_ms - last->stamp_ms + TWIN_MS <= 2 * (uint64_t)TWIN_MS;
}

/* Letting go of a key and pressing its opposite in one frame makes two equal packets. */
bool rt_dimension_could_reverse(const rt_dimension_peer *peer, const rt_dimension_packet *move)
{
    const axis *along = peer->stand_in ? &peer->stand_in->axes[move->dy != 0] : NULL;
    return along && along->direction == 0 && along->stamp_ms == move->stamp_ms &&
           rt_dimension_now_us(peer) <= along->changed_us + REVERSAL_US;
}

/* Clamping lets one more tap of a key undo a move that was lost. */
static void add_change(axis *along, float change, uint64_t stamp_ms, uint64_t now_us)
{
    if (change != 0)
        *along =
            (axis){(int32_t)rt_clamp((float)along->direction + change, -1, 1), stamp_ms, now_us};
}

void rt_dimension_take_move(rt_dimension_peer *peer, const rt_dimension_packet *move)
{
    rt_stand_in *stand_in = peer->stand_in;
    if (!stand_in || stand_in->stage != ENTERED || !peer->dimension->adapter.steer ||
        !rt_dimension_owns(stand_in->client, move->id) || is_twin(move, &stand_in->last_move))
        return;
    stand_in->last_move = *move;
    axis *axes = stand_in->axes;
    add_change(&axes[0], move->dx, move->stamp_ms, rt_dimension_now_us(peer));
    add_change(&axes[1], move->dy, move->stamp_ms, rt_dimension_now_us(peer));
    peer->dimension->adapter.steer(stand_in->client, axes[0].direction, axes[1].direction);
    wake(stand_in);
}

void rt_dimension_take_message(rt_dimension_peer *peer, uint32_t type, const void *message)
{
    if (peer->stand_in && rt_client_send(peer->stand_in->client, type, message, NULL) == RT_OK)
        wake(peer->stand_in);
    else
        peer->dimension->desc.stats->dropped++;
}

void rt_dimension_tell(rt_client *client, const char *text)
{
    tell(rt_dimension_peer_of(client), text, RT_TOPIC_NONE);
}

void rt_dimension_finish(rt_client *client)
{
    stand_in_of(client)->is_finished = true;
}
