/* Who is asking, and whether they may: tokens, bans, and each network's rates. */
#include "lobby/question.h"

#include "base/text.h"

#include <stdlib.h>

typedef struct ban {
    rt_indexed by_name;
    uint64_t until_ms;
    char detail[RT_MAX_DETAIL_BYTES + 1];
} ban;

/* Above what a school behind one address does in a morning. */
static const struct {
    uint32_t burst, per_s;
    const char *detail;
} limits[RT_LIMIT_COUNT] = {
    [RT_LIMIT_GUESTS] = {5000, 20, "too many new guests come from this network; try again soon"},
    [RT_LIMIT_ROOMS] = {2000, 10, "too many rooms are made from this network; try again soon"},
    [RT_LIMIT_WAITERS] = {5000, 50,
                          "too many from this network queue or list rooms; try again soon"},
    [RT_LIMIT_GUESSES] =
        {300, 1, "too many wrong codes or passwords come from this network; try again soon"},
};

static rt_limiter *limiter_for(rt_lobby *lobby, rt_limit limit)
{
    if (!lobby->limiters[limit])
        lobby->limiters[limit] = rt_limiter_create(
            &(rt_limiter_desc){limits[limit].burst, 1000000 / limits[limit].per_s,
                               .seed = rt_lobby_hash(lobby, 'L', RT_BYTES_OF(limit))});
    return lobby->limiters[limit];
}

static bool refuse_unless(const rt_question *asked, bool allowed, rt_limit limit)
{
    if (!allowed)
        rt_refuse(asked, RT_REASON_TOO_FREQUENT, limits[limit].detail);
    return allowed;
}

bool rt_spend(const rt_question *asked, rt_limit limit)
{
    uint64_t network = asked->memo->network;
    return (network == RT_THIS_MACHINE && limit != RT_LIMIT_GUESSES) ||
           refuse_unless(
               asked,
               rt_limiter_take(limiter_for(asked->lobby, limit), network, asked->lobby->now_us),
               limit);
}

bool rt_may_guess(const rt_question *asked)
{
    const rt_limiter *limiter = asked->lobby->limiters[RT_LIMIT_GUESSES];
    return refuse_unless(
        asked,
        !limiter || rt_limiter_wait_us(limiter, asked->memo->network, asked->lobby->now_us) == 0,
        RT_LIMIT_GUESSES);
}

static bool make_guest(rt_question *asked)
{
    rt_lobby *lobby = asked->lobby;
    rt_booking *booking = asked->booking;
    if (!booking->guest && !rt_spend(asked, RT_LIMIT_GUESTS))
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
    rt_bytes token = asked->join.texts[RT_JOIN_TOKEN];
    const char *refusal = NULL;
    if (memchr(token.data, '.', token.size))
        refusal = lobby->desc.jwt ? rt_jwt_refusal(lobby->desc.jwt, token, rt_lobby_unix_ms(lobby),
                                                   &asked->identity)
                                  : "the server takes no tokens from a backend";
    else if (lobby->desc.refuses_guests)
        refusal = "the server takes no guests; sign in";
    else if (token.size == 0)
        return make_guest(asked);
    else if (!rt_guest_verify(lobby->desc.key.secret, token, &asked->identity))
        refusal = "the guest's token is not from this server";
    if (refusal)
        rt_refuse(asked, RT_REASON_UNAUTHORIZED, refusal);
    return !refusal;
}

/* ---- Bans. They are all kept here too, so that a join never waits for the database. ---- */

static uint64_t key_of(rt_lobby *lobby, const char *player, const char *game)
{
    lobby->scratch.bits = 0;
    rt_write_blob(&lobby->scratch, rt_bytes_of_text(player));
    rt_write_blob(&lobby->scratch, rt_bytes_of_text(game));
    return rt_lobby_hash(lobby, 'N', rt_written(&lobby->scratch));
}

void rt_forget_ban(rt_lobby *lobby, const char *player, const char *game)
{
    rt_indexed *found = rt_index_find(&lobby->bans, key_of(lobby, player, game));
    if (found)
        rt_index_remove(&lobby->bans, found);
    free(found);
}

void rt_remember_ban(rt_lobby *lobby, const char *player, const char *game, uint64_t until_ms,
                     const char *detail)
{
    rt_forget_ban(lobby, player, game);
    ban *added = RT_NEW(ban, 1);
    *added = (ban){.by_name.key = key_of(lobby, player, game), .until_ms = until_ms};
    RT_SET_TEXT(added->detail, detail);
    rt_index_add(&lobby->bans, &added->by_name);
}

bool rt_check_bans(const rt_question *asked, const rt_edition *edition)
{
    rt_lobby *lobby = asked->lobby;
    for (int own = 0; lobby->bans.count > 0 && own <= (edition != NULL); own++) {
        const ban *found = (const ban *)rt_index_find(
            &lobby->bans, key_of(lobby, asked->identity.player, own ? edition->schema->game : ""));
        if (found && (!found->until_ms || found->until_ms > rt_lobby_unix_ms(lobby))) {
            rt_refuse(asked, RT_REASON_BANNED, found->detail);
            return false;
        }
    }
    return true;
}

void rt_identity_free(rt_lobby *lobby)
{
    RT_EACH_INDEXED(ban, each, &lobby->bans)
        free(each);
    free((void *)lobby->bans.buckets);
    for (size_t i = 0; i < RT_LIMIT_COUNT; i++)
        if (lobby->limiters[i])
            rt_limiter_destroy(lobby->limiters[i]);
}
