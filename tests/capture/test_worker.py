import subprocess
import sys

from gitmem import state


def test_a_worker_that_lacks_one_library_leaves_its_traceback_for_the_hook(rig):
    script = (
        "import sys; sys.modules['pygit2'] = None\n"
        "from gitmem import home, worker; worker.main(home.Home.from_environment())"
    )
    errors = state.START_ERRORS.path(rig.home)
    with errors.open("ab") as stderr:
        subprocess.run([sys.executable, "-c", script], env=rig.environment, stderr=stderr)
    assert "pygit2" in errors.read_text()
