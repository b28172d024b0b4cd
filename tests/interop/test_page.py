"""Opens the page of `log html` in Chromium."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from loopback import serving
from playwright.sync_api import expect, sync_playwright

MARKUP = "</script><script>window.ran=1</script><img src=x onerror='window.ran=1'><!-- <b>bold</b> &amp;"
PHONE = {"width": 360, "height": 700}


def run(run_id, *events):
    return [{"v": 1, "run_id": run_id, "id": number, **event} for number, event in enumerate(events, 1)]


def thought(text, **fields):
    return {"kind": "step", "tool_name": "think", "step": {"kind": "think", "thought": text, **fields}}


def call(arguments="{}", result="done", **fields):
    return {"kind": "tool_call", "tool_name": "pay", "arguments": arguments, "result": result, **fields}


def outcome(setup, task, score):
    reason = {} if score else {"reason": "expected a call to `refund`"}
    return {"kind": "outcome", "setup": setup, "task": task, "score": score, **reason}


def as_log(events):
    return "".join(json.dumps(event) + "\n" for event in events)


def many_runs(count):
    """Every 50th has a tool that failed."""
    runs = (run(f"r{n}", thought(f"Number {n}."), call(is_error=n % 50 == 49)) for n in range(count))
    return [event for events in runs for event in events]


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(
            executable_path=os.environ.get("CHROMIUM") or shutil.which("chromium")
        )


@pytest.fixture
def show(binary, browser, tmp_path):
    file, page, requests, errors = tmp_path / "log.html", browser.new_page(), [], []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: errors.append(error))

    def show(events, more="", files=()):
        command, log = [binary, "log", "html", *files, "-"], as_log(events) + more
        file.write_bytes(subprocess.check_output(command, input=log.encode(), cwd=tmp_path))
        page.goto(file.as_uri())
        return page

    yield show
    page.close()
    assert (set(requests), errors) == ({file.as_uri()}, [])


def expect_run(page, run_id):
    expect(page.locator("article h2").first).to_have_text(f"Run {run_id}")


def test_markup_stays_text_everywhere(show):
    step = thought(MARKUP) | {"tool_name": MARKUP, "agent_name": MARKUP}
    failure = outcome(MARKUP, MARKUP, 0) | {"reason": MARKUP}
    page = show(run(MARKUP, step, call(MARKUP), failure) + run("b", outcome("b", MARKUP, 1)))
    assert page.text_content("tbody th") == MARKUP and page.locator("img, b").count() == 0
    page.click("td a.failed")
    for words in ["", "<b>"]:
        page.fill("#search", words)
        assert page.text_content(".step .text") == MARKUP
        assert page.locator("img, b").count() == 0 and page.evaluate("window.ran") is None


def test_a_run_has_an_address_that_survives_reload_and_back(show):
    odd = "a/b #1+é&use=2"
    page = show(many_runs(300) + run(odd, thought("Odd.")))
    page.click("nav a >> nth=1")
    expect_run(page, "r1")
    assert page.url.endswith("#run=r1")
    page.click("nav .more")
    page.click("nav a >> text=Odd.")
    page.reload()
    expect_run(page, odd)
    page.go_back()
    expect_run(page, "r1")
    page.goto(page.url + "000")
    expect(page.locator("main")).to_have_text("This log has no run r1000.")


def test_failed_tools_among_10000_runs_are_counted_listed_and_found(show):
    page = show(many_runs(10_000))
    assert "200 failed calls" in page.text_content("#summary")
    assert page.locator("nav a").count() == 200 and page.locator("nav a .bad").count() == 4
    page.fill("#search", "failed")
    assert page.text_content("#summary").startswith("200 of 10,000 runs")
    page.fill("#search", "")
    page.select_option("#trouble", label="failed call (200 runs)")
    assert page.locator("nav a").count() == page.locator("nav a .bad").count() == 200
    expect_run(page, "r49")


def test_search_finds_what_is_on_the_screen(show):
    analysis = {"kind": "analyze", "analysis": "Fine.", "next_action": "final_answer", "confidence": 0.25}
    cases = {
        "NEEDLE (1+": thought("A needle (1+1)."),
        "refused: checkpoint": {"kind": "refusal", "reason": "checkpoint", "message": "Not yet."},
        "repeated thought": {"kind": "reminder", "signal": "repeated_thought"},
        "force an answer": {"kind": "signal", "signal": "failing_call"},
        "José": call(json.dumps({"name": "José"})),
        "Zoë": call(result="HTTP 200: " + json.dumps("Zoë")),
        'a "b"': call(json.dumps(['a "b"'])),
        "planner": thought("Hm.") | {"agent_name": "planner"},
        "id-3": thought("Hm."),
        "the host asked": {"kind": "step", "step": {"kind": "think", "thought": "Hm.", "asked": True}},
        "waited for the host": {"kind": "waiting", "tool_name": "pay", "arguments": "{}"},
        "declined by the host": {"kind": "refusal", "reason": "declined"},
        "too early": {"kind": "refusal", "reason": "too_early"},
        "risk: high": thought("Hm.", fields={"risk": "high"}),
        "final_answer": {"kind": "step", "step": analysis},
    }
    ids = {words: words if words == "id-3" else f"run {n}" for n, words in enumerate(cases)}
    page = show([event for words, case in cases.items() for event in run(ids[words], case)])
    for words in cases:
        page.fill("#search", words)
        expect_run(page, ids[words])
        assert page.locator("nav a").count() == 1
        assert page.inner_text("nav mark").lower() == page.inner_text("mark.current").lower() == words.lower()
    assert page.text_content("figure button") == "0.25"


def test_search_can_keep_to_thoughts(show):
    noted = {"notes": [{"kind": "other_key", "message": "`refund` was passed over"}]}
    page = show(
        run("a", call(result="refund")) + run("b", call(result="refund"), thought("A refund?") | noted)
    )
    page.fill("#search", "refund")
    page.check("#thoughts")
    expect_run(page, "b")
    assert page.locator("nav a").count() == page.locator("main mark").count() == 1


def test_on_a_phone_it_moves_from_match_to_match(show):
    filler = [thought(f"Filler {n}.") for n in range(40)]
    page = show(
        run("a", *filler, thought("needle 1"), *filler, thought("needle 2")) + run("b", thought("needle 3"))
    )
    page.set_viewport_size(PHONE)
    page.fill("#search", "needle")
    for number in [1, 2, 3, 1]:
        expect(page.locator("p:has(mark.current)")).to_have_text(f"needle {number}")
        expect(page.locator("mark.current")).to_be_in_viewport()
        expect(page.locator("#next")).to_be_in_viewport()
        page.click("#next") if number % 2 else page.press("#search", "Enter")


def test_the_keyboard_reaches_the_timeline_in_a_few_keys(show):
    page = show(many_runs(150))
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    expect(page.locator("main")).to_be_focused()
    page.keyboard.press("Shift+Tab")
    page.keyboard.press("ArrowDown")
    expect_run(page, "r1")
    page.keyboard.press("Tab")
    expect(page.locator("main")).to_be_focused()


def test_long_arguments_do_not_hide_a_failure(show):
    arguments = json.dumps({"id": 10**30 + 1, "none": [], "note": "long " * 200})
    page = show(run("a", call(arguments, "No such order.", is_error=True)))
    expect(page.locator("summary", has_text="Error No such order.")).to_be_in_viewport()
    page.click("summary >> text=Arguments")
    assert page.inner_text("pre").startswith(f'{{\n  "id": {10**30 + 1},\n  "none": [],\n  "note": "long ')


def test_it_names_each_agent_and_says_what_it_could_not_read(show):
    steps = [thought("Hm.") | {"agent_name": name} for name in ["planner", "checker"]]
    page = show(run("a", *steps), "{torn\n")
    assert page.locator(".step .tag").all_text_contents() == ["planner", "checker"]
    expect(page.get_by_text("1 line of the log could not be read.")).to_be_visible()


def test_a_long_run_prints_on_many_pages_in_landscape(show):
    page = show(run("a", *(thought(f"Step {n}.") for n in range(60))))
    assert len(re.findall(rb"/Type /Page\b", page.pdf(landscape=True))) >= 6


def evaluation():
    """Both setups use the same run ids, as two imports do."""
    setups = [("toolkit", 9), ("none", 2)]
    runs = (
        run(f"run {task}", thought(f"Under {setup}."), outcome(setup, f"task {task}", int(task < solves)))
        for setup, solves in setups
        for task in range(10)
    )
    return [event for events in runs for event in events]


def test_an_evaluation_opens_on_its_comparison(show):
    page = show(evaluation())
    assert page.locator(".rate").all_text_contents() == ["20%", "90%"]
    assert page.text_content(".verdict").startswith(
        "toolkit is better than none. +70 points (95% interval: +35 to"
    )
    track, interval = (page.locator(part).first.bounding_box() for part in [".track", ".interval"])
    assert interval["width"] / track["width"] == pytest.approx(0.53, abs=0.01)

    page.click("tr:has-text('task 5') a.failed")
    expect(page.locator(".outcome")).to_have_text(["Failed: expected a call to `refund`", "Solved"])
    assert page.locator(".step .text").all_text_contents() == ["Under none.", "Under toolkit."]
    page.go_back()
    expect(page.locator(".verdict")).to_be_visible()

    page.select_option("#outcome", "failed")
    page.select_option("#setup", "toolkit")
    assert page.locator("nav a").count() == 1
    expect_run(page, "run 9")


def test_it_fits_a_phone_and_has_a_dark_side(show):
    page = show(evaluation() + run("x" * 200, call("y" * 500), outcome("none", "task 1", 0)))
    page.set_viewport_size(PHONE)
    fits = "[document.documentElement, timeline].every((e) => e.scrollWidth <= e.clientWidth)"
    assert page.evaluate(fits)
    page.click("td a[href*=xxx]")
    expect_run(page, "x" * 200)
    assert page.evaluate(fits)

    def background():
        return page.evaluate("getComputedStyle(document.body).backgroundColor")

    light = background()
    page.emulate_media(color_scheme="dark")
    assert background() != light
    page.click("#theme")
    assert background() == light


def scored_runs(count, setup="none", fails=lambda n: n % 2):
    runs = (
        run(str(n), thought(f"Number {n}."), outcome(setup, f"t{n}", int(not fails(n)))) for n in range(count)
    )
    return [event for events in runs for event in events]


@pytest.mark.parametrize("control", ["filter", "search"])
def test_back_and_forward_walk_through_a_filter_or_a_search(show, control):
    page = show(scored_runs(100))
    page.goto(page.url + "#run=53")
    if control == "filter":
        page.select_option("#outcome", "solved")
    else:
        page.locator("#search").press_sequentially("Number 1")
    found, listed = "0" if control == "filter" else "1", page.text_content("#summary")
    assert " of 100 runs" in listed
    page.dblclick("nav a[href^='#run=10&']")
    page.reload()
    for move, run_id in [
        (page.go_back, found),
        (page.go_back, "53"),
        (page.go_forward, found),
        (page.go_forward, "10"),
    ]:
        move()
        expect_run(page, run_id)
        assert (page.text_content("#summary") == listed) == (run_id != "53")
    assert page.get_attribute("#home", "href") in {"#outcome=solved", "#search=Number+1"}


def test_a_run_is_as_it_was_left_and_back_from_a_search_returns_to_it(show):
    page = show(run("a", thought("Short.")) + run("b", *(call(result=f"Result {n}.") for n in range(60))))
    page.click("nav a >> nth=1")
    for number in [40, 41, 42]:
        page.click(f"summary:has-text('Result {number}.')")
    for leave, come_back in [
        (lambda: page.click("nav a >> nth=0"), page.go_back),
        (lambda: page.click("nav a >> nth=0"), lambda: page.click("nav a >> nth=1")),
        (lambda: page.fill("#search", "Short"), page.go_back),
    ]:
        leave()
        expect_run(page, "a")
        come_back()
        expect(page.locator("details[open]")).to_have_count(3)
        expect(page.locator("details[open]").last).to_be_in_viewport()


def test_the_arrows_pass_the_drawn_rows_and_filters_count_together(show):
    page = show(scored_runs(300) + scored_runs(10, "toolkit", lambda n: n == 1))
    page.click("nav a[href='#run=199']")
    page.keyboard.press("ArrowDown")
    expect_run(page, "200")
    page.select_option("#setup", "toolkit")
    assert page.locator("#outcome option").all_text_contents()[1:] == ["solved (9 runs)", "failed (1 run)"]


def test_three_setups_with_a_lost_task_and_with_none(show):
    page = show(
        scored_runs(8) + scored_runs(8, "good", lambda n: False) + scored_runs(8, "bad", lambda n: n < 2)
    )
    assert page.locator(".rate").all_text_contents() == ["50%", "100%", "75%"]
    page.select_option("#tasks", "lost by good")
    expect(page.get_by_text("No task was lost by good.")).to_be_visible()
    page.select_option("#tasks", "lost by bad")
    page.click("td.lost a")
    assert page.locator(".beside a").all_text_contents() == ["none: solved", "good: solved"]


def test_a_heading_says_why_a_run_stopped_and_a_decline_is_no_trouble(show):
    untitled = thought("Hm.") | {"notes": [{"kind": "missing_field", "message": "`title` is missing"}]}
    stuck = run("a", untitled, {"kind": "signal", "signal": "failing_call"})
    page = show(stuck + run("b", {"kind": "refusal", "reason": "declined", "tool_name": "pay"}))
    assert "kept failing" in page.text_content(".stopped") and "title" not in page.text_content("main")
    page.click("nav a >> nth=1")
    assert "1 declined call" in page.text_content("main") and page.locator("main .bad").count() == 0


def test_an_empty_log_says_so(show):
    expect(show([]).locator("main")).to_have_text("The log is empty.")


def test_the_list_follows_a_link_and_the_arrows_follow_back(show):
    page = show(many_runs(10_000))
    page.goto(page.url + "#run=r7508")
    expect(page.locator("nav a[aria-current=true]")).to_be_in_viewport()
    assert page.locator("nav a").count() == 200
    page.click("nav a[href='#run=r7504']")
    page.go_back()
    expect_run(page, "r7508")
    page.keyboard.press("ArrowDown")
    expect_run(page, "r7509")
    page.click("nav .earlier")
    assert page.get_attribute("nav a >> nth=0", "href") == "#run=r7200"
    page.select_option("#trouble", "failed call")
    expect(page.locator("nav a").first).to_be_in_viewport()


def test_back_keeps_the_place_and_the_choice_in_the_grid(show):
    page = show(scored_runs(500) + scored_runs(500, "toolkit", lambda n: n == 0))
    assert page.locator(".rate").all_text_contents() == ["50%", "99.8%"]
    page.select_option("#tasks", "lost by toolkit")
    assert page.locator("tbody tr").count() == page.locator("td.lost").count() == 1
    page.select_option("#tasks", "won by toolkit")
    page.click("main .more")
    mark = page.locator("tr:has(th:text-is('t451')) td.won a")
    mark.click()
    expect_run(page, "451")
    page.go_back()
    expect(mark).to_be_in_viewport()
    assert page.input_value("#tasks") == "won by toolkit"


def test_search_takes_a_heading_and_json_from_the_log_and_moves_the_focus(show):
    page = show(run("7", thought("Hm.")) + run("7508", call('{"id":1,"amount":617}')))
    page.set_viewport_size({"width": 320, "height": 600})
    for words in ["Run 7508", '"amount":617', '1,\\"amount\\":617}']:
        page.fill("#search", "Hm")
        page.fill("#search", words)
        expect_run(page, "7508")
    page.press("#search", "Enter")
    expect(page.locator("mark.current")).to_be_focused()
    assert page.locator("#search").bounding_box()["width"] > 140


def test_a_reused_id_is_split_as_the_comparison_splits_it(show):
    page = show(run("a", thought("Lost.")) + run("a", thought("Kept.")) + run("a", outcome("none", "t", 1)))
    assert page.locator("nav a").count() == 2
    page.click("td a")
    assert page.locator(".step .text").all_text_contents() == ["Kept."]


def gift_cards():
    """Runs 53 and 54 think of a gift card, and 53 fails under `none`."""
    calls = [call(result=f"Result {n}.") for n in range(60)]
    runs = (
        run(
            f"{prefix}{n}",
            thought("A gift card?" if n > 52 else "Hm."),
            *calls,
            outcome(setup, f"t{n}", 1 - n % 2),
        )
        for setup, prefix in [("none", ""), ("one", "a"), ("two", "b")]
        for n in [52, 53, 54]
    )
    return [event for events in runs for event in events]


@pytest.fixture(params=["scripted", "tau-bench"])
def airline(request, binary):
    if request.param == "scripted":
        return as_log(gift_cards())
    file = Path(os.environ.get("TAU_BENCH", "")) / "airline-gpt-4o.jsonl"
    if not file.exists():
        pytest.skip("TAU_BENCH does not name a folder with the airline runs")
    return subprocess.check_output([binary, "log", "import", file], text=True)


def test_back_from_a_filter_keeps_a_result_unfolded_in_its_place(show, airline):
    page = show([], airline)
    page.check("#thoughts")
    page.fill("#search", "gift card")
    page.click("nav a[href^='#run=53&']")
    result = page.locator("article").first.locator("details").last
    result.locator("summary").click()
    place = result.bounding_box()
    page.select_option("#outcome", "failed")
    page.go_back()
    expect(page.locator("#outcome")).to_have_value("")
    expect_run(page, "53")
    expect(result).to_have_attribute("open", "")
    assert result.bounding_box() == place


def test_back_from_a_filter_returns_to_the_search_whose_run_outlasts_it(show, airline):
    page = show([], airline)
    page.locator("#search").press_sequentially("gift card")
    found = page.locator("article h2").first.text_content()
    page.select_option("#outcome", "solved")
    page.go_back()
    expect(page.locator("#outcome")).to_have_value("")
    expect(page.locator("#search")).to_have_value("gift card")
    page.fill("#search", "")
    expect(page.locator("article h2").first).to_have_text(found)


def test_no_control_resets_the_folds_or_the_run_beside(show):
    page = show(gift_cards())
    page.click("nav a[href='#run=53']")
    page.click(".beside a:has-text('two')")
    for side in page.locator("article").all():
        side.locator("summary:has-text('Result 7.')").click()
    for use in [
        lambda: page.select_option("#outcome", "failed"),
        lambda: page.fill("#search", "gift"),
        lambda: page.check("#thoughts"),
        lambda: page.select_option("#setup", "none"),
        lambda: page.click("#next"),
        lambda: page.click("nav a"),
        lambda: (page.fill("#search", "giftx"), page.fill("#search", "")),
    ]:
        use()
        assert page.locator("article h2").all_text_contents() == ["Run 53", "Run b53"]
        assert page.locator("details[open] pre").all_text_contents() == ["Result 7."] * 2


def test_any_two_setups_compare_and_the_link_keeps_the_choices(show):
    page = show(
        scored_runs(8) + scored_runs(8, "good", lambda n: False) + scored_runs(8, "bad", lambda n: n < 7)
    )
    page.select_option("#against", "good")
    expect(page.locator(".verdict").last).to_contain_text("bad is worse than good. -88 points")
    page.select_option("#tasks", "lost by bad")
    for way in ["td.lost a", "nav a"]:
        page.click(way)
        page.reload()
        page.click("#home")
        assert [page.input_value(choice) for choice in ["#against", "#tasks"]] == ["good", "lost by bad"]
        assert page.locator("tbody tr").count() == 7


def test_halves_round_up(show):
    page = show(scored_runs(40, "none", lambda n: n >= 23) + scored_runs(40, "toolkit", lambda n: n >= 29))
    assert page.locator(".rate").all_text_contents() == ["58%", "73%"]


def test_several_logs_are_pooled_unless_they_hold_the_same_runs(show, binary, tmp_path):
    (tmp_path / "old").write_text(as_log(scored_runs(8, "toolkit", lambda n: True)))
    page = show(scored_runs(8, "none", lambda n: False), files=["old"])
    expect(page.locator(".verdict")).to_contain_text("toolkit is worse than none.")
    page = show(scored_runs(8, "toolkit", lambda n: False), files=["old"])
    expect(page.locator(".verdict")).to_contain_text("toolkit (-) is better than toolkit (old).")
    page.click("td.won a")
    assert page.locator(".beside a").all_text_contents() == ["toolkit (old): failed"]
    for second, error in [("old", "old is given twice"), ("missing", "missing")]:
        command = [binary, "log", "html", "old", second]
        refused = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
        assert refused.returncode and not refused.stdout and error in refused.stderr


def judged(setup, tasks, score=0, **fields):
    return [
        event
        for n in tasks
        for event in run(f"{setup}/{n}", thought("Hm."), outcome(setup, f"t{n}", score) | fields)
    ]


def test_a_tuning_keeps_the_tasks_that_chose_apart(show):
    choosing = judged("a", range(2)) + judged("b", range(4)) + judged("best", range(4), failure="stuck")
    judging = (
        judged("best", range(4, 12), 1) + judged("best", [12], failure="stuck") + judged("none", range(4, 13))
    )
    page = show(choosing + judging)
    assert page.locator(".rate").all_text_contents() == ["0%", "89%"]
    assert page.locator(".verdict").count() == 1 and "Note" not in page.text_content("main")
    page.click("text=Tasks that chose >> visible=true >> nth=-1")
    assert page.locator(".grid").last.locator("tbody th").all_text_contents() == ["t0", "t1", "t2", "t3"]
    assert page.locator(".verdict").count() == 0 and page.text_content("main").count("fewer of them") == 1
    page.click(".failures tr:has-text('stuck') a")
    assert page.locator("nav a").count() == 4


def test_failures_are_counted_by_kind_and_lead_to_their_runs(show):
    page = show(
        judged("none", range(9), failure="cut_off", wrong_actions=0, reason="It ran out of tokens.")
        + judged("none", [9], failure="of_tomorrow", wrong_actions=0)
        + judged("bold", range(8), 1, wrong_actions=0)
        + judged("bold", [8, 9], failure="wrong_action", wrong_actions=2)
        + judged("old", range(10))
    )
    assert [
        row.locator("th, td").all_text_contents() for row in page.locator(".failures tbody tr").all()
    ] == [
        ["cut off", "9", "0", "–"],
        ["wrong action", "0", "2", "–"],
        ["other", "1", "0", "–"],
        ["kind not recorded", "0", "0", "10"],
    ]
    for words in [
        "0 of 10 · 0 wrong actions",
        "8 of 10 · 4 wrong actions",
        "0 of 10 · wrong actions not recorded",
    ]:
        expect(page.locator(".rates")).to_contain_text(words)
    assert ["more harm" in text for text in page.locator(".verdict").all_text_contents()] == [True, False]
    page.click(".rates a")
    expect_run(page, "bold/8")
    assert page.locator("nav a").count() == 2
    page.click("#home")
    page.click(".failures tr:has-text('cut off') a")
    assert page.locator("nav .reason").all_text_contents() == ["cut off: It ran out of tokens."] * 9
    expect(page.locator(".outcome").first).to_have_text("Failed (cut off): It ran out of tokens.")


def test_an_old_log_claims_no_count_of_harm(show):
    page = show(evaluation())
    assert "wrong action" not in page.inner_text("body") and page.locator(".failures").count() == 0
    expect(page.locator("#failure")).to_be_hidden()
    expect(page.locator("nav .reason").first).to_have_text("expected a call to `refund`")


@pytest.mark.parametrize(
    ("reason", "words"), [("announced", "in place of acting"), ("misfit", "did not fit")]
)
def test_a_refused_reply_needs_no_tool(show, binary, reason, words):
    events = run("a", {"kind": "refusal", "reason": reason, "arguments": "I will pay.", "message": "No."})
    page = show(events)
    assert page.locator(".refusal .label").all_text_contents() == ["reply", "It wrote"]
    assert words in page.text_content(".refusal strong")
    shown = subprocess.check_output([binary, "log", "show", "-"], input=as_log(events), text=True)
    assert f"reply  refused: {reason}" in shown and words in shown


def test_it_knows_the_log_that_tune_writes(show, binary, tmp_path):
    def answer(handler, _):
        choice = {"message": {"role": "assistant", "content": "No."}, "finish_reason": "stop"}
        handler.begin(200, {"content-type": "application/json"})
        handler.wfile.write(json.dumps({"choices": [choice]}).encode())

    suite = Path(__file__).parents[2] / "suites/returns.json"
    flags = ["--model", "llamacpp:scripted", "--log", "log", "--out", "tuned.json", "--json"]
    with serving(answer) as url:
        env = os.environ | {"LLAMACPP_API_BASE_URL": url}
        report = json.loads(subprocess.check_output([binary, "tune", suite, *flags], cwd=tmp_path, env=env))
    page = show([], files=["log"])
    tasks, held_out = page.locator(".grid").last.locator("tbody th"), set(report["held_out_tasks"])
    assert set(tasks.all_text_contents()) == held_out and "Note" not in page.text_content("main")
    page.click(".roles a:has-text('chose')")
    assert page.locator(".rate").count() == len(report["tried"])
    assert held_out.isdisjoint(tasks.all_text_contents())
