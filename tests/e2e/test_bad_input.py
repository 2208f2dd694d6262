"""Bad input gets the right status and says where; the server stays up and its store unchanged."""

import grpc
import pytest

INVALID = grpc.StatusCode.INVALID_ARGUMENT
NOT_FOUND = grpc.StatusCode.NOT_FOUND
EXIT_CODES = {INVALID: 3, NOT_FOUND: 4}

GOOD = "x,z,y\n" + "".join(f"{i % 20}.5,{i % 7},{'ab'[i % 20 < 10]}\n" for i in range(40))


@pytest.fixture(scope="module")
def server(start_module_server):
    server = start_module_server()
    server.nsnt("train", "good", "-", "--target", "y", "--kind", "cart", stdin=GOOD)
    return server


@pytest.fixture(autouse=True)
def nothing_is_harmed(server):
    def state():
        files = {path: path.is_file() and path.read_bytes() for path in server.store.rglob("*")}
        return files, server.nsnt("predict", "good", "-", stdin=GOOD).stdout

    before = state()
    yield
    assert state() == before


def assert_refused(call, request, status, said):
    with pytest.raises(grpc.RpcError) as refusal:
        call(request)
    assert refusal.value.code() == status
    assert said in refusal.value.details()


@pytest.mark.parametrize(
    "table, options, said",
    [
        pytest.param("", {}, "empty", id="empty"),
        pytest.param("x,z,y\n", {}, "no rows", id="header only"),
        pytest.param(GOOD + "1,a\n", {}, "line 42", id="short row"),
        pytest.param(GOOD + "1,2,a,4\n", {}, "line 42", id="long row"),
        pytest.param(GOOD, {"target": "w"}, '"w"', id="unknown target"),
        pytest.param(GOOD.replace("b", "a"), {}, '"y"', id="one class"),
        pytest.param(GOOD + "1,inf,a\n", {}, 'line 42, column "z"', id="infinity"),
        pytest.param(GOOD + "1e999,1,a\n", {}, 'line 42, column "x"', id="overflow"),
        pytest.param(GOOD.replace("z", "x"), {}, '"x"', id="doubled column"),
        pytest.param(GOOD, {"weight": "w"}, '"w"', id="absent column"),
        pytest.param(GOOD, {"max_leaves": -1}, "leaves must be at least 1", id="leaves"),
        pytest.param(GOOD, {"holdout": 0.9}, "holdout must be at least 0", id="holdout"),
    ],
)
def test_training(server, api, table, options, said):
    options = {"target": "y"} | options
    request = api.TrainRequest(
        name="bad", data=api.Table(csv=table.encode()), options=api.TrainOptions(**options)
    )
    assert_refused(api.stub(server).Train, request, INVALID, said)

    flags = [f"--{name.replace('_', '-')}={value}" for name, value in options.items()]
    result = server.nsnt("train", "bad", "-", *flags, stdin=table, code=EXIT_CODES[INVALID])
    assert said in result.stderr and result.stdout == ""


@pytest.mark.parametrize("method", ["Predict", "Explain"])
@pytest.mark.parametrize(
    "model, table, status, said",
    [
        pytest.param("good", "\n", INVALID, "empty", id="empty"),
        pytest.param("good", "x,z\n1,2\n3\n", INVALID, "line 3", id="short row"),
        pytest.param("good", "x,z\n1,2\n3,-inf\n", INVALID, 'line 3, column "z"', id="infinity"),
        pytest.param("good", "x,y\n1,a\n", INVALID, '"z"', id="absent column"),
        pytest.param("good", "x,z,x\n1,2,3\n", INVALID, '"x"', id="doubled column"),
        pytest.param("absent", GOOD, NOT_FOUND, "absent", id="unknown model"),
        pytest.param("good@2", GOOD, NOT_FOUND, "good", id="unknown version"),
    ],
)
def test_answering(server, api, method, model, table, status, said):
    request = getattr(api, f"{method}Request")(model=model, data=api.Table(csv=table.encode()))
    assert_refused(getattr(api.stub(server), method), request, status, said)
    assert (
        said in server.nsnt(method.lower(), model, "-", stdin=table, code=EXIT_CODES[status]).stderr
    )
