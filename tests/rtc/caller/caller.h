/* A browser's end of a WebRTC channel, for tests and the benchmark. It does no I/O. Its records are
 * OpenSSL's own, so they check the server's. */
#ifndef RT_TESTS_RTC_CALLER_H
#define RT_TESTS_RTC_CALLER_H

#include "rtc/dtls.h"
#include "rtc/sctp.h"

typedef struct caller caller;

/* Zero, with the first two set. It must not move. */
struct caller {
    void (*send)(caller *self, rt_bytes datagram);
    void (*message)(caller *self, rt_bytes message);
    bool is_checked, is_open, has_ended;
    char username[64], password[64];
    uint8_t server_fingerprint[RT_FINGERPRINT_BYTES];
    uint32_t checks;
    uint8_t last_header[12]; /* of its SCTP packets */
    struct ssl_st *dtls;
    rt_association association;
};

/* For the certificate of later offers, in place of one on P-256. It takes over the key. */
void caller_use_key(struct evp_pkey_st *key);
/* Appends an offer whose first line is `host`. */
void caller_offer(rt_writer *out, const char *host);
void caller_take_answer(caller *self, rt_bytes answer);
/* Sends a connectivity check. The handshake begins when one is answered. */
void caller_check(caller *self);
void caller_receive(caller *self, rt_bytes datagram);
void caller_send(caller *self, rt_bytes message);
/* As one DTLS record, in place of an SCTP packet. */
void caller_send_record(caller *self, rt_bytes plain);
/* Tells the server. */
void caller_close(caller *self);

#endif
