"""What a user does on the explorer's page."""

from selenium.webdriver import ActionChains, Keys
from selenium.webdriver.support.ui import Select, WebDriverWait

_IS_IDLE = "return !!document.querySelector('body:not(.busy) #conditions .card, #start')"


class User:
    def __init__(self, driver):
        self.driver = driver

    def until(self, holds):
        return WebDriverWait(self.driver, 90, 0.02).until(lambda _: holds())

    def wait(self):
        self.until(lambda: self.driver.execute_script(_IS_IDLE))

    def open(self, address):
        self.driver.get(address)
        self.wait()

    def all(self, selector):
        return self.driver.find_elements("css selector", selector)

    def find(self, selector):
        element = self.driver.find_element("css selector", selector)
        self.driver.execute_script("arguments[0].scrollIntoView({block: 'center'})", element)
        return element

    def text(self, selector):
        return " ".join(self.find(selector).text.split())

    @property
    def rule(self):
        return self.find("#rule").get_property("value")

    def click(self, selector):
        self.find(selector).click()
        self.wait()

    def choose(self, selector, words):
        Select(self.find(selector)).select_by_visible_text(words)
        self.wait()

    def type(self, selector, text):
        self.find(selector).send_keys(Keys.CONTROL, "a")
        self.find(selector).send_keys(text, Keys.ENTER)
        self.wait()

    def drag(self, feature, end, places, pause=0, release=True):
        """Move a handle by some places, one at a time, with a pause of some seconds at each."""
        self.find(selector := f'[data-feature="{feature}"] input')
        handle = self.all(selector)[end]
        place, last = (int(handle.get_property(name)) for name in ("value", "max"))
        step, way = (handle.size["width"] - 18) / last, 1 if places > 0 else -1
        mouse = ActionChains(self.driver, duration=0)
        for each in range(place, place + places + way, way):
            mouse.move_to_element_with_offset(handle, round((each - last / 2) * step), 0)
            mouse.click_and_hold() if each == place else mouse.pause(pause)
        mouse.perform()
        self.wait()
        if release:
            self.release()

    def release(self):
        ActionChains(self.driver).release().perform()
        self.wait()
