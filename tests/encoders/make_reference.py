"""Writes reference.json: what `transformers` makes of some texts with each published encoder.

Run it in an environment of its own: pip install torch==2.13.0 transformers
"""

import json
from pathlib import Path

import numpy as np
import torch
import transformers

ENCODERS = {
    "minilm_l6": "sentence-transformers/all-MiniLM-L6-v2",
    "minilm_l12": "sentence-transformers/all-MiniLM-L12-v2",
    "multilingual_minilm_l12": "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "distilroberta": "distilbert/distilroberta-base",
    "roberta_base": "FacebookAI/roberta-base",
    "xlm_roberta_base": "FacebookAI/xlm-roberta-base",
}
TEXTS = [
    "",
    "What a LOVELY day for a walk by the river!",
    "user you are such a clown, honestly... it’s “so” 😂",
    "Größe, naïve привет 你好 at 10:45pm for $3.50",
    "¿qué tal? não, ça va; dzień dobry, günaydın, صباح الخير, सुप्रभात, 안녕하세요 ㅋㅋ",
]


def cases(name):
    tokenizer = transformers.AutoTokenizer.from_pretrained(name)
    model = transformers.AutoModel.from_pretrained(name).eval()
    kernel = np.random.RandomState(0).normal(0, 0.05, (model.config.hidden_size, 3))
    batch = tokenizer(TEXTS, padding=True, return_tensors="pt")
    with torch.no_grad():
        tokens = model(**batch).last_hidden_state.numpy()
    for text, row, mask in zip(TEXTS, tokens, batch["attention_mask"].numpy(), strict=True):
        logits = (row[mask == 1].mean(axis=0) @ kernel).tolist()
        yield {"text": text, "ids": tokenizer(text)["input_ids"], "logits": logits}


if __name__ == "__main__":
    lines = ",\n".join(
        f'"{key}": {json.dumps(list(cases(name)))}' for key, name in ENCODERS.items()
    )
    Path(__file__).with_name("reference.json").write_text(f"{{\n{lines}\n}}\n")
