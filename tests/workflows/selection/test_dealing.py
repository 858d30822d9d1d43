"""Dealing cases out."""

import random
from collections import Counter
from itertools import combinations

from hypothesis import given
from hypothesis import strategies as st

from meibodesk.workflows.selection.dealing import Deal, deal_out


@given(
    st.integers(0, 200), st.integers(2, 7), st.integers(0, 100).map(lambda percent: percent / 100), st.integers(0, 1000)
)
def test_everyone_gets_as_many_cases_give_or_take_one(case_count, team_size, share, seed):
    team = [f"person {number}" for number in range(team_size)]
    deal = Deal(team, share)
    hands = deal_out(case_count, deal, team, random.Random(seed))
    loads = Counter(name for readers in hands for name in readers)
    assert len(hands) == case_count
    assert sum(len(set(readers)) == 2 for readers in hands) == deal.count_read_twice(case_count)
    assert max(loads[name] for name in team) - min(loads[name] for name in team) <= 1


def test_every_two_people_share_cases_and_those_are_spread_over_the_list():
    team = ["a", "b", "c", "d"]
    hands = deal_out(3000, Deal(team, 0.1), team, random.Random(1))
    shared = Counter(frozenset(readers) for readers in hands if len(readers) == 2)
    assert shared == dict.fromkeys(map(frozenset, combinations(team, 2)), 50)
    assert 120 < sum(len(readers) == 2 for readers in hands[:1500]) < 180
