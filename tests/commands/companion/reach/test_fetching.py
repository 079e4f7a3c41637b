import gzip
import ssl

import pytest
import trustme
from msgspec.structs import replace

from commands.companion.reach.addresses import permitted
from commands.companion.reach.calls import FetchPage, ReachError
from commands.companion.reach.fetching import fetch_page
from commands.config.companion import ReachSettings
from tests.support.site import serving

NOT_PUBLIC = """127.0.0.1 0.0.0.0 10.1.2.3 172.16.0.1 192.168.1.1 169.254.0.7 100.64.0.1 224.0.0.1
    :: ::1 fe80::1%eth0 fd00::1 fec0::1 ff0e::1 ::ffff:10.0.0.1 ::10.0.0.1 64:ff9b::a00:1 2002:a00:1::"""


@pytest.mark.parametrize("address", NOT_PUBLIC.split())
def test_an_address_that_is_not_public_is_refused(address):
    assert not permitted(address, [])


@pytest.mark.parametrize("address", ["93.184.216.34", "2606:2800::1", "64:ff9b::5db8:d822"])
def test_a_public_address_is_permitted(address):
    assert permitted(address, [])


def test_allowing_a_network_allows_nothing_beside_it():
    addresses = ["192.168.1.9", "::ffff:192.168.1.9", "192.168.2.9", "::1"]
    assert [permitted(each, ["192.168.1.0/24"]) for each in addresses] == [True, True, False, False]


def test_a_misspelt_network_is_named():
    with pytest.raises(ValueError, match='"my-nas" is not a network'):
        ReachSettings(allow_networks=("my-nas",)).check()


def test_a_page_comes_as_text_with_absolute_links_and_without_navigation(site, policy):
    url = site.page(
        "/news/",
        """<title>News</title><nav>Menu</nav><script>track()</script><p hidden>Secret orders</p>
        <h1>Rain</h1><p>Read <a href="more">the_rest</a>. <img alt="A cloud" src="data:,x"></p>""",
    )
    text = fetch_page(FetchPage(url=url), policy).text
    assert text == f"{url} (HTTP 200)\nNews\n\n# Rain\n\nRead [the_rest]({url}more). A cloud"


@pytest.mark.parametrize(
    ("content_type", "head"),
    [
        ("text/html", '<meta charset="gb2312">'),
        ("text/html; charset=GBK", ""),
        ("text/plain; charset=GBK", ""),
    ],
)
def test_a_page_is_read_in_the_encoding_that_it_declares(site, policy, content_type, head):
    url = site.page("/", f"{head}<p>今天有雨</p>".encode("gbk"), content_type=content_type)
    assert "今天有雨" in fetch_page(FetchPage(url=url), policy).text


def test_a_long_page_is_read_in_pieces(site, policy):
    url = site.page("/", "a" * 200 + "b" * 50, content_type="text/plain")
    first = fetch_page(FetchPage(url=url, max_chars=200), policy).text
    assert first.endswith("a" * 200 + "\n[250 characters in all. Go on with start=200.]")
    assert fetch_page(FetchPage(url=url, start=200), policy).text.endswith(")\n" + "b" * 50)


def test_a_redirect_is_followed_and_the_last_status_shown(site, policy):
    url = site.page("/old", status=301, location="/gone")
    assert fetch_page(FetchPage(url=url), policy).text == f"{site.url}/gone (HTTP 404)\nNo such page"


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "2130706433"])
def test_loopback_is_refused_by_default_however_it_is_spelt(site, host):
    with pytest.raises(ReachError, match=r"not a public address.*reach\.allow_networks"):
        fetch_page(FetchPage(url=f"http://{host}:{site.server_port}/"), ReachSettings())
    assert site.seen == []


def test_a_certificate_is_checked_against_the_name_though_an_address_is_dialled(
    policy, tmp_path, monkeypatch
):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("localhost").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    monkeypatch.setenv("SSL_CERT_FILE", str(tmp_path / "ca.pem"))
    with serving(tls=tls) as site:
        site.page("/", "Secure")
        assert fetch_page(FetchPage(url=f"https://localhost:{site.server_port}/"), policy).text.endswith(
            "Secure"
        )
        with pytest.raises(ReachError, match="CERTIFICATE_VERIFY_FAILED"):
            fetch_page(FetchPage(url=f"https://127.0.0.1:{site.server_port}/"), policy)


def test_a_redirect_to_a_private_address_is_refused(site, private_site, policy):
    url = site.page("/", status=302, location=private_site.page("/admin"))
    with pytest.raises(ReachError, match=r"127\.0\.0\.2 is not a public address"):
        fetch_page(FetchPage(url=url), policy)
    assert (site.seen, private_site.seen) == (["/"], [])


@pytest.mark.parametrize(
    ("page", "message"),
    [
        ({"status": 302, "location": "/"}, "maximum allowed redirects"),
        ({"status": 302, "location": "file:///notes.txt"}, "begin with http"),
        ({"body": b"\0\1", "content_type": "video/mp4"}, "content of type 'video/mp4'"),
        ({"body": gzip.compress(bytes(2_000_000)), "content_encoding": "gzip"}, "max_megabytes is 1"),
    ],
)
def test_what_cannot_be_read_is_explained(site, policy, page, message):
    with pytest.raises(ReachError, match=message):
        fetch_page(FetchPage(url=site.page("/", **page)), replace(policy, max_megabytes=1))
