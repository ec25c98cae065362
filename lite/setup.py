"""The distribution offenselab-lite: pip install "git+URL#subdirectory=lite"

offenselab installs the package `offenselab_lite` too. If both owned the same files, removing or
upgrading one would break the other. So this one installs them under another name, with a module
that stands in for the package where that is missing.
"""

import re
from pathlib import Path

from setuptools import find_packages, setup

SOURCE, INSTALLED = Path("../offenselab_lite"), "offenselab_lite_alone"

setup(
    name="offenselab-lite",
    version=re.findall(r'__version__ = "(.+)"', (SOURCE / "version.py").read_text())[0],
    description="Score posts with offenselab's classifiers, without TensorFlow",
    license="Apache-2.0",
    python_requires=">=3.10",
    package_dir={INSTALLED: str(SOURCE)},
    packages=[INSTALLED, *(f"{INSTALLED}.{name}" for name in find_packages(str(SOURCE)))],
    py_modules=["offenselab_lite"],
    package_data={INSTALLED: ["py.typed", "moderation/**/*", "server/static/*"]},
    install_requires=(SOURCE / "requirements.txt").read_text().splitlines(),
    entry_points={"console_scripts": ["offenselab-lite = offenselab_lite.cli.main:main"]},
)
