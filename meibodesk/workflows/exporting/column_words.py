"""The words by which a de-identified export judges the lab's columns. All are in lower case.

No list can hold every town or surname. So a column is kept by default only for words that are known to be harmless,
and the identifying words serve to give a better reason, and to overrule a harmless word beside them.
"""

import re


def _any_word(words: str) -> re.Pattern[str]:
    """Returns a pattern that finds any of these words, or patterns, between the underscores or digits of a name."""
    return re.compile(rf"(?<![^\W\d_])({'|'.join(words.split())})(?![^\W\d_])")


# What a column's name says that it holds, with the pattern that tells so.
IDENTIFYING_NAMES = {
    "a date": _any_word(r"\w*birth\w* \w*date\w* born dob yob dod death day month year"),
    "a code or a number that points to a person": _any_word(
        r"ids? mrn nhs ssn no nr num number code record chart account serial insurance \w*phone\w* fax \w*mail\w* url"
    ),
    "a place": _any_word(
        r"town city village county district borough region province state country place location site cent(er|re) "
        r"clinic hospital ward room school employer street house home address\w* residence post(al|code) zip\w* "
        r"lat latitude lon lng long longitude gps"
    ),
    "a name": _any_word(r"\w*name\w* initials? doctor physician examiner operator"),
    "free text": _any_word(r"notes? comments? remarks? history description reason occupation job"),
}

# Years of anything count, as nobody has had a thing for longer than they have lived.
AGE_NAME = _any_word(
    r"(patient|pt|subject|participant)?age(?!n)\w* âge alter edad idade et[aà] leeftijd ålder \w*年[龄齢齡]\w* 나이 "
    r"years yrs? yo"
)
# How many of each unit make a year, for an age whose name gives another unit.
UNITS_PER_YEAR = {
    _any_word(r"\w*months? mo"): 12.0,
    _any_word(r"\w*weeks? wks?"): 52.17,
    _any_word(r"\w*days?"): 365.25,
}

MEASURE_NAME = _any_word(
    r"scores? grades? stage severity scale osdi speed deq sande vas [fn]?i?t?but nikbut break_?up schirmer osmolarity "
    r"staining meniscus tmh llt lipid meibum meiboscore expressibility mgyls mgs blinks? iop acuity logmar redness "
    r"symptoms? dryness pain bmi dose hours visit week overjet overbite crowding dmft plaque pct percent"
)

# The words that a cell may be made of, besides single letters and small numbers.
HARMLESS_WORDS = frozenset(
    """
    yes no true false none unknown other na not and or with without positive negative present absent
    female male woman man women men
    normal abnormal healthy trace minimal mild moderate marked severe low medium high good fair poor better same worse
    never rarely sometimes often always former current daily weekly monthly smoker non
    group arm cohort class grade stage type level ii iii iv case cases control controls patient patients
    treated untreated treatment intervention active placebo sham vehicle standard
    screening baseline visit follow up followup final pre post before after day days week weeks month months
    left right both od os ou upper lower
    mgd ded dry eye evaporative aqueous mixed obstructive blepharitis contact lens lenses cl wearer soft rigid
    ipl lipiflow thermal pulsation warm compress compresses drops artificial tears probing expression
    """.split()  # noqa: SIM905
)
