"""Rehearse an announcement against a cast of model-played stakeholders."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from swarmfish_tui.api.plugins import Plugin as Plugin
    from swarmfish_tui.api.simulation import Simulation as Simulation
    from swarmfish_tui.api.workspace import Workspace as Workspace
    from swarmfish_tui.domain import events as events
    from swarmfish_tui.domain.errors import AmbiguousColumnError as AmbiguousColumnError
    from swarmfish_tui.domain.errors import ApprovalNeeded as ApprovalNeeded
    from swarmfish_tui.domain.errors import CostCapReached as CostCapReached
    from swarmfish_tui.domain.errors import InputError as InputError
    from swarmfish_tui.domain.errors import InvalidFile as InvalidFile
    from swarmfish_tui.domain.errors import ModelUnusableError as ModelUnusableError
    from swarmfish_tui.domain.errors import StoppedEarly as StoppedEarly
    from swarmfish_tui.domain.errors import SwarmfishError as SwarmfishError
    from swarmfish_tui.domain.hooks import GoTo as GoTo
    from swarmfish_tui.domain.hooks import Halt as Halt
    from swarmfish_tui.domain.hooks import Replace as Replace
    from swarmfish_tui.domain.hooks import Skip as Skip
    from swarmfish_tui.domain.scenario import Scenario as Scenario
    from swarmfish_tui.llm.failures import FailureKind as FailureKind
    from swarmfish_tui.llm.failures import ProviderCallError as ProviderCallError
    from swarmfish_tui.llm.registry import Provider as Provider
    from swarmfish_tui.llm.route import ProviderRequest as ProviderRequest
    from swarmfish_tui.llm.route import ResponseAccumulator as ResponseAccumulator
    from swarmfish_tui.llm.route import Route as Route
    from swarmfish_tui.services.results import Result as Result
    from swarmfish_tui.study.models import Study as Study
    from swarmfish_tui.team.hooks import Hook as Hook
    from swarmfish_tui.team.tools import Tool as Tool

# Every command imports this package, so an export is imported only on first access.
_EXPORT_MODULES = {
    "AmbiguousColumnError": "domain.errors",
    "ApprovalNeeded": "domain.errors",
    "CostCapReached": "domain.errors",
    "FailureKind": "llm.failures",
    "GoTo": "domain.hooks",
    "Halt": "domain.hooks",
    "Hook": "team.hooks",
    "InputError": "domain.errors",
    "InvalidFile": "domain.errors",
    "ModelUnusableError": "domain.errors",
    "Plugin": "api.plugins",
    "Provider": "llm.registry",
    "ProviderCallError": "llm.failures",
    "ProviderRequest": "llm.route",
    "Replace": "domain.hooks",
    "ResponseAccumulator": "llm.route",
    "Result": "services.results",
    "Route": "llm.route",
    "Scenario": "domain.scenario",
    "Simulation": "api.simulation",
    "Skip": "domain.hooks",
    "StoppedEarly": "domain.errors",
    "Study": "study.models",
    "SwarmfishError": "domain.errors",
    "Tool": "team.tools",
    "Workspace": "api.workspace",
}

if not TYPE_CHECKING:  # Type checkers use the imports above, and so reject an unknown name.
    __all__ = [*_EXPORT_MODULES, "events"]

    def __getattr__(name: str) -> Any:
        if name == "events":
            return import_module(f"{__name__}.domain.events")
        if name not in _EXPORT_MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_EXPORT_MODULES[name]}"), name)
