/* Keeps a partition's position true, through retention, compaction and a recreated topic.
 *
 * Offsets alone cannot tell a recreated topic from the old one. So a position remembers the last
 * record it stored or passed over, and after any silence that record is fetched again before
 * reading goes on. */
#include "broker/kafka_source.h"

#include "base/log.h"

#include <inttypes.h>
#include <xxhash.h>

/* Silences long enough for a topic to be replaced. The first is below our fetch.error.backoff.ms,
 * which librdkafka before 2.10 always waits out. Partitions with a backlog take turns. */
enum { SILENCE_AT_END = 250, SILENCE_IN_BACKLOG = 10 * SECOND };

/* In place of a digest: no record stood at the offset, or one that could not be read. */
static const int64_t NO_RECORD = UNKNOWN, UNREADABLE_RECORD = -1;

struct partition *kafka_find_partition(struct kafka_source *source, const char *name,
                                       int32_t number)
{
    struct topic *topic = g_tree_lookup(source->topics, name);
    if (!topic || number < 0)
        return NULL;
    topic_grow(topic, (size_t)number + 1);
    return topic->partitions->pdata[number];
}

static struct position first_position(const struct topic *topic, int64_t number, int64_t version)
{
    return (struct position){topic->name, number, 0, 0, UNKNOWN, UNKNOWN, UNKNOWN, version};
}

void topic_grow(struct topic *topic, size_t count)
{
    while (topic->partitions->len < count) {
        struct partition *partition = g_new(struct partition, 1);
        struct position first = first_position(topic, topic->partitions->len, 0);
        *partition = (struct partition){topic, first, first, .end = UNKNOWN};
        g_ptr_array_add(topic->partitions, partition);
    }
}

bool topic_read_positions(struct kafka_source *source, struct topic *topic)
{
    SCOPED_ARENA(arena);
    struct positions stored = {0};
    const struct source_options *options = &source->options;
    source->store_error.message[0] = '\0';
    if (options->read_positions && !options->read_positions(options->context, &arena, topic->name,
                                                            &stored, &source->store_error))
        return false;
    for (size_t i = 0; i < stored.count; i++) {
        struct position position = stored.items[i];
        struct partition *partition =
            kafka_find_partition(source, topic->name, (int32_t)position.partition);
        position.dlq = topic->name;
        if (!partition->moved && position.version > partition->position.version)
            partition->position = partition->stored = position;
    }
    return true;
}

void partition_move(struct kafka_source *source, struct partition *partition, int64_t next)
{
    partition->position.next = next;
    if (!partition->moved)
        g_ptr_array_add(source->moved, partition);
    partition->moved = true;
}

int64_t partition_begin_check(struct partition *partition)
{
    const struct position *position = &partition->position;
    bool has_last = position->last_offset != UNKNOWN;
    partition->mode = has_last         ? PARTITION_CHECKING
                      : position->next ? PARTITION_ANCHORING
                                       : PARTITION_READING;
    partition->at_end = partition->is_adrift = false;
    partition->heard_at = clock_steady();
    return has_last ? position->last_offset : MAX(position->next - 1, 0);
}

void partition_seek(struct kafka_source *source, struct partition *partition, int64_t offset)
{
    rd_kafka_topic_t *topic =
        rd_kafka_topic_new(source->consumer.handle, partition->topic->name, NULL);
    partition->is_adrift =
        rd_kafka_seek(topic, (int32_t)partition->position.partition, offset, KAFKA_QUERY_TIMEOUT);
    rd_kafka_topic_destroy(topic);
    partition->at_end = false;
}

static void start_over(struct kafka_source *source, struct partition *partition)
{
    struct position *position = &partition->position;
    log_message(LOG_WARN, "intake.topic_recreated",
                "%s partition %" PRId64 " no longer holds what was stored up to offset %" PRId64
                ": it was recreated or cut short. Reading it from its start",
                position->dlq, position->partition, position->next);
    *position = first_position(partition->topic, position->partition, position->version);
    partition_move(source, partition, 0);
    partition->mode = PARTITION_READING;
    partition->topic->goal_at = 0;
    partition_seek(source, partition, 0);
}

