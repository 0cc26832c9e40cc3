#include "rtc/sdp.h"

#include "base/memory.h"
#include "link/link.h"

#include <ctype.h>
#include <sodium.h>
#include <stdarg.h>
#include <stdio.h>
#include <strings.h>

enum { LEAST_UFRAG_BYTES = 4, MAX_MID_BYTES = 64, MAX_LINE_BYTES = 400 };
enum { HOST_PREFERENCE = 126, FIRST_COMPONENT = 255 }; /* RFC 8445, 5.1.2.1 */

static rt_bytes after(rt_bytes text, size_t count)
{
    return (rt_bytes){text.data + count, text.size - count};
}

/* Gives what comes before the mark, and leaves in `text` what follows it. */
static rt_bytes take_until(rt_bytes *text, char mark)
{
    const uint8_t *end = text->size ? memchr(text->data, mark, text->size) : NULL;
    rt_bytes taken = {text->data, end ? (size_t)(end - text->data) : text->size};
    *text = after(*text, taken.size + (end != NULL));
    return taken;
}

static rt_bytes take_line(rt_bytes *text)
{
    rt_bytes line = take_until(text, '\n');
    while (line.size > 0 && isspace(line.data[line.size - 1]))
        line.size--;
    return line;
}

static bool take_start(rt_bytes *text, const char *start)
{
    size_t size = strlen(start);
    if (text->size < size || strncasecmp((const char *)text->data, start, size) != 0)
        return false;
    *text = after(*text, size);
    return true;
}

static bool is_all(rt_bytes text, const char *wanted)
{
    return take_start(&text, wanted) && text.size == 0;
}

/* Letters, digits and the given marks. */
static bool is_word(rt_bytes text, size_t least, size_t most, const char *marks)
{
    for (size_t i = 0; i < text.size; i++) {
        uint8_t letter = text.data[i];
        if (letter == 0 || letter > 127 || !(isalnum(letter) || strchr(marks, letter)))
            return false;
    }
    return text.size >= least && text.size <= most;
}

static bool read_port(rt_bytes text, uint16_t *port)
{
    uint32_t number = 0;
    for (size_t i = 0; i < text.size && number <= UINT16_MAX; i++)
        number = isdigit(text.data[i]) ? number * 10 + (text.data[i] - '0') : UINT32_MAX;
    *port = (uint16_t)number;
    return number > 0 && number <= UINT16_MAX;
}

static bool read_dialled(rt_bytes line, rt_offer *offer)
{
    bool is_six = take_start(&line, "[");
    rt_bytes host = take_until(&line, is_six ? ']' : ':');
    if (!is_word(host, 1, RT_MAX_HOST_BYTES, is_six ? ":." : "-._"))
        return false;
    memcpy(offer->host, host.data, host.size);
    return line.size == 0 || ((!is_six || take_start(&line, ":")) && read_port(line, &offer->port));
}

static bool read_fingerprint(rt_bytes text, rt_offer *offer)
{
    size_t size = 0;
    return text.size == 3 * RT_FINGERPRINT_BYTES - 1 &&
           sodium_hex2bin(offer->fingerprint, RT_FINGERPRINT_BYTES, (const char *)text.data,
                          text.size, ":", &size, NULL) == 0 &&
           size == RT_FINGERPRINT_BYTES;
}

static bool is_data_channel(rt_bytes media)
{
    uint16_t port;
    return take_start(&media, "application ") && read_port(take_until(&media, ' '), &port) &&
           is_all(media, "UDP/DTLS/SCTP webrtc-datachannel");
}

bool rt_offer_read(rt_bytes text, rt_offer *offer)
{
    *offer = (rt_offer){.sctp_port = RT_SCTP_PORT};
    bool is_good = read_dialled(take_line(&text), offer) && is_all(take_line(&text), "v=0");
    bool has_fingerprint = false;
    uint32_t sections = 0;
    while (is_good && text.size > 0) {
        rt_bytes line = take_line(&text);
        if (take_start(&line, "m="))
            is_good = ++sections == 1 && is_data_channel(line);
        else if (take_start(&line, "a=fingerprint:sha-256 "))
            is_good = has_fingerprint = read_fingerprint(line, offer);
        else if (take_start(&line, "a=setup:"))
            is_good = is_all(line, "actpass") || is_all(line, "active");
        else if (take_start(&line, "a=sctp-port:"))
            is_good = read_port(line, &offer->sctp_port);
        else if (take_start(&line, "a=ice-ufrag:"))
            offer->ufrag = line;
        else if (take_start(&line, "a=mid:"))
            offer->mid = line;
        else if (take_start(&line, "a=group:BUNDLE"))
            offer->is_bundled = true;
        else
            is_good = !is_all(line, "a=ice-lite"); /* then nobody would send checks */
    }
    return is_good && sections == 1 && has_fingerprint &&
           is_word(offer->ufrag, LEAST_UFRAG_BYTES, RT_MAX_UFRAG_BYTES, "+/") &&
           is_word(offer->mid, 1, MAX_MID_BYTES, "-._");
}

__attribute__((format(printf, 2, 3))) static void write_text(rt_writer *out, const char *format,
                                                             ...)
{
    char text[MAX_LINE_BYTES];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    rt_write_bytes(out, text, strlen(text));
}

void rt_answer_write(rt_writer *out, const rt_offer *offer, const rt_answer_desc *answer)
{
    int mid_size = (int)offer->mid.size;
    write_text(out, "v=0\r\no=- 0 0 IN IP4 0.0.0.0\r\ns=-\r\nt=0 0\r\n"
                    "a=ice-lite\r\na=ice-options:ice2\r\n");
    if (offer->is_bundled)
        write_text(out, "a=group:BUNDLE %.*s\r\n", mid_size, offer->mid.data);
    write_text(out, "m=application 9 UDP/DTLS/SCTP webrtc-datachannel\r\nc=IN IP4 0.0.0.0\r\n");
    write_text(out, "a=mid:%.*s\r\na=sctp-port:%d\r\na=max-message-size:%d\r\n", mid_size,
               offer->mid.data, RT_SCTP_PORT, RT_MAX_DATAGRAM_BYTES);
    write_text(out, "a=ice-ufrag:%s\r\na=ice-pwd:%s\r\n", answer->ufrag, answer->password);
    write_text(out, "a=setup:passive\r\na=fingerprint:sha-256");
    for (int i = 0; i < RT_FINGERPRINT_BYTES; i++)
        write_text(out, "%c%02X", i ? ':' : ' ', answer->fingerprint[i]);
    write_text(out, "\r\n");
    const rt_candidates *all = &answer->candidates;
    for (uint32_t i = 0; i < all->host_count * all->port_count; i++)
        write_text(out, "a=candidate:%u 1 udp %u %s %u typ host\r\n", i,
                   HOST_PREFERENCE << 24 | (UINT16_MAX - i) << 8 | FIRST_COMPONENT,
                   all->hosts[i / all->port_count], all->ports[i % all->port_count]);
    write_text(out, "a=end-of-candidates\r\n");
}
