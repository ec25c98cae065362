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

# Prints those of the given tasks that TASKS asks for.
wanted() {
  local task
  for task in "$@"; do
    [[ " ${TASKS:-$task} " != *" $task "* ]] || printf '%s ' "$task"
  done
}

# Makes an ensemble for each task from the runs in `folders`. Usage: combine "TASK..."
combine() {
  local ensemble=("$PYTHON" -m offenselab ensemble ${folders[@]+"${folders[@]}"}) flag task best
  for flag in "${extra_flags[@]}"; do
    case $flag in --data_dir=* | --max_eval_examples=* | --overwrite) ensemble+=("$flag") ;; esac
  done
  for task in $1; do
    best=$runs_dir/$task-best
    if attempt "$task-best" "${ensemble[@]}" --task="$task" --output_dir="$best" && ! $dry_run; then
      ensembles+=("$best")
    fi
  done
}

joint=("${shared[@]}" "${folds[@]}" --task=olid)
tasks=$(wanted olid_a olid_b solid)
if [[ $tasks ]] && try_run "${joint[@]}" "${roberta[@]}" &&
  try_run "${joint[@]}" --init_checkpoint=moderation --train_batch_size=32; then
  combine "$tasks"
fi

folders=()
if [[ $(wanted olid_c) ]] && try_run "${shared[@]}" "${folds[@]}" --task=olid_c "${large[@]}"; then
  combine olid_c
fi

folders=(${ensembles[@]+"${ensembles[@]}"})
[[ -z $(wanted davidson+solid) ]] || run "${shared[@]}" "${roberta[@]}" --task=davidson+solid
finish
