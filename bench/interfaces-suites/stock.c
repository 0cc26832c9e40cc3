/* `stock fill FOLDER ROWS` makes a database with ROWS scores, a tenth as many on a past day's
 * board, a tenth as many records and counters, and a twentieth as many records of the ledger.
 * `stock ask FOLDER ROWS` then prints what each kind of request costs there, as JSON. */
#include "../store_requests.h"

#include <stdio.h>
#include <time.h>

enum { ASKED = 2000 };

static void fill(rt_store *store, uint32_t rows)
{
    ask_many(store, &(request_kind){.verb = RT_STORE_SCORE}, rows, 0);
    ask_many(store, &(request_kind){.verb = RT_STORE_SCORE, .span = RT_BOARD_DAILY}, rows / 10, 0);
    ask_many(store, &(request_kind){.verb = RT_STORE_WRITE}, rows / 10, 0);
    ask_many(store, &(request_kind){.verb = RT_STORE_ADD}, rows / 10, 0);
    ask_many(store, &(request_kind){.verb = RT_STORE_APPEND}, rows / 80, 0);
    submit(store, (rt_store_request){.verb = RT_STORE_END, .once.room = 1});
}

static void ask(rt_store *store, uint32_t rows)
{
    for (const request_kind *kind = request_kinds; kind->name; kind++) {
        bool is_ranked = kind->verb == RT_STORE_SCORE || kind->verb == RT_STORE_AROUND ||
                         kind->verb == RT_STORE_PAGE;
        clock_t before = clock();
        int64_t start_ns = now_ns();
        ask_many(store, kind, ASKED, is_ranked ? rows : rows / (kind->rows ? 40 : 10));
        printf("%s\"%s\": {\"cpuMs\": %f, \"wallMs\": %f}", kind == request_kinds ? "{" : ", ",
               kind->name, (double)(clock() - before) * 1000 / CLOCKS_PER_SEC / ASKED,
               (double)(now_ns() - start_ns) / NS_PER_MS / ASKED);
    }
    puts("}");
}

int main(int count, char **words)
{
    require(count == 4, "usage: stock fill|ask FOLDER ROWS");
    rt_store *store = open_store((rt_store_desc){.folder = words[2]});
    (strcmp(words[1], "fill") == 0 ? fill : ask)(store, parse_number(words[3], 1000, 100000000));
    rt_store_close(store);
}
