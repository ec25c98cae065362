#!/usr/bin/env bash
# Looks for the causes of the gaps to the published figures, in five STEPS.
#   length    Is the thesis recipe undertrained on Davidson? At 4 layers, on dev.
#   search    The tuned recipe's optimizer, rate, batch and pooling. At 4 layers, on dev.
#   ready     The same four, one at a time, in tuning the ready model. On dev.
#   mixture   Each task with and without a first stage on the moderation mixture. On dev.
#   singh     Singh's plain, SA and LA from jigsaw2018, with three seeds. It scores test sets.
# shellcheck source=scripts/lib.sh
source "$(dirname "$0")/lib.sh"

with_commas() {
  echo "${1// /,}"
}

for step in ${STEPS:-length search ready mixture singh}; do
  case $step in
    length)
      search length --task=davidson --num_hidden_layers=4 --notrain_on_dev --eval_step=250 \
        --vary=recipe=thesis,thesis_code
      ;;
    search)
      for task in ${TASKS:-olid_b}; do
        shared=(--task="$task" --num_hidden_layers=4 "--seeds=1,2,3")
        search "$task-adamw" "${shared[@]}" --vary=learning_rate=1e-5,2e-5,5e-5 \
          --vary=train_batch_size=16,32 --vary=head=pooled,mean
        # LAMB's rate is a share of each matrix's norm, so it needs a range of its own.
        search "$task-lamb" "${shared[@]}" --optimizer=lamb --vary=learning_rate=3e-4,1e-3
      done
      ;;
    ready)
      for task in ${TASKS:-olid_b olid_c}; do
        shared=(--task="$task" --init_checkpoint=moderation "--seeds=1,2")
        search "ready/$task-rate" "${shared[@]}" --vary=learning_rate=1e-4,3e-5
        search "ready/$task-batch" "${shared[@]}" --vary=train_batch_size=32
        search "ready/$task-head" "${shared[@]}" --vary=head=pooled
        search "ready/$task-lamb" "${shared[@]}" --optimizer=lamb --vary=learning_rate=1e-3
      done
      ;;
    mixture)
      shared=(
        --vary=model="$(with_commas "${MODELS:-albert_base roberta_base}")"
        --vary=task="$(with_commas "${TASKS:-davidson solid davidson+solid olid_a olid_b olid_c}")"
      )
      search plain "${shared[@]}"
      search adapted "${shared[@]}" --source_task=moderation --source_seed=42 \
        --max_source_examples="${SOURCE_POSTS:-40000}" --max_source_dev_examples=1000 \
        --held_out_tasks=davidson,solid,olid_a,olid_b,olid_c
      ;;
    singh)
      for task in ${TASKS:-olid_b olid_c}; do
        shared=(--task="$task" "--seeds=1,2,3")
        run "${shared[@]}"
        for adaptation in standard labels; do
          run "${shared[@]}" --source_task=jigsaw2018 --adaptation="$adaptation" \
            --source_seed=42 --held_out_tasks=olid_b,olid_c
        done
      done
      ;;
    *)
      echo "Error: there is no step $step. --help lists them." >&2
      exit 2
      ;;
  esac
done
finish --per_class
