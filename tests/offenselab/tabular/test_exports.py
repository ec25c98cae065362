"""Made-up exports in the shapes that sites write."""

import bz2
import gzip
import json
import lzma
import tracemalloc

import pytest
from backports import zstd
from hypothesis import given
from hypothesis import strategies as st

from offenselab.settings.files import FileOptions
from offenselab.tabular import source
from offenselab.tabular.posts import open_posts
from offenselab_lite.errors import UserError
from tests.offenselab.tabular.contents import delimited, table, texts, zipped

POSTS = ["thanks a lot", "you fool"]


def each(record):
    return [record(number, post) for number, post in enumerate(POSTS)]


def lines(records):
    return "".join(json.dumps(record) + "\n" for record in records)


JSON_SHAPES = {
    "an object for the message": {
        "video": {"title": "A run", "chapters": [{"description": "Start"}]},
        "comments": each(
            lambda n, p: {"_id": n, "message": {"body": p, "fragments": [{"text": "x"}]}}
        ),
    },
    "lists without text": {
        "formats": [{"ext": "mp4"}],
        "thumbnails": [{"id": 0}],
        "comments": each(lambda n, p: {"id": n, "text": p}),
    },
    "a list in each chat": {
        "chats": {"list": each(lambda n, p: {"id": n, "messages": [{"id": n, "text": p}]})}
    },
    "attachments with text": each(
        lambda n, p: {"ts": n, "text": p, "attachments": [{"id": 1, "text": "a preview"}]}
    ),
    "an outbox": {"orderedItems": each(lambda n, p: {"id": n, "object": {"content": p}})},
    "a topic": {
        "post_stream": {"posts": each(lambda n, p: {"id": n, "cooked": p}), "stream": [0, 1]},
        "suggested_topics": [{"id": 9, "title": "More"}],
    },
    "a listing": {"data": {"children": each(lambda n, p: {"kind": "t1", "data": {"body": p}})}},
    "an archive": each(lambda n, p: {"tweet": {"id": n, "full_text": p}}),
    "quoted posts beside": {
        "data": each(lambda n, p: {"id": n, "text": p}),
        "includes": {"tweets": [{"id": 7, "text": "quoted"}]},
    },
    "runs": each(lambda n, p: {"message": {"runs": [{"text": p[:2]}, {"text": p[2:]}]}}),
    "a count of comments": each(lambda n, p: {"comments": n, "data": {"text": p}}),
    "a piece with an id": each(lambda n, p: {"text": [p[:2], {"id": 5, "text": p[2:]}]}),
    "rich text": each(lambda n, p: {"body": {"children": [{"text": p[:2]}, {"text": p[2:]}]}}),
    "rendered": each(lambda n, p: {"id": n, "content": {"rendered": p}}),
    "words": each(lambda n, p: {"text": p.split()}),
}


@pytest.mark.parametrize("indent", [None, 1])
@pytest.mark.parametrize("shape", JSON_SHAPES)
def test_the_posts_are_found_without_a_flag(read, shape, indent):
    assert texts(read(json.dumps(JSON_SHAPES[shape], indent=indent), "a.json")) == POSTS


def test_each_line_may_be_a_page_of_posts(read):
    pages = each(lambda n, p: {"data": [{"id": n, "text": p}] * 2, "meta": {"next": "b"}})
    assert texts(read(lines(pages), "a.jsonl")) == sorted(POSTS * 2)


@given(st.lists(st.tuples(st.text("ab ", max_size=4), st.booleans()), max_size=5))
def test_pieces_are_joined_in_order(read, pieces):
    styled = [{"type": "bold", "text": text} if is_bold else text for text, is_bold in pieces]
    records = [{"text": "plain"}, {"text": [{"text": "@al"}, *styled]}]
    found = read(json.dumps({"messages": records}), "a.json")
    assert texts(found) == ["plain", "@al" + "".join(text for text, _ in pieces)]
    assert found[1][1].cells == [records[1]["text"]]


def test_tied_paths_are_listed_and_a_flag_settles_them(read):
    content = lines(each(lambda n, p: {"id": n, "old": {"text": "was"}, "new": {"text": p}}))
    with pytest.raises(UserError, match=r"'old.text' \('was'\), 'new.text' \('thanks a lot'\)"):
        read(content, "a.jsonl")
    assert texts(read(content, "a.jsonl", text_column="new.text")) == POSTS


@pytest.mark.parametrize("top", [{"posts": [{"text": "an article"}]}, {"body": "an article"}])
def test_rival_lists_are_named_and_a_flag_settles_them(read, top):
    content = json.dumps(top | {"comments": each(lambda n, p: {"id": n, "text": p})})
    with pytest.raises(UserError, match=r"an article.*'comments.text'.*--text_column"):
        read(content, "a.json")
    assert texts(read(content, "a.json", text_column="comments.text")) == POSTS


