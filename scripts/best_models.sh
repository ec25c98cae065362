#!/usr/bin/env bash
# Our best models: ensembles for OLID and SOLID, and one network for Davidson and SOLID together.
# Each ensemble's members were chosen by cross-validation, before it was scored on a test set.
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/lib.sh"

shared=(--recipe=tuned --num_train_epochs=2 --noearly_stopping)
roberta=(--model=roberta_base --freeze=4 --learning_rate=4e-5 --train_batch_size=32)
large=(--init_checkpoint=FacebookAI/roberta-large --freeze=12 --learning_rate=3e-5)
# A fold makes no choices of its own. The ensemble makes them, on the held-out posts of all folds.
folds=(--folds=5 --train_on_dev --nodecision_offsets)
ensembles=()

# Makes an ensemble for each task from the runs since the last call. Usage: combine TASK...
combine() {
  local ensemble=("$PYTHON" -m offenselab ensemble ${folders[@]+"${folders[@]}"}) flag task best
  for flag in "${extra_flags[@]}"; do
    case $flag in --data_dir=* | --max_eval_examples=* | --overwrite) ensemble+=("$flag") ;; esac
  done
  folders=()
  for task in "$@"; do
    [[ " ${TASKS:-$task} " == *" $task "* ]] || continue
    best=$runs_dir/$task-best
    if attempt "$task-best" "${ensemble[@]}" --task="$task" --output_dir="$best" && ! $dry_run; then
      ensembles+=("$best")
    fi
  done
}

run "${shared[@]}" "${folds[@]}" --task=olid "${roberta[@]}"
run "${shared[@]}" "${folds[@]}" --task=olid --init_checkpoint=moderation --train_batch_size=32
combine olid_a olid_b solid

run "${shared[@]}" "${folds[@]}" --task=olid_c "${large[@]}"
combine olid_c

folders=(${ensembles[@]+"${ensembles[@]}"})
run "${shared[@]}" "${roberta[@]}" --task=davidson+solid
finish
