"""A deterministic fake model that generates a valid reply to any request.

It reads the request's schema and the data records in its prompt (tags, ids and list items), and
never the wording of the instructions. Routes with a fixed schema supply no counts or enums.
"""

import json
import random
import re
from dataclasses import dataclass
from itertools import pairwise

_WORDS = """price value trust customers bill month plan quality support offline promise deadline
rival switch cost budget team family notice refund discount privacy feature loyal unfair careful
honest sudden steep modest evidence review contract students workers shops travel""".split()  # noqa: SIM905
_GIVEN_NAMES = (  # noqa: SIM905
    "Ana Ben Chen Dara Eli Fay Gus Hana Ivo Jun Kim Lea Max Noor Oto Pia Raj Sol Tia Uma"
).split()
_FAMILY_NAMES = (  # noqa: SIM905
    "Ruiz Okoro Wei Novak Stein Moss Berg Sato Petrov Park Lund Roth Cole Aziz Kral"
).split()
_CALL_KINDS_BY_FIELD = {
    "proposition": "framing",
    "entities": "reading",
    "stakeholders": "stakeholders",
    "activity": "persona",
    "view": "reaction",
    "actions": "round",
    "headline": "summary",
    "relations": "memory",
    "events": "twists",
    "side": "added",
    "welcomed": "objections",
    "opposition": "lead",
    "passes": "review",
}
_SIDE_CYCLE = ("for", "against", "undecided", "against")
# A stakeholder's role starts with this marker, which the persona prompt quotes back.
_ROLE_MARKERS = {"for": "Backer", "against": "Objector", "undecided": "Waverer"}
_STANCES = {"for": 0.7, "against": -0.7, "undecided": 0.0}
_POST_RECORD = re.compile(r"^\[([\d-]+)\] (.+?)(?: \w+ [\d-]+)?: ", re.MULTILINE)
_TURN_RECORD = re.compile(r"^- (.+) ([+-]\d\.\d) \[(.+?)\]", re.MULTILINE)


def get_call_kind(schema):
    """Return the name of a call type. The default is the name of the schema's first field."""
    if not schema:
        return "text"
    fields = schema["properties"]
    kinds = (kind for field, kind in _CALL_KINDS_BY_FIELD.items() if field in fields)
    return next(kinds, next(iter(fields)))


def generate_sentence(rng, word_count):
    return " ".join(rng.choices(_WORDS, k=word_count)).capitalize() + "."


def generate_value(schema, rng):
    """Return an arbitrary value that is valid for `schema`."""
    if "enum" in schema:
        return rng.choice(schema["enum"])
    if "anyOf" in schema:
        return generate_value(schema["anyOf"][0], rng)
    value_type = schema.get("type")
    if value_type == "object":
        return {key: generate_value(field, rng) for key, field in schema["properties"].items()}
    if value_type == "array":
        item_count = max(schema.get("minItems", 0), min(2, schema.get("maxItems", 2)))
        items = schema.get("prefixItems") or [schema["items"]] * item_count
        return [generate_value(item, rng) for item in items]
    scalars = {"number": round(rng.random(), 2), "integer": 1, "boolean": True}
    return scalars.get(value_type, generate_sentence(rng, 8))


def parse_tag(tag, prompt):
    """Return the content of the last `tag` element in `prompt`, or an empty string."""
    contents = re.findall(rf"<{tag}(?: [^>\n]*)?>(.*?)</{tag}>", prompt, re.DOTALL)
    return contents[-1] if contents else ""


@dataclass
class FakeCall:
    """One request, with a random generator that is seeded by its prompt."""

    prompt: str
    schema: dict | None
    rng: random.Random

    def get_field(self, name):
        return self.schema["properties"][name]

    def get_answer_fields(self):
        """Return the fields of the final answer that a tool turn may give."""
        options = self.schema["properties"].get("answer", {}).get("anyOf", [{}])
        return options[0].get("properties", {})

    def generate_sentence(self, word_count):
        return generate_sentence(self.rng, word_count)

    def generate_phrase(self, word_count):
        return self.generate_sentence(word_count).removesuffix(".")


