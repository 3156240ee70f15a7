"""Each model's stored backtest record, and the calibration that is derived from it."""

import re
from collections.abc import Iterable
from pathlib import Path

from swarmfish_tui.config.paths import get_user_directory
from swarmfish_tui.domain.calibration import (
    MIN_BACKTEST_CASES,
    BacktestScore,
    CalibrationVerdict,
    ModelBacktestRecord,
    ModelCalibration,
)
from swarmfish_tui.domain.resume_keys import compute_fingerprint
from swarmfish_tui.llm.spec import ModelSpec
from swarmfish_tui.storage.files import read_json, write_json
from swarmfish_tui.storage.record_files import parse_record

_BUNDLED_RECORDS_DIRECTORY = Path(__file__).with_name("bundled_records")
_VERDICTS_WEAKEST_FIRST: tuple[CalibrationVerdict, ...] = ("failed", "untested", "listed", "tested")
# Large hosted models, which score well above chance in published benchmarks of simulated opinion.
_LISTED_MODEL_PATTERN = re.compile(
    r"((anthropic|openai|google)/)?(claude-(opus|sonnet|haiku)-[\d.-]+"
    r"|gpt-(4\.1|[5-9](\.\d+)?)(-pro)?(-[\d-]+)?|gemini-[\d.]+-pro(-preview[\d-]*)?)"
)


def load_model_record(model: str) -> ModelBacktestRecord:
    """Return the user's record for `model`, or else the bundled one, or else an empty one."""
    user_path = _get_user_record_path(model)
    if user_path.exists():
        return _read_record(user_path)
    for path in sorted(_BUNDLED_RECORDS_DIRECTORY.glob("*.json")):
        record = _read_record(path)
        if record.model == model:
            return record
    return ModelBacktestRecord(model=model)


def save_backtest_score(model: str, score: BacktestScore) -> Path | None:
    """Replace the model's score for `score.form`. Return None if `score` has too few cases."""
    if score.cases < MIN_BACKTEST_CASES:
        return None
    path = _get_user_record_path(model)
    write_json(path, load_model_record(model).model_copy(update={score.form: score}))
    return path


def load_calibration(models: Iterable[str]) -> ModelCalibration:
    """Return the calibration of the weakest of `models`, which governs their joint figures."""
    records = map(load_model_record, dict.fromkeys(models))
    return select_weakest_calibration(map(derive_calibration, records))


def load_spec_calibration(spec: ModelSpec) -> ModelCalibration:
    """Return the calibration of a model or pool, before it is known which member will answer."""
    return load_calibration(member.name for member in spec.members)


def select_weakest_calibration(calibrations: Iterable[ModelCalibration]) -> ModelCalibration:
    """Return the calibration with the weakest verdict, and among those the widest margin."""
    return min(
        calibrations,
        key=lambda item: (_VERDICTS_WEAKEST_FIRST.index(item.verdict), -(item.margin or 0)),
    )


def derive_calibration(record: ModelBacktestRecord) -> ModelCalibration:
    """Derive the verdict, shrinkage and margins. Only a polls score can earn "tested"."""
    polls = record.polls
    messages = record.messages
    if polls and polls.beats_guessing:
        swarm = polls.arms["swarm"]
        return ModelCalibration(
            model=record.model,
            verdict="tested",
            shrinkage=swarm.shrinkage,
            shift_shrinkage=(messages or polls).arms["swarm"].shrinkage,
            margin=swarm.margin / 100,
            segment_margin=max(swarm.margin, swarm.group_margin or 0) / 100,
            cases=polls.cases,
        )
    if polls:
        return ModelCalibration(record.model, "failed", cases=polls.cases)
    if messages and messages.arms["swarm"].gain.value <= 0:
        return ModelCalibration(record.model, "failed", cases=messages.cases)
    return ModelCalibration(
        model=record.model,
        verdict="listed" if _LISTED_MODEL_PATTERN.fullmatch(record.model) else "untested",
        shift_shrinkage=messages.arms["swarm"].shrinkage if messages else 1.0,
    )


def _get_user_record_path(model: str) -> Path:
    """Return a path outside every project, so that an untrusted project cannot supply a record."""
    return get_user_directory() / "records" / f"{compute_fingerprint(model)}.json"


def _read_record(path: Path) -> ModelBacktestRecord:
    return parse_record(ModelBacktestRecord, read_json(path), path)
