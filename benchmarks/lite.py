"""Our ONNX engine as a contender, in a process that never starts TensorFlow."""

import offenselab_lite
from benchmarks.turns import Work, serve


def scorer(folder: str) -> Work:
    model = offenselab_lite.load(folder)
    return lambda task: len(
        model.predict([post["text"] for each in task["shuffled"] for post in each])
    )


if __name__ == "__main__":
    serve({"scorer": scorer})
