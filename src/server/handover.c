/* Rooms that come to a host, leave it, or change their code. */
#include "server/hosting.h"

#include "base/text.h"
#include "room/carry.h"

#include <stdlib.h>

rt_room *rt_open_image(rt_rules *rules, uint64_t code, const rt_image *image, rt_room_hooks hooks,
                       rt_error *why)
{
    if (image->code == code) {
        rt_fail(why, RT_ERROR_INVALID, "its checkpoint or its journal is damaged");
        return rt_room_restore(rules, image->checkpoint, image->journal, hooks);
    }
    if (image->journal.size == 0)
        return rt_room_carry(rules, image->schema, image->checkpoint, false, hooks, why);
    rt_fail(why, RT_ERROR_INVALID, "its journal runs only on the code %016llx",
            (unsigned long long)image->code);
    return NULL;
}

static void tell_unfit(const rt_host *host, uint64_t room, const char *why)
{
    rt_host_tell(host, (rt_memo){RT_MEMO_UNFIT, .room = room, .body = rt_bytes_of_text(why)});
}

static void tell_landed(rt_hosted_room *hosted)
{
    const rt_room *room = hosted->room;
    rt_writer *body = &hosted->host->body;
    rt_relay_room(hosted);
    body->bits = 0;
    rt_write_bytes(body, &room->charter, sizeof room->charter);
    rt_write_bytes(body, room->options, room->schema->options->size);
    rt_host_tell(hosted->host, (rt_memo){RT_MEMO_LANDED, .room = hosted->by_id.key,
                                         .key = hosted->game->code, .body = rt_written(body)});
    /* The lobby forgets the facts of other code. */
    hosted->facts_hash = 0;
    rt_tell_facts(hosted);
    rt_hosted_room_wake(hosted);
}

static void create(rt_hosted_room *hosted, const rt_memo *order)
{
    void *options =
        rt_duplicate(order->body.data + sizeof(rt_charter), order->body.size - sizeof(rt_charter));
    rt_hosted_room_move_in(
        hosted, rt_room_prepare(hosted->game->rules, order->number, options, rt_hooks_of(hosted)),
        0);
    free(options);
    rt_keep_image(hosted);
    rt_room_apply(hosted->room,
                  (rt_event){RT_EVENT_CREATE, .bytes = {order->body.data, sizeof(rt_charter)}});
}

/* A client may not have heard of its seat before the node stopped, and will ask again. */
static void tell_seated(const rt_hosted_room *hosted)
{
    const rt_room *room = hosted->room;
    for (uint32_t seat = 0; seat < rt_all_seats(room->schema); seat++)
        if (room->seats[seat].occupant == RT_PERSON)
            rt_host_tell(hosted->host, (rt_memo){RT_MEMO_SEATED, .room = hosted->by_id.key,
                                                 .key = room->seats[seat].nonce,
                                                 .number = seat >= room->schema->max_seats});
}

static void tell_players(const rt_hosted_room *hosted)
{
    const rt_room *room = hosted->room;
    rt_writer *body = &hosted->host->body;
    body->bits = 0;
    for (rt_seat seat = 0; seat < (rt_seat)rt_all_seats(room->schema); seat++)
        if (*rt_player(room, seat))
            rt_write_blob(body, rt_bytes_of_text(rt_player(room, seat)));
    rt_host_tell(hosted->host,
                 (rt_memo){RT_MEMO_PLAYERS, .room = hosted->by_id.key, .body = rt_written(body)});
}

static bool adopt(rt_hosted_room *hosted, const rt_memo *order, rt_error *why)
{
    rt_image image;
    rt_room *room =
        rt_image_read(order->body, &image)
            ? rt_open_image(hosted->game->rules, order->key, &image, rt_hooks_of(hosted), why)
            : NULL;
    if (!room)
        return false;
    rt_hosted_room_move_in(hosted, room, image.origin);
    if (!image.origin)
        tell_seated(hosted);
    tell_players(hosted);
    rt_keep_image(hosted);
    if (order->epoch)
        rt_room_apply(room, (rt_event){.kind = RT_EVENT_ROLLBACK,
                                       .number = RT_MAX(order->epoch, room->epoch + 1ULL)});
    /* Or a world that keeps moving would never be saved. */
    hosted->saved_us = 0;
    return true;
}

