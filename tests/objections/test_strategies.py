import copy
import json

import pytest

from swarmfish_tui.llm.schema import SchemaConstraints, build_reply_schema
from swarmfish_tui.objections.replies import ObjectionListReply
from swarmfish_tui.objections.strategies import ConstrainedListingStrategy
from tests.conftest import TOPIC


@pytest.mark.parametrize(
    ("draft", "expected"),
    [
        (TOPIC, True),
        ("Congestion charge", True),
        ("从三月起，会员价格上涨百分之二十。", False),
        (
            "À partir du mois de mars, le prix de votre abonnement augmente de vingt pour cent.",
            False,
        ),
    ],
)
def test_english_openings_are_forced_only_for_an_english_draft(draft, expected):
    schema = copy.deepcopy(build_reply_schema(ObjectionListReply))
    constraints = SchemaConstraints(schema, use_grammar=True, is_english=True)
    ConstrainedListingStrategy().constrain_list(constraints, 10, draft=draft, has_history=False)
    assert ("This is unfair to" in json.dumps(schema)) == expected
