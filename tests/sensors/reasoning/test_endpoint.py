import time
from email.utils import formatdate
from types import SimpleNamespace

import pytest
from hippocam.agent import HippocamError
from hippocam.sensors.reasoning import endpoint
from hippocam.sensors.reasoning.endpoint import Endpoint
from hippocam.sensors.reasoning.messages import ToolCall, user_message


@pytest.fixture
def model(server):
    return Endpoint(server.url, "theirs")


@pytest.fixture
def pauses_s(monkeypatch):
    """They are noted instead of taken, by a clock that stands at 1000 s."""
    taken = []
    monkeypatch.setattr(endpoint, "time", SimpleNamespace(sleep=taken.append, time=lambda: 1000.0))
    return taken


def said(content, reason="stop", **more):
    return {"message": {"role": "assistant", "content": content, **more}, "finish_reason": reason}


def bad_request(message):
    return 400, {}, {"error": {"message": message}}


def parameters(body):
    return {name: value for name, value in body.items() if name not in ("model", "messages")}


@pytest.mark.parametrize(
    ("script", "cause"),
    [
        ([401], "HIPPOCAM_API_KEY"),
        ([(302, {"Location": "/elsewhere"}, {})], "302"),
        ([503] * 3, "503"),
        ([bad_request("The model takes no pictures.")], "400.*takes no pictures"),
        ([(200, {}, {"error": "out of credit"})], "not a chat completion.*out of credit"),
        ([(429, {"Retry-After": "3600"}, {})], "a wait of 3600 s"),
        ([said("B", "content_filter")], "would not answer.*content_filter"),
        ([said(None, refusal="I can't help with that.")], "would not answer: I can't help"),
        ([said(None, "length")] * 2, "cut off"),
        ([said("<think>Perhaps A")] * 2, "cut off"),
    ],
)
def test_a_failing_endpoint_gets_a_clear_error_without_its_password(server, model, pauses_s, script, cause):
    server.script += script
    with pytest.raises(HippocamError, match=cause) as raised:
        model.reply("Hello")
    assert "secret" not in str(raised.value)
    assert len(server.bodies) == len(script)


def test_a_silent_endpoint_is_given_up_on(server, model, monkeypatch):
    monkeypatch.setattr(endpoint, "TIMEOUT_S", 0.3)
    server.script += [None] * 3
    with pytest.raises(HippocamError, match=r"no reply within 0\.3 s"):
        model.reply("Hello")


def test_a_service_that_knows_only_the_older_limit_is_held_to_it(server, model):
    server.script += ["Blue."]
    assert model.reply("Colour?", longest=6) == "Blue."
    assert parameters(server.bodies[0]) == {"max_tokens": 120, "temperature": 0}


def test_parameters_that_a_reasoning_model_refuses_are_replaced_once_and_for_all(server, model):
    def reasoning_model(body):
        if "max_tokens" in body:
            return bad_request("Unsupported parameter: 'max_tokens'. Use 'max_completion_tokens' instead.")
        return bad_request("Unsupported value: 'temperature' can't be 0.") if "temperature" in body else "Blue."

    server.script += [reasoning_model] * 4
    assert [model.reply("Colour?"), model.reply("Colour?")] == ["Blue."] * 2
    assert [parameters(body) for body in server.bodies[2:]] == [{"max_completion_tokens": 800}] * 2


def test_an_error_that_only_repeats_the_request_costs_no_parameter(server, model):
    server.script += [lambda body: (422, {}, {"detail": "too many pictures", "input": body})] * 3 + ["Blue."]
    with pytest.raises(HippocamError, match="too many pictures"):
        model.reply("Colour?")
    assert model.reply("Colour?") == "Blue."
    assert parameters(server.bodies[-1]) == {"max_tokens": 800, "temperature": 0}


@pytest.mark.parametrize(
    ("headers", "pause_s"),
    [
        ({"Retry-After": "7"}, 7),
        ({"Retry-After": formatdate(1030, usegmt=True)}, 30),
        ({"Retry-After": "2", "retry-after-ms": "1500"}, 1.5),
        ({"Retry-After": formatdate(900, usegmt=True)}, 0.3),
        ({"Retry-After": "soon"}, 0.3),
        ({}, 0.3),
    ],
)
def test_a_busy_service_is_left_alone_for_as_long_as_it_asks(server, model, pauses_s, headers, pause_s):
    server.script += [(429, headers, {}), "Blue."]
    assert (model.reply("Colour?"), pauses_s) == ("Blue.", [pause_s])


