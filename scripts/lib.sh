# shellcheck shell=bash
# What the experiment scripts share. docs/theses.md describes their use.
set -euo pipefail

root=$(cd "$(dirname "${BASH_SOURCE[0]}")/.." && pwd)
if [[ -z "${PYTHON:-}" ]]; then
  PYTHON=python3
  [[ ! -x "$root/.venv/bin/python" ]] || PYTHON=$root/.venv/bin/python
fi
export PYTHONPATH=$root${PYTHONPATH:+:$PYTHONPATH}

# shellcheck disable=SC2034  # The scripts use it.
BULUKIN_MODELS="ernie_base ernie_large albert_base albert_large albert_xlarge"

dry_run=false
runs_dir=runs
extra_flags=(--skip_foreign_flags)
given=()
for word in "$@"; do # From here on, a flag and its value are one word.
  if [[ $word != -* && ${#given[@]} != 0 ]]; then
    given[${#given[@]} - 1]+="=$word"
  else
    given+=("$word")
  fi
done
for flag in ${given[@]+"${given[@]}"}; do
  case $flag in
    --dry_run | --dry_run=true) dry_run=true ;;
    -h | --help)
      sed -n '2,/^[^#]/s/^# \{0,1\}//p' "$0" | grep -v '^shellcheck'
      echo "--dry_run prints the commands. Other flags go to every run_classifier.py."
      exit
      ;;
    --output_dir*)
      echo "Error: each run needs a folder of its own. Pass --runs_dir instead." >&2
      exit 2
      ;;
    *) extra_flags+=("$flag") ;;
  esac
  [[ $flag != --runs_dir=* ]] || runs_dir=${flag#*=}
done

folders=()
missing=()
failed=()

# Usage: attempt TITLE COMMAND...
attempt() {
  local status=0
  if $dry_run; then
    printf '%q ' "${@:2}"
    echo
    return
  fi
  printf '\n=== %s\n' "$1"
  "${@:2}" || status=$?
  case $status in
    0) ;;
    1) failed+=("$1") ;;
    3) missing+=("$1") ;;
    *) exit "$status" ;; # A wrong flag or Ctrl-C, which the next run would not survive either.
  esac
  return "$status"
}

# Runs run_classifier.py, which skips what is finished. Fails if the run did not come about.
try_run() {
  local command=("$PYTHON" "$root/run_classifier.py" "$@" "${extra_flags[@]}") folder
  attempt "$*" "${command[@]}" || return
  if ! $dry_run; then
    while IFS= read -r folder; do folders+=("$folder"); done < <("${command[@]}" --dry_run)
  fi
}

run() {
  try_run "$@" || true
}

# Usage: run_and_score "TASK..." FLAG...
# One test set at a time, so that one which is missing does not hold up the others.
run_and_score() {
  local test_sets=$1 test_set
  shift
  try_run "$@" || return 0
  local extra_flags=("${extra_flags[@]}" --nooverwrite) # From here on, the run is only scored.
  for test_set in $test_sets; do
    run "$@" --eval_tasks="$test_set"
  done
}

# Runs `offenselab search`, which ends with its own table. Usage: search FOLDER ARGUMENT...
search() {
  local options=("--output_dir=$runs_dir/$1") settings=() flag
  for flag in "${@:2}" "${extra_flags[@]}"; do
    case $flag in
      --skip_foreign_flags | --runs_dir=* | --nooverwrite) ;;
      --vary=* | --seeds=* | --overwrite) options+=("$flag") ;;
      --seed=*) options+=("--seeds=${flag#*=}") ;;
      --*=*) settings+=("${flag#--}") ;;
      --no*) settings+=("${flag#--no}=false") ;;
      *) settings+=("${flag#--}=true") ;;
    esac
  done
  attempt "$*" "$PYTHON" -m offenselab search "${settings[@]}" "${options[@]}" || true
}

# Singh's grid search. Usage: run_grid ADAPTATION "SOURCE_RATE:TARGET_RATE..."
run_grid() {
  local model task rates
  for model in ${MODELS:-albert_large}; do
    for rates in ${RATES:-$2}; do
      for task in ${TASKS:-olid_a olid_b olid_c}; do
        run --task="$task" --model="$model" --source_task=toxcom --adaptation="$1" \
          --source_learning_rate="${rates%:*}" --learning_rate="${rates#*:}"
      done
    done
  done
  finish --per_class
}

# Prints the table, with the given flags of `offenselab compare`, and what is not in it.
finish() {
  if ((${#folders[@]})); then
    echo
    "$PYTHON" -m offenselab compare "${folders[@]}" "$@"
  fi
  if ((${#missing[@]})); then
    printf '\nLeft out, for lack of data or weights (the reasons are above):\n'
    printf '  %s\n' "${missing[@]}"
  fi
  if ((${#failed[@]})); then
    printf '\nFailed (the reasons are above):\n'
    printf '  %s\n' "${failed[@]}"
    exit 1
  fi
}
