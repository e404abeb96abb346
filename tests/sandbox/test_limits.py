"""Time, memory and output are bounded, and no process outlives its run."""

import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import psutil
import pytest

from tests.support import make_skill
from tests.support.sandbox import Sleepers, configure, run_code, wait_until


def test_a_timeout_leaves_no_child(ws, anywhere):
    sleepers = Sleepers()
    run = run_code(ws, f"echo begun; touch partial\n{sleepers.script}", name="a.sh", timeout=1)
    assert (run.exit_code, run.stopped, run.stdout) == (124, "timeout", "begun\n")
    assert "time limit of 1 s" in run.notes[0]
    assert list(run.files) == ["partial"]
    assert sleepers.count() == 0
    assert run_code(ws, "print('next')").stdout == "next\n"


def test_a_script_that_ends_leaves_no_child(ws, provider):
    sleepers = Sleepers()
    assert run_code(ws, sleepers.leave, name="a.sh").exit_code == 0
    assert sleepers.count() == 0


def test_an_interrupt_from_another_thread_leaves_no_child(ws, anywhere):
    sleepers = Sleepers()
    with ThreadPoolExecutor() as pool:
        running = pool.submit(run_code, ws, sleepers.script, name="a.sh")
        wait_until(lambda: sleepers.count() == 3)
        ws.close()
        assert running.result().stopped == "interrupt"
    assert sleepers.count() == 0
    assert run_code(ws, "print('next')").stdout == "next\n"


def test_the_stop_button_and_the_kernels_death_leave_nothing(ws, provider, kernel):
    sleepers = Sleepers()
    make_skill(
        ws.root / "skills", "lab", {"scripts/a.sh": sleepers.script, "scripts/b.sh": "echo b"}
    )
    kernel.client.execute("%skill_run lab scripts/a.sh", stop_on_error=False)
    wait_until(lambda: sleepers.count() == 3)
    kernel.manager.interrupt_kernel()
    wait_until(lambda: sleepers.count() == 0)
    assert kernel.run("%skill_run lab scripts/b.sh").text.startswith("b\n")

    kernel.client.execute("%skill_run lab scripts/a.sh")
    wait_until(lambda: sleepers.count() == 3)
    process = psutil.Process(kernel.manager.provisioner.pid)
    [shell] = [child for child in process.children() if child.name() in ("sh", "dash", "bash")]
    folder = Path(re.search(r"/\S*jupyter-skills-\w+", " ".join(shell.cmdline()))[0])
    assert folder.exists()
    process.kill()
    wait_until(lambda: sleepers.count() == 0 and not folder.exists())


def test_endless_output_is_cut(ws, anywhere):
    run = run_code(ws, "yes", name="a.sh")
    assert (run.stopped, len(run.stdout_bytes)) == ("output", 2**20)
    assert "sandbox.output_kb" in run.notes[0]


def test_output_up_to_the_limit_is_whole(ws, provider):
    configure(ws, provider=provider, output_kb=1)
    run = run_code(ws, "print('x' * 1023)")
    assert (run.exit_code, run.stopped, len(run.stdout)) == (0, None, 1024)


@pytest.mark.parametrize(("children", "megabytes"), [(1, 200), (4, 40)])
def test_memory_is_bounded_for_the_whole_tree(ws, provider, children, megabytes):
    configure(ws, provider=provider, memory_mb=100)
    hog = f"python3 -c \"import time; held = b'x' * {megabytes} * 2**20; time.sleep(600)\" &\n"
    run = run_code(ws, hog * children + "wait", name="a.sh")
    assert run.stopped == "memory"
    assert "100 MiB" in run.notes[0]


def test_files_past_the_limit_are_counted(ws, provider):
    run = run_code(ws, "open('small', 'w').close(); open('huge', 'w').truncate(101 * 2**20)")
    assert list(run.files) == ["small"]
    assert run.notes == [
        "1 of the files made did not come back: the limit is 1,000 files and 100 MiB."
    ]


def test_many_files_cannot_fill_the_disk(ws, provider, monkeypatch):
    monkeypatch.setattr("jupyter_skills.sandbox.base.MAX_WRITTEN_BYTES", 2**16)
    script = 'for n in $(seq 900); do echo x > "$TMPDIR/$n"; sleep 0.02; done'
    assert run_code(ws, script, name="a.sh").stopped == "disk"
