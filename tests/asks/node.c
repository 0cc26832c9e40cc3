#include "asks/node.h"

#include "base/text.h"

#include <stdio.h>

rt_sim *sim;
static struct {
    rt_game game;
    char schema[sizeof LEDGER_SCHEMA + 128];
} codes[4];

void start_node(const rt_sim_desc *desc)
{
    end_node(NULL);
    sim = rt_sim_create(desc);
}

int end_node(void **state)
{
    (void)state;
    if (sim)
        rt_sim_destroy(sim);
    sim = NULL;
    return 0;
}

void add_code(const char *part, const char *replacement, const Rules *rules)
{
    const char *source = LEDGER_SCHEMA;
    const char *at = strstr(source, part);
    uint32_t index = sim->codes.count;
    require(at && index < RT_LENGTH(codes), "cannot replace `%s`", part);
    snprintf(codes[index].schema, sizeof codes[index].schema, "%.*s%s%s", (int)(at - source),
             source, replacement, at + strlen(part));
    codes[index].game = (rt_game){RT_GAME_ABI, codes[index].schema, rules};
    rt_error error;
    require(rt_sim_add_game(sim, &codes[index].game, &error) == RT_OK, "%s", error.text);
}

void run_ms(uint64_t duration_ms)
{
    rt_sim_run(sim, duration_ms * 1000);
}

rt_client *join(rt_client_desc desc)
{
    rt_error error;
    desc.schema = codes[sim->codes.count - 1].schema;
    rt_sim_client *made = rt_sim_connect(sim, &desc, &error);
    require(made, "%s", error.text);
    while (rt_client_status(made->client) == RT_STATUS_CONNECTING)
        run_ms(10);
    return made->client;
}

static void take_amount(const rt_errand *errand, const rt_store_answer *answer)
{
    assert_int_equal(answer->status, RT_STORE_OK);
    *(int64_t *)errand->context = answer->amount;
}

static int64_t add_nothing(const char *key, rt_once once)
{
    int64_t amount = -1;
    rt_store_request request = {RT_STORE_ADD, once, .game = "ledger"};
    RT_SET_TEXT(request.key, key);
    rt_lobby_query(sim->lobby, &request, (rt_errand){take_amount, .context = &amount});
    rt_lobby_collect(sim->lobby, sim->now_us);
    return amount;
}

int64_t read_counter(const char *key)
{
    return add_nothing(key, (rt_once){0});
}

bool has_receipt(rt_once once)
{
    return add_nothing("never used", once) != 0;
}
