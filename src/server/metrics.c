/* The node's figures, as Prometheus text. */
#include "server/pages.h"

#include <inttypes.h>
#include <string.h>

static void write_metric(FILE *out, const char *name, const char *help, uint64_t value)
{
    fprintf(out, "# HELP roomtick_%s %s\n# TYPE roomtick_%s %s\nroomtick_%s %" PRIu64 "\n", name,
            help, name, strstr(name, "_total") ? "counter" : "gauge", name, value);
}

static void write_metrics(FILE *out, const rt_node *node)
{
    rt_host_stats stats = rt_crew_stats(node);
    static const char lateness[] = "roomtick_tick_lateness_seconds";
    write_metric(out, "connections", "Open connections.", stats.connections);
    write_metric(out, "rooms", "Running rooms.", stats.rooms);
    write_metric(out, "ticks_total", "Ticks run.", stats.ticks);
    write_metric(out, "skipped_ticks_total", "Ticks given up after a stall.", stats.skipped_ticks);
    write_metric(out, "frames_total", "State updates sent.", stats.frames);
    write_metric(out, "skipped_frames_total", "Updates not sent to a client that was behind.",
                 stats.skipped_frames);
    write_metric(out, "dropped_packets_total", "Forged, repeated or meaningless datagrams.",
                 stats.dropped_packets);
    write_metric(out, "refused_messages_total", "Malformed or too frequent messages.",
                 stats.refused_messages);
    write_metric(out, "resyncs_total", "Whole states sent after a wrong hash.", stats.resyncs);
    write_metric(out, "resumes_total", "Seats reclaimed with a ticket.", stats.resumes);
    write_metric(out, "redirects_total", "Clients sent to another worker.", stats.redirects);
    write_metric(out, "workers", "Processes that run rooms.", node->worker_count);
    write_metric(out, "worker_deaths_total", "Workers that were replaced.", node->worker_deaths);
    rt_dialect_stats foreign = rt_gateways_stats(node);
    write_metric(out, "dialect_connections", "Clients of other protocols.", foreign.connections);
    write_metric(out, "dialect_dropped_total",
                 "Their short, oversized, unknown or malformed packets.", foreign.dropped);
    write_metric(out, "dialect_resends_total", "Packets that they had to be sent again.",
                 foreign.resends);
    fprintf(out, "# HELP %s How long after its time a tick began.\n# TYPE %s histogram\n", lateness,
            lateness);
    uint64_t count = 0;
    for (uint32_t i = 0; i < RT_LATENESS_BUCKETS - 1; i++)
        fprintf(out, "%s_bucket{le=\"%g\"} %" PRIu64 "\n", lateness, rt_lateness_bounds_us[i] / 1e6,
                count += stats.lateness[i]);
    count += stats.lateness[RT_LATENESS_BUCKETS - 1];
    fprintf(out, "%s_bucket{le=\"+Inf\"} %" PRIu64 "\n%s_sum %.6f\n%s_count %" PRIu64 "\n",
            lateness, count, lateness, (double)stats.lateness_sum_us / 1e6, lateness, count);
}

void rt_serve_metrics(rt_node *node, const rt_http_request *request)
{
    rt_http_answer(node->http, request->id,
                   rt_written_page("text/plain; version=0.0.4", write_metrics, node));
}
