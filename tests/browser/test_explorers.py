"""The interactive figures. Expected numbers come from statsmodels and arithmetic, not catlib."""

import re

import numpy as np
import pytest
import statsmodels.formula.api as smf
from playwright.sync_api import expect
from scipy import special
from statsmodels.miscmodels.ordinal_model import OrderedModel

import catlib as cl
from tests.browser.pages import PHONE, SITE, find_accessibility_violations, wait_for_layout

PATHS = {
    "coding": (CODING := "chapters/06-coding-schemes.html"),
    "omitted": (OMITTED := "chapters/07-omitted-variables.html"),
    "centering": (CENTERING := "chapters/10-interactions.html"),
    "odds": (ODDS := "chapters/12-risks-and-odds.html"),
    "simpson": (SIMPSON := "chapters/14-logistic-pitfalls.html"),
    "cutpoints": (CUTPOINTS := "chapters/21-ordinal.html"),
}
STATIC_IMAGE_SELECTOR = ".cell:has(+ .explorer) .figure-images img.only-light"
SUPPORT = cl.load("chile").dropna(subset=["statusquo"]).set_index("region")["statusquo"]
MEANS = SUPPORT.groupby(level=0, observed=True).mean()
each_explorer = pytest.mark.parametrize("path", PATHS.values(), ids=PATHS)


def parse_numbers(locator):
    text = " ".join(locator.all_text_contents()).replace("−", "-").replace(",", "")
    return [float(number) for number in re.findall(r"-?\d+(?:\.\d+)?", text)]


def approximate_rounded(values, digits=3):
    # The extra 1% allows for the rounding of the stored data and for optimizer tolerance.
    return pytest.approx(list(values), abs=0.505 * 10**-digits)


def measure_bounding_boxes(locator, attribute):
    return np.array(
        locator.evaluate_all(f"paths => paths.map((path) => path.getBBox().{attribute})")
    )


def test_coding_changes_coefficients_but_not_means(open_page):
    explorer = open_page(CODING, reduced_motion="reduce").locator(".explorer")
    bars = measure_bounding_boxes(explorer.locator(".mean"), "y")
    assert np.corrcoef(bars, MEANS)[0, 1] == pytest.approx(-1)
    for level in MEANS.index:
        explorer.get_by_label(level, exact=True).check()
        intercepts = {
            "Effects": MEANS.mean(),
            "Weighted effects": SUPPORT.mean(),
            "Treatment": MEANS[level],
        }
        for scheme, intercept in intercepts.items():
            explorer.get_by_label(scheme, exact=True).check()
            differences = MEANS.drop(level) - intercept
            assert parse_numbers(explorer.locator("td:nth-child(2)")) == approximate_rounded(
                [intercept, *differences]
            )
            assert parse_numbers(explorer.locator("svg .estimate")) == approximate_rounded(
                differences
            )
            assert measure_bounding_boxes(explorer.locator(".mean"), "y") == pytest.approx(bars)
            rendered = measure_bounding_boxes(explorer.locator(".coefficient"), "height")
            assert rendered / rendered.max() == approximate_rounded(
                differences.abs() / differences.abs().max()
            )
    expect(explorer.get_by_role("row", name="region[S]")).to_contain_text(
        "minus mean statusquo for SA"
    )

    explorer.get_by_label("Cell means").check()
    assert parse_numbers(explorer.locator("td:nth-child(2)")) == approximate_rounded(MEANS)
    assert measure_bounding_boxes(explorer.locator(".mean"), "y") == pytest.approx(bars)
    expect(explorer.get_by_label("SA", exact=True)).to_be_disabled()


def test_intercept_animates_to_the_new_reference(open_page):
    explorer = open_page(CODING).locator(".explorer")
    explorer.get_by_label("M", exact=True).check()
    explorer.page.wait_for_function("""() => {
      const bar = document.querySelectorAll(".explorer .mean")[1].getBBox();
      const line = document.querySelector(".explorer .dashed").getPointAtLength(0);
      return Math.abs(bar.y + bar.height / 2 - line.y) < 0.01;
    }""")


def test_every_respondent_can_be_shown(open_page):
    explorer = open_page(CODING).locator(".explorer")
    explorer.get_by_label("Show the respondents").check()
    counts = [group.get_attribute("d").count("M") for group in explorer.locator(".points").all()]
    assert counts == SUPPORT.groupby(level=0, observed=True).size().tolist()