def test_an_envelopes_message_is_not_taken_for_the_post(read):
    content = json.dumps({"message": "ok", "data": each(lambda n, p: {"id": n, "text": p})})
    with pytest.raises(UserError, match=r"several lists.*'data.text'"):
        read(content, "a.json")
    items = "".join(each(lambda _, post: f"<item><about>{post}</about></item>"))
    content = f"<rss><channel><about>A site</about>{items}</channel></rss>"
    assert texts(read(content, "a.xml", text_column="about")) == POSTS


def test_a_flag_reads_one_path_and_warns_of_the_replies(read):
    content = lines(each(lambda n, p: {"text": "top", "replies": [{"id": n, "text": p}]}))
    found = read(content, "a.jsonl", text_column="text")
    assert texts(found) == ["top", "top"]
    assert "--text_column=replies.text" in found[0].warnings[0]
    assert texts(read(content, "a.jsonl", text_column="replies.text")) == POSTS


THREAD_SHAPES = {
    "a list": lambda post, replies: {"text": post, "replies": replies},
    "an edge": lambda post, replies: {"id": post, "message": post, "comments": {"data": replies}},
    "a view": lambda post, replies: {"post": {"record": {"text": post}}, "replies": replies},
    "a listing": lambda post, replies: {
        "data": {"id": post, "body": post, "replies": {"data": {"children": replies}}}
    },
}
TREES = st.recursive(st.just([]), lambda inner: st.lists(inner, max_size=3), max_leaves=6)


@pytest.mark.parametrize("shape", [*THREAD_SHAPES, "xml"])
@given(tree=TREES)
def test_replies_follow_their_post_at_any_depth(read, shape, tree):
    written = []

    def post(replies):
        written.append(text := f"post {len(written)}")
        inner = list(map(post, replies))
        if shape == "xml":
            return f'<comment id="1"><text>{text}</text>{"".join(inner)}</comment>'
        return THREAD_SHAPES[shape](text, inner)

    posts = [post(tree), post([])]
    if shape == "xml":
        found = read(f"<all>{''.join(posts)}</all>", "a.xml")
    else:
        found = read(lines(posts), "a.jsonl")
    assert texts(found) == written
    assert [row.number for row in found[1]] == list(range(1, len(written) + 1))
    assert not found[0].warnings


@pytest.mark.parametrize(
    "document",
    [
        {"thread": {"text": POSTS[0], "replies": [{"text": POSTS[1]}, {"id": "a stub"}]}},
        {"title": POSTS[0], "text": None, "children": [{"id": 1, "text": POSTS[1]}]},
        [{"top": {"text": POSTS[0]}, "replies": {"comments": [{"body": POSTS[1]}]}}],
    ],
)
def test_a_threads_first_post_is_read_whatever_its_shape(read, document):
    assert texts(read(json.dumps(document), "a.json")) == POSTS


def test_a_title_is_read_where_it_belongs_to_the_post(read):
    rows = [["a", ""], ["b", "c"]]
    assert texts(read(delimited([["title", "selftext"], *rows]))) == ["a", "b\n\nc"]
    assert texts(read(delimited([["title", "body"], *rows]))) == ["a", "c"]
    assert texts(read(delimited([["title", "body"], *rows]), text_column="body")) == ["", "c"]


def test_an_empty_post_does_not_take_the_text_that_it_quotes(read):
    content = lines({"text": text, "quoted": {"text": "other"}} for text in ("", None, "own"))
    assert texts(read(content, "a.jsonl")) == ["", "", "own"]


def test_a_path_leads_into_json_in_a_cell(read):
    content = delimited([["id", "data"], *each(lambda n, p: [n, json.dumps({"words": p})])])
    assert texts(read(content, text_column="data.words")) == POSTS


def test_several_fields_are_one_post(read):
    rows = [["title", "selftext"], ["a", ""], ["b", "c"]]
    assert texts(read(delimited(rows), text_columns="title,selftext")) == ["a", "b\n\nc"]
    with pytest.raises(UserError, match=r"no columns named 'body'.*--text_columns"):
        read(delimited(rows), text_columns="title,body")


