"""The command in this process, which is quicker than in one of its own."""

import logging
import shlex
import signal
import sys
import warnings

import pytest

from clsoftmax._cli import computing, converting, main, printing, storage
from clsoftmax._cli.text import tables


@pytest.fixture
def softmax(monkeypatch, capfd, caplog, tmp_path):
    """Runs a command line in an empty folder, and gives its status, stdout and stderr."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    monkeypatch.setattr(warnings, "showwarning", warnings.showwarning)
    for module in computing, converting:
        monkeypatch.setattr(module, "STEP_VALUES", 7)
    for module in printing, tables:
        monkeypatch.setattr(module, "_BLOCK", 7)
    monkeypatch.setattr(storage, "_MOST_BYTES_IN_MEMORY", 100)

    def run(line):
        caplog.clear()
        monkeypatch.setattr(sys, "argv", ["softmax", *shlex.split(line)])
        try:
            status = main()
        except SystemExit as ending:
            status = ending.code
        printed, log = capfd.readouterr()
        return status, printed, log + "\n".join(caplog.messages)

    yield run
    logging.getLogger("clsoftmax").setLevel(logging.NOTSET)