class FakeReplyGenerator:
    """A method `build_<kind>_reply` replaces fields of the arbitrary reply to that call type."""

    objection_words = 25
    post_words = 20
    motive_words = 6
    background_words = 30
    preferred_tool = None

    def generate_reply(self, request):
        call = FakeCall(request.prompt, request.schema, random.Random(request.prompt))
        if not request.schema:
            return self.generate_prose(call)
        reply = generate_value(request.schema, call.rng)
        build_reply = getattr(self, f"build_{request.kind}_reply", None)
        # A schema with tuples already constrains each item.
        if build_reply and "prefixItems" not in json.dumps(request.schema):
            reply |= {key: value for key, value in build_reply(call).items() if key in reply}
        return json.dumps(reply, ensure_ascii=False)

    def generate_prose(self, call):
        return f"{call.generate_sentence(14)} {call.generate_sentence(10)}"

    def build_text_reply(self, call):
        return {"text": self.generate_prose(call)}

    def build_objections_reply(self, call):
        """Quote the announcement's first words in every other objection."""
        words = parse_tag("announcement", call.prompt).split()
        has_history = bool(parse_tag("history", call.prompt))
        objections = [
            {
                "who": call.generate_phrase(2),
                "text": call.generate_sentence(self.objection_words),
                "quote": "" if index % 2 else " ".join(words[index : index + 4]),
                "remedy": call.generate_sentence(6),
                "kind": ("policy", "omission", "wording")[index % 3],
                "severity": ("high", "medium", "low")[min(2, index // 3)],
                **({"history": [index + 1]} if has_history else {}),
            }
            for index in range(call.get_field("objections").get("maxItems", 25))
        ]
        welcomed = {"who": "Readers", "text": call.generate_sentence(10), "quote": words[0]}
        return {"objections": objections, "welcomed": [welcomed]}

    def build_matches_reply(self, call):
        """Match each comment to one objection. The first also raises a new one, up to a limit."""
        numbers = re.findall(r"^\[(\d+)\] ", parse_tag("objections", call.prompt), re.MULTILINE)
        positions = re.findall(r"^\[(\d+)\] ", parse_tag("comments", call.prompt), re.MULTILINE)
        matches = [
            {"comment": int(position), "raises": [int(call.rng.choice(numbers[:8]))]}
            for position in positions
        ]
        new_objection = {
            "who": call.generate_phrase(2),
            "text": call.generate_sentence(self.objection_words),
            "quote": "",
            "remedy": call.generate_sentence(6),
            "kind": "omission",
            "severity": "medium",
            "comments": [1],
        }
        may_add = len(numbers) < 35 and call.get_field("new").get("maxItems", 1)
        return {"matches": matches, "new": [new_objection] if may_add else []}

    def build_framing_reply(self, call):
        return {
            "language": "Chinese" if re.search("[\u4e00-\u9fff]", call.prompt) else "English",
            "title": "The change",
            "proposition": "The change should go ahead.",
            "entity_types": [{"name": "Product", "description": "Sold", "kind_of": "concept"}],
            "relationship_types": [{"name": "buys from", "description": "Is a customer of"}],
        }

    def build_reading_reply(self, call):
        text = parse_tag("announcement", call.prompt) or parse_tag("part", call.prompt)
        names = list(dict.fromkeys(re.findall(r"\b[A-Z][a-z]+ [A-Z][a-z]+\b", text)))[:20]
        entities = [
            {
                "name": name,
                "aliases": [],
                "about": call.generate_sentence(9),
                "importance": "high",
                "type": "concept" if name.endswith(("Act", "Pro", "City")) else "person",
            }
            for name in names
        ]
        relationships = [
            {
                "source": source,
                "type": "INFLUENCES",
                "target": target,
                "about": call.generate_sentence(5),
                "strength": "weak",
            }
            for source, target in pairwise(names[:4])
        ]
        return {
            "gist": call.generate_sentence(25),
            "key_passages": [2],
            "entities": entities,
            "relationships": relationships,
        }

    def build_stakeholders_reply(self, call):
        count = call.get_field("stakeholders").get("maxItems", len(_GIVEN_NAMES))
        listed_names = re.findall(r"^- (.+?)(?: \(.*?\))?: ", call.prompt, re.MULTILINE)
        given_names = call.rng.sample(_GIVEN_NAMES, len(_GIVEN_NAMES))
        invented_names = [f"{name} {call.rng.choice(_FAMILY_NAMES)}" for name in given_names]
        names = listed_names[: max(2, count // 2)] + invented_names
        stakeholders = []
        for index, name in enumerate(names[:count]):
            side = _SIDE_CYCLE[index % len(_SIDE_CYCLE)]
            stakeholders.append(
                {
                    "side": side,
                    "role": f"{_ROLE_MARKERS[side]} {call.generate_phrase(3).lower()}",
                    "stake": call.generate_sentence(6),
                    "name": name,
                    "type": "person",
                }
            )
        return {"stakeholders": stakeholders}

    def build_persona_reply(self, call):
        return {
            "background": call.generate_sentence(self.background_words),
            **self.build_reaction_reply(call),
            "age": call.rng.randint(20, 70),
            "mbti": "INTJ",
        }

    def build_reaction_reply(self, call):
        sides = (side for side, marker in _ROLE_MARKERS.items() if marker in call.prompt)
        reply = {"view": call.generate_sentence(18)}
        if "enum" not in call.get_field("stance"):
            reply["stance"] = _STANCES[next(sides, "for")]
        return reply

    def choose_move(self, suggested_move, rng):
        return suggested_move

    def build_round_reply(self, call):
        rng = call.rng
        public_prompt = re.sub(r"<private>.*</private>", "", call.prompt, flags=re.DOTALL)
        posts = _POST_RECORD.findall(public_prompt)
        cast_names = re.findall(r"^(.+?): ", parse_tag("characters", call.prompt), re.MULTILINE)
        turns = []
        new_post_authors = []
        for name, stance, suggested_move in _TURN_RECORD.findall(call.prompt):
            move = self.choose_move(suggested_move, rng)
            kind = move.rpartition(".")[2]
            target = ""
            text = call.generate_sentence(self.post_words)
            other_names = [other for other in cast_names if other != name]
            targets = [post_id for post_id, author in posts if author != name] or new_post_authors
            if kind == "dm" and other_names:
                target = rng.choice(other_names)
            elif kind in ("reply", "react", "share", "comment", "cite") and targets:
                target = rng.choice(targets)
            elif kind in ("reply", "react", "share", "comment", "cite", "dm"):
                move = "post"
            if move.endswith("react"):
                text = rng.choice(("agree", "disagree", "concern"))
            if move.endswith(("post", "publish")):
                new_post_authors.append(name)
            turns.append(
                {
                    "who": name,
                    "stance": round(max(-1, min(1, float(stance) + rng.uniform(-0.2, 0.2))), 1),
                    "do": move,
                    "to": target,
                    "say": text,
                    "motive": call.generate_sentence(self.motive_words),
                    "mood": rng.choice(("angry", "hopeful", "wary")),
                }
            )
        return {"actions": turns}

    def build_summary_reply(self, call):
        return {
            "headline": call.generate_phrase(6),
            "key_events": [call.generate_sentence(12), call.generate_sentence(12)],
            "themes": call.rng.sample(_WORDS[:6], 2),
            "narrative": call.generate_sentence(20),
        }

    def build_memory_reply(self, call):
        posts = _POST_RECORD.findall(call.prompt)
        first_id, first_author = posts[0]
        last_id, last_author = posts[-1]
        relation = {
            "post": first_id,
            "type": call.rng.choice(("OPPOSES", "SUPPORTS")),
            "target": last_author,
            "fact": call.generate_sentence(9),
        }
        return {
            "relations": [relation] if first_author != last_author else [],
            "facts": [{"post": last_id, "about": last_author, "fact": call.generate_sentence(9)}],
            "expired": re.findall(r"^(fact-\d+) ", call.prompt, re.MULTILINE)[-1:],
        }

    def build_twists_reply(self, call):
        return {"events": [call.generate_sentence(10) for _ in range(3)]}

    def build_added_reply(self, call):
        name = f"{call.rng.choice(_GIVEN_NAMES)} Added"
        return {"side": "against", "name": name, "type": "person"}

    def build_claim(self, call, side=""):
        """Cite one post. With `side`, its record must have that side and no other."""
        annotation = rf" [^:]*\({side}(?![^)]*\b(?:for|against|undecided)\b)" if side else ""
        post_ids = re.findall(rf"^\[(act-[\d-]+)\]{annotation}", call.prompt, re.MULTILINE)
        if side and not post_ids:
            return {"cite": [], "text": ""}
        cited_ids = call.rng.sample(post_ids, min(1, len(post_ids)))
        return {"cite": cited_ids, "text": call.generate_sentence(30)}

    def build_sections_reply(self, call):
        count = min(4, call.get_field("sections").get("maxItems", 4))
        return {
            "sections": [
                {"title": call.generate_phrase(4), "focus": call.generate_sentence(12)}
                for _ in range(count)
            ]
        }

    def build_calls_reply(self, call):
        """Call one tool, and answer once there is a result."""
        if "<tool_results>" in call.prompt:
            if "text" in call.get_answer_fields():
                return {"calls": [], "answer": {"text": call.generate_sentence(40)}}
            return {"calls": [], "answer": self.build_paragraphs_reply(call)}
        last_list = re.findall(r"(?:^- [\w.]+: .*\n)+", call.prompt, re.MULTILINE)[-1]
        listed_names = re.findall(r"^- ([\w.]+): ", last_list, re.MULTILINE)
        names = call.get_field("calls")["items"]["properties"]["tool"].get("enum", listed_names)
        name = self.preferred_tool if self.preferred_tool in names else names[0]
        return {"calls": [{"tool": name, "input": "price trust"}], "answer": None}

    def build_paragraphs_reply(self, call):
        return {"paragraphs": [self.build_claim(call) for _ in range(3)], "quote": ""}

    def build_review_reply(self, call):
        return {"problem": "", "passes": True}

    def build_lead_reply(self, call):
        return {
            "support": self.build_claim(call, "for"),
            "opposition": self.build_claim(call, "against"),
            "objections": [self.build_claim(call) for _ in range(3)],
            "answer": "Most will accept it, after a loud week.",
        }

    def build_predictions_reply(self, call):
        cited_ids = self.build_claim(call)["cite"]
        predictions = [
            {
                "cite": cited_ids,
                "horizon": "within 30 days",
                "confidence": "medium",
                "statement": call.generate_sentence(14),
                "assumes": call.generate_sentence(14),
                "overturned_by": call.generate_sentence(14),
            }
            for _ in range(3)
        ]
        criteria = [
            {
                "criterion": criterion,
                "cite": cited_ids,
                "reason": call.generate_sentence(10),
                "verdict": "not met",
            }
            for criterion in re.findall(r"^  \d+\. (.+)", call.prompt, re.MULTILINE)
        ]
        return {"predictions": predictions, "criteria": criteria}
