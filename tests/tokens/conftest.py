import pytest
from engines import ENGINES


@pytest.fixture(params=ENGINES, ids=str)
def engine(request):
    """PoCL takes far too long to build these barriers, so it runs a GPU's groups as one lane."""
    with request.param.disguised(
        **{"max_group_size": 1} if request.param.on_pocl else {}
    ) as engine:
        yield engine
