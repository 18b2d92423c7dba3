"""`fit` and `predict` as the stages of a `pyspark.ml` pipeline."""

from typing import Any

from pyspark import ml
from pyspark.ml.param import Param, Params
from pyspark.ml.param.shared import HasInputCols, HasLabelCol, HasPredictionCol, HasProbabilityCol, HasWeightCol
from pyspark.sql import DataFrame

from tallybayes.errors import InputError, listed
from tallybayes.estimator import NaiveBayes
from tallybayes.spark.fitting import fit
from tallybayes.spark.frames import column, existing
from tallybayes.spark.predicting import with_answers
from tallybayes.spark.saving import Saved

# Each parameter's name in `fit`.
_OPTIONS = {name: name for name in ("variant", "alpha", "tune", "refine", "columns", "priors")}
_OPTIONS |= {"classWeight": "class_weight", "weightCol": "weights", "groupCol": "groups"}


def _param(name: str, doc: str = "as in NaiveBayes") -> Param:
    return Param(Params._dummy(), name, doc)


class _Stage(HasPredictionCol, HasProbabilityCol, Saved):
    reasons = _param("reasons", "how many reasons to list for each row, in a column of that name")
    language = _param("language", "the language of the reasons: 'en' or 'zh'")

    def __init__(self, **params: Any) -> None:
        super().__init__()
        self._setDefault(reasons=0, language="en")
        self.setParams(**params)

    def setParams(self, **params: Any) -> Any:
        if unknown := [name for name in params if not self.hasParam(name)]:
            raise InputError(
                f"There is no parameter {listed(unknown)}. Choose from: {listed((p.name for p in self.params), 20)}."
            )
        return self._set(**params)


class NaiveBayesClassifier(_Stage, HasLabelCol, HasInputCols, HasWeightCol, ml.Estimator):
    """Learns `labelCol` from `inputCols`, by default all the other columns."""

    variant = _param("variant")
    alpha = _param("alpha")
    tune = _param("tune")
    refine = _param("refine")
    columns = _param("columns")
    priors = _param("priors")
    classWeight = _param("classWeight", "class_weight, as in NaiveBayes")
    groupCol = _param("groupCol", "rows that agree in this column are held out together in tuning")

    def _fit(self, dataset: DataFrame) -> "NaiveBayesModel":
        given = {param.name: value for param, value in self.extractParamMap().items() if value is not None}
        if "inputCols" in given:
            names = [*given["inputCols"], *(given[n] for n in ("labelCol", "weightCol", "groupCol") if n in given)]
            dataset = dataset.select(*map(column, dict.fromkeys(existing(dataset, n, "to learn from") for n in names)))
        options = {option: given[name] for name, option in _OPTIONS.items() if name in given}
        return self._copyValues(NaiveBayesModel(fit(dataset, given["labelCol"], **options)))


class NaiveBayesModel(_Stage, ml.Model):
    """Adds the predictions of `model`, an ordinary `NaiveBayes`, wherever it was trained."""

    def __init__(self, model: NaiveBayes | None = None, **params: Any) -> None:
        super().__init__(**params)
        self.model = model

    def _transform(self, dataset: DataFrame) -> DataFrame:
        names = {"prediction": self.getPredictionCol(), "probability": self.getProbabilityCol()}
        reasons, language = self.getOrDefault(self.reasons), self.getOrDefault(self.language)
        return with_answers(self.model, dataset, lambda name: names.get(name, name), reasons, language, False)
