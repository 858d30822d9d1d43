"""The card of a model that a lab trained. It travels with the model, so it names no case and no subject."""

from datetime import date

from meibodesk.formats.model_files import ModelInfo
from meibodesk.wording import RESEARCH_ONLY
from meibodesk.workflows.training.comparison import Comparison
from meibodesk.workflows.training.description import Option
from meibodesk.workflows.training.material import tally
from meibodesk.workflows.training.recipes import FLAGS, given_options
from meibodesk.workflows.training.run_folder import RunConfig
from meibodesk.workflows.training.tasks import description_of


def model_card(info: ModelInfo, config: RunConfig, result: Comparison) -> str:
    """Returns the card as Markdown."""
    description = description_of(info.task)
    remark = description.card_remark(info) if description.card_remark else ""
    training = (
        f"Trained on {date.today()} by MeiboDesk {config.release} on one lab's approved work: "
        f"{tally(config.training)}. It follows that lab's way of tracing. {_starting_point(config)}"
    )
    limits = ["It is measured on this lab's devices and subjects only.", *result.warnings]
    paragraphs = [
        f"# {info.name}",
        f"{description.title}. {remark} {RESEARCH_ONLY}",
        "## Training",
        training,
        f"    {_command(config)}",
        "## Figures",
        f"Against `{result.current}`, on {result.cases} held-out cases of {result.subjects} subjects. {result.verdict}",
        _table_of_figures(result),
        "## Limits",
        "\n".join(f"- {limit}" for limit in limits),
    ]
    return "\n\n".join(paragraphs) + "\n"


def _starting_point(config: RunConfig) -> str:
    """Returns a sentence on where the first weights came from."""
    if config.start:
        return f"It began as `{config.start}`, whose card gives the data, credit and terms that carry over."
    if config.options.imagenet:
        return "It began from ImageNet weights by timm."
    return "It began afresh."


def _command(config: RunConfig) -> str:
    """Returns the command that trains such a model, with placeholders for the lab's own names."""
    words = [
        f"meibodesk train STUDY --task {config.task} --recipe {config.recipe}",
        f"--minutes {config.minutes:g} --seed {config.seed}",
    ]
    if config.steps:
        words.append(f"--steps {config.steps}")
    for option in given_options(config.options):
        words.append(FLAGS[option])
        if option is Option.RING:
            words.append(f"{config.options.ring} --ring-share {config.options.ring_share:g}")
        elif option is Option.COLUMN:
            words.append("NAME")
    return " ".join(words)


def _table_of_figures(result: Comparison) -> str:
    lines = ["| Figure | Cases | Current | This model | 95% interval of the change |", "|---|---|---|---|---|"]
    for subset, changes in result.figures.items():
        for change in changes:
            cells = [change.title, subset, f"{change.current:.3f}", f"{change.candidate:.3f}", change.interval_text]
            lines.append(f"| {' | '.join(cells)} |")
    return "\n".join(lines)
