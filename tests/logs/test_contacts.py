"""All numbers, addresses and passwords here are made up."""

import pyarrow as pa
import pytest

import worldchat
from worldchat.logs.redaction import mask_contacts, without_contacts

# What stands in braces must go.
GIVEN_AWAY = {
    "[password]": "7login {SECRET}|.login {hunter2}|\\register {a a}|l {secret}|login {Dragon99}|t/login {abc}"
    "|7l {qwerty}|register {pass12 pass12}|.LOGIN {x1}|/ login {abc}|(login {abc}|.дщпшт {123йцу}|7reg {q1 q1}"
    "|.lgoin {abc}|&changepassword {old new}|oops i typed /login {hunter2} here|my password is {hunter2} ok"
    "|pw: {tiger}",
    "[e-mail]": "mail {kim.lee+mc@example.co.uk}.|{kim99@gmail}|{kim at example dot com}|its {kim (at) gmail.com}",
    "[address]": "join {203.0.113.7:25565}|{192.168.1.20}.|at /{198.51.100.23}|ip {5.9.12.44}|{2001:db8::7f3a}"
    "|{2001:0db8:85a3:0:0:8a2e:370:7334}|{kims.ddns.net}|on {play.example.org:25570}|i live at {12 Elm Street}",
    "[contact]": "{discord.gg/abcDEF}|add {kim#4821}|my snap is {kim_99}|skype: {kimlee}|{https://t.me/kim}",
    "[phone]": "{555-867-5309}|text me {(202) 555-0143} ok|{+44 7700 900123}|{+4915112345678}|{2025550143}"
    "|{202.555.0143}|call me at {202 555 0143}|my number is {555-0143}|{0151 23456789}|{06 12 34 56 78}"
    "|{1-800-555-0199}|{89161234567}|{+7 (916) 123-45-67}|加我qq{12345678}|{07700900123}!",
}
HARMLESS = (
    "-1200 64 3400|250 120 3400|x: 1234 y: 64 z: -5678|1234,64,-5678|100.5 64.0 -200.25|+1200 64 -3400|0 64 0"
    "|call me when at 1200 64 3400|12345 70 123456|$1,000,000|1.250.000.000|selling for 2500000000|4999999999 coins"
    "|+1000000000 xp|1.20.4|1.16.5.2|forge 14.23.5.28|v10.2.3.44|14.23.5.2847|2024-03-05|05.03.2024 12:30|03/05/2024"
    "|call at 2024-03-05|01-02-2024 1230|12:30:45|at 10:30-11:45|seed 4815162342|-4172144997902289642|@kim look"
    "|login failed|login again please|i cant login|l think so|L bozo|use /login to get in|/register <password>"
    "|the password is wrong|my discord is broken|https://minecraft.wiki/w/Redstone|i live at 100 64 200|std::vector"
    "|we are #1|meet at spawn|3.14159265358|number 1 fan"
)
CASES = [(mask, text) for mask, texts in GIVEN_AWAY.items() for text in texts.split("|")]


@pytest.mark.parametrize(("mask", "text"), CASES)
def test_what_gives_a_player_away_is_masked(mask, text):
    before, rest = text.split("{")
    secret, after = rest.split("}")
    assert mask_contacts(before + secret + after) == before + mask + after
    assert without_contacts(pa.array([before + secret + after, None])).to_pylist() == [
        before + mask + after,
        None,
    ]


@pytest.mark.parametrize("text", HARMLESS.split("|"))
def test_coordinates_prices_versions_dates_and_times_survive(text):
    assert mask_contacts(text) == text


def test_pseudonymised_logs_hold_neither_contacts_nor_a_part_of_a_name(tmp_path, monkeypatch):
    monkeypatch.setenv("WORLDCHAT_SECRET_FILE", str(tmp_path / "secret"))
    texts = ["7login SECRET", "hi quillon, mail Quillon_7@example.org", "the dragon is at 100 64 -200"]
    chat = pa.table(
        {"time": ["2024-03-01 10:00:00"] * 3, "speaker": ["Quillon_7", "Dragon_9", "Ann"], "text": texts}
    )
    signs = pa.table({"time": chat["time"][:1], "type": ["sign"], "name": ["call 202-555-0143"]})
    said, happened = worldchat.read_logs(chat, signs, pseudonymise=True)
    assert happened.name.tolist() == ["call [phone]"]
    assert said.text.tolist() == ["7login [password]", f"hi {said.speaker[0]}, mail [e-mail]", texts[2]]