void rt_start_room(rt_host *host, const rt_memo *order)
{
    rt_hosted_game *game = rt_host_find_game(host, order->key);
    if (!game) {
        tell_unfit(host, order->room, "the worker could not load its code");
        return;
    }
    rt_hosted_room *hosted = rt_hosted_room_create(host, order->room, game);
    hosted->recorded = order->flags & RT_MEMO_IS_RECORDED;
    rt_error why = {"its image is damaged"};
    if (order->kind == RT_MEMO_CREATE) {
        create(hosted, order);
    } else if (!adopt(hosted, order, &why)) {
        tell_unfit(host, order->room, why.text);
        rt_hosted_room_free(hosted);
        return;
    }

    rt_hosted_room_await_clients(hosted, order->kind == RT_MEMO_ADOPT ? order->number : 0);
    tell_landed(hosted);
}

static void redirect_clients(rt_hosted_room *hosted, uint32_t route, rt_bytes url)
{
    for (uint32_t seat = 0; seat < rt_all_seats(hosted->room->schema); seat++)
        if (hosted->seats[seat].peer)
            rt_peer_redirect_to(hosted->seats[seat].peer, route, url);
}

void rt_disown_room(rt_hosted_room *hosted, uint32_t route, rt_bytes url)
{
    redirect_clients(hosted, route, url);
    rt_hosted_room_free(hosted);
}

void rt_evict_room(rt_hosted_room *hosted, uint32_t route, rt_bytes url)
{
    /* A restart goes by the room's own age, which would stand at its last event. */
    if (route == 0)
        rt_hosted_room_age(hosted);
    rt_end_segments(hosted);
    rt_tell_image(hosted, RT_MEMO_EVICTED);
    rt_disown_room(hosted, route, url);
}

/* With the same schema the clients keep their connections, and all that is on its way over them. */
static void swap_rules(rt_hosted_room *hosted, rt_hosted_game *game, rt_room *next)
{
    rt_room *old = hosted->room;
    for (uint32_t seat = 0; seat < rt_all_seats(old->schema); seat++) {
        rt_peer *peer = hosted->seats[seat].peer;
        if (!peer)
            continue;
        /* The new rules' `enter_` may have kicked someone; a ticket tells them so. */
        if (next->seats[seat].serial != old->seats[seat].serial) {
            rt_peer_redirect(peer, hosted->host->desc.route);
            continue;
        }
        const rt_outbox *from = &old->seats[seat].outbox;
        rt_outbox *to = &next->seats[seat].outbox;
        to->sent = from->sent;
        to->sent_bytes = from->sent_bytes;
        to->part_bytes = from->part_bytes;
        rt_viewer_reset(&hosted->snapshot, &peer->viewer);
        rt_put_notice(&peer->link, (rt_notice){RT_NOTICE_CODE, .number = game->code});
    }
    rt_snapshot_free(&hosted->snapshot);
    rt_room_destroy(old);
    hosted->game = game;
    hosted->room = next;
    rt_snapshot_init(&hosted->snapshot, &game->encoder, next);
}

void rt_recode_room(rt_hosted_room *hosted, uint64_t code)
{
    rt_hosted_game *game = rt_host_find_game(hosted->host, code);
    const rt_schema *schema = hosted->room->schema;
    rt_error why = {"the worker could not load the new code"};
    rt_end_segments(hosted);
    rt_keep_image(hosted);
    rt_room *next =
        game ? rt_room_carry(game->rules, rt_bytes_of_text(schema->text),
                             rt_written(&hosted->room->checkpoint), true, rt_hooks_of(hosted), &why)
             : NULL;
    if (!next) {
        tell_unfit(hosted->host, hosted->by_id.key, why.text);
        return;
    }
    bool keeps_clients = next->schema->hash == schema->hash;
    if (keeps_clients) {
        swap_rules(hosted, game, next);
    } else {
        uint64_t origin = rt_hosted_room_origin(hosted);
        redirect_clients(hosted, hosted->host->desc.route, (rt_bytes){0});
        rt_hosted_room_move_out(hosted);
        hosted->game = game;
        rt_hosted_room_move_in(hosted, next, origin);
    }
    /* Before the lobby hears of any ask that the new code has made. */
    rt_keep_image(hosted);
    if (!keeps_clients)
        rt_hosted_room_await_clients(hosted, 0);
    tell_landed(hosted);
}
