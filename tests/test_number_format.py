import pytest

from analysis.core.number_format import format_number, ratio_style


@pytest.mark.parametrize(
    ("value", "style", "english", "french"),
    [
        (9.996, "number", "10.0", "10,0"),
        (-0.02710, "precise", "−0.02710", "−0,02710"),
        (2838.4, "number", "2,838", "2\u00a0838"),
        (3.2e-9, "number", "3.20e−09", "3,20e−09"),
        (-0.001, "statistic", "0.00", "0,00"),
        (0.0004, "p", "<\u00a00.001", "<\u00a00,001"),
        (0.9996, "p", ">\u00a00.999", ">\u00a00,999"),
        (0.0496, "p", "0.0496", "0,0496"),
        (0.29, "p_is", "=\u00a00.290", "=\u00a00,290"),
        (1.0004, "ratio", "1.0004", "1,0004"),
        (0.312, "percent", "31.2%", "31,2\u00a0%"),
        (-1234.5, "exact", "-1234.5", "-1234,5"),
        (float("nan"), "number", "—", "—"),
    ],
)
def test_numbers_are_written_for_each_language(value, style, english, french):
    assert (format_number(value, style, "en"), format_number(value, style, "fr")) == (english, french)


def test_a_narrow_interval_gets_more_decimals():
    limits = (1.021, 1.066), (0.9718, 0.9982), (1.0011, 1.0029), (0.998, 1.3)
    found = [format_number(low, ratio_style(low, high), "en") for low, high in limits]
    assert found == ["1.02", "0.972", "1.0011", "1.00"]


@pytest.mark.parametrize(
    ("value", "written"), [(0, "< 0,1 %"), (0.00049, "< 0,1 %"), (0.25, "25,0 %"), (0.9994, "99,9 %"), (1, "> 99,9 %")]
)
def test_a_predicted_risk_is_never_a_certainty(value, written):
    assert format_number(value, "risk", "fr") == written.replace(" ", "\u00a0")


def test_what_rounds_to_zero_has_no_sign():
    assert [format_number(value, ".3f", "en") for value in (-0.0002, -0.002)] == ["0.000", "−0.002"]
