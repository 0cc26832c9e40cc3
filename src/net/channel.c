#include "net/channel.h"

#include <errno.h>
#include <stdlib.h>
#include <sys/epoll.h>
#include <sys/socket.h>
#include <unistd.h>

enum { READ_BYTES = 65536, MAX_READS_AT_ONCE = 64 };

void rt_watch_file(int poller, int operation, int file, uint32_t events, uint64_t tag)
{
    epoll_ctl(poller, operation, file, &(struct epoll_event){.events = events, .data.u64 = tag});
}

static void watch(rt_channel *channel)
{
    uint32_t events =
        (channel->has_ended ? 0 : EPOLLIN) | (rt_queue_size(&channel->out) ? EPOLLOUT : 0);
    if (events != channel->watched)
        rt_watch_file(channel->poller,
                      !events            ? EPOLL_CTL_DEL
                      : channel->watched ? EPOLL_CTL_MOD
                                         : EPOLL_CTL_ADD,
                      channel->socket, events, channel->tag);
    channel->watched = events;
}

void rt_channel_open(rt_channel *channel, int socket, int poller, uint64_t tag)
{
    *channel = (rt_channel){.socket = socket, .poller = poller, .tag = tag};
    watch(channel);
}

void rt_channel_close(rt_channel *channel)
{
    /* A child that has just been forked may still hold the socket, and with it the watch. */
    epoll_ctl(channel->poller, EPOLL_CTL_DEL, channel->socket, NULL);
    close(channel->socket);
    free(channel->in.data);
    free(channel->out.data);
    *channel = (rt_channel){.socket = -1, .has_ended = true};
}

bool rt_channel_read(rt_channel *channel)
{
    size_t before = rt_queue_size(&channel->in);
    for (int i = 0; i < MAX_READS_AT_ONCE && !channel->has_ended; i++) {
        uint8_t bytes[READ_BYTES];
        ssize_t size = recv(channel->socket, bytes, sizeof bytes, MSG_DONTWAIT);
        channel->has_ended = size == 0 || (size < 0 && errno != EAGAIN && errno != EINTR);
        if (size > 0)
            rt_queue_push(&channel->in, (rt_bytes){bytes, (size_t)size});
        if (size < READ_BYTES)
            break;
    }
    watch(channel);
    return rt_queue_size(&channel->in) > before;
}

bool rt_channel_flush(rt_channel *channel)
{
    rt_bytes waiting = rt_queue_from(&channel->out, 0);
    if (waiting.size == 0)
        return true;
    ssize_t size = send(channel->socket, waiting.data, waiting.size, MSG_DONTWAIT | MSG_NOSIGNAL);
    if (size >= 0 || (errno != EAGAIN && errno != EINTR))
        rt_queue_drop(&channel->out, size < 0 ? waiting.size : (size_t)size);
    watch(channel);
    return rt_queue_size(&channel->out) == 0;
}

typedef struct envelope {
    struct msghdr header;
    struct iovec vectors[2];
    char byte;
    _Alignas(struct cmsghdr) char control[CMSG_SPACE(sizeof(int))];
} envelope;

static void prepare(envelope *letter, rt_bytes preamble)
{
    memset(letter, 0, sizeof *letter);
    letter->vectors[0] = (struct iovec){&letter->byte, 1};
    letter->vectors[1] = (struct iovec){(void *)preamble.data, preamble.size};
    letter->header = (struct msghdr){.msg_iov = letter->vectors,
                                     .msg_iovlen = 2,
                                     .msg_control = letter->control,
                                     .msg_controllen = sizeof letter->control};
}

bool rt_pass_socket(int chute, int socket, rt_bytes preamble)
{
    envelope letter;
    prepare(&letter, preamble);
    struct cmsghdr *rights = (struct cmsghdr *)letter.control;
    rights->cmsg_len = CMSG_LEN(sizeof socket);
    rights->cmsg_level = SOL_SOCKET;
    rights->cmsg_type = SCM_RIGHTS;
    memcpy(CMSG_DATA(rights), &socket, sizeof socket);
    return sendmsg(chute, &letter.header, MSG_DONTWAIT | MSG_NOSIGNAL) > 0;
}

int rt_take_socket(int chute, rt_preamble *preamble)
{
    envelope letter;
    prepare(&letter, RT_BYTES_OF(preamble->bytes));
    ssize_t size = recvmsg(chute, &letter.header, MSG_DONTWAIT | MSG_CMSG_CLOEXEC);
    /* A process that is out of files gets the byte without the socket. */
    const struct cmsghdr *rights = size > 0 ? CMSG_FIRSTHDR(&letter.header) : NULL;
    int socket = -1;
    preamble->size = size > 0 ? (size_t)size - 1 : 0;
    if (rights && rights->cmsg_type == SCM_RIGHTS && rights->cmsg_len == CMSG_LEN(sizeof socket))
        memcpy(&socket, CMSG_DATA(rights), sizeof socket);
    return socket;
}
