"""A server's public pages, in a browser."""

FIND_CUT_OFF = """return [...document.querySelectorAll('td, h1, input, textarea')]
  .filter(each => each.textContent || each.matches('input'))
  .filter(each => !each.checkVisibility() || each.getBoundingClientRect().right > innerWidth)
  .map(each => each.outerHTML)"""
LOAD_PICTURES = """Promise.allSettled([...document.images].map(each => {
  each.loading = 'eager'; return each.decode()})).then(arguments[0])"""


def visit(browser, server, target):
    browser.get(f"http://127.0.0.1:{server.web_port}{target}")


def column(browser, section, heading):
    return browser.texts(f'#{section} td[data-label="{heading}"]')


def search(browser, text):
    browser.fill("q", text + "\n")
    browser.wait_for_text("h1", f"“{text.strip()}”")


def check_sound(browser):
    """Nothing failed, ran or came from elsewhere."""
    browser.execute_async_script(LOAD_PICTURES)
    assert browser.get_log("browser") == []
    assert browser.texts("script, img[onerror]") == []
    assert browser.execute_script(
        "return performance.getEntriesByType('resource').every(it => it.name.startsWith(origin))"
    )


def check_page(browser, name):
    """It is sound, whole and accessible, on a phone and on a desktop."""

    def check():
        cut_off = browser.execute_script(FIND_CUT_OFF)
        assert not cut_off, cut_off
        browser.check_accessible()

    check_sound(browser)
    browser.check_looks(f"site-{name}", check)