def test_the_slider_refits_both_models(open_page):
    explorer = open_page(OMITTED).locator(".explorer")
    uv, tri, cancer = cl.load("cancer_tracts")[["uv", "tri", "cancer"]].to_numpy(float).T
    for shift, expected_text in [(3, "raises the slope"), (0, "chance"), (-3, "reverses its sign")]:
        explorer.get_by_role("slider").fill(str(4 * (shift + 3)))
        x, y = uv + (shift + 3) * tri, cancer + 0.5 * (shift + 3) * tri
        _, long, effect = np.linalg.lstsq(np.column_stack([x**0, x, tri]), y)[0]
        short, imbalance = np.polyfit(x, y, 1)[0], np.polyfit(x, tri, 1)[0]
        displayed = parse_numbers(explorer.locator("[data-value]"))
        assert displayed == approximate_rounded([shift, short, long, effect, imbalance])
        expect(explorer.get_by_role("status")).to_contain_text(expected_text)
        rendered = explorer.locator("[data-line]").evaluate_all("""lines => lines.map((line) => {
          const [from, to] = [0, line.getTotalLength()].map((at) => line.getPointAtLength(at));
          return (from.y - to.y) / (to.x - from.x);
        })""")
        assert rendered[0] > 0
        assert np.divide(rendered, rendered[0]) == pytest.approx([1, 1, short / long], rel=1e-3)


def test_centering_changes_coefficients_but_not_lines(open_page):
    explorer = open_page(CENTERING).locator(".explorer")
    jobs = cl.load("prestige").dropna(subset="type")
    incomes = jobs["income"] / 1000
    lines = measure_bounding_boxes(explorer.locator(".fitted"), "y")
    for index, center in [(0, 0), (20, 5), (28, incomes.mean()), (64, 16)]:
        explorer.get_by_role("slider").fill(str(index))
        fit = smf.ols("prestige ~ centred * type", jobs.assign(centred=incomes - center)).fit()
        for name, estimate in fit.params.items():
            header = explorer.page.get_by_text(name.replace("T.", ""), exact=True)
            displayed = parse_numbers(explorer.locator("tr", has=header).locator("td"))
            assert displayed[:1] == approximate_rounded([estimate], 2)
            assert displayed[1:3] == approximate_rounded(fit.conf_int().loc[name], 1)
            assert displayed[3:] == approximate_rounded([max(fit.pvalues[name], 0.0001)], 4)
        intercept, wc, prof = fit.params[["Intercept", "type[T.wc]", "type[T.prof]"]]
        status = explorer.get_by_role("status")
        expected = [round(1000 * center), intercept, abs(wc), abs(prof)]
        assert parse_numbers(status) == approximate_rounded(expected, 2)
        assert ("below" in status.text_content()) == (wc < 0)
        assert ("extrapolates" in status.text_content()) == (center in (0, 16))
        heights = measure_bounding_boxes(explorer.locator(".coefficient"), "height")
        assert heights[0] / heights[1] == pytest.approx(abs(wc / prof), rel=1e-3)
        assert measure_bounding_boxes(explorer.locator(".fitted"), "y") == pytest.approx(lines)


def test_odds_ratio_determines_the_risks_at_each_baseline(open_page):
    explorer = open_page(ODDS).locator(".explorer")
    values = explorer.locator(".explorer-values b")

    def assert_risks(placebo_risk, treated_risk):
        placebo, treated, ratio, difference = parse_numbers(values)
        expected = 100 * np.array([placebo_risk, treated_risk, treated_risk - placebo_risk])
        assert [placebo, treated, difference] == approximate_rounded(expected, 1)
        assert [ratio] == approximate_rounded([treated_risk / placebo_risk], 2)

    assert_risks(7 / 43, 21 / 41)
    for ratio_index, odds_ratio in [(0, 0.1), (5, 1), (9, 3), (11, 21 * 36 / (20 * 7))]:
        explorer.get_by_role("slider", name="Odds ratio").fill(str(ratio_index))
        for percentage in (1, 50, 99):
            explorer.get_by_role("slider", name="Risk on placebo").fill(str(percentage - 1))
            odds = odds_ratio * percentage / (100 - percentage)
            assert_risks(percentage / 100, odds / (1 + odds))
    explorer.get_by_role("button", name="The arthritis trial", pressed=False).click()
    assert_risks(7 / 43, 21 / 41)
    expect(explorer.get_by_role("button", pressed=True)).to_have_text("The arthritis trial")
    expect(explorer.get_by_role("status")).to_contain_text("163 would improve markedly on placebo")


