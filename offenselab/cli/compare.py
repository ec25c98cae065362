"""`offenselab compare`: prints or writes tables of finished runs."""

from offenselab.comparison.comparing import compare
from offenselab.console import log
from offenselab.experiment.input_protection import check_outputs
from offenselab.report.pages import write_comparison_page
from offenselab.report.tables import render
from offenselab.runs.saved import run_folders
from offenselab.settings.commands import Compare
from offenselab_lite.files import open_output

_FORMAT_BY_SUFFIX = {".md": "markdown", ".csv": "csv", ".tex": "latex"}


def run(command: Compare) -> None:
    output, html = command.output, command.html
    runs = [each for given in command.runs for each in run_folders(given)]
    check_outputs({"RUN": runs}, [output, html], overwrite=command.overwrite)
    comparison = compare(command.runs, bootstrap=command.bootstrap, t_test=command.t_test)
    for reason in comparison.skipped:
        log.warning(f"Skipped: {reason}")
    suffix = output.suffix.lower() if output else ""
    form = command.format or _FORMAT_BY_SUFFIX.get(suffix, "terminal")
    text = render(comparison, form, matrix=command.matrix, per_class=command.per_class)
    if output:
        with open_output(output, overwrite=command.overwrite) as written:
            # The byte-order mark is how Excel tells UTF-8.
            written.write(f"{text}\n".encode("utf-8-sig" if form == "csv" else "utf-8"))
        log.info(f"The table is in {output}.")
    else:
        print(text)
    if html:
        write_comparison_page(comparison, html, overwrite=command.overwrite)
        if output or form == "terminal":  # Otherwise standard output is for a program.
            log.info(f"The page is in {html}.")
