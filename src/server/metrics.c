/* The node's figures, as Prometheus text. docs/operating.md has the same list. */
#include "server/pages.h"

#include "server/desk.h"

#include <inttypes.h>
#include <string.h>

static void write_heading(FILE *out, const char *name, const char *help, const char *type)
{
    fprintf(out, "# HELP roomtick_%s %s\n# TYPE roomtick_%s %s\n", name, help, name, type);
}

void rt_write_metric(FILE *out, const char *name, const char *help, uint64_t value)
{
    write_heading(out, name, help, strstr(name, "_total") ? "counter" : "gauge");
    fprintf(out, "roomtick_%s %" PRIu64 "\n", name, value);
}

/* `per_unit` of the histogram's numbers make one of the metric's. */
static void write_histogram(FILE *out, const char *name, const char *help,
                            const rt_histogram *histogram, const rt_bounds bounds, double per_unit)
{
    write_heading(out, name, help, "histogram");
    uint64_t count = 0;
    for (uint32_t i = 0; i < RT_BUCKETS - 1; i++)
        fprintf(out, "roomtick_%s_bucket{le=\"%g\"} %" PRIu64 "\n", name, bounds[i] / per_unit,
                count += histogram->buckets[i]);
    count += histogram->buckets[RT_BUCKETS - 1];
    fprintf(out, "roomtick_%s_bucket{le=\"+Inf\"} %" PRIu64 "\n", name, count);
    fprintf(out, "roomtick_%s_sum %.15g\n", name, (double)histogram->sum / per_unit);
    fprintf(out, "roomtick_%s_count %" PRIu64 "\n", name, count);
}

static void write_histograms(FILE *out, const rt_host_stats *stats)
{
    write_histogram(out, "tick_duration_seconds", "How long a tick took, with making its updates.",
                    &stats->tick_us, rt_tick_bounds_us, 1e6);
    write_histogram(out, "tick_lateness_seconds", "How long after its time a tick began.",
                    &stats->lateness_us, rt_tick_bounds_us, 1e6);
    write_histogram(out, "frame_size_bytes", "The size of a state update to one client.",
                    &stats->frame_bytes, rt_frame_bounds_bytes, 1);
    write_histogram(out, "round_trip_seconds", "A client's round trip, each second that it speaks.",
                    &stats->round_trip_us, rt_round_trip_bounds_us, 1e6);
    write_histogram(out, "packet_loss_ratio", "The part of its datagrams that a client missed.",
                    &stats->loss_ppm, rt_loss_bounds_ppm, 1e6);
}

static void write_metrics(FILE *out, const rt_node *node)
{
    rt_host_stats stats = rt_crew_stats(node);
    rt_dialect_stats foreign = rt_gateways_stats(node);
    const struct {
        const char *name, *help;
        uint64_t value;
    } metrics[] = {
        {"connections", "Open connections.", stats.connections},
        {"rooms", "Running rooms.", stats.rooms},
        {"workers", "Processes that run rooms.", node->worker_count},
        {"ready", "1 unless the node is draining or stopping.", rt_node_is_ready(node)},
        {"worker_deaths_total", "Workers that were replaced.", node->worker_deaths},
        {"ticks_total", "Ticks run.", stats.ticks},
        {"skipped_ticks_total", "Ticks given up after a stall.", stats.skipped_ticks},
        {"frames_total", "State updates sent.", stats.frames},
        {"skipped_frames_total", "Updates not sent to a client that was behind.",
         stats.skipped_frames},
        {"sent_bytes_total", "To clients: UDP payload, and what WebSocket and WebRTC carry.",
         stats.sent_bytes},
        {"received_bytes_total", "From clients, counted likewise.", stats.received_bytes},
        {"dropped_packets_total", "Forged, repeated or meaningless datagrams.",
         stats.dropped_packets},
        {"refused_messages_total", "Malformed or too frequent messages.", stats.refused_messages},
        {"resyncs_total", "Whole states sent after a wrong hash.", stats.resyncs},
        {"resumes_total", "Seats reclaimed with a ticket.", stats.resumes},
        {"redirects_total", "Clients sent to another worker.", stats.redirects},
        {"foreign_writes_total", "Clients' writes to another's entity.", stats.foreign_writes},
        {"stale_writes_total", "Writes that were replayed or out of order.", stats.stale_writes},
        {"invalid_writes_total", "Writes beyond a range, a speed or a limit.",
         stats.invalid_writes},
        {"vetoed_writes_total", "Writes that the rules refused.", stats.vetoed_writes},
        {"host_changes_total", "Times that a room's host role changed hands.", stats.host_changes},
        {"webrtc_connections", "Connections whose updates go over WebRTC.",
         stats.webrtc_connections},
        {"webrtc_fallbacks_total", "Times that a WebSocket took over from a silent WebRTC channel.",
         stats.webrtc_fallbacks},
        {"dialect_connections", "Clients of other protocols.", foreign.connections},
        {"dialect_dropped_total", "Their short, oversized, unknown or malformed packets.",
         foreign.dropped},
        {"dialect_resends_total", "Packets that they had to be sent again.", foreign.resends},
    };
    for (size_t i = 0; i < RT_LENGTH(metrics); i++)
        rt_write_metric(out, metrics[i].name, metrics[i].help, metrics[i].value);
    write_histograms(out, &stats);
    rt_write_desk_metrics(out, node->desk);
    rt_cluster_write_metrics(node, out);
}

void rt_serve_metrics(rt_node *node, const rt_http_request *request)
{
    rt_http_answer(node->http, request->id,
                   rt_written_page("text/plain; version=0.0.4", write_metrics, node));
}
