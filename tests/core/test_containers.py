import pytest

from cranelab.core.containers import SIZES


@pytest.mark.parametrize(
    ("name", "length_m", "holes"),
    [("20ft", 6.058, 4), ("40ft", 12.192, 4), ("40ft-hc", 12.192, 4), ("45ft", 13.716, 8)],
)
def test_sizes_are_inside_the_iso_tolerances(name, length_m, holes):
    half_x_m, half_y_m = SIZES[name].half_extent_m
    assert 2.438 - 0.005 <= 2 * half_x_m <= 2.438
    assert length_m - 0.006 <= 2 * half_y_m <= length_m
    assert len(set(SIZES[name].top_holes_m)) == holes


def test_a_45ft_box_has_its_inner_holes_where_a_40ft_has_its_corners():
    for inner_m, corner_m in zip(
        SIZES["45ft"].top_holes_m[4:], SIZES["40ft"].corner_holes_m, strict=True
    ):
        assert inner_m == pytest.approx(corner_m)
