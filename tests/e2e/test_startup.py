"""Starting the service: the one-line run, files as people save them, and what it refuses."""

import sqlite3
from contextlib import closing

import pytest

from harness.scenes import letters, queues, replay_rule

CONFIG = """\
listen: off
brokers:
  main:
    kafka: {address}
dlqs:
  - name: {dlq}
    policy: policy.yaml
"""
POLICY = "rules:\n  - name: keep\n    classifier: keep.lua\n"
SCRIPT = '-- Keeps everything.\nreturn function()\n  return { action = "fallback" }\nend\n'
# The file, what is replaced in it and by what, and what the message must say.
MISTAKES = {
    "key": ("dlqp.yaml", "policy:", "polcy:", ["dlqp.yaml:7:", 'did you mean "policy"']),
    "tab": ("dlqp.yaml", "  main:", "\tmain:", ["dlqp.yaml:3:"]),
    "duration": ("dlqp.yaml", "listen: off", "retention: soon", ["dlqp.yaml:1:", "soon"]),
    "variable": ("dlqp.yaml", "listen: off", "store: ${UNSET_7}", ["dlqp.yaml:1:", "UNSET_7"]),
    "regex": ("dlqp.yaml", "name: ", "name: ^(", ["dlqp.yaml:6:", "parenthesis"]),
    "no-policy": ("dlqp.yaml", "policy.yaml", "lost.yaml", ["dlqp.yaml:7:", "lost.yaml"]),
    "property": (
        "dlqp.yaml",
        "dlqs:",
        "    properties: {sasl.pasword: x}\ndlqs:",
        ["dlqp.yaml:5:", 'did you mean "sasl.password"'],
    ),
    "action": ("policy.yaml", "classifier: keep.lua", "action: retry", ["policy.yaml:3:", "retry"]),
    "lua": ("keep.lua", "return {", "return {{", ["keep.lua:4:"]),
}


def files(kafka, dlq):
    config = CONFIG.format(address=kafka.address, dlq=dlq)
    return {"dlqp.yaml": config, "policy.yaml": POLICY, "keep.lua": SCRIPT}


@pytest.mark.parametrize("mistake", MISTAKES)
def test_a_mistake_gives_file_line_and_cause_before_anything_is_read(kafka, dlqp, mistake):
    name, right, wrong, expected = MISTAKES[mistake]
    texts = files(kafka, "metrics.dlq")
    texts[name] = texts[name].replace(right, wrong)
    for file, text in texts.items():
        dlqp.write(file, text)
    message = dlqp.run_once(expect=2).stderr
    assert all(part in message for part in expected), message
    assert not (dlqp.config.parent / "dlqp.db").exists()


def test_files_saved_on_windows_work_from_any_folder(kafka, dlqp):
    source, dlq = queues(kafka)
    kafka.publish_all(dlq, letters(source, 2))
    for name, text in (files(kafka, "${file:name.txt}") | {"name.txt": f"{dlq}\n"}).items():
        dlqp.write(f"my files/{name}", "\ufeff" + text.replace("\n", "\r\n"))
    dlqp.run("run", "-c", "my files/dlqp.yaml", "--once")
    assert dlqp.json("status", "--store", "my files/dlqp.db")[0]["letters"]["fallback"] == 2


@pytest.mark.sqlite_store
def test_one_line_is_enough_and_once_sends_what_is_due(kafka, dlqp):
    source, dlq = queues(kafka)
    kafka.publish_all(dlq, letters(source, 3))
    group = ["-X", "session.timeout.ms=4000", "-X", "heartbeat.interval.ms=300"]
    line = ["run", "--brokers", kafka.address, "--topic", dlq, "--listen", "off", "--once", *group]
    dlqp.run(*line, "--policy", dlqp.policy([replay_rule(delay="0s")]))
    assert dlqp.counts() == {"replayed": 3}
    assert len(kafka.read(source)) == 3

    assert "no.such" in dlqp.run(*line, "-X", "no.such=1", expect=2).stderr
    assert "--topic" in dlqp.run("run", "--brokers", kafka.address, expect=2).stderr


@pytest.mark.sqlite_store
def test_a_second_writer_and_a_newer_store_are_refused(broker, dlqp, store):
    _, dlq = queues(broker)
    dlqp.configure(dlq)
    dlqp.start().wait_for_event("service.started")
    assert "another" in dlqp.run_once(expect=1).stderr.lower()
    assert dlqp.counts() == {}
    dlqp.service.stop()

    with closing(sqlite3.connect(store.path)) as database:
        database.execute("PRAGMA user_version = 99")
    before = store.path.read_bytes()
    assert "newer" in dlqp.run_once(expect=None).stderr
    assert "newer" in dlqp.run("status", "--store", store.location, expect=1).stderr
    assert store.path.read_bytes() == before


@pytest.mark.sqlite_store
def test_a_file_that_is_not_a_store_is_left_alone(broker, dlqp, store):
    dlqp.configure("metrics.dlq")
    with closing(sqlite3.connect(store.path)) as database:
        database.execute("CREATE TABLE customers (name TEXT)")
    for content in store.path.read_bytes(), b"some notes\n" * 100:
        store.path.write_bytes(content)
        refusal = dlqp.run_once(expect=None)
        assert refusal.returncode != 0
        assert store.location in refusal.stderr
        assert store.path.read_bytes() == content


def test_a_run_that_ends_opens_no_port_unless_asked(kafka, dlqp):
    line = ["run", "--once", "--brokers", kafka.address, "--topic", queues(kafka)[1]]
    assert not dlqp.run(*line).events("http.listening")
    assert dlqp.run(*line, "--listen", "127.0.0.1:0", "--store", "other.db").events(
        "http.listening"
    )
