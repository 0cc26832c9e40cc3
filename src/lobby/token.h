/* Who a player is: a guest, by a secret that this server minted, or a user, by a JWT. */
#ifndef RT_LOBBY_TOKEN_H
#define RT_LOBBY_TOKEN_H

#include "link/noise.h"
#include "room/request.h"

enum {
    RT_GUEST_RANDOM_BYTES = 29,
    RT_GUEST_SECRET_BYTES = 60, /* base64url of the random bytes and 16 that sign them */
    RT_MAX_JWT_BYTES = 8192,
    RT_JWT_LEEWAY_SECONDS = 30,
};

typedef struct rt_identity {
    char player[RT_MAX_PLAYER_BYTES + 1]; /* "guest:" and 32 hex digits, or "user:" and `sub` */
    char name[RT_MAX_NAME_BYTES + 1];     /* a JWT's `name`, cut to fit; or empty */
} rt_identity;

/* A NULL `random` is drawn from the system. */
void rt_guest_mint(const uint8_t key[RT_KEY_BYTES], const uint8_t *random,
                   char secret[RT_GUEST_SECRET_BYTES + 1], rt_identity *identity);
/* False unless it was minted with this key. Unlike a JWT, a guest's secret holds no dot. */
bool rt_guest_verify(const uint8_t key[RT_KEY_BYTES], rt_bytes secret, rt_identity *identity);

typedef struct rt_jwt_verifier rt_jwt_verifier;

/* Give one key, as the contents of its file: a BOM and white space around it do not count. */
typedef struct rt_jwt_desc {
    rt_bytes secret;      /* 32 to 4,096 bytes, for HS256, HS384 and HS512 */
    rt_bytes public_key;  /* PEM: RSA of 2,048 to 8,192 bits for RS*, or a NIST curve for its ES* */
    const char *audience; /* required */
    const char *issuer;   /* if given, `iss` must be this */
} rt_jwt_desc;

/* NULL, with an error that says how to mend it, for a weak or wrong key. */
rt_jwt_verifier *rt_jwt_verifier_create(const rt_jwt_desc *desc, rt_error *error);
void rt_jwt_verifier_destroy(rt_jwt_verifier *verifier);
/* NULL if the token is good. Otherwise a constant sentence for the player, which says why not. */
const char *rt_jwt_refusal(const rt_jwt_verifier *verifier, rt_bytes token, uint64_t unix_ms,
                           rt_identity *identity);

#endif
