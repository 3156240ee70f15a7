"""Forks, which change the events after a round, and variants, which change the announcement."""

from collections.abc import Sequence
from dataclasses import replace
from functools import partial

from swarmfish_tui.casting.chunking import split_into_episodes
from swarmfish_tui.domain.actions import Intervention
from swarmfish_tui.domain.errors import InputError
from swarmfish_tui.domain.limits import MAX_ROUNDS
from swarmfish_tui.domain.metadata import BranchOrigin, SimulationStatus
from swarmfish_tui.domain.resume_keys import compute_fingerprint
from swarmfish_tui.domain.scenario import Document
from swarmfish_tui.runtime.context import SimulationContext
from swarmfish_tui.runtime.validation import validate_run_count, validate_user_text
from swarmfish_tui.services.branch_runs import check_models, create_branch, run_branches
from swarmfish_tui.services.comparisons import ComparisonResult, compare_simulations, list_branches
from swarmfish_tui.services.execution import cast_simulation
from swarmfish_tui.services.interventions import require_interventions_enabled
from swarmfish_tui.storage.branching import get_inherited_events
from swarmfish_tui.storage.simulation_store import SimulationStore
from swarmfish_tui.util.concurrency import gather_with_limit
from swarmfish_tui.util.text import collapse_whitespace, strip_controls, truncate_text

_DEFAULT_EXTRA_ROUNDS = 2
"""How many rounds a fork runs if it starts at the planned end."""
_MAX_CHANGE_LENGTH = 300
_MAX_LISTED_EVENT_LENGTH = 70


