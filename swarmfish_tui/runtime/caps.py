"""The caps on one simulation's total spend, which persist across resumes."""

from swarmfish_tui.config.layers import ConfigLayer
from swarmfish_tui.config.models import LimitSettings
from swarmfish_tui.domain.metadata import SimulationMetadata
from swarmfish_tui.domain.spend import CapSetting, Spend, SpendCaps
from swarmfish_tui.storage.simulation_store import SimulationStore


def compute_default_caps(limits: LimitSettings, spend: Spend) -> SpendCaps:
    """Return caps that allow `limits` on top of `spend`."""
    return SpendCaps(
        max_cost=spend.cost + limits.max_cost,
        max_unpriced_tokens=spend.unpriced_tokens + limits.max_unpriced_tokens,
    )


def update_caps(
    store: SimulationStore,
    meta: SimulationMetadata,
    *,
    limits: LimitSettings,
    flags: ConfigLayer,
    may_lower: bool,
) -> SpendCaps:
    """Return the simulation's caps, after storing any that `flags` change.

    A flag that is not above what is already spent limits only the process.
    """
    spend = store.journal.total_spend
    stored_caps = store.read_metadata().caps
    caps = stored_caps or compute_default_caps(limits, spend)
    spent_by_setting = {"max_cost": spend.cost, "max_unpriced_tokens": spend.unpriced_tokens}
    for setting, spent in spent_by_setting.items():
        value = flags.get_value(f"limits.{setting}")
        minimum = spent if may_lower else getattr(caps, setting)
        if value is not None and value > minimum:
            caps = caps.model_copy(update={setting: value})
    if caps != stored_caps:
        store.update_metadata(meta, caps=caps)
    meta.caps = caps
    return caps


def set_cap(
    store: SimulationStore, limits: LimitSettings, *, setting: CapSetting, value: float
) -> None:
    meta = store.read_metadata()
    caps = meta.caps or compute_default_caps(limits, store.journal.total_spend)
    store.update_metadata(
        meta, caps=SpendCaps.model_validate({**caps.model_dump(), setting: value})
    )
