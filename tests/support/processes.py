"""Scripts and the command, each in a process of its own."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

COMMAND = [sys.executable, "-m", "clsoftmax"]


def _environment(changes):
    environment = os.environ | changes
    folders = str(Path(__file__).with_name("hidden")), environment.get("PYTHONPATH")
    return environment | {"PYTHONPATH": os.pathsep.join(filter(None, folders))}


def softmax(*arguments, stdin=b"", **environment):
    done = subprocess.run(
        [*COMMAND, *arguments], input=stdin, capture_output=True, env=_environment(environment)
    )
    return done.returncode, done.stdout.decode(), done.stderr.decode()


def python(script, **environment):
    done = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(script)],
        env=_environment(environment),
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert done.returncode == 0, done.stderr
    return done


def without_drivers(empty_folder):
    """The environment for a machine that has none."""
    return {
        "OCL_ICD_VENDORS": str(empty_folder),
        "OCL_ICD_FILENAMES": "",
        "CUDA_VISIBLE_DEVICES": "",
    }
