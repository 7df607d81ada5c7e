-- name: commit
COMMIT

-- name: identify_store
INSERT INTO store (id, created_at, last_letter_id) VALUES ($1, $2, 0)

-- name: read_store_id
SELECT id FROM store

-- name: add_letter
INSERT INTO letters ({standing}, id) VALUES ({standing values}, {id})

-- name: change_letter
UPDATE letters SET ({standing}) = ({standing values}) WHERE id = {id} AND version = $1 - 1

-- name: remove_letter
DELETE FROM letters WHERE id = $1 AND version = $2

-- name: add_record
INSERT INTO records ({content}, failure_reason, causes, headers, wrapped, record_key, record_value,
    readable_headers, is_text, id)
VALUES ({content values}, $22, $23, $24, $25, $26, $27, $28, $29, $30)

-- name: read_record
SELECT {content}, coalesce(failure_reason, error_class || ': ' || error_message), causes, headers,
    wrapped, record_key, record_value
FROM records WHERE id = $1

-- name: show_headers
UPDATE records SET readable_headers = $2 WHERE id = $1 AND readable_headers IS NULL

-- name: remove_record
DELETE FROM records WHERE id = $1 RETURNING headers

-- name: add_history
INSERT INTO history (letter_id, version, at, state, person, rule, policy_version, reason)
VALUES ($1, $2, $3, $4, $5, $6, $7, $8)

-- name: add_first_history
INSERT INTO history (letter_id, version, at, state, rule, policy_version, reason)
SELECT id, version, received_at, state, rule, policy_version, reason FROM letters
WHERE id = $1 AND version = 1

-- name: read_history
SELECT at, state, person, rule, policy_version, reason, version FROM history WHERE letter_id = $1
UNION ALL
SELECT received_at, state, NULL, rule, policy_version, reason, version FROM letters
WHERE id = $1 AND version = 1
ORDER BY version

-- name: remove_history
DELETE FROM history WHERE letter_id = $1

-- name: find_finished
-- A message stays while any of its trips is unfinished or recent.
SELECT l.root_id FROM letters l
WHERE l.group_id = $1 AND l.changed_at < $2
    AND (l.state = 'recovered' OR l.state = 'discarded' OR l.state = 'resolved')
    AND NOT EXISTS (
        SELECT 1 FROM letters trip
        WHERE (trip.id = l.root_id OR (trip.root_id = l.root_id AND trip.parent_id IS NOT NULL))
            AND (trip.changed_at >= $2
                OR trip.state NOT IN ('recovered', 'returned', 'discarded', 'resolved')))
ORDER BY l.changed_at LIMIT $3

-- name: keep_fragment
INSERT INTO fragments (digest, uses, content) VALUES ($1, $2, $3)
ON CONFLICT (digest) DO UPDATE SET uses = fragments.uses + excluded.uses

-- name: release_fragment
UPDATE fragments SET uses = uses + $2 WHERE digest = $1 RETURNING uses

-- name: remove_fragment
DELETE FROM fragments WHERE digest = $1

-- name: read_fragment
SELECT content FROM fragments WHERE digest = $1
