from kavach_site.serving.threads import Background


def test_a_failing_loop_starts_again(monkeypatch):
    monkeypatch.setattr("kavach_site.serving.threads._RESTART_SECONDS", 0)
    attempts = []

    def flaky(stop):
        attempts.append(1)
        if len(attempts) < 3:
            raise OSError("not yet")
        stop.set()

    background = Background([flaky])
    background.start()
    background.join()
    assert len(attempts) == 3
