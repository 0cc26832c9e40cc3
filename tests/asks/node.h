/* A simulated node with the ledger game, under rules that each test brings. */
#ifndef RT_TESTS_ASKS_NODE_H
#define RT_TESTS_ASKS_NODE_H

#include "base/testing.h"
#include "ledger.h"
#include "lobby/lobbying.h"
#include "server/sim.h"

extern rt_sim *sim;

/* Ends the last one, if there is one. */
void start_node(const rt_sim_desc *desc);
int end_node(void **state);
#define NODE_TEST(name) cmocka_unit_test_teardown(name, end_node)
/* The schema with one part replaced becomes the game's newest code. */
void add_code(const char *part, const char *replacement, const Rules *rules);

void run_ms(uint64_t duration_ms);
/* Runs until the client plays or is closed. */
rt_client *join(rt_client_desc desc);

/* These ask the store itself. */
int64_t read_counter(const char *key);
/* For an ask that gave an amount other than 0. Where there was no receipt, it leaves one of 0. */
bool has_receipt(rt_once once);

#endif