/* Not rd_kafka_query_watermark_offsets(), which before 2.3 ignores its timeout. */
static bool query_edge(struct kafka_source *source, const struct partition *partition, int64_t edge,
                       int64_t *offset)
{
    g_autoptr(rd_kafka_topic_partition_list_t) list =
        kafka_query_offsets(source, partition->topic->name, partition->position.partition, 1, edge);
    if (list)
        *offset = list->elems[0].offset;
    return list != NULL;
}

static void skip_expired(struct kafka_source *source, struct partition *partition, int64_t low)
{
    if (low <= partition->position.next)
        return;
    partition->topic->expired += low - partition->position.next;
    partition_move(source, partition, low);
}

/* The broker has dropped it, which later checks need not find out again. */
static void forget_last_record(struct kafka_source *source, struct partition *partition)
{
    partition->position.last_digest = NO_RECORD;
    partition->mode = PARTITION_READING;
    partition_move(source, partition, partition->position.next);
}

/* The fetch did not bring the offset that we expected, but `found`. */
static void reconcile(struct kafka_source *source, struct partition *partition, int64_t found)
{
    const struct position *position = &partition->position;
    int64_t low, high;
    bool answered = query_edge(source, partition, RD_KAFKA_OFFSET_BEGINNING, &low) &&
                    query_edge(source, partition, RD_KAFKA_OFFSET_END, &high);
    if (answered && high < position->next) {
        start_over(source, partition);
    } else if (answered && partition->mode != PARTITION_ANCHORING && low > position->last_offset) {
        skip_expired(source, partition, low);
        forget_last_record(source, partition);
        partition_seek(source, partition, position->next);
    } else if (answered && partition->mode == PARTITION_CHECKING && found > position->last_offset) {
        partition->mode = PARTITION_RESCANNING;
        partition_seek(source, partition, low);
    } else {
        partition_seek(source, partition, partition_begin_check(partition));
    }
}

/* Most gaps are transaction markers, so the broker is asked at most once a second. */
static void explain_gap(struct kafka_source *source, struct partition *partition, int64_t found)
{
    int64_t low;
    if (clock_steady() < source->next_gap_check)
        return;
    if (query_edge(source, partition, RD_KAFKA_OFFSET_BEGINNING, &low))
        skip_expired(source, partition, MIN(low, found));
    source->next_gap_check = clock_steady() + SECOND;
}

static int64_t digest_of(const rd_kafka_message_t *message, millis timestamp)
{
    uint64_t digest = XXH3_64bits_withSeed(message->key, message->key_len, timestamp);
    return (int64_t)(XXH3_64bits_withSeed(message->payload, message->len, digest) >> 1);
}

/* What comes again after its check needs no other, or a slow fetch would never be taken. */
static bool needs_check(struct partition *partition, struct sighting seen)
{
    millis now = clock_steady(), silence = now - partition->heard_at;
    bool takes_turns = partition->is_behind && !partition->at_end;
    partition->heard_at = now;
    /* The broker tells the end only a fetch later. The last offset may be a transaction marker. */
    partition->is_behind = partition->end > MAX(seen.offset + 2, partition->position.next);
    if (partition->mode != PARTITION_READING || partition->position.last_offset == UNKNOWN ||
        silence <= (takes_turns ? SILENCE_IN_BACKLOG : SILENCE_AT_END) ||
        (seen.offset == partition->doubted.offset && seen.digest == partition->doubted.digest))
        return false;
    partition->doubted = seen;
    return true;
}

static void remember(struct kafka_source *source, struct partition *partition, int64_t offset,
                     int64_t digest, millis timestamp)
{
    struct position *position = &partition->position;
    position->last_offset = offset;
    position->last_digest = digest;
    position->newest_time = MAX(position->newest_time, timestamp);
    partition->mode = PARTITION_READING;
    partition->at_end = false;
    partition_move(source, partition, offset + 1);
}

