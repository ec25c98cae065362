import dataclasses

import pytest

from offenselab.data.tasks import TASKS
from offenselab.models.catalog import MODELS
from offenselab.recipes.published import find_published
from offenselab_lite.errors import UserError
from tests.plans import plan_of


@pytest.mark.parametrize(
    ("task", "model", "expected"),
    [
        ("davidson", "albert_base", (3e-5, 102, "lamb", 324, 4, 128, "oversample", "bulukin")),
        ("solid", "albert_base", (1e-5, 32, "adamw", 400, 4, 128, "oversample", "bulukin")),
        ("founta", "albert_large", (2e-5, 64, "adamw", 300, 4, 128, "oversample", "bulukin")),
        ("combined", "albert_xlarge", (1e-5, 64, "adamw", 300, 4, 128, "oversample", "bulukin")),
        ("solid", "bert_base", (2e-5, 64, "adam", None, 4, 128, "none", "bulukin")),
        ("founta_star", "ernie_large", (1e-5, 64, "adam", None, 4, 128, "none", "bulukin")),
        ("solid_b", "albert_base", (1e-5, 128, "adamw", 1024, 3, 128, "none", "tweet_tokenizer")),
        ("olid_c", "albert_large", (2e-5, 32, "adamw", None, 3, 64, "weights", "singh")),
        ("olid_a", "ernie_base", (2e-5, 32, "adamw", None, 3, 32, "weights", "singh")),
    ],
)
def test_the_default_is_the_theses_setting(task, model, expected):
    settings = plan_of(task, model).settings
    names = "learning_rate train_batch_size optimizer warmup_step num_train_epochs max_seq_length"
    assert (
        tuple(settings[name] for name in [*names.split(), "balance", "preprocessing"]) == expected
    )
    assert settings["recipe"] == "thesis"


def test_a_new_preset_of_albert_needs_no_recipe_of_its_own(monkeypatch):
    largest = dataclasses.replace(MODELS["albert_xlarge"], name="albert_xxlarge")
    monkeypatch.setitem(MODELS, largest.name, largest)
    new, usual = (plan_of("founta", name) for name in (largest.name, "albert_xlarge"))
    assert new.target.recipe == usual.target.recipe


@pytest.mark.parametrize("task", ["demo", "toxcom", "abuseval", "davidson+solid"])
@pytest.mark.parametrize("model", ["albert_base", "svm", "kim_cnn"])
def test_tasks_that_no_thesis_ran_are_tuned_with_dev_held_out(task, model):
    settings = plan_of(task, model).settings
    assert (settings["recipe"], settings["train_on_dev"]) == ("tuned", False)


@pytest.mark.parametrize(
    ("task", "model", "expected"),
    [
        ("davidson", "albert_base", (204, 162, 1500, None)),
        ("founta", "albert_base", (256, 150, 3 * 100, None)),
        ("solid", "albert_large", (64, 200, 4 * 100, None)),
        ("combined", "albert_xlarge", (128, 150, 4 * 100, 32)),
    ],
)
def test_bulukins_code_doubles_the_batch_and_halves_the_warm_up(task, model, expected):
    recipe = plan_of(task, model, "thesis_code").target.recipe
    steps = recipe.warmup_step, recipe.total_steps(steps_per_epoch=100)
    assert (recipe.train_batch_size, *steps, recipe.num_attention_heads) == expected
    figures = {find_published(model, name, [task], "", task) for name in ("thesis", "thesis_code")}
    assert len(figures - {None}) == len(figures) == 1


def test_epochs_that_are_asked_for_replace_a_recipes_steps():
    plan = plan_of("davidson", "albert_base", "thesis_code", {"num_train_epochs": 2})
    assert plan.target.recipe.total_steps(steps_per_epoch=100) == 200


def test_a_source_has_the_attention_heads_of_its_target():
    plan = plan_of("solid", "albert_xlarge", "thesis_code", source_task=["toxcom"])
    assert [stage.recipe.num_attention_heads for stage in plan.stages] == [32, 32]


def test_every_model_has_both_recipes_on_every_task():
    folders = {
        plan_of(task, model, recipe).folder_name
        for task in TASKS
        for model in MODELS
        for recipe in ("thesis", "tuned")
    }
    assert len(folders) == len(TASKS) * len(MODELS) * 2


def test_a_merge_takes_the_combined_recipe():
    merged = plan_of("davidson+solid", "albert_base", "thesis")
    assert merged.target.recipe == plan_of("combined", "albert_base").target.recipe


def test_overrides_that_spell_another_recipe_are_that_recipe():
    stage = plan_of("olid_b", "kim_cnn", None, {"balance": "none", "preprocessing": "none"}).target
    assert (stage.recipe_name, stage.changes) == ("thesis_raw", {})
    assert find_published("kim_cnn", stage.recipe_name, ["olid_b"], "", "olid_b").macro_f1 == 0.673


