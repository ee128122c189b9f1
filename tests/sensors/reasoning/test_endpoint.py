import pytest
from hippocam.agent import HippocamError
from hippocam.sensors.reasoning import endpoint


@pytest.mark.parametrize(
    ("script", "cause"), [([None] * 3, "no reply within"), ([401], "HIPPOCAM_API_KEY"), ([302], "302")]
)
def test_a_failing_endpoint_gets_a_clear_error_without_its_password(server, script, cause):
    server.script += script
    with pytest.raises(HippocamError, match=cause) as raised:
        endpoint.Endpoint(server.url, "theirs").reply("Hello")
    assert "secret" not in str(raised.value)
