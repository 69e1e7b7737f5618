from dataclasses import replace

import numpy as np
import pandas as pd

import headwater as hw

ROWS = "#edges tbody tr:not([hidden])"
EDGES = "#graph .edge:not([hidden])"
MIDDLE = """edge => {
    const line = edge.querySelector("path");
    const point = line.getPointAtLength(line.getTotalLength() / 2);
    const { x, y } = point.matrixTransform(line.getScreenCTM());
    return [x, y];
}"""


def view_of(page):
    return [float(number) for number in page.get_attribute("#graph > svg", "viewBox").split()]


def column(page, place):
    return page.locator(f"{ROWS} td:nth-child({place})").all_inner_texts()


def test_search_keeps_a_variable_and_its_edges(visit, orchard):
    page = visit(orchard)
    page.fill("#search", "HARV")
    assert page.locator("#graph .found text").all_text_contents() == ["harvest"]
    assert {*column(page, 1), *column(page, 3)} == {"harvest", *orchard.graph.adjacent("harvest")}
    page.keyboard.press("Escape")
    assert page.locator(ROWS).count() == len(orchard.edges)


def test_the_slider_and_near_misses(visit, orchard):
    chances = np.linspace(0.2, 1, len(orchard.edges))
    missed = pd.DataFrame(
        {"source": ["rain"], "target": ["revenue"], "confidence": 0.1, "direction_confidence": 0.05}
    )
    page = visit(
        replace(orchard, edges=orchard.edges.assign(confidence=chances), near_misses=missed)
    )
    assert page.locator(EDGES).count() == len(chances)
    page.check("#near-misses")
    assert page.locator(EDGES).count() == page.locator(ROWS).count() == len(chances) + 1
    page.fill("#threshold", "0.55")
    assert page.locator(EDGES).count() == page.locator(ROWS).count() == (chances >= 0.55).sum()


def test_without_confidence_the_slider_is_for_strength(visit, orchard):
    edges = orchard.edges.drop(columns=["confidence", "direction_confidence"])
    page = visit(replace(orchard, edges=edges, near_misses=None))
    page.get_by_label("Least strength").fill("0.6")
    assert 0 < page.locator(EDGES).count() == (edges["strength"] >= 0.6).sum() < len(edges)


def test_sorting(visit, orchard):
    page = visit(orchard)
    for descending in (True, False):
        page.click("#edges th:has-text('Strength')")
        strengths = sorted(orchard.edges["strength"], reverse=descending)
        assert column(page, 4) == [f"{strength:.2f}" for strength in strengths]


def test_a_click_or_the_keyboard_shows_the_evidence(visit, orchard):
    page, edges = visit(orchard), orchard.graph.edges
    page.mouse.click(*page.locator("#e0").evaluate(MIDDLE))
    assert page.inner_text("#evidence h3").split()[::2] == list(edges[0][:2])
    assert page.locator("#evidence circle").count() == 300
    assert f"{orchard.edges['strength'][0]:.2f}" in page.inner_text("#evidence dl")
    page.locator(ROWS).first.focus()
    page.keyboard.press("ArrowDown")
    page.keyboard.press("Enter")
    assert page.inner_text("#evidence h3").split()[::2] == list(edges[1][:2])


def test_pan_and_zoom(visit, orchard):
    page = visit(orchard)
    fitted, box = view_of(page), page.locator("#graph").bounding_box()
    page.click("#zoom-in")
    zoomed = view_of(page)
    assert zoomed[2] < fitted[2]
    page.mouse.move(box["x"] + 20, box["y"] + 20)
    page.mouse.down()
    page.mouse.move(box["x"] + 120, box["y"] + 20)
    page.mouse.up()
    assert view_of(page)[0] < zoomed[0]
    page.mouse.wheel(0, -200)
    page.evaluate("new Promise(done => requestAnimationFrame(() => requestAnimationFrame(done)))")
    assert view_of(page)[2] < zoomed[2]
    page.keyboard.press("0")
    assert view_of(page) == fitted


def test_names_stay_text(visit):
    names = ["<b>x</b>", "=1+1", 'a"b', r"a\N", "&amp;", "</script>", "<!--<script>"]
    chain = np.random.default_rng(0).normal(size=(300, len(names))).cumsum(axis=1)
    frame = pd.DataFrame(chain, columns=names).assign(**{"<i>same</i>": 1})
    frame["level"] = np.where(chain[:, 0] + chain[::-1, 0] > 0, "<u>yes</u>", "</script>")
    page = visit(hw.discover(frame, "order", types={"level": "categorical"}))
    assert page.locator("#graph .node text").all_text_contents() == [*names, "level"]
    for row in page.locator(ROWS).all():
        row.click()
        assert page.inner_text("#evidence h3").startswith(row.locator("td").first.inner_text())
        assert page.locator("#evidence .fit").count() >= 1
        assert page.locator("main :is(i, u, b:not(.legend b))").count() == 0


def test_an_empty_graph(visit, empty):
    page = visit(empty)
    page.fill("#search", "b")
    assert page.inner_text("#status") == "1 of 3 variables, 0 of 0 edges"


def test_a_narrow_screen_does_not_scroll_sideways(visit, orchard):
    assert visit(orchard, width=360).evaluate("document.documentElement.scrollWidth") <= 360


def test_a_graph_with_circles_and_no_strengths(visit, empty):
    graph = hw.PAG(["a", "b", "c"], [("a", "b", "partial"), ("b", "c", "bidirected")])
    page = visit(replace(empty, graph=graph, edges=graph.to_frame()))
    page.locator(ROWS).last.click()
    assert "hidden common cause" in page.inner_text("#evidence dl")


def test_in_a_large_graph_a_search_zooms_to_legible_names(visit):
    result = hw.discover(hw.simulate(300, 300).data, "order", restarts=0)
    page = visit(replace(result, table=None))
    label = page.locator("#n0 text")
    before = label.bounding_box()["height"]
    page.fill("#search", result.graph.nodes[0])
    assert label.bounding_box()["height"] > max(before, 8)
