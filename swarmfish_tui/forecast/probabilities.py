"""The probability of each of a report's predictions, from the forecast model."""

from collections.abc import Sequence

from swarmfish_tui.domain.lessons import Prediction
from swarmfish_tui.engine.context import EngineContext
from swarmfish_tui.forecast.calibration import load_calibration
from swarmfish_tui.forecast.opinions import PublicExposure, build_step_name, render_forecast_prompt
from swarmfish_tui.forecast.polls import build_public_exposure
from swarmfish_tui.forecast.strategies import select_forecast_strategy
from swarmfish_tui.llm.call import ModelCall
from swarmfish_tui.llm.schema import ModelReply, SchemaConstraints

_REPLY_TOKENS = 120


class ProbabilitiesReply(ModelReply):
    chances: list[float]


async def assign_probabilities(
    context: EngineContext, predictions: Sequence[Prediction]
) -> list[Prediction]:
    """Return copies of `predictions` with calibrated probabilities.

    A withheld probability is stored too, so that `resolve` can score the model.
    """
    strategy = select_forecast_strategy(await context.llm.get_profile("forecast"))
    exposure = PublicExposure()
    if strategy.includes_exposure_in_probabilities:
        exposure = await build_public_exposure(context)
    prompt = await render_forecast_prompt(
        context, "forecast-chances.md", exposure, predictions=predictions
    )
    count = len(predictions)

    def constrain_schema(schema: SchemaConstraints) -> None:
        strategy.constrain_probabilities(schema["chances"].limit_count(count, count))

    def validate_reply(reply: ProbabilitiesReply) -> None:
        if len(reply.chances) != count or not all(0 <= value <= 100 for value in reply.chances):
            raise ValueError(f"`chances` must be {count} numbers from 0 to 100")
        strategy.validate_probabilities(reply.chances)

    result = await context.llm.request_result(
        ModelCall(
            step=build_step_name(context, "report/chances", prompt),
            role="forecast",
            reply_type=ProbabilitiesReply,
            prompt=prompt,
            max_tokens=_REPLY_TOKENS,
            constrain_schema=constrain_schema,
            validate_reply=validate_reply,
        )
    )
    calibration = load_calibration([result.model])
    probabilities = convert_to_probabilities(result.value.chances)
    updated_predictions = []
    for prediction, probability in zip(predictions, probabilities, strict=True):
        calibrated, _ = calibration.shrink_shares([probability, 1 - probability])
        changes = {
            "probability": round(calibrated, 2),
            "withheld": not calibration.gives_numbers,
            "model": result.model,
        }
        updated_predictions.append(prediction.model_copy(update=changes))
    return updated_predictions


def convert_to_probabilities(values: Sequence[float]) -> list[float]:
    """Convert percentages to fractions. Some models reply with fractions despite the prompt."""
    are_fractions = max(values) <= 1 and any(0 < value < 1 for value in values)
    return list(values) if are_fractions else [value / 100 for value in values]
