"""Scripts and the command, each in a process of its own."""

import os
import subprocess
import sys
import textwrap

COMMAND = [sys.executable, "-m", "clsoftmax"]


def softmax(*arguments, stdin=b"", **environment):
    done = subprocess.run(
        [*COMMAND, *arguments], input=stdin, capture_output=True, env=os.environ | environment
    )
    return done.returncode, done.stdout.decode(), done.stderr.decode()


def python(script, **environment):
    done = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(script)],
        env=os.environ | environment,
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
