import pytest

from offenselab_lite.errors import UserError
from tests.offenselab.tabular.contents import texts


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("Tweet ID,Comment Text,Verdict", (0, 1, 2)),
        ("class,comment,text,label", (None, 2, 3)),
        ("category,body,ID", (2, 1, 0)),
    ],
)
def test_obvious_columns_are_found(read, header, expected):
    posts, _ = read(f"{header}\n", labelled=True)
    assert (posts.id_column, posts.text_fields[0].place, posts.label.field.place) == expected


def test_a_count_of_comments_is_no_rival_to_the_text(read):
    assert texts(read("comments,message\n5,a b\n0,c\n")) == ["a b", "c"]
    assert texts(read("text,message\n5,a b\n0,c\n")) == ["5", "0"]


def test_a_named_column_of_objects_is_refused(read):
    with pytest.raises(UserError, match="objects or lists"):
        read('{"data": {"text": "a"}}', "posts.jsonl", text_column="data")
