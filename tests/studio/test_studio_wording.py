import pytest

from wirebrain.studio.wording import for_page


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("Mend it, or use --task classify.", 'Mend it, or use "Predict as" a class.'),
        ("Use one anyway with --kind COLUMN=KIND.", 'Use one anyway with "Read as".'),
        ("Check --ignore and --separator.", 'Check "Leave out" and "Separator".'),
        (
            'a--sheet.csv has "my --target". Use --decimal.',
            'a--sheet.csv has "my --target". Use "Decimal mark".',
        ),
    ],
)
def test_flags_become_controls_and_the_users_own_text_stays(message, shown):
    assert for_page(message) == shown
