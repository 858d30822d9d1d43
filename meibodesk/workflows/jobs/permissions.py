"""Which jobs only the lab lead may start. The window's jobs and the commands' both pass through here."""

from meibodesk.study.terms import Person
from meibodesk.workflows.exporting.requests import ExportTables
from meibodesk.workflows.jobs import requests

# Each with the words that complete "Only the lab lead can …".
_LEADS_JOBS: dict[type, str] = {
    requests.Train: "train a model",
    requests.Compare: "compare models",
    requests.Score: "score a model",
    requests.Screen: "check lids for retouching",
    requests.Classify: "classify the scans",
    requests.Move: "move the study's records",
    requests.Erase: "erase",
}


def require_permission(person: Person, request: requests.Request) -> None:
    """Raises an error if the person's role does not allow the job."""
    if action := _LEADS_JOBS.get(type(request)):
        person.must_lead(action)
    if isinstance(request, ExportTables) and request.readings:  # a reader would see the others' work
        person.must_lead("export the blind readings")
