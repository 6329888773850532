import pytest
from engines import ENGINES


@pytest.fixture(params=ENGINES, ids=str)
def engine(request):
    with request.param.disguised_for_tokens() as engine:
        yield engine
