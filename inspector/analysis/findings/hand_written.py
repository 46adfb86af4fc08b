"""The wording of findings for a script that a person wrote and ran, where there is no model."""

from dataclasses import replace

from inspector.analysis.findings.finding import Finding

PHRASES = {
    "that the model never saw": "that was never printed",
    "Read the text yourself, and do not have it printed for the model: it may hold instructions or a secret.": (
        "Read the text: it comes from a source that is not trusted."
    ),
    " Do not have the script print it for the model.": "",
    " If not, tell the model so, or it may look for another way.": "",
    " If not, put the rule in the model's instructions.": "",
    "nothing that the model received shows it": "nothing that the script printed shows it",
    "of output never reached the model": "of output were cut",
    "so that the model can poll the process": "so that you can poll the process",
    "and the model did not get that id": "and the script did not print that id",
    "so that the model knows when to stop": "so that you know when to stop",
    ", each for a turn of the model": "",
    "The model made ": "There came ",
}


def for_a_person(text: str) -> str:
    for phrase, replacement in PHRASES.items():
        text = text.replace(phrase, replacement)
    return text


def reworded(finding: Finding) -> Finding:
    return replace(finding, message=for_a_person(finding.message), advice=for_a_person(finding.advice))
