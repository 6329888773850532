from contextlib import contextmanager


@contextmanager
def silence(capfd):
    """A driver's chatter goes to stderr, as do Oclgrind's findings, which raise no error."""
    yield
    said = capfd.readouterr().err
    assert not said, said[:2000]