/* The fetch went straight to `found`. That ends a check which expects no record before it. */
static void note_absence(struct kafka_source *source, struct partition *partition, int64_t found)
{
    const struct position *position = &partition->position;
    if (found < position->next)
        return;
    if (partition->mode == PARTITION_ANCHORING)
        remember(source, partition, position->next - 1, NO_RECORD, clock_now());
    if (partition->mode == PARTITION_CHECKING && position->last_digest == NO_RECORD) {
        partition->mode = PARTITION_READING;
        partition->heard_at = clock_steady();
        source->next_gap_check = 0;
    }
}

bool partition_accept(struct kafka_source *source, struct partition *partition,
                      const rd_kafka_message_t *message)
{
    struct position *position = &partition->position;
    int64_t offset = message->offset;
    millis timestamp = rd_kafka_message_timestamp(message, NULL);
    int64_t digest = digest_of(message, timestamp);
    bool is_doubted = needs_check(partition, (struct sighting){offset, digest});
    note_absence(source, partition, offset);

    if (is_doubted) {
        partition_seek(source, partition, partition_begin_check(partition));
    } else if (partition->mode == PARTITION_ANCHORING && offset == position->next - 1) {
        remember(source, partition, offset, digest, MAX(timestamp, clock_now()));
    } else if (partition->mode == PARTITION_CHECKING && offset == position->last_offset) {
        partition->mode = PARTITION_READING;
        if (position->last_digest != UNREADABLE_RECORD && position->last_digest != digest)
            start_over(source, partition);
    } else if (partition->mode == PARTITION_RESCANNING && offset < position->next) {
        if (timestamp > position->newest_time)
            start_over(source, partition);
    } else if (partition->mode == PARTITION_CHECKING || offset < position->next) {
        reconcile(source, partition, offset);
    } else {
        if (offset > position->next)
            explain_gap(source, partition, offset);
        remember(source, partition, offset, digest, timestamp);
        return true;
    }
    return false;
}

/* librdkafka would fetch such a batch for ever, or pass over it. It does not say how many records
 * the batch has, so we step through its offsets until a fetch no longer brings it. */
bool partition_accept_unreadable(struct kafka_source *source, struct partition *partition,
                                 int64_t offset)
{
    int64_t high, next = partition->position.next;
    bool was_reading = partition->mode == PARTITION_READING;
    partition->heard_at = clock_steady();
    if (!query_edge(source, partition, RD_KAFKA_OFFSET_END, &high)) {
        partition_seek(source, partition, partition_begin_check(partition));
        return false;
    }
    if (high < next) {
        start_over(source, partition);
        return false;
    }
    bool is_next = was_reading && MAX(offset, next) < high;
    if (is_next)
        remember(source, partition, MAX(offset, next), UNREADABLE_RECORD, UNKNOWN);
    partition->mode = PARTITION_READING;
    partition_seek(source, partition, partition->position.next);
    return is_next;
}

void partition_reach_end(struct kafka_source *source, struct partition *partition, int64_t end)
{
    note_absence(source, partition, end);
    if (partition->mode == PARTITION_CHECKING || end < partition->position.next) {
        reconcile(source, partition, end);
        return;
    }
    /* A lone transaction marker needs no check: the record after it will have one. */
    if (end > partition->position.next + 1 &&
        needs_check(partition, (struct sighting){end, NO_RECORD})) {
        partition_seek(source, partition, partition_begin_check(partition));
        return;
    }
    if (partition->mode == PARTITION_RESCANNING)
        forget_last_record(source, partition);
    partition->at_end = true;
    /* Transaction markers and aborted records take offsets, but are never delivered. */
    if (end > partition->position.next) {
        explain_gap(source, partition, end);
        partition_move(source, partition, end);
    }
}