def test_bfloat16_keeps_the_published_figure_and_float16_cannot_join_it():
    changes = plan_of("solid", "albert_base", None, {"bfloat16": True}).changes
    assert changes == {"bfloat16": True}
    assert (
        find_published("albert_base", "thesis", ["solid"], "", "solid", changes).macro_f1 == 0.708
    )
    with pytest.raises(UserError, match="or --bfloat16, not both"):
        plan_of("solid", "albert_base", None, {"bfloat16": True, "mixed_precision": True})


def test_only_a_real_change_moves_the_run_to_another_folder():
    def folder(overrides=None, **options):
        return str(plan_of("solid", "albert_base", None, overrides, **options).folder_name)

    assert folder() == folder({"learning_rate": 1e-5}) == "solid-albert_base"
    trials = [folder({"learning_rate": 2e-5}), folder(max_train_examples=9), folder(seed=1)]
    assert len(set(trials)) == 3
    assert all(trial.startswith("solid-albert_base-") for trial in trials)


def test_a_shortened_run_shortens_its_warm_up_in_proportion():
    recipe = plan_of("solid", "albert_base").target.recipe
    assert [recipe.warmup_steps(steps, 2000) for steps in (100, 2000, 9000)] == [20, 400, 400]
    by_share = plan_of("solid", "albert_base", None, {"warmup_proportion": 0.5}).target.recipe
    assert by_share.warmup_steps(100, 2000) == 50


@pytest.mark.parametrize(
    ("task", "model", "overrides", "message"),
    [
        ("solid", "svm", {"learning_rate": 1.0}, "--learning_rate does not apply to --model=svm"),
        ("solid", "albert_base", {"early_stopping": True}, "--notrain_on_dev"),
        ("demo", "albert_base", {"train_on_dev": True}, "--noearly_stopping --nodecision_offsets"),
        ("solid", "albert_base", {"eval_step": 250}, "--notrain_on_dev"),
        ("solid", "albert_base", {"source_seed": 1}, "Add --source_task"),
        ("solid", "albert_base", {"held_out_tasks": "olid_d"}, "olid_a"),
        ("demo", "albert_base", {"head": "pooled_gelu"}, "--extra_dense_layers"),
        ("demo", "albert_base", {"head": "projection_gelu", "max_seq_length": 129}, "128 or less"),
        ("toxcom", "svm", {"balance": "weights"}, "no class to balance by"),
    ],
)
def test_settings_that_cannot_work_are_refused(task, model, overrides, message):
    with pytest.raises(UserError, match=message):
        plan_of(task, model, None, overrides)


def test_switching_off_early_stopping_and_offsets_frees_the_dev_set():
    off = {"early_stopping": False, "decision_offsets": False, "train_on_dev": True}
    stage = plan_of("demo", "albert_base", "tuned", off).target
    assert (stage.recipe.dev_uses, stage.changes) == ([], off)
    with pytest.raises(UserError, match="cannot serve --calibrate"):
        plan_of("demo", "albert_base", "tuned", off | {"calibrate": True})


@pytest.mark.parametrize(
    ("overrides", "expected"),
    [
        ({}, [4, 4, 8, 16, 16]),
        ({"min_epoch_steps": 0}, [16] * 5),
        ({"train_batch_size": 32}, [32] * 5),
        ({"train_batch_size": 16}, [16] * 5),
        ({"eval_step": 5}, [16] * 5),
        ({"train_step": 50}, [16] * 5),
        ({"train_batch_size": 2, "min_epoch_steps": 10}, [2] * 5),
        ({"train_batch_size": 32, "min_epoch_steps": 50}, [4, 8, 17, 32, 32]),
    ],
)
def test_few_rows_get_smaller_batches_unless_the_user_has_chosen(overrides, expected):
    stage = plan_of("demo", "albert_base", "tuned", overrides).target
    assert [stage.recipe.batch_size(rows) for rows in (9, 425, 850, 1600, 10**6)] == expected
    assert stage.changes == ({"min_epoch_steps": 0} if 16 in overrides.values() else overrides)


@pytest.mark.parametrize("flags", [{}, {"bias_correction": True}])
def test_singhs_recipe_has_bias_correction_and_shows_his_figure(flags):
    plan = plan_of("olid_c", "albert_large", None, flags)
    assert plan.settings["bias_correction"]
    figure = find_published("albert_large", "thesis", ["olid_c"], "", "olid_c", plan.changes)
    assert figure.macro_f1 == 0.614


def test_bert_is_trained_as_the_theses_trained_ernie():
    bert, ernie = (plan_of("solid_a", model).target for model in ("bert_base", "ernie_base"))
    assert bert.recipe == ernie.recipe != plan_of("solid_a", "bert_base", "tuned").target.recipe
