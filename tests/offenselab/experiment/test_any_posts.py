"""The defaults for a user's own posts."""

import dataclasses

import offenselab
from offenselab.data import load_task
from offenselab.runs.folder import RunFolder
from tests.own_files import TWO, demo_rows, own, write_csv
from tests.plans import plan_of, run


def plan_for(tmp_path):
    return plan_of(
        "custom", "svm", own=own(train_file=str(write_csv(tmp_path / "a.csv", demo_rows(TWO))))
    )


def test_a_linear_model_sees_through_disguises_and_into_long_posts(tmp_path):
    run(plan_for(tmp_path), tmp_path / "run")
    model = offenselab.load(tmp_path / "run")
    filler = " ".join(post.text for post in load_task("demo").dev if post.target[2])[:1200]
    insults = " ".join(post.text for post in load_task("demo").train if post.target[1])[:200]
    posts = ["you stupid idiot", "y0u 5tup1d 1d10t", f"{filler} {insults} {filler}", filler, ""]
    assert model.predict(posts) == ["remove", "remove", "remove", "keep", "keep"]


def test_a_run_that_began_under_the_first_defaults_keeps_them(tmp_path):
    plan = plan_for(tmp_path)
    first = dataclasses.replace(plan.target.recipe, preprocessing="tuned", long_posts=None)
    stage = dataclasses.replace(plan.target, named_recipe=first, recipe=first)
    then = run(dataclasses.replace(plan, stages=(stage,)), tmp_path / "run")
    assert run(plan, tmp_path / "run") == then
    assert RunFolder(tmp_path / "run").read_record().settings["preprocessing"] == "tuned"
