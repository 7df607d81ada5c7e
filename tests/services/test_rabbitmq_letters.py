"""What RabbitMQ dead-letters, and where its replay goes."""

import json
from struct import pack

import pytest

from harness import REPOSITORY, envelope, failure_headers
from harness.rabbitmq import Wire, long_string
from harness.scenes import NO_TRIALS, letter, queues, replay_rule, story

QUORUM = {"x-queue-type": "quorum"}


def table(**fields):
    content = b"".join(pack("B", len(n)) + n.encode() + value for n, value in fields.items())
    return Wire(b"F" + pack(">I", len(content)) + content)


TYPED = {
    "flag": b"t\x01",
    "int8": b"b\xfe",
    "uint8": b"B\xfe",
    "int16": b"s\xff\xfe",
    "uint16": b"u\xff\xfe",
    "int32": b"I\xff\xff\xff\xfe",
    "uint32": b"i\xff\xff\xff\xfe",
    "int64": b"l" + pack(">q", -(2**63)),
    "float": b"f" + pack(">f", 0.1),
    "double": b"d" + pack(">d", 0.1 + 0.2),
    "decimal": b"D\x03" + pack(">I", 19990),
    "time": b"T" + pack(">Q", 1769860800),
    "void": b"V",
    "bytes": b"x" + pack(">I", 2) + b"\x00\xff",
    "invalid": long_string(b"\xc3\x28\x00"),
    "array": b"A" + pack(">I", 5) + b"s\x00\x07t\x00",
    "table": table(**{"$int8": b"b\x01", "in": table(ner=long_string(b'"q"'))}),
}


def rejecting(rabbitmq, arguments=None, dlq_arguments=None):
    """A work queue that dead-letters into its DLQ."""
    dlq = rabbitmq.queue("mail.dlq", dlq_arguments)
    return rabbitmq.queue("mail", {"x-dead-letter-exchange": dlq} | (arguments or {})), dlq


def replay_all(dlqp, dlq, replay=None, **rule):
    dlqp.configure(dlq, policy=[replay_rule(**rule)], replay=NO_TRIALS | (replay or {}))


def test_the_one_line_start_schedules_a_rejection_by_the_shipped_policy(rabbitmq, dlqp, store):
    source, dlq = rejecting(rabbitmq)
    rabbitmq.send(source, "welcome", "hello", message_id="m-1", timestamp=1769860800)
    rabbitmq.reject(source)
    policy = REPOSITORY / "policies/rabbitmq-retry.yaml"
    flags = ["--amqp", rabbitmq.url(), "--queue", dlq, "--policy", policy, "--listen", "off"]
    dlqp.start("run", *flags, "--store", store.location)
    dlqp.wait_for(scheduled=1)

    expected = {"format": "x-death", "source_queue": source, "source_exchange": source}
    expected |= {"death_reason": "rejected", "rule": "rejected", "key": "welcome"}
    expected |= {"original_message_id": "m-1", "original_time": "2026-01-31T12:00:00Z"}
    assert (expected | {"possible_duplicate": False}).items() <= dlqp.show(1).items()
    dlqp.service.stop()
    assert rabbitmq.count(dlq) == (0, 0)


@pytest.mark.parametrize("dlq_arguments", [None, QUORUM], ids=["classic", "quorum"])
def test_each_way_to_die_is_a_group_of_its_own(rabbitmq, dlqp, dlq_arguments):
    source, dlq = rejecting(rabbitmq, {"x-max-length": 1}, dlq_arguments)
    limited = rabbitmq.queue("sms", QUORUM | {"x-dead-letter-exchange": dlq, "x-delivery-limit": 0})
    rabbitmq.send(source, "", "expired", expiration="0")
    rabbitmq.send(source, "", "maxlen")
    rabbitmq.send(source, "", "rejected")
    rabbitmq.reject(source)
    rabbitmq.send(limited, "", "delivery_limit")
    rabbitmq.reject(limited, requeue=True)
    dlqp.configure(dlq)
    dlqp.start()
    dlqp.wait_for(review=4)

    for found in dlqp.list():
        assert found["death_reason"] == dlqp.show(found["id"])["value"]
    assert len(dlqp.groups()) == 4


def test_identical_messages_stay_apart_and_only_a_redelivery_is_marked(rabbitmq, dlqp):
    source, dlq = queues(rabbitmq)
    rabbitmq.publish_all(dlq, [letter(source)] * 3)
    rabbitmq.reject(dlq, requeue=True)
    dlqp.configure(dlq)
    dlqp.run_once()
    assert [found["possible_duplicate"] for found in dlqp.list()] == [True, False, False]
    shown = [dlqp.run("show", number, "--store", dlqp.store.location).stdout for number in (1, 2)]
    assert ["possible_duplicate" in text for text in shown] == [True, False]


