import dataclasses
import json
import tracemalloc

from hypothesis import given
from hypothesis import strategies as st

from offenselab.data.examples import Example
from offenselab.data.summary import summarize

TARGETS = st.tuples(*[st.sampled_from([0.0, 1.0])] * 2)
EXAMPLE = st.builds(Example, st.just(""), st.sampled_from("abcdef"), TARGETS)


@given(st.lists(EXAMPLE, min_size=1), st.lists(EXAMPLE), st.lists(EXAMPLE))
def test_one_pass_agrees_with_counting_by_hand(train, dev, test):
    splits = {"train": train, "dev": dev, "test": test}
    summary = summarize({name: iter(examples) for name, examples in splits.items()})
    pairs = {(example.text, example.target) for example in train + dev + test}
    labelled_texts = [text for text, _ in pairs]
    assert json.loads(json.dumps(dataclasses.asdict(summary))) == {
        "rows": {name: len(examples) for name, examples in splits.items()},
        "label_counts": {
            name: [sum(example.target[label] for example in examples) for label in range(2)]
            for name, examples in splits.items()
        },
        "shared_with_test": sum(e.text in {seen.text for seen in train + dev} for e in test),
        "conflicting": len({text for text in labelled_texts if labelled_texts.count(text) > 1}),
    }


def test_nothing_to_summarize():
    assert summarize({"train": []}).rows == {"train": 0}


def test_tens_of_bytes_a_row():
    summarize({})  # So that imports are not counted.
    tracemalloc.start()
    summarize({"train": (Example("", f"post {n}", (1.0,)) for n in range(20_000))})
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < 50 * 20_000
