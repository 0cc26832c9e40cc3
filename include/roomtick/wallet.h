/* Signing in with a Sui wallet, and signing a seat's updates for the ledger. This is in
 * libroomtick, not in the UDP-only library. docs/ledger.md is the manual. */
#ifndef ROOMTICK_WALLET_H
#define ROOMTICK_WALLET_H

#include <roomtick/client.h>

RT_BEGIN_C

/* A player who has signed in, and the match key that their wallet has authorised. */
typedef struct rt_signer rt_signer;

/* `secret` is a wallet's "suiprivkey1...", which is neither sent nor kept. It blocks for two HTTP
 * requests. If the URL has a key, it signs only for the server that has that key. On failure gives
 * NULL and fills `error`. */
rt_signer *rt_sign_in(const char *url, const char *secret, rt_error *error);
/* NULL is harmless. */
void rt_signer_destroy(rt_signer *signer);

/* For rt_client_desc's `token`, within 12 hours. It lasts as long as the signer. */
const char *rt_signer_token(const rt_signer *signer);

/* Call it after each poll of the client that joined with the token. About once a second it signs
 * the updates since the last time. A signer serves one client at a time. */
void rt_signer_poll(rt_signer *signer, rt_client *client);
/* Signs at once. Call it before rt_client_leave, or the last second's updates stay unsigned. */
void rt_signer_flush(rt_signer *signer, rt_client *client);

RT_END_C
#endif
