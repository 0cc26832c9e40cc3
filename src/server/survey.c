#include "server/survey.h"

#include "base/text.h"
#include "server/peer_channel.h"

#include <stdlib.h>

/* Keeps the slowest: whenever it is full, the quicker half goes. */
typedef struct roll {
    char search[RT_MAX_SEARCH_BYTES + 1];
    rt_connection_row rows[2 * RT_MAX_SURVEYED_CONNECTIONS];
    uint32_t count, least_rtt_us;
    uint64_t matches;
} roll;

int rt_slowest_first(const void *a, const void *b)
{
    const rt_connection_row *left = a;
    const rt_connection_row *right = b;
    if (left->rtt_us != right->rtt_us)
        return left->rtt_us > right->rtt_us ? -1 : 1;
    return (left->seat > right->seat) - (left->seat < right->seat);
}

static void cut(roll *found)
{
    if (found->count <= RT_MAX_SURVEYED_CONNECTIONS)
        return;
    qsort(found->rows, found->count, sizeof *found->rows, rt_slowest_first);
    found->count = RT_MAX_SURVEYED_CONNECTIONS;
    found->least_rtt_us = found->rows[found->count - 1].rtt_us + 1;
}

static void add_seat(roll *found, const rt_hosted_room *hosted, rt_seat seat, const rt_peer *peer)
{
    const rt_seat_state *state = &hosted->room->seats[seat];
    if (*found->search && !strcasestr(state->name, found->search) &&
        !strcasestr(rt_player(hosted->room, seat), found->search))
        return;
    found->matches++;
    if ((peer ? peer->link.path.rtt_us : 0) < found->least_rtt_us)
        return;
    rt_connection_row *row = &found->rows[found->count++];
    *row = (rt_connection_row){.room = hosted->by_id.key, .seat = (uint32_t)seat};
    RT_SET_TEXT(row->name, state->name);
    RT_SET_TEXT(row->player, rt_player(hosted->room, seat));
    if (peer) {
        RT_SET_TEXT(row->transport, rt_peer_transport_name(peer));
        row->rtt_us = peer->link.path.rtt_us;
        row->loss_down = peer->link.path.loss;
        row->loss_up = peer->link.incoming_loss;
        row->state_bytes = peer->budget.sent_bytes;
        row->connected_s = (uint32_t)((peer->host->now_us - peer->began_us) / 1000000);
    }
    if (found->count == RT_LENGTH(found->rows))
        cut(found);
}

static uint64_t list_connections(const rt_host *host, const rt_hosted_room *hosted, rt_bytes search,
                                 rt_queue *rows)
{
    roll *found = RT_NEW(roll, 1);
    if (search.size > 0)
        memcpy(found->search, search.data, RT_MIN(search.size, RT_MAX_SEARCH_BYTES));
    for (uint32_t seat = 0; hosted && seat < rt_all_seats(hosted->room->schema); seat++)
        if (hosted->room->seats[seat].occupant == RT_PERSON)
            add_seat(found, hosted, (rt_seat)seat, hosted->seats[seat].peer);
    for (uint32_t i = 0; !hosted && i < host->peers.count; i++) {
        const rt_peer *peer = host->peers.items[i];
        if (peer->room)
            add_seat(found, peer->room, peer->seat, peer);
    }
    cut(found);
    rt_queue_push(rows,
                  (rt_bytes){(const uint8_t *)found->rows, found->count * sizeof *found->rows});
    uint64_t matches = found->matches;
    free(found);
    return matches;
}

void rt_answer_survey(rt_host *host, const rt_memo *question)
{
    rt_hosted_room *hosted = rt_host_find_room(host, question->room);
    rt_memo answer = {RT_MEMO_SURVEYED, .key = question->key, .number = RT_SURVEY_FAILED};
    rt_queue rows = {0};
    if (question->number == RT_SURVEY_CONNECTIONS && (hosted || !question->room)) {
        answer.number = list_connections(host, hosted, question->body, &rows);
    } else if (question->number == RT_SURVEY_START_METER && hosted) {
        rt_start_usage(hosted);
        answer.number = 0;
    } else if (question->number == RT_SURVEY_STOP_METER && hosted) {
        answer.number = rt_stop_usage(hosted, &rows);
    }
    answer.body = rt_queue_from(&rows, 0);
    rt_host_tell(host, answer);
    free(rows.data);
}
