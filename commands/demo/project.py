"""The files of the demo's shop. The scripted edits are really made, so the diffs and undos are real."""

from pathlib import Path

_FILES = {
    "tests/test_checkout.py": """\
from time import sleep


def test_pay(shop):
    cart = shop.new_cart()
    cart.add("teapot")
    sleep(1)
    assert cart.pay().total == 24
""",
    "refunds/client.py": """\
import httpx


def refund(order):
    answer = httpx.post(order.refund_url, json={"amount": order.total}, timeout=60)
    return answer.raise_for_status().json()
""",
}


def create_shop(folder: Path) -> str:
    for name, text in _FILES.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return str(folder)
