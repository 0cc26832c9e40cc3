/* The server's side of DTLS 1.2, with the one cipher suite that every WebRTC client has
 * (ECDHE-ECDSA-AES128-GCM-SHA256). OpenSSL shakes hands. Its connection takes tens of kilobytes, so
 * after that only the keys are kept, and each record is one call of its cipher:
 *
 *   record  type, u16 version, u16 epoch, u48 number, u16 size, nonce (8), ciphertext, tag (16) */
#ifndef RT_RTC_DTLS_H
#define RT_RTC_DTLS_H

#include "link/arrivals.h"
#include "rtc/sdp.h"

enum { RT_DTLS_OVERHEAD_BYTES = 37, RT_MAX_DTLS_BYTES = 1500 };

typedef struct rt_dtls_server rt_dtls_server;
struct evp_pkey_st;

typedef struct rt_dtls_key {
    uint8_t key[16], salt[4];
} rt_dtls_key;

/* One client. Zero, with the first two set, awaits its ClientHello. It must not move. */
typedef struct rt_dtls {
    rt_dtls_server *server;
    uint8_t fingerprint[RT_FINGERPRINT_BYTES]; /* that its certificate must have */
    struct ssl_st *handshake;                  /* until the client has used the keys */
    uint16_t handshake_datagrams;
    bool has_keys;
    rt_dtls_key sending, receiving;
    uint64_t sent;
    rt_arrivals arrivals;
} rt_dtls;

typedef struct rt_dtls_callbacks {
    void (*send)(rt_dtls *dtls, rt_bytes datagram);
    /* May change the bytes, and send. */
    void (*data)(rt_dtls *dtls, uint8_t *bytes, size_t size);
} rt_dtls_callbacks;

/* Makes a new certificate. NULL if OpenSSL cannot. */
rt_dtls_server *rt_dtls_server_create(rt_dtls_callbacks callbacks);
void rt_dtls_server_destroy(rt_dtls_server *server);
const uint8_t *rt_dtls_server_fingerprint(const rt_dtls_server *server);

/* A context for either end, with a new self-signed certificate, or NULL. It takes over the key. */
struct ssl_ctx_st *rt_dtls_make_context(struct evp_pkey_st *key,
                                        uint8_t fingerprint[RT_FINGERPRINT_BYTES]);

typedef enum rt_dtls_outcome {
    RT_DTLS_TAKEN,
    RT_DTLS_DROPPED, /* forged, repeated or meaningless */
    RT_DTLS_FAILED,  /* the handshake cannot go on */
    RT_DTLS_CLOSED,  /* by the client */
} rt_dtls_outcome;

rt_dtls_outcome rt_dtls_receive(rt_dtls *dtls, rt_bytes datagram);
/* One record. It is lost if there are no keys yet, or if it does not fit a datagram. */
void rt_dtls_send(rt_dtls *dtls, rt_bytes plain);
/* Sends the handshake's last flight again, if that is overdue by the real clock. */
void rt_dtls_resend(rt_dtls *dtls);
/* Tells the client, if there are keys, and forgets them. */
void rt_dtls_close(rt_dtls *dtls);

#endif