def test_shifting_the_mix_reverses_only_the_pooled_comparison(open_page):
    explorer = open_page(SIMPSON).locator(".explorer")
    admitted = np.array([[512, 353, 120, 138, 53, 22], [89, 17, 202, 131, 94, 24]])
    applied = np.array([[825, 560, 325, 417, 191, 373], [108, 25, 593, 375, 393, 341]])
    rates = admitted / applied
    independent_counts = np.outer(applied.sum(axis=1), applied.sum(axis=0)) / applied.sum()
    for shift, comparison in [(0, "behind"), (50, "behind"), (100, "ahead")]:
        explorer.get_by_role("slider").fill(str(shift // 2))
        counts = applied + shift / 100 * (independent_counts - applied)
        male, female = 100 * np.average(rates, weights=counts, axis=1)
        displayed = parse_numbers(explorer.locator(".explorer-values b"))
        assert displayed == approximate_rounded([male, female, female - male], 1)
        status = explorer.get_by_role("status").text_content()
        assert f"points {comparison} overall" in status
        assert ("hypothetical" in status) == (shift > 0)
        weights = counts / counts.sum(axis=1, keepdims=True)
        for attribute, expected in [("height", rates), ("width", weights)]:
            rendered = measure_bounding_boxes(explorer.locator(".bar"), attribute)
            assert rendered / rendered.max() == approximate_rounded(
                expected.ravel() / expected.max()
            )


def test_density_moves_past_fixed_cut_points(open_page):
    explorer = open_page(CUTPOINTS).locator(".explorer")
    housing = cl.load("housing")
    tenants = housing.loc[housing.index.repeat(housing["count"])]
    dummies = np.equal.outer(tenants["influence"].cat.codes.to_numpy(), [1, 2]).astype(float)
    model = OrderedModel(tenants["satisfaction"].cat.codes.to_numpy(), dummies, distr="logit")
    params = model.fit(method="newton", disp=False).params
    thresholds = model.transform_threshold_params(params)
    cut_positions = measure_bounding_boxes(explorer.locator(".cutpoint"), "x")

    def assert_state(eta):
        expected = 100 * np.diff(special.expit(thresholds - eta))
        assert parse_numbers(explorer.locator(".probability")) == approximate_rounded(expected, 1)
        assert parse_numbers(explorer.get_by_role("status"))[1:] == approximate_rounded(expected, 1)
        positions = measure_bounding_boxes(explorer.locator(".cutpoint"), "x")
        assert positions == pytest.approx(cut_positions)
        x, width = (
            measure_bounding_boxes(explorer.locator(".area"), key)[0] for key in ("x", "width")
        )
        latent_scale = np.polyfit(cut_positions, thresholds[1:3], 1)
        assert np.polyval(latent_scale, x + width / 2) == pytest.approx(eta, abs=1e-3)

    for level, eta in zip(["Low", "Medium", "High"], [0, *params[:2]], strict=True):
        explorer.get_by_role("button", name=f"{level} influence").click()
        assert_state(eta)
    for key, eta in [("Home", -2.5), ("End", 3)]:
        explorer.get_by_role("slider").press(key)
        assert_state(eta)
        expect(explorer.get_by_role("status")).to_contain_text("hypothetical")


@pytest.mark.parametrize("path", [OMITTED, CENTERING, ODDS, SIMPSON, CUTPOINTS])
def test_horizontal_touch_drag_moves_the_slider_and_vertical_does_not(open_page, path):
    page = open_page(path, viewport=PHONE, has_touch=True, reduced_motion="reduce")
    slider, plot = page.locator(".explorer input").first, page.locator(".explorer svg").last
    session = page.context.new_cdp_session(page)

    def drag_touch(dx, dy):
        plot.evaluate("plot => plot.scrollIntoView({ block: 'center', behavior: 'instant' })")
        wait_for_layout(page)
        box = plot.bounding_box()
        x, y = box["x"] + box["width"] / 2, box["y"] + box["height"] / 2
        for step, event_type in enumerate(["touchStart", *["touchMove"] * 4, "touchEnd"]):
            points = [] if step == 5 else [{"x": x + dx * step / 4, "y": y + dy * step / 4}]
            session.send("Input.dispatchTouchEvent", {"type": event_type, "touchPoints": points})
        wait_for_layout(page)

    drag_touch(160, 0)
    expect(slider).to_have_value(slider.get_attribute("max"))
    drag_touch(0, -80)
    expect(slider).to_have_value(slider.get_attribute("max"))


@pytest.mark.parametrize(
    ("path", "keys", "expected"),
    [
        (CODING, ["Tab", "ArrowRight", "Tab", "ArrowRight"], 'cl.Effects(omit="M")'),
        (OMITTED, ["Tab", "ArrowRight", "ArrowRight"], "Shift in UV: −2.50"),
        (CENTERING, ["Tab", "Tab", "Tab", "Enter"], "Income centred at: $6,939"),
        (ODDS, ["Tab", "Home", "Tab", "End"], "about 10 would improve markedly on placebo and 92"),
        (SIMPSON, ["Tab", "End"], "4.3 percentage points ahead"),
        (CUTPOINTS, ["Tab", "ArrowLeft"], "Linear predictor η: −0.05"),
    ],
)
def test_it_works_by_keyboard_from_a_file(open_page, path, keys, expected):
    page = open_page(path, base_url=SITE.as_uri())
    page.locator(".explorer-enlarge").focus()
    for key in keys:
        page.keyboard.press(key)
    expect(page.locator(".explorer")).to_contain_text(expected)


@each_explorer
def test_its_labels_fit_a_phone_at_a_readable_size(open_page, path):
    explorer = open_page(path, viewport=PHONE).locator(".explorer")
    frame = explorer.bounding_box()
    for key in ("Home", "End"):
        for slider in explorer.get_by_role("slider").all():
            slider.press(key)
        boxes = explorer.locator("text, table").evaluate_all(
            "labels => labels.map((label) => label.getBoundingClientRect().toJSON())"
        )
        assert min(box["left"] for box in boxes) >= frame["x"]
        assert max(box["right"] for box in boxes) <= frame["x"] + frame["width"]
        assert min(box["height"] for box in boxes) >= 12


@each_explorer
def test_full_screen_toggles(open_page, path):
    page = open_page(path)
    page.locator(".explorer-enlarge").click()
    expect(page.locator(".explorer:fullscreen")).to_be_visible()
    page.get_by_role("button", name="Leave full screen").click()
    expect(page.locator(".explorer:fullscreen")).to_have_count(0)


@each_explorer
def test_the_static_figure_shows_above_the_explorer_and_in_print(open_page, path):
    page = open_page(path)
    explorer, image = page.locator(".explorer"), page.locator(STATIC_IMAGE_SELECTOR)
    expect(image).to_be_visible()
    assert image.bounding_box()["y"] < explorer.bounding_box()["y"]
    page.emulate_media(media="print")
    expect(image).to_be_visible()
    expect(explorer).to_be_hidden()


@pytest.mark.parametrize("name", PATHS)
def test_a_link_to_its_id_scrolls_to_it(open_page, name):
    page = open_page(f"{PATHS[name]}#explorer-{name}", reduced_motion="reduce")
    expect(page.locator(f"#explorer-{name} .explorer-controls")).to_be_in_viewport()


@each_explorer
def test_it_has_no_accessibility_violations(open_page, path):
    page = open_page(path, viewport=PHONE, color_scheme="dark")
    # Other tests check the rest of the page.
    page.evaluate("""() => document.querySelector(".bd-article")
      .replaceChildren(document.querySelector(".explorer"))""")
    assert find_accessibility_violations(page) == []


@each_explorer
def test_the_static_figure_shows_without_javascript(open_page, path):
    page = open_page(path, java_script_enabled=False)
    expect(page.locator(".explorer")).to_be_hidden()
    expect(page.locator(".cell:has(+ .explorer) img:visible")).to_be_visible()


def test_labels_are_text_and_never_markup(open_page):
    page = open_page(CODING)
    html = (SITE / CODING).read_text(encoding="utf-8").replace("No coefficient:", "<i>Odd</i>")
    page.route(page.url, lambda route: route.fulfill(body=html, content_type="text/html"))
    page.reload()
    expect(page.locator(".explorer table")).to_contain_text("<i>Odd</i>")
