/* Clients that watch a game's list of rooms. Changes are gathered, and sent four times a second. */
#include "lobby/question.h"

#include "base/random.h"
#include "lobby/catalogue.h"

#include <stdlib.h>

enum { NEWS_EVERY_US = 250000, MAX_WATCHERS = 20000 };
/* Each gets a copy, so a long list counts as several against its network's rate. */
enum { LIST_BYTES_PER_WATCHER = 64 << 10 };

typedef struct watcher {
    rt_indexed by_key;
    uint32_t route, game;
    rt_tenant *tenant; /* NULL on this machine */
} watcher;

void rt_add_notice(rt_writer *out, rt_notice notice)
{
    rt_writer one = {0};
    rt_write_notice(&one, notice);
    rt_write_blob(out, rt_written(&one));
    free(one.data);
}

/* It is in the lobby's scratch space. */
static rt_bytes info_of(rt_lobby *lobby, rt_lobby_room *room)
{
    const rt_listing *listing = &room->entry.listing;
    const char *text = (const char *)rt_summary_of(room).data;
    lobby->scratch.bits = 0;
    rt_write_room_info(&lobby->scratch,
                       &(rt_room_info){listing->id, listing->players, listing->bots,
                                       listing->spectators, listing->seats, rt_takes_players(room),
                                       rt_has_password(room), text});
    return rt_written(&lobby->scratch);
}

static void write_list(rt_lobby *lobby, uint32_t game, rt_writer *list)
{
    uint32_t count = 0;
    rt_add_notice(list, (rt_notice){.kind = RT_NOTICE_LIST_BEGINS});
    RT_EACH_KNOWN_ROOM(room, lobby) {
        if (room->edition->game != game || !rt_is_listed(room))
            continue;
        room->news_hash = 0;
        if (count++ >= RT_MAX_LISTED_ROOMS)
            continue;
        rt_bytes info = info_of(lobby, room);
        rt_add_notice(list, (rt_notice){RT_NOTICE_ROOM, room->entry.listing.id, info});
        room->news_hash = room->has_news ? 0 : rt_hash(0, info);
    }
    rt_add_notice(list, (rt_notice){.kind = RT_NOTICE_LIST_STANDS});
}

/* Bookings and the scores of entities change a room, but not what the list says of it. */
static void add_news(rt_lobby *lobby, uint64_t id, rt_writer *notices)
{
    rt_lobby_room *room = rt_lobby_find_anywhere(lobby, id);
    rt_bytes info = room ? info_of(lobby, room) : rt_bytes_of_text("");
    uint64_t hash = rt_hash(0, info);
    if (!room || room->news_hash != hash)
        rt_add_notice(notices, (rt_notice){RT_NOTICE_ROOM, id, info});
    if (room) {
        room->has_news = false;
        room->news_hash = hash;
    }
}

static void send_list(const rt_lobby *lobby, const watcher *to, const rt_writer *notices)
{
    rt_lobby_tell(lobby, to->route,
                  (rt_memo){RT_MEMO_NOTIFY, .key = to->by_key.key, .body = rt_written(notices)});
}

void rt_start_watching(const rt_question *asked)
{
    rt_lobby *lobby = asked->lobby;
    uint64_t network = asked->memo->network;
    uint32_t places = MAX_WATCHERS - lobby->watchers.count;
    if (places == 0 || rt_tenants_has_its_share(&lobby->watching_networks, network, places)) {
        rt_refuse(asked, RT_REASON_FULL,
                  places ? "too many clients of this network watch the list of rooms"
                         : "too many clients watch the list of rooms");
        return;
    }
    if (!rt_spend(asked, RT_LIMIT_WAITERS, 0))
        return;
    watcher *added = RT_NEW(watcher, 1);
    *added = (watcher){{.key = asked->memo->key}, asked->route, .game = asked->edition->game};
    if (network != RT_THIS_MACHINE)
        added->tenant = rt_tenants_add(&lobby->watching_networks, network, 0);
    rt_index_add(&lobby->watchers, &added->by_key);
    rt_lobby_game_entry *game = &lobby->games.items[added->game];
    game->watchers++;
    /* A crowd that arrives together shares one list. */
    if (game->list.bits == 0)
        write_list(lobby, added->game, &game->list);
    send_list(lobby, added, &game->list);
    rt_spend_more(asked, RT_LIMIT_WAITERS, rt_written(&game->list).size / LIST_BYTES_PER_WATCHER);
}

static void remove_watcher(rt_lobby *lobby, watcher *gone)
{
    rt_lobby_game_entry *game = &lobby->games.items[gone->game];
    if (--game->watchers == 0)
        game->list.bits = 0;
    rt_index_remove(&lobby->watchers, &gone->by_key);
    rt_tenants_remove(&lobby->watching_networks, &gone->tenant);
    free(gone);
}

void rt_stop_watching(rt_lobby *lobby, uint64_t key)
{
    watcher *found = (watcher *)rt_index_find(&lobby->watchers, key);
    if (found)
        remove_watcher(lobby, found);
}

void rt_drop_watchers(rt_lobby *lobby, uint32_t route)
{
    RT_EACH_INDEXED(watcher, each, &lobby->watchers)
        if (!route || each->route == route)
            remove_watcher(lobby, each);
}

void rt_note_news(rt_lobby *lobby, rt_lobby_room *room)
{
    rt_lobby_game_entry *game = &lobby->games.items[room->edition->game];
    rt_forget_summary(room);
    if (game->watchers == 0 || room->has_news || !rt_is_listed(room))
        return;
    room->has_news = true;
    RT_APPEND(game->news) = room->entry.listing.id;
    lobby->news_us = RT_MIN(lobby->news_us, lobby->now_us + NEWS_EVERY_US);
}

void rt_send_news(rt_lobby *lobby)
{
    rt_writer notices[RT_MAX_GAMES] = {0};
    lobby->news_us = RT_NEVER;
    for (uint32_t number = 0; number < lobby->games.count; number++) {
        rt_lobby_game_entry *game = &lobby->games.items[number];
        for (uint32_t i = 0; i < game->news.count; i++)
            add_news(lobby, game->news.items[i], &notices[number]);
        game->news.count = 0;
        if (notices[number].bits == 0)
            continue;
        rt_add_notice(&notices[number], (rt_notice){.kind = RT_NOTICE_LIST_STANDS});
        game->list.bits = 0;
    }
    RT_EACH_INDEXED(watcher, each, &lobby->watchers)
        if (notices[each->game].bits > 0)
            send_list(lobby, each, &notices[each->game]);
    for (uint32_t number = 0; number < lobby->games.count; number++)
        free(notices[number].data);
}
