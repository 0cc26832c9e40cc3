#include "rtc/caller/caller.h"

#include "base/heap.h"
#include "rtc/big_endian.h"
#include "rtc/stun.h"

#include <openssl/err.h>
#include <openssl/ssl.h>
#include <sodium.h>
#include <stdio.h>
#include <stdlib.h>

static SSL_CTX *context;
static rt_sctp *sctp;
static uint8_t own_fingerprint[RT_FINGERPRINT_BYTES];

static void flush(caller *self)
{
    uint8_t datagram[RT_MAX_DTLS_BYTES];
    int size = BIO_read(SSL_get_wbio(self->dtls), datagram, sizeof datagram);
    if (size > 0)
        self->send(self, (rt_bytes){datagram, (size_t)size});
}

void caller_send_record(caller *self, rt_bytes plain)
{
    SSL_write(self->dtls, plain.data, (int)plain.size);
    flush(self);
}

static void send_packet(rt_association *association, rt_bytes packet)
{
    caller *self = RT_CONTAINER(association, caller, association);
    memcpy(self->last_header, packet.data, sizeof self->last_header);
    caller_send_record(self, packet);
}

static void take_event(rt_association *association, rt_sctp_event event, rt_bytes message)
{
    caller *self = RT_CONTAINER(association, caller, association);
    self->is_open |= event == RT_SCTP_OPENED;
    self->has_ended |= event == RT_SCTP_ENDED;
    if (event == RT_SCTP_MESSAGE)
        self->message(self, message);
}

void caller_use_key(EVP_PKEY *key)
{
    SSL_CTX_free(context);
    context = rt_dtls_make_context(key, own_fingerprint);
    if (!sctp)
        sctp = rt_sctp_create((rt_sctp_callbacks){send_packet, take_event});
    RT_ASSERT(context && sctp, "OpenSSL or usrsctp cannot start");
}

void caller_offer(rt_writer *out, const char *host)
{
    if (!context)
        caller_use_key(EVP_EC_gen("P-256"));
    char *fingerprint = OPENSSL_buf2hexstr(own_fingerprint, sizeof own_fingerprint);
    char text[1024];
    snprintf(text, sizeof text,
             "%s\nv=0\r\no=- 1 2 IN IP4 127.0.0.1\r\ns=-\r\nt=0 0\r\na=group:BUNDLE 0\r\n"
             "m=application 9 UDP/DTLS/SCTP webrtc-datachannel\r\nc=IN IP4 0.0.0.0\r\n"
             "a=candidate:1 1 udp 2113937151 0c1e5f3a-77d2.local 50000 typ host\r\n"
             "a=ice-ufrag:call\r\na=ice-pwd:0123456789abcdefghijkl\r\n"
             "a=fingerprint:sha-256 %s\r\na=setup:actpass\r\na=mid:0\r\na=sctp-port:5000\r\n",
             host, fingerprint);
    OPENSSL_free(fingerprint);
    rt_write_bytes(out, text, strlen(text));
}

static const char *value_of(const char *text, const char *name)
{
    const char *found = strstr(text, name);
    RT_ASSERT(found, "the answer lacks an attribute");
    return found + strlen(name);
}

void caller_take_answer(caller *self, rt_bytes answer)
{
    char *text = rt_duplicate(answer.data, answer.size);
    const char *ufrag = value_of(text, "a=ice-ufrag:");
    const char *password = value_of(text, "a=ice-pwd:");
    snprintf(self->username, sizeof self->username, "%.*s:call", (int)strcspn(ufrag, "\r"), ufrag);
    snprintf(self->password, sizeof self->password, "%.*s", (int)strcspn(password, "\r"), password);
    sodium_hex2bin(self->server_fingerprint, RT_FINGERPRINT_BYTES, value_of(text, "sha-256 "),
                   3 * RT_FINGERPRINT_BYTES - 1, ":", NULL, NULL);
    free(text);
}

void caller_check(caller *self)
{
    rt_writer out = {0};
    rt_write_big_endian(&out, 1 << 16, 32);
    rt_write_big_endian(&out, 0x2112a442, 32);
    rt_write_u64(&out, 0);
    rt_write_bits(&out, ++self->checks, 32);
    rt_stun_write_attribute(&out, RT_STUN_PRIORITY, RT_BYTES_OF(self->checks));
    rt_stun_write_attribute(&out, RT_STUN_USE_CANDIDATE, rt_bytes_of_text(""));
    rt_stun_write_attribute(&out, RT_STUN_USERNAME, rt_bytes_of_text(self->username));
    rt_stun_sign(&out, rt_bytes_of_text(self->password));
    self->send(self, rt_written(&out));
    free(out.data);
}

static void shake_hands(caller *self)
{
    int result = SSL_do_handshake(self->dtls);
    self->has_ended = result <= 0 && SSL_get_error(self->dtls, result) != SSL_ERROR_WANT_READ;
    flush(self);
    if (result <= 0)
        return;
    uint8_t found[RT_FINGERPRINT_BYTES];
    X509_digest(SSL_get0_peer_certificate(self->dtls), EVP_sha256(), found, NULL);
    RT_ASSERT(memcmp(found, self->server_fingerprint, sizeof found) == 0,
              "the server's certificate is not the one in its answer");
    rt_sctp_begin(sctp, &self->association, RT_SCTP_PORT);
}

void caller_receive(caller *self, rt_bytes datagram)
{
    ERR_clear_error();
    if (datagram.data[0] == 1 && !self->is_checked) {
        self->is_checked = true;
        self->dtls = SSL_new(context);
        SSL_set_bio(self->dtls, BIO_new(BIO_s_mem()), BIO_new(BIO_s_mem()));
        SSL_set_mtu(self->dtls, 1200);
        SSL_set_connect_state(self->dtls);
        shake_hands(self);
    }
    if (datagram.data[0] == 1 || !self->dtls || self->has_ended)
        return;
    BIO_write(SSL_get_rbio(self->dtls), datagram.data, (int)datagram.size);
    if (!SSL_is_init_finished(self->dtls)) {
        shake_hands(self);
        return;
    }
    uint8_t packet[RT_MAX_DTLS_BYTES];
    int size = SSL_read(self->dtls, packet, sizeof packet);
    if (size > 0)
        rt_sctp_receive(sctp, &self->association, packet, (size_t)size);
    self->has_ended |= size == 0;
    rt_sctp_report(sctp);
}

void caller_send(caller *self, rt_bytes message)
{
    rt_sctp_send(sctp, &self->association, message);
}

void caller_close(caller *self)
{
    if (self->association.by_port.key) {
        SSL_shutdown(self->dtls);
        flush(self);
    }
    rt_sctp_end(sctp, &self->association);
    SSL_free(self->dtls);
    *self = (caller){.send = self->send, .message = self->message};
}
