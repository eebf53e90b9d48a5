from hypothesis import given, settings
from hypothesis import strategies as st

from soulgit.results import Score
from soulgit.web.chart import MAX_POINTS, chart_of


def scores(count, dips):
    time = "2026-01-01T00:00:00Z"
    return [Score(n, "c", time, *dips.get(n, (1.0, 1.0)), "human", "why") for n in range(1, count + 1)]


@settings(max_examples=15)
@given(st.integers(2, 10_000), st.booleans())
def test_a_fall_of_one_version_in_ten_thousand_is_drawn_and_has_a_point(number, in_retention):
    chart = chart_of(scores(10_000, {number: (1.0, 0.25) if in_retention else (0.25, 1.0)}))
    assert "V75.0" in (chart.retention if in_retention else chart.alignment)
    assert [point.score.version for point in chart.points if point.fell] == [number]
    assert len(chart.points) == MAX_POINTS


@given(st.integers(1, 3 * MAX_POINTS))
def test_points_run_from_the_first_version_to_the_last_without_repeats(count):
    versions = [point.score.version for point in chart_of(scores(count, {})).points]
    assert versions == sorted({1, *versions, count})
    assert len(versions) == min(count, MAX_POINTS)


def test_each_scores_steepest_fall_has_a_point_though_the_other_fell_further_beside_it():
    chart = chart_of(scores(300, {150: (0.4, 1.0), 151: (0.4, 0.2), 152: (0.1, 0.2)}))
    assert [point.score.version for point in chart.points if point.fell] == [150, 151, 152]
