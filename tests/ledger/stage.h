/* A simulated node whose game keeps a ledger, players with wallets, and the ledger as a user gets
 * it. */
#ifndef RT_TESTS_LEDGER_STAGE_H
#define RT_TESTS_LEDGER_STAGE_H

#include "base/testing.h"
#include "ledger/audit.h"
#include "ledger/page.h"
#include "ledger/signer.h"
#include "minted.h"
#include "server/sim.h"

typedef struct player {
    rt_signer *signer;
    rt_client *client;
    rt_sim_client *simulated;
    char id[RT_MAX_PLAYER_BYTES + 1];
    bool is_silent; /* it signs nothing */
} player;

extern rt_sim *sim;

/* Ends the last one, if there is one. The schema has one part replaced. */
void start_node(const rt_sim_desc *desc, const char *part, const char *replacement);
void add_code(const char *part, const char *replacement);
int end_node(void **state);
#define NODE_TEST(name) cmocka_unit_test_teardown(name, end_node)

/* The wallet's seed is all `wallet` bytes. */
rt_signer *sign_in(uint8_t wallet);
/* Runs until they play. */
player *join(uint8_t wallet, rt_client_desc desc);
/* Every player's signer is polled meanwhile. */
void run_ms(uint64_t duration_ms);
void leave(player *who);

/* All its pages, as text. Release with free(). */
char *export_ledger(rt_ledger_filter filter, uint32_t limit);
/* The events of this kind, or of any if it is NULL. They last as long as the node. */
json_t *events(const char *kind);
/* NULL if it passes, or else the error. */
const char *audit_text(const char *text, rt_audit_desc desc, rt_audit *audit);
/* Of the whole ledger, which must pass. */
rt_audit audit_ledger(void);

static inline int64_t number_in(const json_t *object, const char *name)
{
    return json_integer_value(json_object_get(object, name));
}

static inline const char *text_in(const json_t *object, const char *name)
{
    return (const char *)rt_json_bytes(json_object_get(object, name)).data;
}

#endif
