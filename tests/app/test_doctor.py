from tests.projects import BUGGY, Repo


def by_topic(report):
    return {found["topic"]: found for found in report["diagnoses"]}


def test_a_sound_set_up_is_described_and_left_as_it_was(repo, model):
    repo.commit(BUGGY)
    before = repo.fingerprint(), repo.git("for-each-ref")
    report = repo.json("doctor")
    found = by_topic(report)
    assert report["ok"]
    assert {topic for topic, each in found.items() if each["status"] != "ok"} == {"hook"}
    assert f"scripted (already loaded) on Ollama at {model.url}" == found["model"]["text"]
    assert (found["window"]["text"], found["tools"]["text"]) == (
        "8,192 tokens",
        "native tool calls",
    )
    assert "pytest (detected): 2 passed, 1 failed" in found["checks"]["text"]
    assert "Python 3" in found["environment"]["text"]
    assert (repo.fingerprint(), repo.git("for-each-ref")) == before
    assert model.requests == model.loads == []
    assert repo.reaper("show").returncode == 2


def test_each_fault_has_its_remedy_and_hides_no_other(repo):
    repo.commit({"notes.txt": ""})
    repo.git("config", "reaper.test", "no-such-runner")
    repo.write({".git/hooks/pre-push": "#!/bin/sh\ngit reaper check\n"})
    done = repo.reaper("doctor")
    text = " ".join(done.stdout.split())
    assert done.returncode == 3
    assert "problem model No answer" in text and "-> Start it" in text
    assert "problem checks `no-such-runner` cannot start" in text and "-> Install" in text
    assert "chmod +x" in text


def test_settings_are_listed_with_their_origins_and_without_secrets(repo, home):
    repo.git("config", "--global", "reaper.maxSteps", "5")
    repo.git("config", "--global", "reaper.test", "forgotten")
    local = [("maxSteps", "9"), ("test", ""), ("test", "a"), ("test", "b"), ("env", "KEY=sesame")]
    for key, value in local:
        repo.git("config", "--add", f"reaper.{key}", value)
    listed = [tuple(each.values()) for each in repo.json("doctor", "--model", "none")["settings"]]
    given = [(key, value, origin) for key, value, origin in listed if origin != "default"]
    assert given[0][::2] == ("reaper.endpoint", str(home / ".gitconfig"))
    assert given[1:] == [
        ("reaper.model", "none", "command line"),
        ("reaper.test", "a", ".git/config"),
        ("reaper.test", "b", ".git/config"),
        ("reaper.maxSteps", "9", ".git/config"),
        ("reaper.env", "KEY=***", ".git/config"),
    ]
    assert ("reaper.sandbox", "auto", "default") in listed


def test_the_value_of_an_unknown_key_is_not_shown(repo):
    repo.git("config", "reaper.apiKey", "sesame")
    report = repo.reaper("doctor").stdout
    assert "reaper.apikey" in report and "sesame" not in report


def test_a_wrong_setting_is_a_problem_and_is_still_listed(repo):
    repo.git("config", "reaper.context", "lots")
    done = repo.reaper("doctor")
    assert done.returncode == 2
    assert "reaper.context cannot be 'lots'" in done.stdout and ".git/config" in done.stdout


def test_it_works_outside_a_repository(tmp_path, model):
    model.configure(protocol="openai", native=False, window=2048)
    report = Repo(tmp_path).json("doctor")
    notes = [each["topic"] for each in report["diagnoses"] if each["status"] == "note"]
    assert report["ok"] and notes == ["window", "tools", "repository"]


def test_a_check_in_which_nothing_passes_is_not_called_ok(repo):
    repo.commit({"run.sh": "echo 'Error: no such option'; exit 1\n"})
    repo.git("config", "reaper.test", "sh run.sh")
    found = by_topic(repo.json("doctor"))["checks"]
    assert found["status"] == "note" and "no such option" in found["text"]
