/* The input is a JOIN's filter. It is refused in words, or leaves options that a room can have. */
#include "fuzz/lobby_world.h"

#include "lobby/filter.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static rt_sim *sim;
    if (!sim) {
        sim = start_lobby();
        rt_sim_connect(sim, &(rt_client_desc){.game = "g", .options = "t=ab"}, NULL);
        rt_sim_run(sim, 100000);
    }
    const rt_lobby_room *room = (rt_lobby_room *)rt_index_next(&sim->lobby->directory.rooms, NULL);
    const rt_type *record = room->edition->schema->options;
    char *text = rt_duplicate(data, RT_MIN(size, RT_MAX_JOIN_TEXT_BYTES));
    void *options = rt_duplicate(room->options, record->size);
    rt_filter filter;
    rt_error error = {""};
    if (rt_filter_parse(&filter, room->edition->schema, text, options, &error) != RT_OK) {
        RT_ASSERT(*error.text, "a refusal says why");
    } else {
        const rt_field *secret = rt_find_field(record, "s");
        RT_ASSERT(*(const int32_t *)rt_at(options, secret->offset) == 0, "a `server` option stays");
        RT_ASSERT(!rt_filter_passes(&filter, room) || rt_value_same(record, options, room->options),
                  "a room that passes has the options that the filter sets");
    }
    rt_filter_free(&filter);
    free(options);
    free(text);
    return 0;
}
