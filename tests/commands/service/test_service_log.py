import logging

from commands.service.service_log import MAX_BYTES, BoundedOutput


def test_the_service_log_stays_bounded_and_keeps_the_latest_lines(tmp_path):
    file = tmp_path / "service.log"
    handler = BoundedOutput(file)
    with file.open("a") as stderr:  # As the bridge opens it.
        handler.setStream(stderr)
        for number in range(350):
            handler.handle(logging.makeLogRecord({"msg": f"{'x' * 10_000} line {number}"}))

    assert sorted(path.name for path in tmp_path.iterdir()) == ["service.log", "service.log.1"]
    assert max(path.stat().st_size for path in tmp_path.iterdir()) <= MAX_BYTES
    kept = ((tmp_path / "service.log.1").read_text() + file.read_text()).splitlines()
    assert [int(line.split()[-1]) for line in kept] == list(range(350 - len(kept), 350))
    assert len(kept) > 100
