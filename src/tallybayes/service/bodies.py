"""The JSON that routes take and give: its schemas, reading it and writing it."""

import json
from typing import Annotated, Any, Literal, TypeVar

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from tallybayes.errors import InputError, listed
from tallybayes.service import options
from tallybayes.service.refusal import Refusal

Cell = str | bool | int | float | None
_FAST = Field(fail_fast=True)  # or millions of wrong items would each get an error
Cells = Annotated[list[Cell], _FAST]
Row = str | Annotated[dict[str, Cell | Cells], _FAST] | Cells | None
Name = Annotated[str, Field(max_length=options.NAME_CHARACTERS)]
Whole = Annotated[int, Field(ge=-(2**63), lt=2**63)]
Label = Name | bool | Whole | Annotated[float, Field(gt=-(2**63), lt=2**63)]
Labels = Annotated[list[Label | Annotated[list[Label], _FAST]], _FAST]

_ROWS = "a list of rows: each a string, or an object with a string, number, boolean or null for each column"
_LABEL = f"a string of up to {options.NAME_CHARACTERS:,} characters, a whole number or a boolean"


def _rows(most: int) -> Any:
    return Field(max_length=most, fail_fast=True, description=_ROWS, examples=[["I was charged twice", "包裹还没到"]])


class Request(BaseModel):
    """Each field's description completes the sentence "Give ...", for errors."""

    model_config = ConfigDict(strict=True, extra="forbid")

    rows: list[Row] = _rows(options.ROWS)


class PredictRequest(Request):
    top: int = Field(0, ge=0, le=2**31, description="how many of the likeliest labels to list, as a whole number")


class ExplainRequest(Request):
    rows: list[Row] = _rows(options.EXPLAIN_ROWS)
    label: Label | None = Field(None, description="the class to explain, or null for the prediction", examples=[None])
    against: Label | None = Field(None, description="its rival, or null for the strongest one", examples=[None])
    language: Literal["en", "zh"] = Field("en", description='the language of the reasons: "en" or "zh"')


class ForgetRequest(Request):
    labels: Labels = Field(
        description=f"a list with each row's label ({_LABEL}), or each row's list of labels",
        examples=[["billing", "delivery"]],
    )
    ids: Annotated[list[Name | Whole], _FAST] | None = Field(
        None,
        description=f"a list with an id for each row: a string of up to {options.NAME_CHARACTERS:,} characters "
        "or a whole number, under which a retry counts once",
        examples=[["ticket-1", "ticket-2"]],
    )


class LearnRequest(ForgetRequest):
    previous_labels: Labels | None = Field(
        None, description="a list with the label that each row was learnt under before, to forget", examples=[None]
    )


class Chance(BaseModel):
    label: Label
    probability: float


class Prediction(BaseModel):
    label: Label | list[Label] = Field(description="by the model's stored decision; a list for a multi-label model")
    probability: float = Field(description="of the label; for a multi-label model, of its least sure yes or no")
    abstained: bool = Field(description="whether the probability is below the model's stored confidence")
    top: list[Chance] = Field([], description="the likeliest labels, if asked for")


class Predictions(BaseModel):
    predictions: list[Prediction]


class Piece(BaseModel):
    column: str
    text: str
    weight: float = Field(description="added to the natural-log odds of the label")
    spans: list[tuple[int, int]] = Field(description="start and end in the column's text, in code points")
    chinese: str | None = Field(None, description="`text` in Chinese, where it holds words of the service's own")


class Explained(BaseModel):
    label: Label
    against: Label | None
    probability: float
    abstained: bool
    baseline: float = Field(description="with the weights of `evidence`, or of `phrases`, it adds up to the log odds")
    evidence: list[Piece] = Field(description="every term and cell, strongest first")
    phrases: list[Piece] = Field(description="the same, joined into what a person reads")
    unknown: list[Piece] = Field(description="words and categories that the model never met")
    reasons: list[str] = Field(description="the strongest phrases in favour of the label, as sentences")
    texts: dict[str, str] = Field(description="by column, what the spans point into")
    titles: dict[str, str] = Field(description="each column's display name")


class Explanations(BaseModel):
    explanations: list[Explained]


class Receipt(BaseModel):
    counted: int = Field(description="rows that this request learnt or forgot")
    repeated: int = Field(description="rows passed over, because their ids were counted before")
    rows: float = Field(description="rows that the model now holds")


class Problem(BaseModel):
    detail: str = Field(description="the cause, then the remedy")


Kind = TypeVar("Kind", bound=Request)


def read(kind: type[Kind], body: bytes) -> Kind:
    # Python's parser, unlike pydantic's, takes half of a surrogate pair, which a text cut short in JavaScript has.
    try:
        given = json.loads(body.decode().removeprefix("\ufeff"))
    except UnicodeError:
        raise Refusal(400, "The body isn't UTF-8. Encode the JSON as UTF-8.") from None
    except (ValueError, RecursionError) as error:
        cause = error if isinstance(error, json.JSONDecodeError) else "a number is too long, or the nesting too deep"
        raise Refusal(400, f'The body can\'t be read as JSON: {cause}. Send {{"rows": [...]}}.') from None
    if not isinstance(given, dict):
        raise InputError('The body isn\'t a JSON object. Send {"rows": [...]}.')
    if len(given) > 1 and (strangers := [name for name in given if name not in kind.model_fields]):
        raise InputError(f"The body has {listed(strangers, 3):.200}, which isn't among {listed(kind.model_fields)}.")
    try:
        request = kind.model_validate(given)
    except ValidationError as error:
        raise _complaint(kind, error.errors(include_url=False, include_input=False)[0]) from None
    if len(request.rows) > 1:
        columns = {name for row in request.rows if isinstance(row, dict) for name in row}
        check_cells(len(request.rows), len(columns), "columns")
    return request


def _complaint(kind: type[Request], error: Any) -> Exception:
    name, *within = error["loc"] or ["rows"]
    if error["type"] == "too_long":
        return Refusal(413, f"There are more than {error['ctx']['max_length']:,} rows. Send them in several requests.")
    place = "".join(f"[{step}]" for step in within[:1] if isinstance(step, int))
    fault = "is missing" if error["type"] == "missing" else "has the wrong form"
    return InputError(f"`{name}{place}` {fault}. Give {kind.model_fields[name].description}.")


def check_cells(rows: int, width: int, what: str) -> None:
    if rows * width > options.CELLS:
        raise Refusal(
            413, f"{rows:,} rows times {width:,} {what} is past the limit of {options.CELLS:,}. Send fewer at a time."
        )


_encode = json.JSONEncoder(ensure_ascii=False, allow_nan=False, check_circular=False, separators=(",", ":")).encode


def write(answer: Any) -> bytes:
    # A lone surrogate has no UTF-8 form, but its backslash form is valid JSON.
    return _encode(answer).encode("utf-8", "backslashreplace")
