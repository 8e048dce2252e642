import pytest
from export.engines import Duckdb, Onnx, Sqlite, postgresql_programs, postgresql_server
from support import needs


@pytest.fixture(scope="package")
def postgresql():
    needs(programs := postgresql_programs(), "a PostgreSQL server")
    with postgresql_server(programs) as database:
        yield database


@pytest.fixture
def sqlite():
    database = Sqlite()
    yield database
    database.connection.close()


@pytest.fixture
def duckdb():
    database = Duckdb()
    yield database
    database.connection.close()


@pytest.fixture
def onnx():
    return Onnx()


@pytest.fixture(params=["sqlite", "duckdb", "postgresql"])
def database(request):
    return request.getfixturevalue(request.param)


@pytest.fixture(params=["sqlite", "duckdb", "postgresql", "onnx"])
def engine(request):
    return request.getfixturevalue(request.param)
