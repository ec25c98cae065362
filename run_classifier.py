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

from offenselab.cli import classifier, entry

entry.define_flags(classifier.SETTINGS)


def main() -> None:
    entry.start(classifier.dispatch, __doc__, classifier.SETTINGS)


if __name__ == "__main__":
    main()
