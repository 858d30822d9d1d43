"""The window shows the device that its workers use, and passes the user's choice on to them."""

from meibodesk.gui.core.workers import device_news
from meibodesk.progress import DeviceInUse


def test_a_worker_says_which_device_it_uses(user):
    assert user.window.device_button.text() == "Models run on the fastest device"
    user.presses("Ctrl+R")
    user.waits()
    assert user.window.device_button.text() != "Models run on the fastest device"


def test_the_choice_of_the_processor_is_remembered_and_reaches_the_workers(user, start):
    user.window.commands["device.cpu"].trigger()
    later = start().window
    assert later.device_button.text() == "Models run on the processor"
    later.jobs.workers.expect_drawing()
    assert later.jobs.workers.spare.processEnvironment().value("MEIBODESK_DEVICE") == "cpu"


def test_a_fallback_is_told_once_however_many_jobs_meet_it(user):
    news = DeviceInUse("the processor", "The graphics card has run out of memory.")
    device_news().received.emit(news)
    assert user.window.banner.messages == [news.warning]
    user.window.banner.dismiss()
    device_news().received.emit(news)
    assert not user.window.banner.messages
    assert user.window.device_button.toolTip() == news.warning
