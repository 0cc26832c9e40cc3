#include "ledger/stage.h"

#include "base/text.h"

#include <stdio.h>

rt_sim *sim;
static player players[16];
static uint32_t player_count;
static json_t *kept;
static struct {
    rt_game game;
    char schema[sizeof MINTED_SCHEMA + 128];
} codes[4];

/* ---- The rules ---- */

static void seat_mover(rt_room *room, rt_seat seat)
{
    Mover *mover = Mover_spawn(room, seat);
    RT_SET_TEXT(mover->label, "\"Zoë\"\\");
    mover->mass = 0.5F;
    mover->hidden = 77;
}

static void tick(rt_room *room)
{
    RT_EACH(Mover, mover, room) {
        mover->shown = Input_of(room, mover->owner)->push;
        mover->pushed = (mover->pushed + mover->shown) % 1000000;
    }
}

static void finish(rt_room *room, rt_seat from, const Finish *message)
{
    rt_record_entity(room, Mover_of(room, from));
    rt_submit_score(room, "points", from, message->score, 0);
}

static bool allow_token(rt_room *room, rt_seat from, const Token *was, Token *wanted)
{
    (void)room, (void)from, (void)was;
    return !wanted || wanted->x != 666;
}

static const Rules rules = {
    .join = seat_mover, .tick = tick, .on_Finish = finish, .allow_Token = allow_token};

/* ---- The node ---- */

void add_code(const char *part, const char *replacement)
{
    const char *source = MINTED_SCHEMA;
    const char *at = strstr(source, part);
    uint32_t index = sim->codes.count;
    require(at && index < RT_LENGTH(codes), "cannot replace `%s`", part);
    snprintf(codes[index].schema, sizeof codes[index].schema, "%.*s%s%s", (int)(at - source),
             source, replacement, at + strlen(part));
    codes[index].game = (rt_game){RT_GAME_ABI, codes[index].schema, .rules = &rules};
    rt_error error;
    require(rt_sim_add_game(sim, &codes[index].game, &error) == RT_OK, "%s", error.text);
}

void start_node(const rt_sim_desc *desc, const char *part, const char *replacement)
{
    end_node(NULL);
    sim = rt_sim_create(desc);
    kept = json_array();
    add_code(part, replacement);
}

int end_node(void **state)
{
    (void)state;
    if (sim)
        rt_sim_destroy(sim);
    sim = NULL;
    while (player_count > 0)
        rt_signer_destroy(players[--player_count].signer);
    json_decref(kept);
    kept = NULL;
    return 0;
}

/* ---- Players ---- */

rt_signer *sign_in(uint8_t wallet)
{
    uint8_t seed[RT_SEED_BYTES];
    rt_signing_key key;
    rt_grant grant;
    char id[RT_MAX_PLAYER_BYTES + 1];
    rt_signing_key_init(&key, memset(seed, wallet, sizeof seed));
    rt_challenge(&sim->notary, RT_SIM_UNIX_MS, &grant);
    rt_signer *signer = rt_signer_create(&key, grant);
    assert_null(rt_sign_in_refusal(&sim->notary, rt_bytes_of_text(signer->message),
                                   rt_bytes_of_text(signer->signature), RT_SIM_UNIX_MS, &grant));
    snprintf(id, sizeof id, RT_WALLET_PREFIX "%s", grant.address);
    rt_mint_wallet_token(sim->key.secret, grant.address, RT_SIM_UNIX_MS, signer->token);
    rt_vouch(&sim->notary, id, grant.match_key, signer->voucher);
    return signer;
}

player *join(uint8_t wallet, rt_client_desc desc)
{
    rt_error error;
    require(player_count < RT_LENGTH(players), "too many players");
    player *who = &players[player_count++];
    *who = (player){.signer = sign_in(wallet)};
    desc.schema = codes[0].schema;
    desc.token = rt_signer_token(who->signer);
    who->simulated = rt_sim_connect(sim, &desc, &error);
    require(who->simulated, "%s", error.text);
    who->client = who->simulated->client;
    while (rt_client_status(who->client) == RT_STATUS_CONNECTING)
        run_ms(10);
    assert_int_equal(rt_client_status(who->client), RT_STATUS_PLAYING);
    RT_SET_TEXT(who->id, rt_client_player(who->client));
    return who;
}

void run_ms(uint64_t duration_ms)
{
    while (duration_ms > 0) {
        uint64_t step_ms = RT_MIN(duration_ms, 20);
        rt_sim_run(sim, step_ms * 1000);
        duration_ms -= step_ms;
        for (uint32_t i = 0; i < player_count; i++)
            if (!players[i].is_silent)
                rt_signer_poll(players[i].signer, players[i].client);
    }
}

void leave(player *who)
{
    rt_signer_flush(who->signer, who->client);
    rt_client_leave(who->client);
    while (rt_client_status(who->client) != RT_STATUS_CLOSED)
        run_ms(20);
    run_ms(200);
}

/* ---- The ledger ---- */

typedef struct paging {
    rt_ledger_page page;
    rt_writer text;
} paging;

static void take_page(const rt_errand *errand, const rt_store_answer *answer)
{
    paging *reading = errand->context;
    assert_int_equal(answer->status, RT_STORE_OK);
    reading->page = (rt_ledger_page){reading->page.filter, reading->page.cursor, answer->rank,
                                     answer->rank < answer->total, answer->value};
    rt_write_ledger_page(&sim->notary, &reading->page, &reading->text);
}

char *export_ledger(rt_ledger_filter filter, uint32_t limit)
{
    paging reading = {.page = {filter, .has_more = true}};
    while (reading.page.has_more) {
        rt_store_request request = {RT_STORE_EVENTS, .version = filter.room,
                                    .rank = reading.page.cursor, .count = limit};
        RT_SET_TEXT(request.player, filter.player);
        rt_lobby_query(sim->lobby, &request, (rt_errand){take_page, .context = &reading});
        rt_lobby_collect(sim->lobby, sim->now_us);
    }
    rt_write_bits(&reading.text, 0, 8);
    return (char *)reading.text.data;
}

json_t *events(const char *kind)
{
    char *text = export_ledger((rt_ledger_filter){0}, 1000);
    json_t *page = json_loads(text, 0, NULL), *found = json_array();
    const json_t *records = json_object_get(page, "events");
    require(records, "not one page:\n%.200s", text);
    for (size_t i = 0; i < json_array_size(records); i++) {
        json_t *event = json_object_get(json_array_get(records, i), "event");
        if (!kind || rt_is_event(event, kind))
            json_array_append(found, event);
    }
    json_decref(page);
    free(text);
    json_array_append_new(kept, found);
    return found;
}

const char *audit_text(const char *text, rt_audit_desc desc, rt_audit *audit)
{
    static rt_error error;
    FILE *in = fmemopen((void *)text, strlen(text), "r");
    require(in, "cannot read from memory");
    rt_result result = rt_audit_export(in, &desc, audit, &error);
    fclose(in);
    return result == RT_OK ? NULL : error.text;
}

rt_audit audit_ledger(void)
{
    rt_audit audit;
    char *text = export_ledger((rt_ledger_filter){0}, 100);
    const char *fault = audit_text(text, (rt_audit_desc){0}, &audit);
    free(text);
    require(!fault, "%s", fault);
    assert_true(audit.is_whole);
    return audit;
}
