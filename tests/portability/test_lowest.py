"""The lowest versions that the package declares are installed, and run every operation."""

from importlib import metadata
from pathlib import Path

from engines import OPENCL
from packaging.requirements import Requirement
from packaging.version import Version
from reference import logits

from clsoftmax._cli.check.self_test import failure_of, trials_for
from clsoftmax._kernels.render import _templates


def test_the_versions_are_the_lowest():
    required = [
        each for each in map(Requirement, metadata.requires("clsoftmax")) if not each.marker
    ]
    assert {each.name for each in required} >= {"numpy", "pyopencl", "mako"}
    for requirement in required:
        (bound,) = requirement.specifier
        assert Version(metadata.version(requirement.name)) == Version(bound.version)


def test_every_operation():
    device = OPENCL[0]
    assert not {t.name: failure for t in trials_for(device) if (failure := failure_of(t, device))}


def test_every_strategy(walk):
    walk.engine.check("softmax", [logits(walk.shape)], 1)


def test_every_template_compiles():
    lookup = _templates()
    folder = Path(lookup.directories[0])
    names = [path.relative_to(folder).as_posix() for path in folder.rglob("*.cl")]
    assert len([lookup.get_template(name) for name in names]) > 50
