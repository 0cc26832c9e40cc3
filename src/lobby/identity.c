/* Who is asking, and whether they may: tokens, bans, and each network's rates. */
#include "lobby/question.h"

#include "base/text.h"
#include "ledger/notary.h"

#include <stdlib.h>

typedef struct ban {
    rt_indexed by_name;
    uint64_t until_ms;
    char detail[RT_MAX_DETAIL_BYTES + 1];
} ban;

/* Above what a school of a thousand behind one address does in a morning. */
static const struct {
    uint32_t burst, interval_ms;
    const char *detail;
} limits[RT_LIMIT_COUNT] = {
    [RT_LIMIT_GUESTS] = {5000, 50, "too many new guests come from this network; try again soon"},
    [RT_LIMIT_ROOMS] = {2000, 100, "too many rooms are made from this network; try again soon"},
    [RT_LIMIT_WAITERS] = {5000, 20,
                          "too many from this network queue or list rooms; try again soon"},
    [RT_LIMIT_GUESSES] =
        {3000, 1000, "too many wrong codes or passwords come from this network; try again soon"},
    [RT_LIMIT_PASSWORDS] =
        {300, 10000,
         "too many wrong passwords for this room come from this network; try again soon"},
};

static rt_limiter *limiter_for(rt_lobby *lobby, rt_limit limit)
{
    if (!lobby->limiters[limit])
        lobby->limiters[limit] = rt_limiter_create(
            &(rt_limiter_desc){limits[limit].burst, limits[limit].interval_ms * 1000ULL,
                               .seed = rt_lobby_hash(lobby, 'L', RT_BYTES_OF(limit))});
    return lobby->limiters[limit];
}

static uint64_t bucket_key(const rt_question *asked, uint64_t subject)
{
    const uint64_t both[] = {asked->memo->network, subject};
    return rt_index_key(asked->lobby, RT_BYTES_OF(both));
}

static bool refuse_unless(const rt_question *asked, bool allowed, rt_limit limit)
{
    if (!allowed)
        rt_refuse(asked, RT_REASON_TOO_FREQUENT, limits[limit].detail);
    return allowed;
}

/* Load tests come from here; but so do guesses through a proxy that hides their address. */
static bool is_exempt(const rt_question *asked, rt_limit limit)
{
    return asked->memo->network == RT_THIS_MACHINE && limit < RT_LIMIT_GUESSES;
}

void rt_spend_more(const rt_question *asked, rt_limit limit, uint64_t count)
{
    if (!is_exempt(asked, limit))
        rt_limiter_charge(limiter_for(asked->lobby, limit), bucket_key(asked, 0), count,
                          asked->lobby->now_us);
}

bool rt_spend(const rt_question *asked, rt_limit limit, uint64_t subject)
{
    if (is_exempt(asked, limit))
        return true;
    rt_limiter *limiter = limiter_for(asked->lobby, limit);
    return refuse_unless(
        asked, rt_limiter_take(limiter, bucket_key(asked, subject), asked->lobby->now_us), limit);
}

bool rt_may_spend(const rt_question *asked, rt_limit limit, uint64_t subject)
{
    const rt_limiter *limiter = asked->lobby->limiters[limit];
    return refuse_unless(asked,
                         !limiter || rt_limiter_wait_us(limiter, bucket_key(asked, subject),
                                                        asked->lobby->now_us) == 0,
                         limit);
}

static bool make_guest(rt_question *asked)
{
    rt_lobby *lobby = asked->lobby;
    rt_booking *booking = asked->booking;
    if (!booking->guest && !rt_spend(asked, RT_LIMIT_GUESTS, 0))
        return false;
    booking->guest = booking->guest ? booking->guest : ++lobby->guests_made;
    uint8_t random[2 * RT_TAG_BYTES];
    rt_sign(lobby->desc.seed, 'g', RT_BYTES_OF(booking->guest), random);
    rt_sign(lobby->desc.seed, 'h', RT_BYTES_OF(booking->guest), random + RT_TAG_BYTES);
    rt_guest_mint(lobby->desc.key.secret, random, asked->new_token, &asked->identity);
    return true;
}

