"""PyTorch and ONNX Runtime as contenders. To train, they are handed token ids."""

import logging
import warnings
from typing import Any

import torch
import transformers

from benchmarks.turns import Work, matrix_rate, serve

# The same function as the checkpoint's "gelu_new", in one fused kernel.
_FAST_GELU = {"hidden_act": "gelu_pytorch_tanh"}
_ALBERT, _DETOXIFY = "albert/albert-base-v2", "unitary/toxic-bert"


def _albert(threads: str, **settings: Any) -> Any:
    torch.set_num_threads(int(threads))
    kind = transformers.AlbertForSequenceClassification
    return kind.from_pretrained(_ALBERT, num_labels=3, **settings)


def _padded(posts: list[dict]) -> dict[str, Any]:
    ids = torch.nn.utils.rnn.pad_sequence([torch.tensor(post["ids"]) for post in posts], True)
    return {"input_ids": ids, "attention_mask": (ids > 0).long()}


def trainer(threads: str, order: str) -> Work:
    """The step of `transformers.Trainer`, on the `shuffled` or the length-`grouped` batches."""
    model = _albert(threads, **(_FAST_GELU if order == "grouped" else {})).train()
    optimizer = torch.optim.AdamW(model.parameters(), 2e-5, weight_decay=0.01, fused=True)

    def train(task: dict) -> None:
        for posts in task[order]:
            labels = torch.tensor([post["label"] for post in posts])
            model(**_padded(posts), labels=labels).loss.backward()
            torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
            optimizer.step()
            optimizer.zero_grad()

    return train


def detoxify_scorer(threads: str) -> Work:
    torch.set_num_threads(int(threads))
    tokenizer = transformers.AutoTokenizer.from_pretrained(_DETOXIFY)
    model = transformers.AutoModelForSequenceClassification.from_pretrained(_DETOXIFY).eval()

    @torch.inference_mode()
    def score(task: dict) -> list[list[float]]:
        """With `in_full`, a long post gets a row for each window. They do not overlap."""
        rows = []
        for posts in task["grouped"]:
            batch = tokenizer(
                [post["text"] for post in posts],
                padding=True,
                truncation=True,
                return_overflowing_tokens="in_full" in task,
                return_tensors="pt",
            )
            rows += model(batch.input_ids, batch.attention_mask).logits.sigmoid().tolist()
        return rows

    return score


def onnx_exporter(threads: str) -> Work:
    """Exports ALBERT, fuses what ONNX Runtime's optimizer can, and checks the result."""
    import onnxruntime
    from onnxruntime.transformers.optimizer import optimize_model

    def export(path: str) -> dict[str, int]:
        model = _albert(threads, attn_implementation="eager").eval()
        example = _padded([{"ids": [2, 13, 1, 3]}, {"ids": [2, 3]}])
        axes = {name: {0: "posts", 1: "tokens"} for name in example}
        torch.onnx.export(
            model,
            tuple(example.values()),
            path,
            input_names=list(example),
            dynamic_axes=axes,
            dynamo=False,
        )
        optimized = optimize_model(path, "bert", num_heads=12, hidden_size=768)
        optimized.save_model_to_file(path)
        other = _padded([{"ids": [2, 500, 13, 900, 3]}, {"ids": [2, 77, 3]}, {"ids": [2, 3]}])
        [logits] = onnxruntime.InferenceSession(path).run(None, _arrays(other))
        torch.testing.assert_close(torch.tensor(logits), model(**other).logits, atol=1e-3, rtol=0)
        return {
            name: count
            for name, count in optimized.get_fused_operator_statistics().items()
            if count
        }

    return export


def onnx_scorer(threads: str, path: str, field: str) -> Work:
    """`field` is the form of each post that it reads."""
    import onnxruntime

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = int(threads)
    session = onnxruntime.InferenceSession(path, options)
    tokenizer = transformers.AutoTokenizer.from_pretrained(_ALBERT)

    def score(task: dict) -> None:
        for posts in task["grouped"]:
            ids = tokenizer([post[field] for post in posts], truncation=True)["input_ids"]
            session.run(None, _arrays(_padded([{"ids": each} for each in ids])))

    return score


def _arrays(tensors: dict[str, Any]) -> dict[str, Any]:
    return {name: tensor.numpy() for name, tensor in tensors.items()}


def multiplier(threads: str) -> Work:
    torch.set_num_threads(int(threads))
    left, right = torch.randn(1024, 768), torch.randn(768, 3072)
    return lambda _: matrix_rate(lambda: left @ right, 2 * 1024 * 768 * 3072)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    logging.disable(logging.WARNING)
    transformers.logging.disable_progress_bar()
    serve(
        {
            work.__name__: work
            for work in (trainer, detoxify_scorer, onnx_exporter, onnx_scorer, multiplier)
        }
    )