class BranchService:
    """The implementation of `SimulationBranches`, which describes the parameters."""

    def __init__(self, simulation: SimulationContext) -> None:
        self._simulation = simulation
        self._workspace = simulation.workspace

    def list_inherited_events(self, at: int) -> list[Intervention]:
        events = get_inherited_events(self._simulation.store, self._simulation.world, at)
        return [event for event in events if event.played_in is None]

    def validate_fork(
        self, at: int, event: str | None, *, without: Sequence[str], runs: int
    ) -> list[str]:
        """Return a description of each change, starting with the validated `event`."""
        self._resolve_round_count(at, None)
        validate_run_count(runs)
        changes = []
        if event is not None:
            require_interventions_enabled(self._simulation)
            changes.append(validate_user_text(event, "event"))
        inherited = {item.id: item.event for item in self.list_inherited_events(at)}
        for event_id in without:
            if event_id not in inherited:
                listing = _format_events(inherited)
                raise InputError(f"There is no event {event_id} after round {at}.{listing}")
            changes.append(f"Without: {inherited[event_id]}")
        return changes

    async def fork(
        self,
        at: int,
        event: str | None = None,
        *,
        without: Sequence[str] = (),
        rounds: int | None = None,
        runs: int = 1,
        play: bool = True,
    ) -> SimulationContext:
        parent = self._simulation
        total_rounds = self._resolve_round_count(at, rounds)
        changes = self.validate_fork(at, event, without=without, runs=runs)
        resume_key = compute_fingerprint(parent.id, at, changes, total_rounds)

        def apply_changes(draft: SimulationStore) -> None:
            for event_id in dict.fromkeys(without):
                draft.interventions.cancel_intervention(event_id, at)
            if event:
                draft.interventions.add_intervention(Intervention(event=changes[0]), at)

        fork = None
        if play:
            await check_models(parent)
            fork = self._find_resumable_fork(resume_key, runs)
        if fork is None:
            origin = BranchOrigin(
                at=at,
                group=compute_fingerprint(self._workspace.repository.generate_id()),
                recipe=resume_key,
                change=_summarize_changes(changes, at, has_event=bool(event)),
            )
            fork = create_branch(parent, origin, total_rounds, modify=apply_changes)
        assert fork.meta.branch
        # A parent that ends before the fork does cannot count as one of its own side's runs.
        parent_runs = runs + 1 if runs > 1 and parent.world.last_round < total_rounds else runs
        repeats = [
            *self._ensure_repeats(fork, fork.meta.branch, rounds=total_rounds, runs=runs),
            *self._ensure_repeats(parent, fork.meta.branch, rounds=total_rounds, runs=parent_runs),
        ]
        if play:
            await run_branches([fork, *repeats], parent)
        return fork

    @property
    def has_variants(self) -> bool:
        _, variant_texts = self._simulation.meta.variant_texts
        return not self._simulation.meta.parent and bool(variant_texts)

    async def run_variants(self, runs: int = 1) -> ComparisonResult:
        original = self._simulation
        validate_run_count(runs)
        _, variant_texts = original.meta.variant_texts
        if not variant_texts:
            raise InputError(
                f"{original.id} has no other wording to try. List some under `variants`."
            )
        await cast_simulation(original)
        await check_models(original)
        origin = BranchOrigin(kind="variant", group=compute_fingerprint(original.id, "variants"))
        existing_ids = {
            branch.change: meta.sim_id
            for meta, branch in list_branches(self._workspace.repository)
            if branch.group == origin.group and branch.kind == "variant"
        }
        simulations = [original]
        for name, text in variant_texts.items():
            if name in existing_ids:
                simulations.append(self._workspace.open_simulation(existing_ids[name]))
            else:
                simulations.append(self.create_variant(name, text, group=origin.group))
        # A repeat copies its variant's personas, so their reactions must be written first.
        await gather_with_limit(
            map(cast_simulation, _select_uncast(simulations)), original.config.limits.concurrency
        )
        rounds = original.meta.max_rounds
        repeats = []
        for simulation in simulations:
            repeats += self._ensure_repeats(simulation, origin, rounds=rounds, runs=runs)
        await run_branches([*simulations, *repeats], original)
        return compare_simulations(self._workspace, [simulation.id for simulation in simulations])

    def create_variant(self, name: str, text: str, *, group: str = "") -> SimulationContext:
        """Create a copy with no rounds, in which the same identities read `text`.

        Its status is `casting` until their reactions to `text` are written.
        """
        original = self._simulation
        group = group or compute_fingerprint(original.id, name, text)
        return create_branch(
            original,
            BranchOrigin(kind="variant", group=group, change=name),
            original.meta.max_rounds,
            reset_opinions=True,
            modify=partial(self._replace_announcement, text=strip_controls(text)),
        )

    def _replace_announcement(self, draft: SimulationStore, text: str) -> None:
        seed = draft.read_seed()
        research_brief = [document for document in seed.announcement if document.sources]
        seed = replace(seed, announcement=[Document("text", text), *research_brief])
        draft.write_seed(seed)
        draft.objections.path.unlink(missing_ok=True)  # They quote the other wording.
        draft.episodes.write_records(split_into_episodes(seed, self._simulation.config.graph))
        scenario = self._simulation.meta.scenario.replace_seed(text)
        metadata = draft.read_metadata()
        if any(item.persona.has_identity for item in self._simulation.world.personas.values()):
            draft.update_metadata(metadata, status=SimulationStatus.CASTING)
        draft.update_metadata(metadata, announcement=seed.text, scenario=scenario)

    def _resolve_round_count(self, at: int, rounds: int | None) -> int:
        """Validate `at` and `rounds`, and return the fork's total number of rounds."""
        self._simulation.require_cast()
        meta = self._simulation.meta
        last_round = self._simulation.world.last_round
        if not 0 <= at <= last_round:
            raise InputError(f"{meta.sim_id} can be forked at rounds 0 to {last_round}, not {at}.")
        if rounds is None:
            rounds = meta.max_rounds if at < meta.max_rounds else at + _DEFAULT_EXTRA_ROUNDS
        if not at < rounds <= MAX_ROUNDS:
            raise InputError(
                f"The round count is a total, from {at + 1} to {MAX_ROUNDS} for this fork, "
                f"not {rounds}.",
                cli_hint="Check --rounds.",
            )
        return rounds

    def _find_resumable_fork(self, resume_key: str, runs: int) -> SimulationContext | None:
        """Return the latest fork with `resume_key` that is unfinished or has under `runs` runs."""
        matches = [
            (meta, branch)
            for meta, branch in list_branches(self._workspace.repository)
            if branch.recipe == resume_key
        ]
        for meta, branch in matches:
            if branch.kind != "fork":
                continue
            run_count = 1 + sum(origin.repeats == meta.sim_id for _, origin in matches)
            statuses = {member.status for member, origin in matches if origin.group == branch.group}
            if run_count < runs or statuses != {SimulationStatus.COMPLETED}:
                return self._workspace.open_simulation(meta.sim_id)
        return None

    def _ensure_repeats(
        self, simulation: SimulationContext, origin: BranchOrigin, *, rounds: int, runs: int
    ) -> list[SimulationContext]:
        """Return the repeats of `simulation` from `origin.at`, creating any that `runs` needs."""
        existing_ids = {
            branch.run: meta.sim_id
            for meta, branch in list_branches(self._workspace.repository)
            if branch.group == origin.group and branch.repeats == simulation.id
        }
        repeats = []
        for run_index in sorted({*existing_ids, *range(1, runs)}):
            if run_index in existing_ids:
                repeats.append(self._workspace.open_simulation(existing_ids[run_index]))
                continue
            branch = BranchOrigin(
                kind="repeat",
                at=origin.at,
                group=origin.group,
                recipe=origin.recipe,
                change="Another run",
                repeats=simulation.id,
                run=run_index,
            )
            repeats.append(
                create_branch(simulation, branch, rounds, reset_opinions=origin.kind == "variant")
            )
        return repeats


def _select_uncast(simulations: Sequence[SimulationContext]) -> list[SimulationContext]:
    return [item for item in simulations if item.meta.status == SimulationStatus.CASTING]


def _format_events(texts_by_id: dict[str, str]) -> str:
    return "".join(
        f"\n  {event_id}: {truncate_text(collapse_whitespace(text), _MAX_LISTED_EVENT_LENGTH)}"
        for event_id, text in texts_by_id.items()
    )


def _summarize_changes(changes: Sequence[str], at: int, *, has_event: bool) -> str:
    if not changes:
        return f"No change after round {at}"
    prefix = "Hypothetical: " if has_event else ""
    return truncate_text(collapse_whitespace(prefix + " ".join(changes)), _MAX_CHANGE_LENGTH)
