#!/usr/bin/env bash
# Our best models: an ensemble for OLID and SOLID, and one network for Davidson and SOLID together.
# The ensemble's members were chosen by cross-validation, before any test set was scored.
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/lib.sh"

shared=(--recipe=tuned --train_batch_size=32 --num_train_epochs=2 --noearly_stopping)
roberta=(--model=roberta_base --freeze=4 --learning_rate=4e-5)
# A fold makes no choices of its own. The ensemble makes them, on the held-out posts of all folds.
folds=(--task=olid --folds=5 --train_on_dev --nodecision_offsets)

run "${shared[@]}" "${folds[@]}" "${roberta[@]}"
run "${shared[@]}" "${folds[@]}" --init_checkpoint=moderation
ensemble=("$PYTHON" -m offenselab ensemble ${folders[@]+"${folders[@]}"})
for flag in "${extra_flags[@]}"; do
  case $flag in --data_dir=* | --max_eval_examples=* | --overwrite) ensemble+=("$flag") ;; esac
done
folders=()
for task in ${TASKS:-olid_a olid_b olid_c solid}; do
  best=$runs_dir/$task-best
  if attempt "$task-best" "${ensemble[@]}" --task="$task" --output_dir="$best" && ! $dry_run; then
    folders+=("$best")
  fi
done

run "${shared[@]}" "${roberta[@]}" --task=davidson+solid
finish
