-- Statements that each engine spells its own way, and those that PostgreSQL does better in its own.

-- name: begin_write
BEGIN ISOLATION LEVEL READ COMMITTED

-- name: take_turn
SELECT 1 FROM pg_advisory_xact_lock(1684828528)

-- name: begin_read
BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY

-- name: read_format
-- The format version, whether this is a dlqp store, and whether it is empty. It reads the catalog
-- itself, whose caches may not have heard of a store that was made while we waited for our turn.
SELECT CAST(substring(min(d.description) FROM '^dlqp store format (\d+)') AS bigint),
    coalesce(min(d.description) LIKE 'dlqp store format %', false), count(*) = 0
FROM pg_class c
JOIN pg_namespace n ON n.oid = c.relnamespace AND n.nspname = 'dlqp'
LEFT JOIN pg_description d ON d.objoid = c.oid AND d.objsubid = 0 AND c.relname = 'store'

-- name: read_clock
SELECT CAST(floor(extract(epoch FROM clock_timestamp()) * 1000) AS bigint)

-- name: live_size
-- The files do not shrink when rows go, so this adds up what the letters hold.
SELECT coalesce(sum(letters), 0) + pg_table_size('fragments') FROM totals WHERE name = 'bytes'

-- name: allow_slow_transfer
SELECT set_config('application_name', 'dlqp ' || $1 || ' ' || $2, true),
    set_config('idle_in_transaction_session_timeout', '10min', true)

-- name: end_frozen_sessions
-- No time-out of the server's covers a client that froze half way through a pipeline or a COPY.
-- Nor can it tell that from a slow transfer, so a session that expects one names its instance, and
-- gets longer for as long as that instance renews its lease. An instance ($1) also ends those of
-- its own that it no longer lists ($2): their connection broke, and the server has not heard.
SELECT pg_terminate_backend(a.pid) FROM pg_stat_activity a
LEFT JOIN instances i ON i.id = split_part(a.application_name, ' ', 2)
    AND (i.id <> $1 OR split_part(a.application_name, ' ', 3) = ANY (CAST(numbers($2) AS text[])))
    AND i.seen_at > extract(epoch FROM clock_timestamp() - interval '10 seconds') * 1000
WHERE split_part(a.application_name, ' ', 1) = 'dlqp'
    AND a.datname = current_database() AND a.usename = current_user
    AND a.wait_event IN ('ClientRead', 'ClientWrite') AND a.state <> 'idle'
    AND a.state_change < clock_timestamp()
        - CASE WHEN i.id IS NULL THEN interval '10 seconds' ELSE interval '10 minutes' END
    AND EXISTS (SELECT 1 FROM pg_locks k
                WHERE k.pid = a.pid AND k.locktype IN ('advisory', 'transactionid'))

-- name: remove_old_leases
DELETE FROM instances WHERE id IN (SELECT id FROM instances WHERE seen_at < $1 FOR UPDATE SKIP LOCKED)

-- name: reserve_letter_ids
-- Each row begins a run of numbers.
SELECT nextval('letter_ids') FROM generate_series(1, $1)

-- name: add_letter
COPY letters ({standing}, id) FROM STDIN (FORMAT binary)

-- name: add_record
COPY records ({content}, failure_reason, causes, headers, wrapped, record_key, record_value,
    readable_headers, is_text, id) FROM STDIN (FORMAT binary)

-- name: add_history
COPY history (letter_id, version, at, state, person, rule, policy_version, reason)
FROM STDIN (FORMAT binary)

-- name: find_group
-- Intake finds its groups before it takes its turn; the lock keeps an empty one from being removed.
SELECT id FROM failure_groups WHERE broker = $1 AND dlq = $2 AND fingerprint = $3 FOR KEY SHARE

-- name: remove_empty_groups
DELETE FROM failure_groups WHERE id IN (
    SELECT id FROM failure_groups g
    WHERE NOT EXISTS (SELECT 1 FROM tallies WHERE group_id = g.id AND letters > 0)
    FOR UPDATE SKIP LOCKED)

-- name: where_search
EXISTS (SELECT 1 FROM records r WHERE r.id = l.id AND (
    strpos(lower(coalesce(r.failure_reason, r.error_class || ': ' || r.error_message)),
        lower(@ COLLATE "C")) > 0
    OR strpos(lower(r.causes), lower(@ COLLATE "C")) > 0
    OR strpos(lower(l.reason), lower(@ COLLATE "C")) > 0 OR strpos(r.original_message_id, @) > 0
    OR position(convert_to(@, 'UTF8') IN r.key) > 0
    OR position(convert_to(@, 'UTF8') IN r.value) > 0))

-- name: read_last_letter_id
SELECT CASE WHEN is_called THEN last_value ELSE 0 END FROM letter_ids

-- name: finish_copy
SELECT continue_numbering($1)

-- name: list_tables
-- Each with its number of columns.
SELECT relname, relnatts FROM pg_class WHERE relnamespace = 'dlqp'::regnamespace AND relkind = 'r'
ORDER BY relname

-- name: allow_long_waits
SET LOCAL idle_in_transaction_session_timeout = 0

-- name: copy_row
COPY {table} FROM STDIN (FORMAT binary)
