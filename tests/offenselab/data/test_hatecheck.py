from collections import Counter

import pytest

from offenselab.data import load_hatecheck, load_multilingual_hatecheck
from offenselab.data.corpora.hatecheck import LANGUAGES
from offenselab_lite.errors import UserError

FILE = "hatecheck/test_suite_cases.csv"
HEADER = ("", "functionality", "case_id", "test_case", "label_gold", "target_ident", "case_templ")
ROWS = [
    (0, "derog_h", 1, "Down with elves. ", "hateful", "elves", "Down with [IDENTITY_P]."),
    (1, "Ident_NH ", 2, "An elf, smiling", "Non-Hateful", " Elves", "An elf, smiling"),
    (2, "object_nh", 7, "NA", "non-hateful", "", "NA"),
    (3, "object_nh", 8, "I hate rain", "non-hateful", "NA", "I hate rain"),
]


def test_cases_keep_their_text_and_get_one_spelling_of_the_rest(write, tmp_path):
    write(FILE, [HEADER, *ROWS])
    suite = load_hatecheck(tmp_path)
    assert suite.cases == [
        ("1", "Down with elves. ", True, "derog_h", "Elves", True),
        ("2", "An elf, smiling", False, "ident_nh", "Elves", False),
        ("7", "NA", False, "object_nh", None, False),
        ("8", "I hate rain", False, "object_nh", None, False),
    ]
    assert suite.deviations == ("HateCheck has 4 posts here, where the published one has 3,728.",)


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ((4, "derog_h", 9, "text", "maybe", "", ""), "line 6: label_gold is 'maybe'"),
        ((4, "derog_h", 9, " ", "hateful", "", ""), "line 6: test_case .* filled in"),
        ((4, "derog_h", 1, "text", "hateful", "", ""), "the id '1' on 2 rows"),
    ],
)
def test_a_bad_row_is_named(write, tmp_path, row, message):
    write(FILE, [HEADER, *ROWS, row])
    with pytest.raises(UserError, match=message):
        load_hatecheck(tmp_path)


def test_a_missing_file_is_fetched_from_its_publisher(tmp_path, offline):
    with pytest.raises(UserError, match=r"test_suite_cases\.csv"):
        load_hatecheck(tmp_path)
    [address] = offline
    assert "/paul-rottger/hatecheck-data/" in address


@pytest.mark.real
def test_the_published_suite(real_data_dir):
    suite = load_hatecheck(real_data_dir)
    assert suite.deviations == ()
    assert Counter(case.hateful for case in suite.cases) == {True: 2563, False: 1165}
    assert len({case.functionality for case in suite.cases}) == 29
    shared = Counter(case.group for case in suite.cases if case.from_shared_template)
    assert len(shared) == 7
    assert len(set(shared.values())) == 1


def write_dutch(write, numbers):
    header = ("mhc_case_id", "functionality", "test_case", "label_gold", *HEADER[-2:])
    rows = [
        (f"dutch-{n}", "some_test", f"zin {n}", "hateful" if n % 3 else "non-hateful", "", "")
        for n in numbers
    ]
    write("multilingual_hatecheck/hatecheck_cases_final_dutch.csv", [header, *rows])


@pytest.mark.parametrize(("rows", "a_side"), [(900, 250), (30, 10)])
def test_a_languages_sample_is_balanced_in_any_order_of_rows(write, tmp_path, rows, a_side):
    write_dutch(write, range(rows))
    suite = load_multilingual_hatecheck("nl", tmp_path)
    assert Counter(case.hateful for case in suite.cases) == {True: a_side, False: a_side}
    assert all(case.hateful == bool(int(case.text.split()[1]) % 3) for case in suite.cases)
    assert "differs from the published file" in suite.deviations[0]
    write_dutch(write, reversed(range(rows)))
    assert load_multilingual_hatecheck("nl", tmp_path).cases == suite.cases


def test_a_language_that_cannot_be_sampled_says_why(write, tmp_path, offline):
    with pytest.raises(UserError, match="Unknown language 'ko'"):
        load_multilingual_hatecheck("ko", tmp_path)
    with pytest.raises(UserError, match="files are missing"):
        load_multilingual_hatecheck("zh", tmp_path)
    assert offline[0].endswith("/MHC%20Final%20Cases/hatecheck_cases_final_mandarin.csv")
    write_dutch(write, [1, 2])
    with pytest.raises(UserError, match="only one label"):
        load_multilingual_hatecheck("nl", tmp_path)


@pytest.mark.real
@pytest.mark.parametrize("language", LANGUAGES)
def test_the_published_languages(real_data_dir, language):
    suite = load_multilingual_hatecheck(language, real_data_dir)
    sides, deviations = Counter(case.hateful for case in suite.cases), suite.deviations
    assert (sides, deviations) == ({True: 250, False: 250}, ())
