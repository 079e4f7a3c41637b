"""Finding things on the panel's page, as a user would: by their roles and their words."""

import re

from playwright.sync_api import expect


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)


def link(within, name):
    return within.get_by_role("link", name=name, exact=True)


def region(page, name):
    return page.get_by_role("region", name=name)


def need(page, words):
    return region(page, "Needs you").get_by_role("article").filter(has_text=words)


def night(page, session):
    return page.get_by_role("article").filter(has=page.get_by_role("heading", name=session, exact=True))


def row(page, section, words):
    return region(page, section).get_by_role("listitem").filter(has_text=words)


def question(page):
    return page.locator("#question")


def drawer(page):
    return page.locator(".drawer")


def toast(page):
    return page.locator("#toasts")


def open_tab(page, name):
    tab = link(page.get_by_role("navigation"), name)
    tab.click()
    expect(tab).to_have_attribute("aria-current", "page")


def visit(page, view):
    page.goto(f"{re.sub('#.*', '', page.url)}#{view}")
    settled(page)


def settled(page):
    """Wait until the page shows the view that its URL names."""
    page.evaluate("new Promise(requestAnimationFrame)")
    expect(page.locator("#page[aria-busy=false]")).to_be_visible()
