"""The console in a browser: on a phone, in Chinese."""

import re
from contextlib import closing

import pytest

from tests.support.console import new_link
from tests.support.model import failure
from tests.support.onebot import request
from tests.support.sealdice import Script, SealDice
from tests.web.support import PHONE

expect = pytest.importorskip("playwright.async_api").expect
expect.set_options(timeout=30_000)

pytestmark = pytest.mark.asyncio(loop_scope="module")

MARKUP = "<img src=x onerror=alert(1)>"


async def test_an_operator_runs_the_bot_from_a_phone(served, narrator, browser, tmp_path):
    bot, qq, _ = served
    page, faults = await (await browser.new_context(locale="zh-CN", **PHONE)).new_page(), []
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("console", lambda line: re.search("Policy|Trusted", line.text) and faults.append(line.text))
    page.on("dialog", lambda question: question.accept())

    def card(title):
        return page.get_by_role("region", name=title, exact=True)

    def button(within, name):
        return within.get_by_role("button", name=name, exact=True)

    await page.goto(new_link(bot))
    await expect(button(page, "进入控制台")).to_be_focused()
    await page.keyboard.press("Enter")
    await expect(page.locator("#setup-qq .light")).to_have_attribute("data-state", "on")
    loaded = await page.evaluate(
        "performance.getEntries().filter((e) => e.decodedBodySize).map((e) => e.toJSON())"
    )
    assert sum(each["decodedBodySize"] for each in loaded) < 300_000
    assert all(each["name"].startswith(f"http://127.0.0.1:{bot.port}/") for each in loaded)

    # The environment sets the address here, and a wrong key's cause stands by its field.
    model = card("AI 主持人")
    await expect(model.get_by_label("接口地址")).to_be_disabled()
    await expect(model).to_contain_text("由环境变量设定")
    narrator.script = [failure(401)]
    await (key := model.get_by_label("密钥", exact=True)).fill("sk-wrong-key")
    await page.keyboard.press("Enter")
    await expect(key).to_have_accessible_description(re.compile("不接受这个密钥"))
    await expect(key).to_have_value("sk-wrong-key")
    await expect(key).to_be_focused()
    await button(model, "不测试，直接保存").tap()
    await expect(key).to_have_attribute("placeholder", re.compile("已设置"))
    await expect(key).to_have_value("")

    await page.locator("#setup-qq summary").tap()
    await expect(page.get_by_label("填入 QQ 客户端的地址")).to_have_value(
        f"ws://127.0.0.1:{bot.port}/onebot/v11/ws"
    )
    await button(page.locator("#setup-qq"), "生成令牌").tap()
    await button(page.locator("#setup-qq"), "保存").tap()
    await expect(page.locator(".notices")).to_contain_text("重启后生效：QQ 客户端的令牌")
    token = await page.locator("#setup-qq input[readonly]").last.input_value()
    assert f"ONEBOT_ACCESS_TOKEN={token}\n" in (bot.folder / ".env").read_text()

    await qq.post(request(9, group=777, comment=MARKUP))
    await qq.hear(user=7)
    await page.locator("#tab-running").tap()
    await expect(card("待处理的邀请")).to_contain_text(MARKUP)
    await expect(card("日志")).to_contain_text(MARKUP)
    await card("待处理的邀请").get_by_role("button", name="同意").tap()
    await qq.called("set_group_add_request", approve=True)

    qq.group_names = {100_000 + n: f"{MARKUP} {n}" for n in range(10_000)}
    await page.locator("#tab-groups").tap()
    await expect(card("群组").locator(".row")).to_have_count(50)
    await card("群组").get_by_role("searchbox").fill("109876")
    await expect(card("群组").locator(".row")).to_have_count(1)
    await button(card("群组"), f"关闭: {MARKUP} 9876").tap()
    await expect(card("群组").locator(".badge")).to_have_text("已关闭")
    await (bans := card("黑名单与信任")).get_by_role("textbox").first.fill("nobody")
    await button(bans, "拉黑").tap()
    await expect(bans.locator(".complaint")).to_contain_text("nobody")
    await bans.get_by_role("textbox").first.fill("123456")
    await button(bans, "拉黑").tap()
    await expect(bans.locator(".row")).to_contain_text("qq:123456")

    await page.locator("#tab-files").tap()
    files = {"好.json": b'{"a": ["b"]}', "坏.json": b'{"a":'}
    await page.get_by_label("上传牌堆").set_input_files(
        [{"name": name, "mimeType": "application/json", "buffer": content} for name, content in files.items()]
    )
    await expect(card("牌堆").locator(".complaint")).to_contain_text("坏.json")
    await expect(card("牌堆").locator(".row")).to_contain_text(["好.json"])
    large = {"name": "p.toml", "mimeType": "text/plain", "buffer": b"#" * 1_000_001}
    await page.get_by_label("上传自定义文案").set_input_files(large)
    await expect(card("自定义文案").locator(".complaint")).to_contain_text("最多 1 MB")

    await page.locator("#tab-backups").tap()
    await button(page, "立即备份").tap()
    async with page.expect_download() as download:
        await page.get_by_role("button", name="下载: manual").tap()
    assert (await download.value).suggested_filename.endswith(".zip")
    await page.get_by_role("button", name="恢复: manual").tap()
    await button(page.get_by_role("dialog"), "恢复").tap()
    await expect(card("备份")).to_contain_text("恢复前的数据")

    with closing(SealDice(tmp_path / "sealdice")) as sealdice:
        sealdice.sheet(7, MARKUP, {"伤害": Script("a ? b : c")})
        await page.get_by_label("上传海豹的备份").set_input_files(sealdice.backup())
    await expect(moving := card("从海豹迁入")).to_contain_text(
        re.compile(f"这是试运行.*角色卡：1.*{re.escape(MARKUP)}")
    )
    await button(moving, "备份并导入").tap()
    await expect(moving).to_contain_text("海豹的数据已导入")
    await expect(card("备份")).to_contain_text("导入前的数据")

    await page.locator("#tab-setup").focus()
    for _ in range(6):
        await page.keyboard.press("ArrowRight")
        await (panel := page.get_by_role("tabpanel")).locator("h2").first.wait_for()
        assert await page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        assert not re.search(
            r"- (button|textbox|searchbox|combobox)(:|$| \[)", await panel.aria_snapshot(), re.M
        )

    await button(page, "English").tap()
    await button(page, "Sign out").tap()
    await expect(page.locator(".porch")).to_contain_text("tabard console")
    await page.context.close()
    assert not faults