def test_case_33_only_the_queue_that_failed_gets_the_replay(rabbitmq, dlqp):
    source, dlq = rejecting(rabbitmq)
    sibling, copied = rabbitmq.queue("audit"), rabbitmq.queue("copied")
    fanout = rabbitmq.exchange("events", "fanout", [(source, ""), (sibling, "")])
    rabbitmq.send(fanout, "k", "fanned")
    rabbitmq.send("", source, "copied", headers={"CC": [copied]})
    rabbitmq.reject(source)
    rabbitmq.reject(source)
    replay_all(dlqp, dlq, {"exchange": "default"})
    dlqp.start()
    dlqp.wait_for(replayed=2)

    fanned, with_copy = sorted(rabbitmq.read(source), key=lambda m: m.value, reverse=True)
    assert (fanned.value, with_copy.value) == (b"fanned", b"copied")
    assert with_copy.properties.headers["dlqp-original-cc"] == [copied]
    assert (rabbitmq.count(sibling)[0], rabbitmq.count(copied)[0]) == (1, 1)


@pytest.mark.parametrize(("exchange", "sibling_gets"), [("own", 1), ("original", 2)])
def test_the_original_exchange_is_opt_in(rabbitmq, dlqp, exchange, sibling_gets):
    source, dlq = rejecting(rabbitmq)
    sibling = rabbitmq.queue("audit")
    rabbitmq.send(rabbitmq.exchange("events", "fanout", [(source, ""), (sibling, "")]), "k", "{}")
    rabbitmq.reject(source)
    replay_all(dlqp, dlq, {"exchange": exchange})
    dlqp.start()
    dlqp.wait_for(replayed=1)
    assert [message.key for message in rabbitmq.read(source)] == [b"k"]
    assert rabbitmq.count(sibling)[0] == sibling_gets


def test_case_34_a_replay_keeps_the_key_that_its_next_death_is_routed_by(rabbitmq, dlqp):
    dlq = rabbitmq.queue("mail.dlq")
    dead = rabbitmq.exchange("dead", "direct", [(dlq, "mail.welcome")])
    source = rabbitmq.queue("mail", {"x-dead-letter-exchange": dead})
    rabbitmq.send(source, "mail.welcome", "{}")
    replay_all(dlqp, dlq, max_replays=2)
    dlqp.start()

    trips = [rabbitmq.reject(source) for _ in range(3)]
    dlqp.wait_for(returned=2, review=1)
    assert [trip.header("dlqp-replay") for trip in trips] == [None, b"1", b"2"]
    assert all(trip.key == b"mail.welcome" and not trip.application_headers for trip in trips)
    assert {found["source_exchange"] for found in dlqp.list()} == {source}


@pytest.mark.parametrize("exchange", ["own", "default"])
def test_case_35_a_queue_that_has_gone_is_unroutable(rabbitmq, dlqp, exchange):
    source, dlq = queues(rabbitmq)
    replay_all(dlqp, dlq, {"exchange": exchange})
    dlqp.start()
    rabbitmq.publish_all(dlq, [letter(source)])
    dlqp.wait_for(replayed=1)

    rabbitmq.delete_queue(source)
    rabbitmq.publish_all(dlq, [letter(source, number) for number in range(3)])
    dlqp.wait_for(replayed=1, review=3)
    assert all("unroutable" in found["reason"] for found in dlqp.list(state="review"))


def test_a_queue_that_was_made_anew_gets_its_replays(rabbitmq, dlqp):
    source, dlq = queues(rabbitmq)
    replay_all(dlqp, dlq)
    dlqp.start()
    for count in (1, 2):
        rabbitmq.delete_queue(source)
        rabbitmq.create_queue(source)
        rabbitmq.publish_all(dlq, [letter(source, count)])
        dlqp.wait_for(replayed=count)
        assert rabbitmq.count(source)[0] == 1


def test_case_36_properties_and_types_go_back_as_they_were(rabbitmq, dlqp):
    source, dlq = rejecting(rabbitmq)
    kept = {"priority": 5, "delivery_mode": 2, "timestamp": 1769860800, "message_id": "m"}
    kept |= {"content_type": "a/b", "content_encoding": "gzip", "correlation_id": ""}
    kept |= {"reply_to": "r", "type": "t", "app_id": "shop"}
    headers = {name: Wire(value) for name, value in TYPED.items()}
    rabbitmq.send(source, "k", "{}", user_id="app", expiration="100", headers=headers, **kept)
    replay_all(dlqp, dlq, max_replays=2)
    dlqp.start()

    for _ in range(2):
        properties = rabbitmq.reject(source).properties
        while "dlqp-id" not in properties.headers:  # the original, before it could expire
            properties = rabbitmq.reject(source).properties
        assert kept.items() <= vars(properties).items()
        assert (properties.user_id, properties.expiration) == (None, None)
        assert properties.headers["dlqp-original-user-id"] == "app"
        assert properties.headers["dlqp-original-expiration"] == "100"
        for name, value in TYPED.items():
            assert pack("B", len(name)) + name.encode() + value in properties.encoded, name