XML_SHAPES = {
    "comments under articles": '<rss xmlns:w="urn:w"><channel><item><title>None</title></item>'
    + "<item><w:comment><w:comment_id>{}</w:comment_id>"
    "<w:comment_content><![CDATA[<p>{}</p>]]></w:comment_content></w:comment></item>"
    * 2
    + "</channel></rss>",
    "many threads first": '<all xmlns="urn:a" xmlns:d="urn:d">'
    + '<thread d:id="9"><message/></thread>' * 200
    + '<post d:id="{}"><id/><message>{}</message><thread d:id="9"/></post>' * 2
    + "</all>",
    "attributes": "<comments>" + '<row Id="{}" Text="{}"/>' * 2 + "</comments>",
    "bare elements": "<all>" + '<comment id="{}">{}</comment>' * 2 + "</all>",
    "a feed": "<feed>"
    + '<entry><id>{}</id><content type="xhtml"><div><b>{}</b></div></content></entry>' * 2
    + "</feed>",
}


@pytest.mark.parametrize("shape", XML_SHAPES)
def test_xml_gives_the_same_posts_with_their_ids(read, shape):
    content = '\n<?xml version="1.0"?>' + XML_SHAPES[shape].format(70, POSTS[0], 71, POSTS[1])
    found = read(content, "export")
    assert texts(found) == POSTS
    assert [row[0] for row in table(found)[1:]] == ["70", "71"]


def test_html_in_xml_is_read_as_it_is_shown(read):
    post = "<p>you f<b>oo</b>l &amp; <fool></p><p>café</p>"
    content = f"<all><post><text><![CDATA[{post}]]></text></post></all>"
    found = read(content.encode("utf-16"), "a.xml")
    assert texts(found)[0].split() == ["you", "fool", "&", "<fool>", "café"]
    assert table(found) == [["text"], [post]]


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ('<!DOCTYPE a [<!ENTITY b "c">]><a><text>&b;</text></a>', "declares XML entities"),
        ("<a><text>b</text>", "not valid XML.*line 1"),
        ("<a>" * 200, "nested over 100"),
        ("<a><b><words>c</words></b></a>", r"'b.words' \('c'\).*--text_column"),
        ("<a><b><text>c</text></b><d><text>e</text></d></a>", "several lists.*b.text.*d.text"),
        ('<?xml version="1.0"?><?mso-application a?><Workbook/>', "XML sheet"),
    ],
)
def test_what_is_wrong_with_xml_is_named(read, content, cause):
    with pytest.raises(UserError, match=cause):
        read(content, "a.xml")


def test_xml_is_read_in_flat_memory(tmp_path):
    def peak(rows):
        path = tmp_path / "a.xml"
        path.write_text(f"<a><b>{('<c><text>' + 'word ' * 200 + '</text></c>') * rows}</b></a>")
        tracemalloc.start()
        with open_posts(path, FileOptions(), labelled=False) as posts:
            assert sum(1 for _ in posts.rows) == rows
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert 1.5 * peak(300) > peak(3000)


PACKERS = {
    "gz": gzip.compress,
    "bz2": bz2.compress,
    "xz": lzma.compress,
    "zst": zstd.compress,
    "zip": lambda content: zipped({"a/b.csv": content, "README.txt": "", "__MACOSX/._b.csv": ""}),
}


@pytest.mark.parametrize("suffix", PACKERS)
def test_packed_files_are_read_whole_or_refused(read, monkeypatch, suffix):
    rows = [["id", "text"], *([str(n), f"café {n}"] for n in range(300))]
    packed = PACKERS[suffix](delimited(rows).encode())
    assert table(read(packed, f"a.{suffix}")) == rows
    with pytest.raises(UserError, match=r"cut short|not a whole"):
        read(packed[:-30], f"a.{suffix}")
    monkeypatch.setattr(source, "UNPACKED_BYTES_AT_ANY_RATIO", 100_000)
    monkeypatch.setattr(source, "MAX_PACKING_RATIO", 100)
    with pytest.raises(UserError, match="over 100 times its size"):
        read(PACKERS[suffix](b"\n" * 500_000), f"a.{suffix}")


def test_a_file_that_unpacks_too_far_is_refused_before_its_first_row(tmp_path):
    path = tmp_path / "a.zst"
    path.write_bytes(zstd.compress("é\n".encode() * 1_000_000) * 20)
    with (
        pytest.raises(UserError, match="times its size"),
        open_posts(path, FileOptions(), labelled=False),
    ):
        pass


def test_zstd_may_have_a_large_window_and_several_frames(read):
    frame = bytearray(zstd.compress(b"", options={zstd.CompressionParameter.content_size_flag: 0}))
    frame[5] = (31 - 10) << 3  # The frame's header asks for a window of 2**31 bytes.
    content = bytes(frame) + b"".join(zstd.compress(f"{post}\n".encode()) for post in POSTS)
    assert texts(read(content, "a.zst")) == POSTS
