async def test_lesson_is_approved_on_the_lessons_screen(launch_app, workspace):
    lesson = workspace.lessons.store.add_lesson("Teachers resent rises", "review", "test")
    async with launch_app(size=(80, 24)) as driver:
        await driver.press("L")
        await driver.wait_for_text("not approved")
        await driver.press("p")
        await driver.wait_for_text("Approve mem-001?", "127.0.0.1")
        await driver.press("left", "enter")
        await driver.wait_for_no_text("not approved")
    assert workspace.lessons.get_access().is_permitted(lesson)


async def test_lessons_are_added_searched_corrected_and_removed(launch_app, workspace):
    workspace.lessons.add("Teachers resent rises")
    async with launch_app(size=(80, 24)) as driver:
        await driver.press("L")
        await driver.wait_for_text("Teachers resent rises")
        await driver.press("a")
        await driver.answer_prompt("[red]Students switch")
        await driver.wait_for_text("[red]Students switch")
        await driver.press("/")
        await driver.answer_prompt("teacher")
        await driver.wait_for_no_text("Students")
        await driver.press("c")
        await driver.answer_prompt("They shrug")
        await driver.wait_for_text("They shrug", "Students")
        await driver.press("d")
        await driver.wait_for_screen("ChoiceDialog")
        await driver.press("enter")
        await driver.wait_for_no_text("They shrug")
        await driver.press("v")
        await driver.wait_for_text("Archived", "Teachers resent rises")
    assert [lesson.id for lesson in workspace.lessons.store.list_lessons()] == ["mem-002"]