def test_a_record_file_carries_properties_and_types(rabbitmq, dlqp, store):
    source, dlq = rejecting(rabbitmq)
    rabbitmq.send(source, "k", "{}", priority=5, headers={"n": Wire(TYPED["decimal"])})
    rabbitmq.reject(source)
    dlqp.configure(dlq)
    dlqp.run_once()

    exported = dlqp.run("export", "--store", store.location).stdout
    assert ["n", "19.990", "decimal"] in json.loads(exported)["headers"]
    assert json.loads(exported)["properties"] == {"exchange": dlq, "priority": "5"}
    when = {"header.n": {"gt": 19}, "death_reason": "rejected"}
    policy = dlqp.policy([{"name": "dear", "when": when, "action": "fallback"}])
    explained = dlqp.run("explain", "--json", "--policy", policy, dlqp.write("f.jsonl", exported))
    assert '"action":"fallback"' in explained.stdout


def test_case_37_our_own_count_ends_the_loop_and_the_work_queue_is_the_source(rabbitmq, dlqp):
    dlq = rabbitmq.queue("mail.dlq")
    wait = rabbitmq.queue("mail.wait", {"x-dead-letter-exchange": dlq, "x-message-ttl": 1})
    source = rabbitmq.queue("mail", {"x-dead-letter-exchange": wait})
    rabbitmq.send(source, "k", "{}")
    replay_all(dlqp, dlq, max_replays=3)
    dlqp.start()
    for _ in range(4):
        rabbitmq.reject(source)
    dlqp.wait_for(returned=3, review=1)

    found = [(f["source_queue"], f["attempt_count"], f["replays"]) for f in dlqp.list()]
    assert found == [(source, 1, replays) for replays in range(4)]


def test_case_38_odd_headers_make_letters_like_any_other(rabbitmq, dlqp):
    source, dlq = rejecting(rabbitmq)
    deep = table()
    for _ in range(110):
        deep = table(a=deep)
    rabbitmq.send(source, "empty", "{}", headers={"": "nameless"})
    # It fits a frame until the broker adds x-death.
    rabbitmq.send(source, "large", "{}", headers={"filler": "x" * 131_000})
    rabbitmq.send(source, "deep", "{}", headers={"deep": deep})
    rabbitmq.send(source, "plain", "{}")
    for _ in range(4):
        rabbitmq.reject(source)
    replay_all(dlqp, dlq)
    dlqp.start()
    dlqp.wait_for(replayed=2, review=2)

    large, too_deep = dlqp.list(state="review")
    assert "larger than one frame" in large["reason"]
    assert "nested" in too_deep["reason"]
    assert {m.key: m.header("") for m in rabbitmq.read(source)} == {
        b"empty": b"nameless",
        b"plain": None,
    }
    assert not dlqp.service.events("broker.disconnected")


def test_a_full_queue_is_tried_again_until_it_has_room(rabbitmq, dlqp):
    source = rabbitmq.queue("mail", {"x-max-length": 1, "x-overflow": "reject-publish"})
    dlq = rabbitmq.queue("mail.dlq")
    rabbitmq.send(source, "", "first")
    rabbitmq.publish(dlq, "second", headers=failure_headers(source))
    replay_all(dlqp, dlq)
    dlqp.start()
    dlqp.service.wait_for_event("replay.trouble")

    assert [message.value for message in rabbitmq.read(source, 2)] == [b"first", b"second"]
    dlqp.wait_for(replayed=1)
    assert "the queue is full" in story(dlqp.show(1))


def test_an_envelope_too_large_to_store_twice_is_kept_as_it_came(rabbitmq, dlqp, unsanitized):
    source, dlq = queues(rabbitmq)
    huge = envelope(b'"' + b"x" * 200_000_000 + b'"', source)
    rabbitmq.publish(dlq, huge)
    dlqp.configure(dlq, policy=[replay_rule()], replay=NO_TRIALS)
    dlqp.run_once()
    (kept,) = dlqp.list(state="review")
    assert "over 200 MB" in kept["reason"]
    sizes = dlqp.store.query("SELECT length(value) AS value, record_value FROM records")
    assert sizes == [{"value": len(huge), "record_value": None}]
    refused = dlqp.run("replay", kept["id"], "-c", dlqp.config, "--yes", expect=1)
    assert "until its value is edited" in refused.stdout + refused.stderr