bool rt_identify(rt_question *asked)
{
    const rt_lobby *lobby = asked->lobby;
    const rt_queue_place *place = asked->booking->place;
    if (place) {
        asked->identity = place->identity;
        memcpy(asked->new_token, place->new_token, sizeof asked->new_token);
        return true;
    }
    rt_bytes token = rt_text_trimmed(asked->join.texts[RT_JOIN_TOKEN]);
    const char *refusal = NULL;
    if (memchr(token.data, '.', token.size))
        refusal = lobby->desc.jwt ? rt_jwt_refusal(lobby->desc.jwt, token, rt_lobby_unix_ms(lobby),
                                                   &asked->identity)
                                  : "the server takes no tokens from a backend";
    else if (lobby->desc.refuses_guests)
        refusal = "the server takes no guests; sign in";
    else if (token.size == 0)
        return make_guest(asked);
    else if (rt_is_wallet_token(token))
        refusal = rt_wallet_token_refusal(lobby->desc.key.secret, token, rt_lobby_unix_ms(lobby),
                                          asked->identity.player);
    else if (!rt_guest_verify(lobby->desc.key.secret, token, &asked->identity))
        refusal = "the guest's token is not from this server";
    if (refusal)
        rt_refuse(asked, RT_REASON_UNAUTHORIZED, refusal);
    return !refusal;
}

/* ---- Bans. They are all kept here too, so that a join never waits for the database. ---- */

void rt_forget_ban(rt_lobby *lobby, const char *player, const char *game)
{
    rt_indexed *found = rt_index_find(&lobby->bans, rt_player_key(lobby, player, game));
    if (found)
        rt_index_remove(&lobby->bans, found);
    free(found);
}

static bool is_in_force(const rt_lobby *lobby, uint64_t until_ms)
{
    return !until_ms || until_ms > rt_lobby_unix_ms(lobby);
}

void rt_remember_ban(rt_lobby *lobby, const char *player, const char *game, uint64_t until_ms,
                     const char *detail)
{
    rt_forget_ban(lobby, player, game);
    if (!is_in_force(lobby, until_ms))
        return;
    ban *added = RT_NEW(ban, 1);
    *added = (ban){.by_name.key = rt_player_key(lobby, player, game), .until_ms = until_ms};
    RT_SET_TEXT(added->detail, detail);
    rt_index_add(&lobby->bans, &added->by_name);
    for (uint32_t i = 0; lobby->waiters.count > 0 && i < lobby->games.count; i++) {
        const char *name = lobby->games.items[i].edition->schema->game;
        if (!*game || strcmp(game, name) == 0)
            rt_refuse_waiter(lobby, player, name, RT_REASON_BANNED, detail);
    }
}

/* `edition` may be NULL. */
static const ban *find_ban(const rt_lobby *lobby, const char *player, const rt_edition *edition)
{
    for (int own = 0; lobby->bans.count > 0 && own <= (edition != NULL); own++) {
        const ban *found = (const ban *)rt_index_find(
            &lobby->bans, rt_player_key(lobby, player, own ? edition->schema->game : ""));
        if (found && is_in_force(lobby, found->until_ms))
            return found;
    }
    return NULL;
}

bool rt_check_bans(const rt_question *asked, const rt_edition *edition)
{
    const ban *found = find_ban(asked->lobby, asked->identity.player, edition);
    if (found)
        rt_refuse(asked, RT_REASON_BANNED, found->detail);
    return !found;
}

/* The room may have missed the ban in a crash, or have been rolled back to before it. */
void rt_expel_banned(rt_lobby *lobby, const rt_lobby_room *room, rt_bytes players)
{
    for (rt_reader in = rt_reader_of(players);
         lobby->bans.count > 0 && rt_reader_ok(&in) && rt_bits_left(&in) > 0;) {
        rt_store_request request = {.verb = RT_STORE_BAN};
        rt_read_text(&in, request.player, sizeof request.player);
        const ban *found = find_ban(lobby, request.player, room->edition);
        if (!found)
            continue;
        RT_SET_TEXT(request.game, room->edition->schema->game);
        RT_SET_TEXT(request.text, found->detail);
        lobby->scratch.bits = 0;
        rt_store_write_request(&lobby->scratch, &request);
        rt_tell_room(lobby, room, (rt_memo){RT_MEMO_EXPEL, .body = rt_written(&lobby->scratch)});
    }
}

void rt_forget_bans(rt_lobby *lobby)
{
    RT_EACH_INDEXED(ban, each, &lobby->bans) {
        rt_index_remove(&lobby->bans, &each->by_name);
        free(each);
    }
}

void rt_identity_free(rt_lobby *lobby)
{
    rt_forget_bans(lobby);
    free((void *)lobby->bans.buckets);
    for (size_t i = 0; i < RT_LIMIT_COUNT; i++)
        rt_limiter_destroy(lobby->limiters[i]);
}
