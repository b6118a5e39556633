"""Webhooks of Feishu, DingTalk and WeCom, which report a failure under status 200."""

import base64
import hmac
import time

import pytest
from harness import wait_for
from web_server import WebServer

SECRET = "SEC0123456789"


def signature(key, message):
    return base64.b64encode(hmac.digest(key.encode(), message.encode(), "sha256")).decode()


class Chat(WebServer):
    def __init__(self, kind):
        super().__init__()
        self.kind, self.texts, self.errors = kind, [], []

    def answer(self, call):
        if self.kind == "feishu":
            stamp = call.body["timestamp"]
            signed = call.body["sign"] == signature(f"{stamp}\n{SECRET}", "")
            good = signed and abs(int(stamp) - time.time()) < 3600
            text, keys = call.body["content"][call.body["msg_type"]], ("code", "msg")
        else:
            stamp = call.query.get("timestamp", 0)
            signed = call.query.get("sign") == signature(SECRET, f"{stamp}\n{SECRET}")
            good = self.kind == "wecom" or signed and abs(int(stamp) / 1000 - time.time()) < 3600
            text, keys = call.body[call.body["msgtype"]]["content"], ("errcode", "errmsg")
        code = self.errors.pop(0) if self.errors else 0 if good else 19021
        if code == 0:
            self.texts.append(text)
        return 200, {keys[0]: code, keys[1]: f"no, {call.query['key']}"}


def add(box, chat, secret=SECRET, **options):
    signing = [] if chat.kind == "wecom" else ["--secret", "CHAT"]
    words = ["team", f"{chat.url}/send?key={'k' * 30}", "--kind", chat.kind, *signing]
    return box.cli("webhook", "add", *words, env={"CHAT": secret}, **options)


@pytest.mark.parametrize("kind", ["feishu", "dingtalk", "wecom"])
def test_a_message_arrives_and_an_error_in_the_body_is_one(server, kind):
    with Chat(kind) as chat:
        add(server, chat)
        server.cli("webhook", "test", "team")
        chat.errors = [93000]
        said = server.cli("webhook", "test", "team", code=2).stderr
    assert [text.split()[0] for text in chat.texts] == ["benchlane:"]
    assert "error 93000" in said and "kkk" not in said
    assert SECRET not in server.cli("webhook").stdout + server.cli("audit").stdout


def test_an_alert_that_came_too_soon_is_sent_again(fleet):
    with Chat("feishu") as chat:
        add(fleet, chat)
        chat.errors = [11232]
        fleet.write("job.yaml", "{name: '<at user_id=\"all\">', source: none, run: 'false'}")
        fleet.cli("schedule", "add", "job.yaml", "--cron", "@yearly", "--alert-failures")
        fleet.cli("schedule", "run-now", 1)
        wait_for(lambda: fleet.json("webhook")[0]["last_state"] == "delivered", "the alert")
    (text,) = chat.texts
    assert len(chat.calls) == 2 and "failed" in text and "<" not in text and "&lt;" not in text


def test_a_secret_that_is_wrong_or_of_no_use_is_named(server):
    with Chat("dingtalk") as chat:
        assert "name of a variable" in add(server, chat, None, code=2).stderr
        add(server, chat, "other")
        assert "error 19021" in server.cli("webhook", "test", "team", code=2).stderr
        words = ["webhook", "add", "team", chat.url, "--secret", "CHAT"]
        assert "only Feishu and" in server.cli(*words, env={"CHAT": SECRET}, code=2).stderr