def test_the_pause_is_really_taken(server, model):
    arrivals_s = []
    server.script += [
        lambda _, reply=reply: arrivals_s.append(time.monotonic()) or reply
        for reply in ((503, {"Retry-After": "1"}, {}), "Blue.")
    ]
    assert model.reply("Colour?") == "Blue."
    assert arrivals_s[1] - arrivals_s[0] >= 1


@pytest.mark.parametrize(
    ("given", "path"),
    [
        ("", "/chat/completions"),
        ("/v1/", "/v1/chat/completions"),
        ("/v1/chat/completions", "/v1/chat/completions"),
        ("/deployments/d?api-version=2024-10-21", "/deployments/d/chat/completions?api-version=2024-10-21"),
        ("/v1/chat/completions/?sig=a%2Fb/#top", "/v1/chat/completions?sig=a%2Fb/"),
    ],
)
def test_the_path_goes_before_the_query(server, given, path):
    server.script += ["Blue."]
    Endpoint(f"http://127.0.0.1:{server.server_port}{given}", "theirs").reply("Colour?")
    assert server.requests[0].path == path


@pytest.mark.parametrize(
    ("key", "query", "credentials"),
    [
        ("", "", {}),
        ("ours\n", "", {"authorization": "Bearer ours"}),
        ("ours", "?api-version=1", {"authorization": "Bearer ours", "api-key": "ours"}),
    ],
)
def test_only_our_own_key_is_sent_and_nothing_of_the_machine(server, monkeypatch, key, query, credentials):
    address = f"http://127.0.0.1:{server.server_port}"
    others = {"OPENAI_API_KEY": "theirs", "OPENAI_ORG_ID": "theirs", "OPENAI_BASE_URL": address, "HTTP_PROXY": address}
    for name, value in (others | {"HIPPOCAM_API_KEY": key}).items():
        monkeypatch.setenv(name, value)
    server.script += ["Blue."]
    Endpoint(f"{address}/v1{query}", "theirs").reply("Colour?")
    (request,) = server.requests
    plain = {"host", "accept", "accept-encoding", "connection", "user-agent", "content-length", "content-type"}
    assert {name.lower(): value for name, value in request.headers.items() if name.lower() not in plain} == credentials
    assert request.path == f"/v1/chat/completions{query}"


@pytest.mark.parametrize(("key", "cause"), [("sk-123", "400.*bad key"), ("sk-123\n4", "holds a character")])
def test_an_error_never_shows_the_key(server, model, monkeypatch, key, cause):
    monkeypatch.setenv("HIPPOCAM_API_KEY", key)
    server.script += [bad_request(f"bad key {key}")]
    with pytest.raises(HippocamError, match=cause) as raised:
        model.reply("Hello")
    assert "sk-123" not in str(raised.value)


@pytest.mark.parametrize(
    ("choice", "text"),
    [
        (said("<think>A is wrong,\nand so is B.</think>\n\nC"), "C"),
        (said("A is wrong.</think>C"), "C"),
        (said("[THINK]A is wrong.[/THINK]C"), "C"),
        (said("C", reasoning_content="A is wrong."), "C"),
        (said([{"type": "thinking", "thinking": "A is wrong."}, {"type": "text", "text": "C"}]), "C"),
        (said(None, reasoning="A is wrong."), ""),
        ({"message": {"content": " I think C. "}}, "I think C."),
    ],
)
def test_thoughts_are_no_part_of_the_answer(server, model, choice, text):
    server.script += [choice]
    assert model.reply("Which?") == text


@pytest.mark.parametrize("cut", [said(None, "length"), said("A is wrong, so", "length"), said("<think>A is", None)])
def test_a_reply_that_was_cut_is_asked_for_again_with_room_that_the_model_then_keeps(server, model, cut):
    server.script += [lambda body: cut if body["max_tokens"] < 3000 else "C"] * 3
    assert [model.reply("Which?", longest=6), model.reply("Which?", longest=6)] == ["C", "C"]
    assert [body["max_tokens"] for body in server.bodies] == [120, 8312, 8312]


def test_a_conversation_may_carry_tools_and_their_calls(server, model):
    tools = [{"type": "function", "function": {"name": "count", "parameters": {"type": "object"}}}]
    call = {"id": "1", "type": "function", "function": {"name": "count", "arguments": '{"noun": "chair"}'}}
    server.script += [said(None, "tool_calls", tool_calls=[call]), "Six."]
    messages = [user_message("How many chairs?")]
    turn = model.chat(messages, tools)
    assert (turn.text, turn.calls) == ("", (ToolCall("1", "count", '{"noun": "chair"}'),))
    messages += [turn.message, {"role": "tool", "tool_call_id": "1", "content": "6"}]
    assert model.chat(messages, tools).text == "Six."
    assert (server.bodies[1]["tools"], server.bodies[1]["messages"][1]["tool_calls"]) == (tools, [call])
