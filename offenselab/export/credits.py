"""Whom a model owes credit to, and on what terms. docs/data.md says the same."""

import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple


class Credit(NamedTuple):
    name: str
    by: str
    terms: str


_DEMO = Credit(
    "The demo posts", "Model-written and model-labelled", "Apache-2.0. They are no benchmark"
)
_DAVIDSON = Credit("Davidson's tweets", "Davidson et al. 2017", "MIT")
_FOUNTA = Credit("Founta's tweets", "Founta et al. 2018", "The text may not be passed on")
_OLID = Credit("OLID", "Zampieri et al. 2019", "Research use, with citation; no licence stated")
_SOLID = Credit("SOLID", "Rosenthal et al. 2020", "With citation")
_TOXCOM = Credit("Toxic comments", "Jigsaw 2018", "CC0, text CC BY-SA 3.0")
_ABUSEVAL = Credit("AbuseEval", "Caselli et al. 2020", "CC BY-NC-SA 4.0")
_OWN = Credit("The maker's own posts", "Not recorded", "Ask whoever made this model")

# What training, dev and test sets are drawn from.
CORPORA = {
    "demo": (_DEMO,),
    "davidson": (_DAVIDSON,),
    "founta": (_FOUNTA,),
    "founta_star": (_FOUNTA,),
    "combined": (_DAVIDSON, _FOUNTA, _OLID, _SOLID),
    "toxcom": (_TOXCOM,),
    "abuseval": (_ABUSEVAL, _OLID),
    **dict.fromkeys(("olid_a", "olid_b", "olid_c"), (_OLID,)),
    **dict.fromkeys(("solid", "solid_a", "solid_b", "solid_c"), (_OLID, _SOLID)),
}

PRETRAINED = {
    "albert": Credit("ALBERT", "Google", "Apache-2.0"),
    "bert": Credit("BERT", "Google", "Apache-2.0"),
    "ernie": Credit("ERNIE 2.0", "Baidu", "Apache-2.0"),
    "glove": Credit("GloVe", "Pennington et al. 2014", "PDDL"),
}


def data_credits(routes: Iterable[str]) -> list[Credit]:
    """A route is a task, a merge, or a manifest's `trained_on`: "toxcom → olid_b (SA)"."""
    tasks = (task for route in routes for task in re.split("[+&→]", re.sub(r"\(.*?\)", "", route)))
    credits = (credit for task in tasks for credit in CORPORA.get(task.strip(), (_OWN,)))
    return list(dict.fromkeys(credits))


def pretrained_credits(manifest: Mapping[str, Any]) -> list[Credit]:
    vectors = str(manifest.get("changes", {}).get("embeddings", "glove"))
    models = manifest.get("members", [manifest.get("model", "")])
    starts = [(vectors if model == "kim_cnn" else model).split("_")[0] for model in models]
    return [credit for start, credit in PRETRAINED.items() if start in starts]
