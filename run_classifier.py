"""Trains a classifier, scores it and saves it. The same command resumes an interrupted run.

python run_classifier.py --task=demo --model=albert_base
python run_classifier.py --task=solid --model=albert_base
python run_classifier.py --task=davidson+solid --model=svm --eval_tasks=davidson,solid
python run_classifier.py --task=olid_b --source_task=toxcom --adaptation=standard
python run_classifier.py --train_file=posts.csv --text_column=body --label_column=verdict
python run_classifier.py --model_dir=runs/solid-albert_base/model --eval_tasks=davidson
python run_classifier.py --model_dir=runs/solid-albert_base/model --predict_file=new.csv
python run_classifier.py --model_dir=runs/solid-albert_base/model --export_dir=export
"""

from absl import flags

from offenselab.cli import (
    classifier,
    entry,
    file_flags,
    own_data_flags,
    plan_flags,
    predict_flags,
)
from offenselab.cli.setting_flags import define_choice, define_number
from offenselab.export import FORMATS
from offenselab.runs.folder import RUNS_DIR
from offenselab.training.job import Resources

# What to do, and where.
flags.DEFINE_bool("do_train", None, "Train. With no --do_ flag, a run trains and then scores.")
flags.DEFINE_bool("do_eval", None, "Score the test sets.")
flags.DEFINE_bool("do_predict", None, "Score --predict_file or --text, or else the test sets.")
flags.DEFINE_string("export_dir", None, "Write the model there, to run without offenselab.")
flags.DEFINE_enum("export_format", "saved_model", list(FORMATS), "onnx needs no TensorFlow.")
flags.DEFINE_bool("quantize", True, "Let an ONNX export use int8, as far as the dev set allows.")
flags.DEFINE_list("eval_tasks", None, "The test sets to score. Default: that of --task.")
flags.DEFINE_string("model_dir", None, "A trained model to use, in place of training one.")
flags.DEFINE_string("output_dir", None, "The run's folder. Default: runs/<task>-<model>.")
flags.DEFINE_bool("overwrite", False, "Start again, and replace the run, predictions or export.")
flags.DEFINE_string("records_dir", None, "Where the TFRecords are. Default: in the run's folder.")
flags.DEFINE_string("runs_dir", str(RUNS_DIR), "Where default folders go.")
flags.DEFINE_list("seeds", None, "Run once with each of these seeds, and compare the runs.")
define_number("folds", "Cross-validate on train and dev in this many folds.")
flags.DEFINE_bool("dry_run", False, "Print the run's folder, and train nothing.")
flags.DEFINE_bool("skip_foreign_flags", False, "Pass over flags that are for other kinds of run.")

# Stages before the task.
flags.DEFINE_list("source_task", None, "Tasks to train on first, in order.")
define_choice(
    "adaptation",
    "standard puts on a new head; labels converts the sources' labels and keeps the head. "
    "Default: labels if all the tasks have the same ones.",
)
define_number("source_learning_rate", "The peak rate on the sources.")
define_number("source_seed", "The sources' seed, for --seeds to share them.")
define_number("max_source_examples", "Train each source on a stratified sample.")
define_number("max_source_dev_examples", "Score a sample of each source's dev set.")
flags.DEFINE_string(
    "held_out_tasks",
    None,
    "Take these tasks' dev and test posts out of the sources, or of --task if it has none.",
)
flags.DEFINE_string(
    "freeze", None, "Parts that stay fixed on the task: embeddings, layers, pooler, all, or a K."
)
define_number("ewc", "The strength of elastic weight consolidation.")
define_number("replay", "Source posts to mix in for each post of the task.")

# The rest of the recipe.
define_choice("balance", "How rare classes are made to count.")
define_choice("optimizer", "lamb and adamw are Google's ALBERT's.")
flags.DEFINE_bool("bias_correction", None, "Add Adam's bias correction to lamb or adamw.")
define_number("learning_rate", "The peak rate.")
define_choice("schedule", "linear warms up and decays to 0.")
define_number("train_batch_size", "Posts a step, over all devices.")
define_number("min_epoch_steps", "Shrink batches to give an epoch this many steps.")
define_number("num_train_epochs", "An epoch counts oversampled repeats.")
define_number("train_step", "Steps to train, in place of epochs.")
define_number("warmup_step", "Steps of warm-up.")
define_number("warmup_proportion", "Warm-up as a share of all steps.")
flags.DEFINE_bool("early_stopping", None, "Keep the weights with the best dev macro-F1.")
define_number("patience", "Dev scores without a new best to stop at.")
define_number("eval_step", "Steps between dev scores. Default for early stopping: an epoch.")
flags.DEFINE_bool("stop_on_offsets", None, "Take those dev scores with the decision offsets.")
flags.DEFINE_bool("equal_tasks", None, "Give each task of a merge the same say on dev.")
flags.DEFINE_bool("decision_offsets", None, "Shift each class's logit for the best dev macro-F1.")
flags.DEFINE_bool("calibrate", None, "Fit the probabilities to how often they come true on dev.")
flags.DEFINE_bool("blend_linear", None, "Blend the network with an SVM, in weights chosen on dev.")
flags.DEFINE_bool("soft_labels", None, "Learn the annotators' votes, for the posts that have them.")
flags.DEFINE_bool("fill_unknown", None, "Have a linear model guess some of the unknown labels.")
define_choice("long_posts", "How a long post is scored.")
define_number("num_hidden_layers", "Run fewer of the encoder's layers.")
define_number("num_attention_heads", "In place of the encoder's own number.")
define_choice("head", "What the classifier reads. The _gelu ones are Bulukin's.")
define_number("extra_dense_layers", "Hidden layers in the head.")
define_number("encoder_dropout", "In place of the pretrained encoder's own rate.")
define_number("head_dropout", "Dropout before each layer of the head.")
flags.DEFINE_bool("mixed_precision", None, "Compute in float16: for GPUs, and slow on a CPU.")
flags.DEFINE_bool("bfloat16", None, "Multiply in bfloat16 to train faster, on CPUs that have it.")
define_choice("features", "What a linear model counts.")
flags.DEFINE_string(
    "embeddings",
    None,
    "The CNN's word vectors: glove, a file in GloVe's format, random, albert_base or bert_base.",
)
flags.register_validator(
    "seeds", lambda seeds: all(map(str.isdecimal, seeds or ())), "Write them as in 1,2,3."
)

# How the machine is used. These may change when a run is resumed.
define_number(
    "tokens_per_pass",
    "Gradients are accumulated over passes of this size. Default: what fits in about 2 GB.",
)
define_number(
    "save_checkpoints_steps", "Steps between checkpoints.", Resources.save_checkpoints_steps
)
define_number(
    "save_checkpoints_secs", "Seconds between checkpoints.", Resources.save_checkpoints_secs
)


def main() -> None:
    modules = (plan_flags, own_data_flags, file_flags, predict_flags)
    entry.start(classifier.dispatch, __doc__, [*(module.__name__ for module in modules), __name__])


if __name__ == "__main__":
    main()
