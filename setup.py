import re
from pathlib import Path

from setuptools import find_packages, setup

ROOT = Path(__file__).parent
VERSION = re.findall(r'__version__ = "(.+)"', (ROOT / "offenselab_lite/version.py").read_text())[0]
LITE_REQUIREMENTS = (ROOT / "offenselab_lite/requirements.txt").read_text().splitlines()

# TensorFlow Addons ended with TensorFlow 2.15, and that set installs whole only on x86-64 Linux up
# to Python 3.11. Everywhere else gets 2.20. Both are used through Keras 2.
TF_215 = 'sys_platform == "linux" and platform_machine == "x86_64" and python_version < "3.12"'
TF_220 = 'sys_platform != "linux" or platform_machine != "x86_64" or python_version >= "3.12"'

setup(
    name="offenselab",
    version=VERSION,
    description="Train, compare and use hate-speech and offensive-language classifiers",
    long_description=(ROOT / "README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license="Apache-2.0",
    python_requires=">=3.10,<3.14",
    packages=find_packages(
        include=["albert_tf", "baselines", "bert_tf", "core_tf", "ernie_tf", "offenselab*"]
    ),
    py_modules=["create_tfrecords", "run_classifier"],
    package_data={
        "": ["*.pyi", "py.typed", "*.tsv", "*.txt", "*.jinja"],
        "offenselab_lite": ["requirements.txt", "moderation/**/*", "server/static/*"],
        "offenselab.data.moderation": ["written_posts/*"],
        "offenselab.report": ["templates/*"],
    },
    install_requires=[
        f"tensorflow==2.15.*; {TF_215}",
        f"tensorflow-addons==0.23.*; {TF_215}",
        f"tf-models-official==2.15.*; {TF_215}",
        f"tensorflow==2.20.*; {TF_220}",
        f"tf-keras==2.20.*; {TF_220}",
        f"tf-models-official==2.20.*; {TF_220}",
        *LITE_REQUIREMENTS,
        "absl-py>=1.4",
        "backports.zstd>=1.0",
        "chardet>=7.8,<8",
        "defusedxml>=0.7",
        "filelock>=3.12",
        "google-crc32c>=1.5",
        "huggingface-hub>=0.26",
        "jinja2>=3.1",
        "lazy-loader>=0.4",
        "loky>=3.5",
        "markupsafe>=2",
        "ml-dtypes>=0.2",
        "nltk>=3.8.1",
        f"numpy<2.6; {TF_220}",  # The last beside which that TensorFlow imports.
        f"onnx>=1.17,<1.19; {TF_215}",  # The last to import beside that TensorFlow's ml-dtypes.
        f"onnx>=1.17; {TF_220}",
        "openpyxl>=3.1,<3.2",  # workbooks.py wraps its private `_get_row`.
        "pandas>=2.0",
        "platformdirs>=3",
        f"pyarrow>=15,<26; {TF_215}",  # The last to import beside NumPy 1.
        f"pyarrow>=16; {TF_220}",
        "requests>=2.31",
        "scikit-learn>=1.4",
        "scipy>=1.11",
        "tabulate>=0.10",
        "tqdm>=4.66",
        "urllib3>=2",  # The first to notice a download that was cut off.
    ],
    extras_require={
        "gpu": [
            f"tensorflow[and-cuda]==2.15.1; {TF_215}",
            f'tensorflow[and-cuda]==2.20.*; sys_platform == "linux" and ({TF_220})',
        ],
        "dev": [
            "build",
            "dask[dataframe,distributed]",
            "google-api-python-client",
            "hypothesis",
            "hypothesis-jsonschema",
            "grimp",
            "import-linter>=2.18",
            "markdown-it-py",
            "mypy",
            "openai",
            "pytest",
            "pytest-xdist>=3.8",
            "ruff",
            "selenium>=4.20",
            "setuptools>=70.1",  # To build the wheel without fetching it again.
            "types-requests",
            "xlsxwriter",
        ],
    },
    entry_points={
        "console_scripts": [
            "run_classifier = run_classifier:main",
            "create_tfrecords = create_tfrecords:main",
            "offenselab = offenselab.cli.main:main",
        ]
    },
)
