#include "rtc/caller/line.h"

#include "base/memory.h"

#include <netinet/in.h>
#include <sodium.h>
#include <stdlib.h>

test_line line;

static void push(rt_queue *queue, rt_bytes bytes)
{
    rt_queue_push_blob(queue, rt_bytes_of_text(""), bytes);
}

static void send_down(void *context, const rt_address *to, rt_bytes bytes)
{
    (void)context, (void)to;
    push(&line.down, bytes);
}

static void send_up(caller *self, rt_bytes datagram)
{
    (void)self;
    push(&line.up, datagram);
}

static void take_message(caller *self, rt_bytes message)
{
    (void)self;
    push(&line.answered, message);
}

static int claim(void *context, const rt_address *path)
{
    (void)context, (void)path;
    return (int)line.paths++;
}

static void release(void *context, int handle)
{
    (void)context, (void)handle;
    line.paths--;
}

static void end_channel(void)
{
    if (line.channel)
        rt_rtc_close(line.channel);
    line.channel = NULL;
    line.is_open = false;
}

static void take_event(void *context, void *owner, rt_rtc_event event, rt_bytes message)
{
    (void)context, (void)owner;
    line.is_open |= event == RT_RTC_OPENED;
    line.acknowledgements += event == RT_RTC_ACKNOWLEDGED;
    if (event == RT_RTC_MESSAGE)
        push(&line.served, message);
    if (event == RT_RTC_ENDED)
        end_channel();
}

void line_offer(void (*edit)(char *offer))
{
    static const rt_listeners none = {.port = 7666};
    RT_ASSERT(sodium_init() >= 0, "libsodium cannot start");
    if (!line.rtc)
        line.rtc = rt_rtc_create(&(rt_rtc_desc){1, &none, .dropped = &line.dropped,
                                                .send = send_down, claim, release, take_event});
    struct sockaddr_in remote = {AF_INET, htons(50000), .sin_addr = {htonl(INADDR_LOOPBACK)}};
    memcpy(line.address.bytes, &remote, sizeof remote);
    line.caller = (caller){.send = send_up, .message = take_message};
    rt_writer text = {0};
    caller_offer(&text, "localhost");
    char *offer = rt_duplicate(text.data, text.bits / 8);
    if (edit)
        edit(offer);
    text.bits = 0;
    line.channel = rt_rtc_open(line.rtc, NULL, RT_THIS_MACHINE, rt_bytes_of_text(offer), &text);
    if (line.channel)
        caller_take_answer(&line.caller, rt_written(&text));
    free(offer);
    free(text.data);
}

bool line_step(void)
{
    size_t up = 0;
    size_t down = 0;
    if (rt_queue_size(&line.up) > 0) {
        rt_rtc_datagram(line.rtc, &line.address, rt_queue_blob(&line.up, &up));
        rt_queue_drop(&line.up, up);
    }
    if (rt_queue_size(&line.down) > 0) {
        caller_receive(&line.caller, rt_queue_blob(&line.down, &down));
        rt_queue_drop(&line.down, down);
    }
    return up + down > 0;
}

void line_settle(void)
{
    while (line_step())
        continue;
}

void line_open(void)
{
    line_offer(NULL);
    caller_check(&line.caller);
    line_settle();
}

void line_close(void)
{
    end_channel();
    caller_close(&line.caller);
    RT_ASSERT(line.paths == 0, "a closed channel keeps its path");
    free(line.up.data);
    free(line.down.data);
    free(line.served.data);
    free(line.answered.data);
    line = (test_line){.rtc = line.rtc};
}
